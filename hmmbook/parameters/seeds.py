"""Seeds for anything random."""

from typing import Any

import numpy as np

from hmmbook.parameters.errors import HMMError, quoted


def generator(seed: Any) -> np.random.Generator:
    """Return numpy's generator for a whole number, a generator, or None (fresh each time)."""
    try:
        return np.random.default_rng(seed)
    except (TypeError, ValueError):
        raise HMMError(
            f"seed must be a whole number from 0, or None, not {quoted(seed)}."
        ) from None
