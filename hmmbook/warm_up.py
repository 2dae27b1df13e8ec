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
    _ = _model(3).viterbi(one_long[:100]).path
    for states in (8, 1):
        fit(_model(states), one_long.reshape(-1, 50), 1, progress=False)
    for model, length in (_model(3), 100), (_model(2, Gaussian([0, 1], [1, 1])), len(one_long)):
        fit(model, [one_long[:length]], 1, progress=False)


if __name__ == "__main__":
    warm_up()
