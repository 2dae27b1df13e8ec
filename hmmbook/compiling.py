"""Run a kernel as plain Python until compiling it would pay, and compiled after that.

Kernels use no fastmath and fix the order of every sum, so both ways give the same bits.
"""

import threading
from collections.abc import Callable
from functools import cache, partial
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])

# About a third of a second of plain Python, which is what loading numba costs.
PLAIN_BUDGET = 1_000_000
_MOST_UNROLLED_STATES = 32
_STEPS_WORTH_UNROLLING = 2_000

_INLINE: Any = {"forceinline": True, "_nrt": False}  # and with no reference counting

_compiling = threading.Lock()
_helpers: list[tuple[Callable[..., Any], bool]] = []


def helper(function: Function) -> Function:
    """Let kernels call `function`. Keep it in their file: numba's cache watches only that."""
    _helpers.append((function, False))
    return function


def inlined(function: Function) -> Function:
    """Like `helper`, for the body of an inner loop."""
    _helpers.append((function, True))
    return function


def scratch(states: Any) -> Any:
    """Return room for one column; compiled for a fixed size, it lives in registers."""
    return np.empty(len(states))


def fetch_ahead(states: Any, table: Any, codes: Any, step: int) -> None:
    """Compiled, ask the cache for the row of `table` that `codes` will need a few steps on."""


class Kernel:
    """A function of arrays whose first argument, `states`, matters only for its length.

    Passed as a tuple, the length is a compile-time constant and the loops unroll.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._compiled: dict[tuple[int, bool], Callable[..., Any]] = {}
        self._plain_work = 0

    def sized(self, count: int, steps: int, per_step: int | None = None) -> Callable[..., Any]:
        """Return the kernel in the form that suits `steps` steps of `count` states."""
        if (count, True) in self._compiled:
            return self._compiled[count, True]
        if not self._compiled:
            self._plain_work += (steps + 6) * (per_step or count * (count + 6) + 6)
            # Once numba is loaded, one more kernel costs far less.
            if self._plain_work < PLAIN_BUDGET / (20 if _teach_numba.cache_info().currsize else 1):
                return partial(self._run_plain, range(count))
        unrolled = (
            steps >= _STEPS_WORTH_UNROLLING and count <= _MOST_UNROLLED_STATES and not per_step
        )
        if (count, unrolled) not in self._compiled:
            with _compiling:
                compiled = _compile(self._function, count if unrolled else 0)
            states = (0.0,) * count if unrolled else np.zeros(count)
            self._compiled[count, unrolled] = partial(compiled, states)
        return self._compiled[count, unrolled]

    def _run_plain(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return self._function(*arguments)


@cache
def _compile(function: Callable[..., Any], fixed_size: int) -> Callable[..., Any]:
    import numba
    from numba.extending import register_jitable

    _teach_numba()
    while _helpers:
        callee, inline = _helpers.pop()
        register_jitable(error_model="numpy", **(_INLINE if inline else {}))(callee)
    # A name for each size gives each its own cache index, so processes never race to extend one.
    named = FunctionType(function.__code__, function.__globals__)
    named.__qualname__ = f"{function.__name__}_{fixed_size or 'any'}"
    build = partial(numba.njit, nogil=True, error_model="numpy", no_cfunc_wrapper=True)
    try:
        return build(cache=True)(named)
    except RuntimeError:  # numba found nowhere to write its cache
        return build()(named)


@cache
def _teach_numba() -> None:
    from llvmlite import ir
    from numba import carray, types
    from numba.core.cgutils import alloca_once, get_or_insert_function
    from numba.extending import intrinsic, overload

    @intrinsic
    def on_stack(_typing: Any, states: Any) -> Any:
        def build(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
            return alloca_once(builder, context.get_data_type(types.float64), size=len(states))

        return types.CPointer(types.float64)(states), build

    @overload(scratch, inline="always", strict=False)
    def compiled_scratch(states: Any) -> Any:
        if isinstance(states, types.UniTuple):
            return lambda states: carray(on_stack(states), len(states))  # type: ignore[call-arg]
        return lambda states: np.empty(len(states))

    @intrinsic
    def prefetch(_typing: Any, address: Any) -> Any:
        def build(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
            kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
            call = get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(call, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

        return types.void(address), build

    @overload(fetch_ahead, strict=False, jit_options=_INLINE)
    def compiled_fetch_ahead(states: Any, table: Any, codes: Any, step: Any) -> Any:
        def fetch(states: Any, table: Any, codes: Any, step: Any) -> None:
            if len(table) > 1024 and 0 <= step + 8 < len(codes):
                row = np.int64(table.ctypes.data) + 8 * len(states) * np.int64(codes[step + 8])
                for line in range(0, 8 * min(len(states), 32) + 56, 64):
                    prefetch(row + line)  # type: ignore[call-arg]

        return fetch
