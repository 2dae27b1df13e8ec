import tracemalloc

import numpy as np
import pytest
from scipy import stats

import hmmbook as hb
from tests.support import M, in_logs

MEANS = np.array([[0, 1.0], [2, -1]])
FULL = np.array([[[2, 0.5], [0.5, 1]], [[1, -0.3], [-0.3, 0.5]]])
POINTS = np.random.default_rng(0).normal(size=(9, 2))


def expected(logs):
    return pytest.approx(
        np.logaddexp.reduce(in_logs(M.start, M.transitions, logs)[0][-1]), rel=1e-12
    )


@pytest.mark.parametrize("covariances", [[2, 0.5], [[2, 1], [0.5, 3]], FULL])
def test_gaussians_match_scipy(covariances):
    model = M.replace(emissions=hb.Gaussian(means=MEANS, covariances=covariances))
    densities = map(stats.multivariate_normal, MEANS, covariances)
    logs = np.array([density.logpdf(POINTS) for density in densities]).T
    assert model.log_likelihood(POINTS) == expected(logs)
    assert np.log(float(model.forward(POINTS[:2]).exact_likelihood)) == expected(logs[:2])


def test_a_missing_coordinate_is_integrated_out():
    model = M.replace(emissions=hb.Gaussian(MEANS, FULL))
    logs = np.array([stats.norm(MEANS[:, 1], np.sqrt(FULL[:, 1, 1])).logpdf(0.3), [0, 0]])
    assert model.log_likelihood([[None, 0.3], None]) == expected(logs)


def test_a_far_outlier_has_a_finite_likelihood_and_spoils_no_other_step():
    model, data = M.replace(emissions=hb.Gaussian([0, 1], [1, 1])), np.array([0.1, 1e7, -0.2])
    logs = stats.norm([0, 1]).logpdf(data[:, None])
    assert model.log_likelihood(data) == expected(logs)
    after = M.transitions[1] * np.exp(logs[2])
    np.testing.assert_allclose(model.posterior(data).values[2], after / after.sum())


def test_poisson_matches_scipy():
    counts = np.array([0, 3, 10**6, 2])
    model = M.replace(emissions=hb.Poisson(rates=[0, 4.5]))
    assert model.log_likelihood(counts) == expected(stats.poisson([0, 4.5]).logpmf(counts[:, None]))
    assert model.log_likelihood([None, 0]) == expected(np.array([[0, 0], [0, -4.5]]))


def test_a_positive_log_likelihood_is_called_a_density():
    forward = M.replace(emissions=hb.Gaussian([0, 1], [1e-4, 1e-4])).forward([0, 0])
    assert forward.log_likelihood > 0
    assert "density" in repr(forward)
    assert "b_0(0)" in repr(forward.cell(2, 0))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: hb.Gaussian([[0, 0]], [[[1, 2], [2, 1]]]), "not positive definite"),
        (lambda: hb.Gaussian([0, 1], [1, 0]), "number 2 of 2"),
        (lambda: hb.Gaussian([0, 1], [1]), "shape"),
        (lambda: hb.Poisson([1, -2]), "negative"),
        (lambda: M.replace(emissions=hb.Poisson([1, 2])).forward([1, -1]), "time 2, -1.*negative"),
        (lambda: M.replace(emissions=hb.Poisson([1, 2])).forward([1.5]), "time 1, 1.5.*fractional"),
        (lambda: M.replace(emissions=hb.Poisson([1, 2])).forward([1, "x"]), "time 2, 'x'"),
        (lambda: M.replace(emissions=hb.Gaussian([1, 2], [1, 1])).forward([np.inf]), "time 1"),
        (lambda: M.replace(emissions=hb.Gaussian(MEANS, FULL)).forward([1, 2]), r"\(T, 2\)"),
    ],
)
def test_bad_families_and_values(build, message):
    with pytest.raises(hb.HMMError, match=message):
        build()


@pytest.mark.parametrize(
    ("logs", "message"),
    [
        (lambda values: np.subtract(values, 1, out=values), "read-only"),
        (lambda values: np.zeros((2, len(values))), r"shape \(2, 3\)"),
        (lambda values: np.where(np.outer(values, [0, 1]) == 2, np.nan, 0), r"nan .* 2.0 .* 2"),
    ],
)
def test_a_careless_family_is_stopped(logs, message):
    class Careless(hb.Poisson):
        counts = False

        def log_likelihood(self, values):
            return logs(values)

    model = hb.HMM(start=[1, 0], transitions=np.eye(2), emissions=Careless([1, 2]))
    with pytest.raises(ValueError, match=message):
        model.log_likelihood(np.array([1.0, 2.0, 3.0]))


def test_a_gaussian_with_a_density_of_its_own_is_checked_too():
    class Careless(hb.Gaussian):
        def log_likelihood(self, values):
            return super().log_likelihood(values) * np.nan

    model = hb.HMM(start=[1], transitions=[[1]], emissions=Careless([0], [1]))
    with pytest.raises(hb.HMMError, match="gave nan"):
        model.log_likelihood([0.5])


def test_diagonal_gaussians_need_no_matrix(monkeypatch):
    monkeypatch.setattr("hmmbook.compiling.kernel.PLAIN_BUDGET", 0)
    rng = np.random.default_rng(0)
    values, weights = rng.normal(size=(30, 2_000)), rng.random((30, 2))
    start = hb.Gaussian(np.zeros((2, 2_000)), np.ones((2, 2_000)))
    hb.Gaussian(np.zeros((2, 40)), np.ones((2, 40))).fit(values[:, :40], weights)  # compiles
    tracemalloc.start()
    fitted = start.fit(values, weights)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000**2 * 8 / 4
    for state, weight in enumerate(weights.T):
        mean = np.average(values, axis=0, weights=weight)
        variance = np.average((values - mean) ** 2, axis=0, weights=weight)
        np.testing.assert_allclose(fitted.covariances[state], variance)


def test_the_floor_follows_data_that_change_in_place():
    start, weights = hb.Gaussian([0, 1], [1, 1]), np.eye(2)[[0, 1, 1, 1]]
    values = np.array([0.0, 1, 2, 3])
    values.flags.writeable = False
    narrow = start.fit(values, weights).covariances[0]
    values.flags.writeable = True
    values *= 1_000
    values.flags.writeable = False
    assert start.fit(values, weights).covariances[0] == pytest.approx(narrow * 1e6)


@pytest.mark.parametrize("shape", [(9, 1), (9, 3), (8, 2)])
def test_weights_of_the_wrong_shape_are_refused(shape):
    with pytest.raises(hb.HMMError, match=r"Give \(9, 2\) and \(9, 2\)"):
        hb.Gaussian(MEANS, FULL).fit(POINTS, np.ones(shape))
