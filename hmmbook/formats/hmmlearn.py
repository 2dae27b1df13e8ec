"""Models to and from hmmlearn."""

import copy
from typing import Any

import numpy as np

from hmmbook.model import HMM, require_model
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.gaussian import Gaussian
from hmmbook.parameters.poisson import Poisson

_KINDS = ("CategoricalHMM", "GaussianHMM", "PoissonHMM")


def from_hmmlearn(estimator: Any, *, states: Any = None, alphabet: Any = None) -> HMM:
    """Return a fitted CategoricalHMM, GaussianHMM or PoissonHMM, with labels if you give them."""
    names = [base.__name__ for base in type(estimator).__mro__]
    kind = next((name for name in names if name in _KINDS), None)
    if kind is None:
        raise HMMError(f"hmmbook has no counterpart of {names[0]}. It takes {', '.join(_KINDS)}.")
    try:
        start, transitions = estimator.startprob_, estimator.transmat_
        read = {"CategoricalHMM": _table, "GaussianHMM": _gaussian, "PoissonHMM": _poisson}[kind]
        emissions = read(estimator)
    except AttributeError as error:
        raise HMMError(
            f"The {kind} is not fitted: {error}. Fit it, or set its parameters."
        ) from None
    return HMM(
        states=states, alphabet=alphabet, start=start, transitions=transitions, emissions=emissions
    )


def _table(estimator: Any) -> Any:
    return estimator.emissionprob_


def _poisson(estimator: Any) -> Poisson:
    rates = np.asarray(estimator.lambdas_)
    if rates.size > len(rates):
        raise HMMError("hb.Poisson has one count at each step, and this PoissonHMM has several.")
    return Poisson(rates)


def _gaussian(estimator: Any) -> Gaussian:
    means = np.asarray(estimator.means_, dtype=float)
    count, size = means.shape
    sized = copy.copy(estimator)
    sized.n_features = size  # `covars_` needs it, and only fitting or scoring sets it
    matrices = np.asarray(sized.covars_)
    matrices = matrices[:: len(matrices) // count]  # a fitted spherical model repeats each one
    diagonals = np.diagonal(matrices, axis1=1, axis2=2)
    if size == 1:
        return Gaussian(means[:, 0], diagonals[:, 0])
    forms = {"spherical": diagonals[:, 0], "diag": diagonals}
    return Gaussian(means, forms.get(estimator.covariance_type, matrices))


def to_hmmlearn(model: HMM) -> Any:
    """Return the same model as an hmmlearn estimator, whose `fit` starts from it.

    It reads a symbol as its position in `model.alphabet`.
    """
    parameters = require_model(model, "to_hmmlearn").parameters
    parameters.require_numbers()
    emissions, count = model.emissions, len(model.states)
    lacks = {
        'an end state; try model.replace(end=None, rows="normalize")': parameters.end is not None,
        "silent states or null output": parameters.has_nulls,
        "missing symbols; try model.replace(missing=())": bool(model.missing),
        'rows kept as_printed; try model.replace(rows="normalize")': parameters.weighted,
        f"{type(emissions).__name__} emissions": type(emissions)
        not in (np.ndarray, Gaussian, Poisson),
    }
    for what, present in lacks.items():
        if present:
            raise HMMError(f"hmmlearn cannot express {what}.")
    try:
        from hmmlearn import hmm
    except ImportError:
        raise HMMError("to_hmmlearn needs hmmlearn. Install it: pip install hmmlearn") from None
    if isinstance(emissions, Gaussian):
        form, size = emissions.covariances.ndim - 1, emissions.dimensions
        estimator = hmm.GaussianHMM(count, ("spherical", "diag", "full")[form], init_params="")
        estimator.n_features, estimator.means_ = size, emissions.means.reshape(count, size).copy()
        estimator.covars_ = emissions.covariances.copy()
    elif isinstance(emissions, Poisson):
        estimator = hmm.PoissonHMM(count, init_params="")
        estimator.n_features, estimator.lambdas_ = 1, emissions.rates[:, None].copy()
    else:
        estimator = hmm.CategoricalHMM(count, n_features=emissions.shape[1], init_params="")
        estimator.emissionprob_ = emissions.copy()
    estimator.startprob_, estimator.transmat_ = model.start.copy(), model.transitions.copy()
    return estimator
