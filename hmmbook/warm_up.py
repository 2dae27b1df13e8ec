"""Compile, to numba's cache on disk, the kernels that the lessons need. Earliest lesson first."""

import numpy as np

from hmmbook.learning.fitting import fit
from hmmbook.model import HMM
from hmmbook.parameters.gaussian import Gaussian


def _model(states: int, emissions: Gaussian | None = None) -> HMM:
    even = np.full((states, states), 1 / states)
    return HMM(start=even[0], transitions=even, emissions=emissions or even)


def warm_up() -> None:
    """Make each call on just enough data to leave plain Python."""
    two, one_long = _model(2), np.zeros(50_000, dtype=int)
    two.sample(10 * len(one_long))
    _ = two.viterbi(one_long).log_values, two.viterbi(one_long).path, two.posterior(one_long).path
    for states in (8, 1):
        fit(_model(states), one_long.reshape(-1, 50), 1, progress=False)
    fit(_model(2, Gaussian([0, 1], [1, 1])), [one_long], 1, progress=False)
    many = _model(40)  # too many states to unroll, so its kernels serve any small call
    _ = fit(many, [one_long[:400]], 1, progress=False), many.viterbi(one_long[:400]).path
    _model(40, Gaussian(range(40), np.ones(40))).log_likelihood(one_long[:3_000])


if __name__ == "__main__":
    warm_up()
