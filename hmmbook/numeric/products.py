"""One column times the moves: the inner loop of every recursion.

The moves are one value for each edge or, where that would not save time, a flat matrix whose rows
are `padded`. Rows are taken four at a time, along contiguous memory.
"""

import math
from typing import Any

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import abreast, by_register, larger, padded

SPARSE_FROM_STATES = 33


@inlined
def _is_sparse(states: Any, moves: Any) -> bool:
    return len(states) >= SPARSE_FROM_STATES and len(moves) < len(states) * len(states)


@inlined
def _registers(states: Any, lane: Any) -> tuple[int, int]:
    """Return how many entries of a `by_register` view hold a row, and the step between rows."""
    n, width = len(states), abreast(states, lane)
    return (n + width - 1) // width, padded(n) // width


@inlined
def sum_products(
    states: Any, column: Any, moves: Any, sources: Any, targets: Any, out: Any
) -> None:
    """out[j] = Σ_i column[i] · moves[i, j]."""
    n, a = len(states), column[0]
    if _is_sparse(states, moves):
        for j in range(n):
            out[j] = 0.0
        for e in range(len(sources)):
            out[targets[e]] += column[sources[e]] * moves[e]
        return
    size, step = _registers(states, a)
    sums, matrix = by_register(states, a, out), by_register(states, a, moves)
    for j in range(size):
        sums[j] = a * matrix[j]
    for i in range(1, n - 3, 4):
        a, b, c, d = column[i], column[i + 1], column[i + 2], column[i + 3]
        rows = matrix[i * step :]
        for j in range(size):
            near = a * rows[j] + b * rows[step + j]
            sums[j] += near + (c * rows[2 * step + j] + d * rows[3 * step + j])
    for i in range(n - (n - 1) % 4, n):
        a, rows = column[i], matrix[i * step :]
        for j in range(size):
            sums[j] += a * rows[j]


@inlined
def best_sums(states: Any, column: Any, moves: Any, sources: Any, targets: Any, out: Any) -> None:
    """out[j] = max_i column[i] + moves[i, j]."""
    n, a = len(states), column[0]
    if _is_sparse(states, moves):
        for j in range(n):
            out[j] = -math.inf
        for e in range(len(sources)):
            out[targets[e]] = larger(out[targets[e]], column[sources[e]] + moves[e])
        return
    size, step = _registers(states, a)
    best, matrix = by_register(states, a, out), by_register(states, a, moves)
    for j in range(size):
        best[j] = a + matrix[j]
    for i in range(1, n - 3, 4):
        a, b, c, d = column[i], column[i + 1], column[i + 2], column[i + 3]
        rows = matrix[i * step :]
        for j in range(size):
            near = larger(a + rows[j], b + rows[step + j])
            far = larger(c + rows[2 * step + j], d + rows[3 * step + j])
            best[j] = larger(best[j], larger(near, far))
    for i in range(n - (n - 1) % 4, n):
        a, rows = column[i], matrix[i * step :]
        for j in range(size):
            best[j] = larger(best[j], a + rows[j])


@inlined
def add_pairs(
    states: Any, before: Any, after: Any, weight: Any, sources: Any, targets: Any, pairs: Any
) -> None:
    """pairs[j, i] += before[i] · after[j] · weight."""
    if _is_sparse(states, pairs):
        for e in range(len(sources)):
            pairs[e] += before[sources[e]] * (after[targets[e]] * weight)
        return
    size, step = _registers(states, weight)
    column, matrix = by_register(states, weight, before), by_register(states, weight, pairs)
    for j in range(len(states)):
        a, row = after[j] * weight, matrix[j * step :]
        for i in range(size):
            row[i] += column[i] * a
