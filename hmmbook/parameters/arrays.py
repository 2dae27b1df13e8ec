"""Array types and the few array helpers that every layer needs."""

import math
import weakref
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]
AnyArray = TypeVar("AnyArray", bound=NDArray[Any])
Finding = TypeVar("Finding")

# Log-probabilities this close count as equal, so that float noise never breaks a true tie.
TIE = 1e-10

_findings: dict[int, dict[Any, Any]] = {}


def frozen(array: AnyArray) -> AnyArray:
    """Return a read-only view of `array`."""
    view = array.view()
    view.setflags(write=False)
    return view


def packed(values: Any) -> Floats:
    """Return read-only floats in the one layout that kernels take, copying only if need be."""
    array = np.ascontiguousarray(values, dtype=float)
    return frozen(array if array.flags.aligned else array.copy())


def sealed(values: Floats) -> Floats:
    """Return a private, read-only copy, about which a finding stays true."""
    copy = values.copy()
    copy.setflags(write=False)
    weakref.finalize(copy, _findings.pop, id(copy), None)
    _findings[id(copy)] = {}
    return copy


def once_if_sealed(measure: Callable[[Floats], Finding]) -> Callable[[Floats], Finding]:
    """Remember the result for as long as a sealed array lives. Training asks at every iteration."""

    @wraps(measure)
    def remembered(values: Floats) -> Finding:
        known: dict[Any, Finding] = _findings.get(id(values), {})
        if measure not in known:
            known[measure] = measure(values)
        return known[measure]

    return remembered


def log(values: Any) -> Floats:
    """Return natural logs, with log 0 = -inf and no warning."""
    with np.errstate(divide="ignore"):
        return np.log(np.asarray(values, dtype=float))


@once_if_sealed
def has_holes(values: Floats) -> bool:
    """Say whether any value is NaN, in one pass and with no copy."""
    return math.isnan(values.max(initial=0))


def seen_rows(values: Floats) -> Flags:
    """Flag the rows that are not all NaN."""
    return np.asarray(~np.isnan(values).all(axis=tuple(range(1, values.ndim))))


def log_sum(logs: Floats, axis: int = -1) -> Floats:
    """Return log Σ exp(logs) along `axis`."""
    top = logs.max(axis=axis, keepdims=True, initial=-np.inf)
    top[top == -np.inf] = 0
    return log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)


def log_product(left: Floats, right: Floats) -> Floats:
    """Return log(exp(left) @ exp(right)): in plain floats, but for rows that would underflow."""
    row_tops, column_tops = left.max(1, initial=-1e308)[:, None], right.max(0, initial=-1e308)
    # einsum, unlike a threaded BLAS product, gives the same bits in every worker.
    sums = np.einsum("ik,kj", np.exp(left - row_tops), np.exp(right - column_tops))
    logs, possible = log(sums) + row_tops + column_tops, (left > -np.inf) * 1.0 @ (right > -np.inf)
    for i in np.flatnonzero(((sums < 1e-250) & (possible > 0)).any(axis=1)):
        logs[i] = log_sum(left[i, :, None] + right, axis=0)
    return logs


def first_best(logs: Floats, axis: int = -1) -> Ints:
    """Return the earliest index along `axis` whose log ties with the largest."""
    return np.argmax(logs >= logs.max(axis=axis, keepdims=True) - TIE, axis=axis)
