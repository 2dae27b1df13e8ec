"""The symbolic, numeric and enumerated answers agree with the definition."""

import itertools
import math

import numpy as np
import pytest
import sympy

import hmmbook as hb
from tests.support import floats, joint_by_path, over_all_runs, random_tables


@pytest.mark.parametrize("seed", range(120))
def test_three_witnesses_equal_the_definition(seed):
    tables, observations = random_tables(seed, end=seed % 3 == 0)
    model, joints = hb.HMM(**tables), joint_by_path(tables, observations)
    ranked = sorted(joints, key=lambda path: (-joints[path], path[::-1]))
    likelihood, best = sum(joints.values()), joints[ranked[0]]
    forward, viterbi = model.forward(observations), model.viterbi(observations)
    backward, posterior = model.backward(observations), model.posterior(observations)

    assert forward.exact_likelihood == backward.exact_likelihood == likelihood
    assert forward.likelihood == pytest.approx(float(likelihood), rel=1e-12, abs=0)
    assert viterbi.exact_probability == best
    assert viterbi.probability == pytest.approx(float(best), rel=1e-12, abs=0)
    listed = [(tuple(p.path), p.exact_probability) for p in model.paths(observations)]
    assert listed == [(path, joints[path]) for path in ranked]
    for result in (forward, viterbi, backward):
        np.testing.assert_allclose(result.values, floats(result.exact), rtol=1e-12)
    if not likelihood:
        with pytest.raises(hb.HMMError, match="impossible"):
            _ = viterbi.path
        return

    assert tuple(viterbi.path) == ranked[0]
    assert viterbi.tied == (list(joints.values()).count(best) > 1)
    possible = [path for path in ranked if joints[path]]
    assert [tuple(p.path) for p in model.best_paths(observations, 100)] == possible
    assert [tuple(p.path) for p in model.best_paths(observations, 3)] == possible[:3]
    shares = np.zeros(posterior.values.shape, dtype=object)
    pairs = np.zeros(posterior.pairs.shape)
    for path, joint in joints.items():
        shares[range(len(path)), path] += joint / likelihood
        pairs[range(len(path) - 1), path[:-1], path[1:]] += float(joint / likelihood)
    assert posterior.exact.tolist() == shares.tolist()
    np.testing.assert_allclose(posterior.values, floats(shares), rtol=1e-12)
    np.testing.assert_allclose(np.exp(posterior.log_values), floats(shares), rtol=1e-12)
    np.testing.assert_allclose(posterior.pairs, pairs, rtol=1e-12)
    assert posterior.path == shares.argmax(axis=1).tolist()


@pytest.mark.parametrize("seed", range(60))
def test_null_models_equal_following_every_run(seed):
    tables, observations = random_tables(seed, end=seed % 2 == 0, nulls=True)
    observations = observations[: 0 if seed % 10 == 0 else None]
    model = hb.HMM(**tables)
    forward, viterbi = model.forward(observations), model.viterbi(observations)
    likelihood = pytest.approx(over_all_runs(tables, observations, np.add), rel=1e-8, abs=0)
    best = pytest.approx(over_all_runs(tables, observations, np.maximum), rel=1e-10, abs=0)
    assert forward.likelihood == likelihood
    assert float(forward.exact_likelihood) == likelihood
    assert viterbi.probability == best
    assert float(viterbi.exact_probability) == best
    paths = model.paths(observations)
    assert sum(p.exact_total_probability for p in paths) == forward.exact_likelihood
    for result in (forward, viterbi, model.backward(observations)):
        np.testing.assert_allclose(result.values.ravel(), floats(list(result.exact)), rtol=1e-10)
    if forward.likelihood:
        assert (paths[0].path, paths[0].exact_probability) == (
            viterbi.path,
            viterbi.exact_probability,
        )
        assert _best_reading(tables, viterbi.visits, observations) == viterbi.exact_probability


def _best_reading(tables, visits, observations):
    """The probability of these visits, with the symbols spoken at the best of them."""
    moves = math.prod(tables["transitions"][i][j] for i, j in itertools.pairwise(visits))
    moves *= tables["start"][visits[0]] * (tables["end"][visits[-1]] if tables["end"] else 1)
    readings = []
    for speaking in itertools.combinations(range(len(visits)), len(observations)):
        said = dict(zip(speaking, observations, strict=True))
        readings.append(
            math.prod(tables["emissions"][j][said.get(n, -1)] for n, j in enumerate(visits))
        )
    return moves * max(readings)


@pytest.mark.parametrize("seed", range(16))
def test_all_sequences_of_a_length_sum_to_one(seed):
    tables, observations = random_tables(seed, nulls=seed % 2 == 0)
    model = hb.HMM(**tables)
    symbols = [symbol for symbol in model.alphabet if symbol is not hb.NULL]
    sequences = list(itertools.product(symbols, repeat=len(observations)))
    assert sum(model.forward(sequence).exact_likelihood for sequence in sequences) == 1
    assert np.exp(model.log_likelihoods(sequences)).sum() == pytest.approx(1)


@pytest.mark.parametrize("seed", range(16))
def test_a_missing_symbol_sums_over_the_alphabet(seed):
    tables, observations = random_tables(seed, end=seed % 2 == 0, nulls=seed % 4 < 2)
    model = hb.HMM(**tables)
    symbols = [symbol for symbol in model.alphabet if symbol is not hb.NULL]
    total = sum(model.forward([*observations, s, 0]).exact_likelihood for s in symbols)
    holed = model.forward([*observations, None, 0])
    assert holed.exact_likelihood == total
    assert holed.likelihood == pytest.approx(float(total))


@pytest.mark.parametrize("kind", ["forward", "viterbi", "backward", "posterior"])
@pytest.mark.parametrize("seed", range(8))
def test_formulas_and_expansions_give_the_cell(kind, seed):
    tables, observations = random_tables(seed, end=seed % 2 == 0, nulls=seed % 4 < 2, zeros=False)
    result = getattr(hb.HMM(**tables), kind)([*observations[:2], None][: 2 + seed % 2])
    cells = [result.cell(t + 1, j) for t, j in np.ndindex(result.values.shape)]
    for cell in [*cells, result.termination]:
        for formula in (cell.formula.rhs, cell.expanded):
            assert sympy.sympify(formula.xreplace(cell.numbers)).doit() == cell.exact
        assert cell.value == pytest.approx(float(cell.exact))
