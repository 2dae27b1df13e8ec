"""Sequences and pieces that run side by side, against one-at-a-time calculations in logs."""

import math
import multiprocessing
import tracemalloc
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest
from scipy import stats

import hmmbook as hb
from hmmbook.compiling import words
from hmmbook.numeric import counts, decoding, evidence, smooth_kernel, sweep_kernel, viterbi_kernel
from hmmbook.numeric.groups import Groups
from hmmbook.parameters import gaussian_kernels
from hmmbook.parameters.observations import read_sequences
from tests.support import M, hostile, in_logs, random_model, shorten_blocks


@pytest.fixture
def always_lanes(monkeypatch):
    monkeypatch.setattr("hmmbook.numeric.groups._ROWS_WORTH_LANES", 0)


def best_path(model, logs):
    """Return Viterbi's path and score by the textbook, taking the earliest state among equals."""
    with np.errstate(divide="ignore"):
        column, moves = np.log(model.start) + logs[0], np.log(model.transitions)
    pointers, total = [], 0.0
    for row in logs[1:]:
        total, column = total + column.max(), column - column.max()
        candidates = column[:, None] + moves
        pointers.append((candidates >= candidates.max(axis=0) - 1e-10).argmax(axis=0))
        column = candidates.max(axis=0) + row
    path = [(column >= column.max() - 1e-10).argmax()]
    for back in reversed(pointers):
        path.append(back[path[-1]])
    return path[::-1], total + column.max()


def hostile_batch(seed, longest=120):
    model, data, logs = hostile(seed)
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, longest, rng.integers(12, 22)) if seed % 6 else [longest // 2] * 11
    rows = [slice(first := rng.integers(len(data) - n), first + n) for n in lengths]
    return model, [data[r] for r in rows], [logs[r] for r in rows]


@pytest.mark.parametrize("seed", range(40))
def test_hostile_batches_match_log_space(seed, always_lanes, monkeypatch):
    if seed % 7 < 2:
        monkeypatch.setattr("hmmbook.numeric.threads._LEAST_WORK", 0)
    model, sequences, every_logs = hostile_batch(seed)
    observations = read_sequences(model.parameters, sequences)
    assert Groups.of(observations.bounds).lanes > 1
    scores, shares = model.log_likelihoods(sequences), model.posterior_values(sequences)
    paths, best, moves = model.viterbi_indices(sequences), decoding.decode(observations).totals, 0
    for s, logs in enumerate(every_logs):
        forward, backward, _ = in_logs(model.start, model.transitions, logs)
        total = np.logaddexp.reduce(forward[-1])
        assert scores[s] == pytest.approx(total, rel=1e-11)
        np.testing.assert_allclose(shares[s], np.exp(forward + backward - total), 1e-6, 1e-90)
        assert (paths[s].tolist(), pytest.approx(best[s], rel=1e-11)) == best_path(model, logs)
        with np.errstate(divide="ignore"):
            pairs = forward[:-1, :, None] + np.log(model.transitions) + (logs + backward)[1:, None]
        moves += np.exp(pairs - total).sum(axis=0)
    found = counts.expected_counts(observations).moves[:-2, :-2]
    np.testing.assert_allclose(found, moves, 1e-6, 1e-90)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5])
def test_plain_and_compiled_lanes_give_the_same_bits(seed, always_lanes, monkeypatch):
    model, sequences, _ = hostile_batch(seed, longest=30)
    kernels = [sweep_kernel.sweep, smooth_kernel.smooth, viterbi_kernel.decode]
    kernels += [evidence._centred_weights, gaussian_kernels.log_densities, gaussian_kernels.moments]

    def answers(budget):
        monkeypatch.setattr("hmmbook.compiling.kernel.PLAIN_BUDGET", budget)
        for kernel in kernels:
            monkeypatch.setattr(kernel, "_compiled", defaultdict(dict))
        decoded = decoding.decode(read_sequences(model.parameters, sequences))
        history = hb.fit(model, sequences, 1).history
        return (
            np.vstack(model.posterior_values(sequences)),
            decoded.indices,
            decoded.totals,
            history,
        )

    for compiled, plain in zip(answers(0), answers(math.inf), strict=True):
        np.testing.assert_array_equal(compiled, plain)


def test_the_formulas_for_exp_and_log_are_right_to_2_ulp():
    rng = np.random.default_rng(0)
    powers = np.concatenate([rng.uniform(-708, 709, 1000), rng.normal(size=1000), [-708, 1e-20]])
    near_one = 1 + np.outer([1, -1], 10.0 ** -np.arange(1, 16)).ravel()
    for ours, true, points in (
        (words.exp, mpmath.exp, powers),
        (words.log, mpmath.log, np.concatenate([np.exp(powers[:-1]), near_one])),
    ):
        with mpmath.workdps(40):
            errors = [
                abs(y - true(x)) / math.ulp(y) for x, y in zip(points, ours(points), strict=True)
            ]
        assert max(errors) < 2
    with np.errstate(all="ignore"):
        assert words.exp(np.array([0, -709, -np.inf])).tolist() == [1, 0, 0]
        assert words.log(np.array([1.0, 0.0])).tolist() == [0, -np.inf]


def test_impossible_and_empty_sequences_spoil_no_other_lane(always_lanes):
    model = hb.HMM(
        start=[0.5, 0.5, 0],
        transitions=[[0.5, 0, 0.4], [0, 0.8, 0.1], [0.3, 0, 0.2]],
        end=[0.1, 0.1, 0.5],
        emissions=[[0.5, 0.5, 0], [0, 0.5, 0.5], None],
    )
    sequences = [[0, 1, 1], [], [0, 2, 1, 1], [2, 1, 0], [1] * 4, [0, 2], [2, 2, 1], [1, None, 0]]
    exact = [float(model.forward(sequence).exact_likelihood) for sequence in sequences]
    assert 0 in exact[2:]
    np.testing.assert_allclose(np.exp(model.log_likelihoods(sequences)), exact, 1e-12)
    for call in (model.viterbi_indices, model.posterior_values):
        with pytest.raises(hb.HMMError, match=r"sequence 2: .* dies at time 2"):
            call([sequences[0], *sequences[2:]])


def chain(stay, telling=0.1):
    moves = [[stay, 1 - stay, 0], [0, stay, 1 - stay], [1 - stay, 0, stay]]
    emissions = [[0.5 + telling, 0.5 - telling], [0.5, 0.5], [0.5 - telling, 0.5 + telling]]
    return hb.HMM(start=[0.2, 0.3, 0.5], transitions=moves, emissions=emissions)


@pytest.mark.parametrize("stay", [0.5, 0.9, 0.97, 0.99, 0.999, 0])
@pytest.mark.parametrize("lengths", [[30_000], [9_000, 3, 14_000, 700]])
def test_pieces_give_the_same_path_however_slowly_paths_forget(stay, lengths, monkeypatch):
    shorten_blocks(monkeypatch, 4_000)
    monkeypatch.setattr(decoding, "_LONGEST_PIECE", 300)
    model = chain(stay)
    sequences = [np.array(model.sample(n, seed=n).observations) for n in lengths]
    decoded = decoding.decode(read_sequences(model.parameters, sequences))
    paths, scores = zip(
        *(best_path(model, np.log(model.emissions).T[x]) for x in sequences), strict=True
    )
    np.testing.assert_array_equal(decoded.indices, np.concatenate(paths))
    np.testing.assert_allclose(decoded.totals, scores, 1e-12)


def test_one_tie_or_one_dead_end_in_a_long_sequence_is_found():
    model = hb.HMM(
        start=[0.5, 0.5],
        transitions=[[0.5, 0.5], [0.5, 0.5]],
        emissions=[[0.6, 0.2, 0.2, 0], [0.2, 0.6, 0.2, 0]],
    )
    data = np.random.default_rng(0).integers(0, 2, 65_536)
    assert not model.viterbi(data).tied
    for row in (0, 2_047, 2_048, 40_000, 65_535):
        assert model.viterbi(np.where(np.arange(len(data)) == row, 2, data)).tied
        with pytest.raises(hb.HMMError, match=f"time {row + 1},"):
            _ = model.viterbi(np.where(np.arange(len(data)) == row, 3, data)).path


def test_an_outlier_in_one_lane_blurs_nothing_after_it():
    model = M.replace(emissions=hb.Gaussian([0, 1], [1, 1]), alphabet=None)
    data = np.random.default_rng(0).normal(size=(40, 50))
    near, far = data.copy(), data.copy()
    near[7, 20], far[7, 20] = 50, 1e9
    np.testing.assert_array_equal(model.viterbi_indices(far), model.viterbi_indices(near))
    np.testing.assert_allclose(
        model.posterior_values(far), model.posterior_values(near), atol=1e-12
    )


def test_results_for_many_sequences_come_in_the_form_given():
    for ragged in ([[0, 0, 1], [1], [1, 0]], [[0, 0, 1], [1, 1, 0]], []):
        paths = M.viterbi_indices(ragged)
        assert type(paths) is list
        assert [path.tolist() for path in paths] == ragged
    stacked = np.array([[0, 0, 1], [1, 1, 0]])
    assert M.viterbi_indices(stacked).tolist() == stacked.tolist()
    assert M.posterior_values(stacked).shape == (2, 3, 2)


@pytest.mark.parametrize("back", [0, 1])
def test_short_sequences_beside_a_long_one_keep_no_columns(back):
    n, rng = 100, np.random.default_rng(0)
    moves = np.eye(n) + np.eye(n, k=1) + back * np.eye(n, k=-1)
    model = random_model(rng, n).replace(transitions=moves, rows="normalize")
    sequences = [*rng.integers(0, 4, (50_000, 1)), rng.integers(0, 4, 3_000)]
    model.viterbi_indices(sequences)
    tracemalloc.start()
    model.viterbi_indices(sequences)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(sequences) * n * 8 / 2


def large_job(seed):
    rng = np.random.default_rng(seed)
    return random_model(rng, 3).log_likelihood(rng.integers(0, 4, 100_000))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_and_forked_processes_can_share_the_worker():
    alone = [large_job(seed) for seed in range(8)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(large_job, range(8))) == alone
    if "fork" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("fork")
        answer = context.Value("d")
        context.Process(target=lambda: setattr(answer, "value", large_job(0)), daemon=True).start()
        context.active_children()[-1].join(20)
        assert answer.value == alone[0]


@pytest.mark.parametrize(("states", "size"), [(1, 3), (4, 1), (7, 6), (9, 2), (14, 7), (35, 13)])
def test_sharp_left_right_gaussians_of_every_width(states, size, always_lanes, monkeypatch):
    monkeypatch.setattr("hmmbook.compiling.kernel.PLAIN_BUDGET", 0)
    rng = np.random.default_rng(states)
    means, variances = rng.normal(0, 6, (states, size)), rng.uniform(0.5, 2, (states, size))
    moves = 0.6 * np.eye(states) + 0.4 * np.eye(states, k=1)
    family = hb.Gaussian(means, variances)
    model = hb.HMM(start=np.eye(states)[0], transitions=moves, emissions=family, rows="normalize")
    sequences = [rng.normal(0, 6, (length, size)) for length in [1, 2, 7, 8, 9, *range(20, 26)]]
    together = zip(model.log_likelihoods(sequences), model.posterior_values(sequences), strict=True)
    for values, (score, shares) in zip(sequences, together, strict=True):
        logs = stats.norm.logpdf(values[:, None], means, np.sqrt(variances)).sum(axis=2)
        forward, backward, _ = in_logs(model.start, model.transitions, logs)
        total = np.logaddexp.reduce(forward[-1])
        assert [score, model.log_likelihood(values)] == pytest.approx([total] * 2, rel=1e-12)
        for found in (shares, model.posterior(values).values):
            np.testing.assert_allclose(found, np.exp(forward + backward - total), 1e-8, 1e-90)
