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
    """Let kernels call `function`. It cannot allocate, so it pays for no reference counts."""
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
        large = steps >= _STEPS_WORTH_UNROLLING and not per_step
        return self._ready(count, large, lanes) or self._made(
            count, large, lanes, (steps + 6) * (per_step or count * (count + 6) + 6), lanes
        )

    def _ready(self, count: int, large: bool, lanes: int) -> Callable[..., Any] | None:
        forms = self._compiled[lanes]
        return forms.get((count, True)) or forms.get((count, large))

    def _made(
        self, count: int, large: bool, lanes: int, work: int, plain_lanes: int
    ) -> Callable[..., Any]:
        # A classroom example after a large job need not wait for a form of its own.
        begun = any(large or not unrolled for _, unrolled in list(self._compiled[lanes]))
        if not begun and self._stays_plain(work):
            return partial(self._run_plain, range(count), *[range(plain_lanes)] * (lanes > 0))
        self._plain_work = 0
        return self._built(count, large, lanes)

    def _stays_plain(self, work: int) -> bool:
        self._plain_work += work
        # Once numba is loaded, one more kernel costs far less.
        return self._plain_work < PLAIN_BUDGET / (10 if _compile.cache_info().currsize else 1)

    def _built(self, count: int, large: bool, lanes: int) -> Callable[..., Any]:
        most = _MOST_UNROLLED_IN_LANES if lanes > 1 else _MOST_UNROLLED_STATES
        forms, unrolled = self._compiled[lanes], large and count <= most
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
        large = rows >= _STEPS_WORTH_UNROLLING
        # A job that compiles its recursion compiles this too, so that it waits only once.
        return self._ready(count, large, LANES) or self._made(
            count, large, LANES, 3 * operations + 40 * rows * large, rows
        )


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

    from hmmbook.compiling import lanes, lowering, rows, words

    files = {str(module.__file__) for module in (lanes, lowering, rows, words)}
    constants = []
    for callee, inline in _helpers:
        register_jitable(error_model="numpy", **(INLINE if inline else {"_nrt": False}))(callee)
        files.add(callee.__code__.co_filename)
        constants += [callee.__globals__.get(name) for name in callee.__code__.co_names]
    numbers = repr(sorted({value for value in constants if isinstance(value, int | float)}))
    return sum(map(zlib.crc32, [numbers.encode(), *(Path(file).read_bytes() for file in files)]))
