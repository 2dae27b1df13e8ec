"""The kernels against a plain log-space calculation, where scaling alone fails."""

import math
import subprocess
import sys
from collections import defaultdict

import numpy as np
import pytest
import sympy
from hmmlearn import hmm

import hmmbook as hb
from hmmbook.numeric import counts, smooth_kernel, sweep_kernel, viterbi_kernel
from hmmbook.parameters.observations import read_observations
from tests.support import M, hostile, in_logs, random_model, shorten_blocks

LEFT_RIGHT = hb.HMM(
    start=[1, 0], transitions=[[0.9, 0.1], [0, 1]], emissions=[[0.9, 0.1], [0.1, 0.9]]
)


@pytest.mark.parametrize("seed", range(60))
def test_hostile_models_match_log_space(seed, monkeypatch):
    if seed % 3 == 1:
        shorten_blocks(monkeypatch, 37)
    if seed % 7 < 3:
        monkeypatch.setattr("hmmbook.numeric.threads._LEAST_WORK", 0)
    model, data, logs = hostile(seed)
    forward, backward, best = in_logs(model.start, model.transitions, logs)
    total = np.logaddexp.reduce(forward[-1])
    close = {"rtol": 1e-11, "atol": 1e-9}
    assert model.log_likelihood(data) == pytest.approx(total, rel=1e-11)
    np.testing.assert_allclose(model.forward(data).log_values, forward, **close)
    np.testing.assert_allclose(model.backward(data).log_values, backward, **close)
    viterbi = model.viterbi(data)
    np.testing.assert_allclose(viterbi.log_values, best, **close)
    assert viterbi.log_probability == pytest.approx(best[-1].max(), rel=1e-11)
    assert viterbi.scored.log_probability == pytest.approx(best[-1].max(), rel=1e-11)
    np.testing.assert_allclose(
        model.posterior(data).values, np.exp(forward + backward - total), 1e-6, 1e-90
    )
    with np.errstate(divide="ignore"):
        pairs = forward[:-1, :, None] + np.log(model.transitions) + (logs + backward)[1:, None]
    moves = counts.expected_counts(read_observations(model.parameters, data)).moves[:-2, :-2]
    np.testing.assert_allclose(moves, np.exp(pairs - total).sum(axis=0), 1e-6, 1e-90)


def test_a_state_that_falls_far_behind_comes_back():
    assert LEFT_RIGHT.log_likelihood([1] * 400 + [0] * 1000) == pytest.approx(-1173.7799, abs=1e-4)


def test_a_block_that_guessed_wrong_is_decoded_again():
    ones, zeros = 140_000, 160_000
    viterbi = LEFT_RIGHT.viterbi(np.repeat([1, 0], [ones, zeros]))
    assert not viterbi.indices.any()
    assert not viterbi.tied
    expected = ones * math.log(0.1) + (ones + 2 * zeros - 1) * math.log(0.9)
    assert viterbi.log_probability == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 9])
def test_plain_and_compiled_kernels_give_the_same_bits(seed, monkeypatch):
    model, data, _ = hostile(seed)

    def answers(budget):
        monkeypatch.setattr("hmmbook.compiling.kernel.PLAIN_BUDGET", budget)
        for kernel in (sweep_kernel.sweep, smooth_kernel.smooth, viterbi_kernel.decode):
            monkeypatch.setattr(kernel, "_compiled", defaultdict(dict))
        part = data[:60]
        return (
            model.posterior(part).values,
            model.viterbi(part).log_values,
            model.log_likelihood(part),
        )

    for compiled, plain in zip(answers(0), answers(math.inf), strict=True):
        np.testing.assert_array_equal(compiled, plain)


def test_the_papers_example_loads_no_heavy_library():
    program = (
        "import sys, hmmbook as hb; e = hb.examples.antibiotics()\n"
        "e.model.forward(e.observations)._repr_html_(); e.model.viterbi(e.observations).path\n"
        "print({'numba', 'pandas', 'matplotlib', 'ipywidgets', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_ties_survive_a_long_sequence():
    model = hb.HMM(
        start=[0.5, 0.5], transitions=[[0.3, 0.7], [0.7, 0.3]], emissions=[[0.4, 0.6]] * 2
    )
    viterbi = model.viterbi(np.random.default_rng(0).integers(0, 2, 300_000))
    assert viterbi.tied
    np.testing.assert_array_equal(viterbi.indices, np.tile([1, 0], 150_000))


def test_no_false_zeros():
    forward = M.forward([0, 1] * 3000)
    assert isinstance(forward.likelihood, sympy.Float)
    assert float(forward.likelihood / forward.exact_likelihood) == pytest.approx(1, rel=1e-9)
    assert "digits" in str(forward.exact_likelihood)
    assert f"e{math.floor(forward.log_likelihood / math.log(10))}" in repr(forward)
    with pytest.raises(hb.HMMError, match="log_values"):
        _ = forward.values


@pytest.mark.parametrize("states", [1, 3, 7, 35])
def test_many_sequences_agree_with_hmmlearn(states):
    rng = np.random.default_rng(states)
    model, peer = random_model(rng, states), hmm.CategoricalHMM(states)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = (
        model.start,
        model.transitions,
        model.emissions,
    )
    sequences = [
        rng.integers(0, 4, size) for size in [1, 90_000 // states, *rng.integers(1, 50, 60)]
    ]
    batches = (model.log_likelihoods, model.posterior_values, model.viterbi_indices)
    for sequence, score, shares, path in zip(
        sequences, *(f(sequences) for f in batches), strict=True
    ):
        assert score == pytest.approx(peer.score(sequence[:, None]), rel=1e-10)
        np.testing.assert_allclose(shares, peer.predict_proba(sequence[:, None]), atol=1e-8)
        best = peer.decode(sequence[:, None])[0]
        assert model.score_path(sequence, path).log_probability == pytest.approx(best, rel=1e-10)


def test_a_long_silent_chain_does_not_underflow():
    n = 200
    moves = np.eye(n, k=1) * 0.001
    moves[-1, -1] = 0.001
    model = hb.HMM(
        start=np.eye(n)[0], transitions=moves, end=[0.999] * n, emissions=[None] * (n - 1) + [[1]]
    )
    expected = (n - 1) * math.log(0.001) + math.log(0.999)
    assert model.log_likelihood([0]) == pytest.approx(expected)
    assert model.viterbi([0]).visits == list(range(n))
    learned = hb.fit(model, [[0]], 1).model  # its one possible run becomes certain
    assert learned.log_likelihood([0]) == pytest.approx(0, abs=1e-9)


def test_a_wide_closure_matches_a_linear_solve():
    rng, n = np.random.default_rng(0), 70
    model = random_model(rng, n, 3).replace(alphabet=[0, 1, hb.NULL])
    hidden = np.linalg.inv(np.eye(n) - model.emissions[:, 2, None] * model.transitions)
    first = model.start @ hidden * model.emissions[:, 1]
    expected = first @ model.transitions @ hidden @ model.emissions[:, 0]
    assert model.forward([1, 0]).likelihood == pytest.approx(expected, rel=1e-12)
