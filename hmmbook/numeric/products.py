"""One column times the moves: the inner loop of every recursion.

The moves are one value for each edge or, where that would not save time, a matrix in tiles of four
rows by one register. Four rows are taken at a time, so memory is read in one unbroken stream.
"""

import math
from typing import Any

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import LANES, abreast, by_register, larger, padded

SPARSE_FROM_STATES = 33


@inlined
def place(row: Any, column: Any, states: int, width: int = 1) -> Any:
    """Return where the tiled matrix holds an entry, counting in entries `width` states wide."""
    across = LANES // width
    tile = row // 4 * (padded(states) // LANES) + column // across
    return (tile * 4 + row % 4) * across + column % across


@inlined
def _four(states: Any, row: int, column: int, width: int) -> tuple[int, int, int, int]:
    """Return the places of one entry in each of the four rows from `row` on."""
    first, step = place(row, column, len(states), width), LANES // width
    return first, first + step, first + 2 * step, first + 3 * step


@inlined
def _is_sparse(states: Any, moves: Any) -> bool:
    return len(states) >= SPARSE_FROM_STATES and len(moves) < len(states) * len(states)


@inlined
def sum_products(
    states: Any, column: Any, moves: Any, sources: Any, targets: Any, out: Any
) -> None:
    """out[j] = Σ_i column[i] · moves[i, j]."""
    n, a = len(states), column[0]
    sums, matrix = by_register(states, a, out), by_register(states, a, moves)
    width, sparse = abreast(states, a), _is_sparse(states, moves)
    size = (n + width - 1) // width
    for j in range(size):
        sums[j] = 0.0 if sparse else -0.0  # the compiler need not add -0, as it must 0
    if sparse:
        for e in range(len(sources)):
            out[targets[e]] += column[sources[e]] * moves[e]
        return
    for i in range(0, n - 3, 4):
        a, b, c, d = column[i], column[i + 1], column[i + 2], column[i + 3]
        for j in range(size):
            p, q, r, s = _four(states, i, j, width)
            sums[j] += (a * matrix[p] + b * matrix[q]) + (c * matrix[r] + d * matrix[s])
    for i in range(n - n % 4, n):
        a = column[i]
        for j in range(size):
            sums[j] += a * matrix[place(i, j, n, width)]


@inlined
def best_sums(states: Any, column: Any, moves: Any, sources: Any, targets: Any, out: Any) -> None:
    """out[j] = max_i column[i] + moves[i, j]."""
    n, a = len(states), column[0]
    best, matrix = by_register(states, a, out), by_register(states, a, moves)
    width = abreast(states, a)
    size = (n + width - 1) // width
    for j in range(size):
        best[j] = -math.inf
    if _is_sparse(states, moves):
        for e in range(len(sources)):
            out[targets[e]] = larger(out[targets[e]], column[sources[e]] + moves[e])
        return
    for i in range(0, n - 3, 4):
        a, b, c, d = column[i], column[i + 1], column[i + 2], column[i + 3]
        for j in range(size):
            p, q, r, s = _four(states, i, j, width)
            near, far = larger(a + matrix[p], b + matrix[q]), larger(c + matrix[r], d + matrix[s])
            best[j] = larger(best[j], larger(near, far))
    for i in range(n - n % 4, n):
        a = column[i]
        for j in range(size):
            best[j] = larger(best[j], a + matrix[place(i, j, n, width)])


@inlined
def add_pairs(
    states: Any, before: Any, after: Any, weight: Any, sources: Any, targets: Any, pairs: Any
) -> None:
    """pairs[j, i] += before[i] · after[j] · weight."""
    if _is_sparse(states, pairs):
        for e in range(len(sources)):
            pairs[e] += before[sources[e]] * (after[targets[e]] * weight)
        return
    n, width = len(states), abreast(states, weight)
    column, matrix = by_register(states, weight, before), by_register(states, weight, pairs)
    size = (n + width - 1) // width
    for j in range(0, n - 3, 4):
        a, b = after[j] * weight, after[j + 1] * weight
        c, d = after[j + 2] * weight, after[j + 3] * weight
        for i in range(size):
            (p, q, r, s), x = _four(states, j, i, width), column[i]
            matrix[p] += x * a
            matrix[q] += x * b
            matrix[r] += x * c
            matrix[s] += x * d
    for j in range(n - n % 4, n):
        a = after[j] * weight
        for i in range(size):
            matrix[place(j, i, n, width)] += column[i] * a
