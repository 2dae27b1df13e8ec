"""The largest of a column of logs, for kernels. A column may be padded past its states."""

import math
from typing import Any

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import choose, larger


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
