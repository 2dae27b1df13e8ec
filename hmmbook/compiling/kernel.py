"""Run a kernel as plain Python until compiling it would pay, and compiled after that.

Kernels use no fastmath and fix the order of every sum, so both ways give the same bits.
"""

import threading
import zlib
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from hmmbook.compiling.words import LANES

Function = TypeVar("Function", bound=Callable[..., Any])

# About a third of a second of plain Python, which is what loading numba costs.
PLAIN_BUDGET = 1_000_000
INLINE: Any = {"forceinline": True, "_nrt": False}  # and with no reference counting
_MOST_UNROLLED_STATES, _MOST_UNROLLED_IN_LANES = 32, 8
_STEPS_WORTH_UNROLLING = 500

_compiling = threading.Lock()
_helpers: list[tuple[Callable[..., Any], bool]] = []


def helper(function: Function) -> Function:
    """Let kernels call `function`."""
    _helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Like `helper`, for the body of an inner loop."""
    _helpers.append((function, True))
    return function


class Kernel:
    """A function of arrays whose first argument, `states`, matters only for its length.

    Passed as a tuple, the length is a compile-time constant and the loops unroll. A kernel that
    can run in lanes takes `lanes` next, which also matters only for its length.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: dict[int, dict[tuple[int, bool], Callable[..., Any]]] = defaultdict(dict)
        self._plain_work = 0

    def sized(
        self, count: int, steps: int, per_step: int | None = None, lanes: int = 0
    ) -> Callable[..., Any]:
        """Return the kernel in the form that suits `steps` steps of `count` states."""
        forms, large = self._compiled[lanes], steps >= _STEPS_WORTH_UNROLLING and not per_step
        if ready := forms.get((count, True)) or forms.get((count, large)):
            return ready
        # A classroom example after a large job need not wait for a form of its own.
        begun = any(large or not unrolled for _, unrolled in list(forms))
        if not begun and self._stays_plain((steps + 6) * (per_step or count * (count + 6) + 6)):
            return partial(self._run_plain, range(count), *[range(lanes)] * (lanes > 0))
        self._plain_work = 0
        return self._built(count, large, lanes)

    def _stays_plain(self, work: int) -> bool:
        self._plain_work += work
        # Once numba is loaded, one more kernel costs far less.
        return self._plain_work < PLAIN_BUDGET / (10 if _compile.cache_info().currsize else 1)

    def _built(self, count: int, unrolled: bool, lanes: int) -> Callable[..., Any]:
        unrolled &= count <= (_MOST_UNROLLED_IN_LANES if lanes > 1 else _MOST_UNROLLED_STATES)
        forms = self._compiled[lanes]
        if (count, unrolled) not in forms:
            with _compiling:
                compiled = _compile(self._function, count if unrolled else 0, lanes)
            states = (0.0,) * count if unrolled else np.zeros(count)
            forms[count, unrolled] = partial(compiled, states, *[(0.0,) * lanes] * (lanes > 0))
        return forms[count, unrolled]

    def _run_plain(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return self._function(*arguments)


class RowKernel(Kernel):
    """A kernel whose lanes are independent rows, so that plain Python can take them all at once."""

    def for_rows(self, count: int, rows: int, operations: int) -> Callable[..., Any]:
        """Return the form that suits `rows` rows, with so many operations on each."""
        # A job that compiles its recursion compiles this too, so that it waits only once.
        work = 3 * operations + 40 * rows * (rows > _STEPS_WORTH_UNROLLING)
        if not self._compiled[LANES] and self._stays_plain(work):
            return partial(self._run_plain, range(count), range(max(rows, LANES)))
        return self._built(count, True, LANES)


@cache
def _compile(function: Callable[..., Any], fixed_size: int, lanes: int) -> Callable[..., Any]:
    import numba

    # A name for each size gives each its own cache index, so processes never race to extend one.
    named = FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = f"{function.__name__}_{fixed_size or 'any'}_{lanes}_{_teach_numba():x}"
    build = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return build(cache=True)(named)
    except RuntimeError:  # numba found nowhere to write its cache
        return build()(named)


@cache
def _teach_numba() -> int:
    """Return a checksum of the code taught, as numba's cache watches only a kernel's own file."""
    from numba.extending import register_jitable

    from hmmbook.compiling import lanes, lowering, words

    files = {str(module.__file__) for module in (lanes, lowering, words)}
    for callee, inline in _helpers:
        register_jitable(error_model="numpy", **(INLINE if inline else {}))(callee)
        files.add(callee.__code__.co_filename)
    return sum(zlib.crc32(Path(file).read_bytes()) for file in files)
