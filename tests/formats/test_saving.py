import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy
from hmmlearn import hmm

import hmmbook as hb
from tests.support import M, awkward_model, random_model

SAMPLES = Path(__file__).parent / "version_1"
p = sympy.Symbol("p", positive=True)
VERSION_1 = {
    "labels": M.replace(states=[("a", 1), 2.5], alphabet=[True, hb.UNSEEN], missing=["N", -1]),
    "fractions": M.replace(start=[Fraction(1, 1_000_003), Fraction(1_000_002, 1_000_003)]),
    "nulls_and_end": M.replace(
        transitions=[[0.5, 0.4], [0.3, 0.3]], end=[0.1, 0.4], emissions=[None, [1 / 3, 2 / 3]]
    ),
    "free_symbols": M.replace(start=[p, 1 - p], transitions=[["E^2", "1 - E^2"], [0.4, 0.6]]),
    "symbolic": hb.HMM.symbolic(1, 2),
    "as_printed": M.replace(start=[0.33, 0.66], rows="as_printed"),
    "gaussian": M.replace(emissions=hb.Gaussian([[0, 1], [2, 3]], [[[2, 0.5], [0.5, 1]]] * 2)),
    "poisson": M.replace(emissions=hb.Poisson([1.5, 20])),
}
OTHERS = [
    awkward_model(),
    random_model(np.random.default_rng(0), 7),
    M.replace(
        start=[1 / sympy.pi, 1 - 1 / sympy.pi],
        emissions=[[5e-324, 1], ["sqrt(2)/2", "1 - sqrt(2)/2"]],
    ),
    M.replace(start=["p", "q"], transitions=[[1, 2], [3, 4]], rows="normalize"),
]


@pytest.mark.parametrize("model", [*VERSION_1.values(), *OTHERS], ids=range(12))
def test_a_saved_model_comes_back_equal(model, tmp_path):
    hb.save(model, tmp_path / "m.json")
    loaded = hb.load(tmp_path / "m.json")
    assert loaded == model
    assert list(map(type, loaded.states)) == list(map(type, model.states))


@pytest.mark.parametrize("name", VERSION_1)
def test_version_1_files_open(name):
    assert hb.load(SAMPLES / f"{name}.json") == VERSION_1[name]


def test_classifiers(tmp_path):
    classifier = hb.Classifier(2, priors={1: 0.3, 2: 0.7}).fit(["aab", "abb", "ccb"], [1, 1, 2])
    hb.save(classifier, tmp_path / "c.json")
    loaded = hb.load(tmp_path / "c.json")
    assert loaded.get_params() == classifier.get_params()
    np.testing.assert_array_equal(
        loaded.predict_proba(["abz", "c"]), classifier.predict_proba(["abz", "c"])
    )
    assert hb.load(SAMPLES / "classifier.json").predict(["aa", "cc"]).tolist() == ["x", "y"]


def test_a_failed_save_leaves_the_old_file(tmp_path, monkeypatch):
    path = tmp_path / "m.json"
    hb.save(M, path)
    with pytest.raises(hb.HMMError, match="cannot be saved"):
        hb.save(M.replace(states=[frozenset(), 1]), path)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(hb.HMMError, match="No space"):
        hb.save(awkward_model(), path)
    assert (hb.load(path), list(tmp_path.iterdir())) == (M, [path])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": 2}, "version 2, from a newer"),
        ({"format": "other"}, "not a file that hb.save wrote"),
        ({"start": ["__import__('os').getcwd()", 1]}, "damaged"),
        ({"start": [0.5, 0.6]}, "sums to 1.1"),
        ({"symbols": None}, "damaged"),
    ],
)
def test_a_bad_file_is_refused(changes, message, tmp_path):
    path = tmp_path / "m.json"
    path.write_text(json.dumps(json.loads((SAMPLES / "poisson.json").read_text()) | changes))
    with pytest.raises(hb.HMMError, match=f"m.json.*{message}"):
        hb.load(path)


@pytest.mark.parametrize(
    ("estimator", "width"),
    [
        (hmm.CategoricalHMM(2), 1),
        (hmm.PoissonHMM(2), 1),
        *(
            (hmm.GaussianHMM(2, kind), d)
            for kind in ("spherical", "diag", "full", "tied")
            for d in (1, 3)
        ),
    ],
)
def test_hmmlearn_scores_are_equal_both_ways(estimator, width):
    data = np.random.default_rng(0).poisson(3, (120, width))
    estimator.set_params(random_state=0, n_iter=3).fit(data)
    model = hb.from_hmmlearn(estimator)
    assert model.log_likelihood(data) == pytest.approx(estimator.score(data), rel=1e-10)
    assert hb.to_hmmlearn(model).score(data) == pytest.approx(estimator.score(data), rel=1e-10)
    np.testing.assert_allclose(
        model.posterior(data).values, estimator.predict_proba(data), atol=1e-9
    )


@pytest.mark.parametrize(
    ("ask", "message"),
    [
        (lambda: hb.from_hmmlearn(hmm.GMMHMM()), "GMMHMM"),
        (lambda: hb.from_hmmlearn(hmm.GaussianHMM()), "not fitted"),
        (lambda: hb.to_hmmlearn(hb.examples.splice_site().model), "end state"),
        (lambda: hb.to_hmmlearn(M.replace(emissions=[None, [1, 0]])), "silent"),
        (lambda: hb.to_hmmlearn(VERSION_1["as_printed"]), "as_printed"),
    ],
)
def test_what_the_other_side_cannot_express(ask, message):
    with pytest.raises(hb.HMMError, match=message):
        ask()
