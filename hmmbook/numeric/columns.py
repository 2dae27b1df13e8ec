"""What kernels do to a whole column. A column may be padded past its states."""

import math
from typing import Any

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import (
    LEAST_LOG,
    STATES_WORTH_A_REGISTER,
    abreast,
    by_register,
    choose,
    every,
    exp,
    larger,
    log,
    some,
)


@inlined
def largest(states: Any, column: Any) -> Any:
    n, top = len(states), column[0]
    for j in range(1, n - 3, 4):  # in fours, which need not wait for each other
        near, far = larger(column[j], column[j + 1]), larger(column[j + 2], column[j + 3])
        top = larger(top, larger(near, far))
    for j in range(n - (n - 1) % 4, n):
        top = larger(top, column[j])
    return top


@inlined
def centre(states: Any, column: Any) -> Any:
    """Subtract the largest entry from them all, unless it is -inf; return what was subtracted."""
    top = largest(states, column)
    top = choose(top > -math.inf, top, 0.0)
    for j in range(len(states)):
        column[j] -= top
    return top


@inlined
def _exp_each(values: Any, count: int) -> None:
    for k in range(count):
        x = values[k] + 0.0  # in plain Python, not a view
        values[k] = choose(x == 0, 1.0, 0.0)
        if some((x > 0) | ((x < 0) & (x >= LEAST_LOG))):
            values[k] = exp(x)


@inlined
def _log_each(values: Any, count: int) -> None:
    for k in range(count):
        x = values[k] + 0.0  # in plain Python, not a view
        values[k] = choose(x > 0, 0.0, -math.inf)
        if not every((x == 0) | (x == 1)):
            values[k] = log(x)


@inlined
def exp_all(states: Any, values: Any, count: int) -> None:
    """Replace the first `count` of some padded values by their exponentials."""
    if len(states) < STATES_WORTH_A_REGISTER:
        _exp_each(values, count)
    else:
        width = abreast(states, values[0])
        _exp_each(by_register(states, values[0], values), (count + width - 1) // width)


@inlined
def log_all(states: Any, column: Any) -> None:
    if len(states) < STATES_WORTH_A_REGISTER:
        _log_each(column, len(states))
    else:
        width = abreast(states, column[0])
        _log_each(by_register(states, column[0], column), (len(states) + width - 1) // width)
