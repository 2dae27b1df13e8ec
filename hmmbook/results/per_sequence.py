"""One array for each of many sequences."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from hmmbook.parameters.arrays import Ints
from hmmbook.parameters.errors import HMMError


class PerSequence(Sequence[Any]):
    """A read-only list of arrays, which are cut from `joined` as they are asked for.

    If they have one length, `np.asarray` stacks them with no copy.
    """

    def __init__(self, joined: Any, bounds: Ints) -> None:
        self.joined, self._bounds = joined, bounds

    def __len__(self) -> int:
        return len(self._bounds) - 1

    def __getitem__(self, place: Any) -> Any:
        number = range(len(self))[place]
        if isinstance(number, range):
            return [self[k] for k in number]
        return self.joined[self._bounds[number] : self._bounds[number + 1]]

    def __iter__(self) -> Iterator[Any]:
        return (self.joined[first:stop] for first, stop in pairwise(self._bounds.tolist()))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        lengths = np.diff(self._bounds)
        if (lengths != (longest := lengths.max(initial=0))).any():
            raise HMMError(
                f"The sequences have lengths from {lengths.min()} to {longest}, so they do not "
                "stack. Use .joined for one array, end to end."
            )
        stacked = self.joined.reshape(len(self), longest, *self.joined.shape[1:])
        return np.array(stacked, dtype, copy=copy)

    def __repr__(self) -> str:
        if len(self) <= 10:
            return repr(list(self))
        return f"{repr(self[:3])[:-1]}, ... and {len(self) - 3:,} more]"
