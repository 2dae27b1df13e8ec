"""A table of logs that keeps its columns precise however far they have sunk."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.parameters.arrays import Floats, log_sum


@dataclass(frozen=True, eq=False)
class LogTable:
    """log value[t, j] = relative[t, j] + offsets[t]."""

    relative: Floats
    offsets: Floats

    def logs(self, rows: Any = slice(None)) -> Floats:
        return self.relative[rows] + self.offsets[rows, None]

    def log_shares(self, rows: Any = slice(None)) -> Floats:
        """Return the logs of each time's values divided by their sum."""
        return normalised(self.relative[rows])

    @property
    def first_dead_row(self) -> int | None:
        dead = self.relative.max(axis=1) == -np.inf
        return int(dead.argmax()) if dead.any() else None


def normalised(logs: Floats) -> Floats:
    """Return logs whose exps sum to 1 along the last axis; a dead row stays dead."""
    top = logs.max(axis=-1, keepdims=True)
    centred = logs - np.where(top > -np.inf, top, 0)
    return centred - np.maximum(log_sum(centred), 0)[..., None]
