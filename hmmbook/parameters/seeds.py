"""Seeds for anything random."""

from typing import Any

import numpy as np

from hmmbook.parameters.errors import HMMError, quoted


def generator(seed: Any) -> np.random.Generator:
    """Return numpy's generator for a whole number, a generator, or None (fresh each time)."""
    if isinstance(seed, np.random.RandomState):  # scikit-learn's kind, which cannot spawn
        seed = seed.randint(2**31)
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise HMMError(
            f"seed must be a whole number from 0, or None, not {quoted(seed)}."
        ) from None
