"""The Viterbi kernel. It works in logs, where a product is a sum and nothing underflows."""

import math
from typing import Any

from hmmbook.numeric.compiling import Kernel, helper, inlined, scratch
from hmmbook.parameters.arrays import TIE

_NEVER = -math.inf
_FAR = -128.0  # a column is re-centred when it sinks below this, which keeps ties sharp


@inlined
def _larger(a: float, b: float) -> float:
    return a if a > b else b


@inlined
def _best_moves(states: Any, vector: Any, matrix: Any, out: Any) -> None:
    """out[j] = max over i of vector[i] + matrix[i, j], four rows at a time."""
    n = len(states)
    for j in range(n):
        out[j] = vector[0] + matrix[j]
    for i in range(1, n - 3, 4):
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        rows = matrix[i * n :]
        for j in range(n):
            near = _larger(a + rows[j], b + rows[n + j])
            far = _larger(c + rows[2 * n + j], d + rows[3 * n + j])
            out[j] = _larger(out[j], _larger(near, far))
    for i in range(n - (n - 1) % 4, n):
        a, rows = vector[i], matrix[i * n :]
        for j in range(n):
            out[j] = _larger(out[j], a + rows[j])


@helper
def _fill(
    states: Any,
    matrix: Any,
    sources: Any,
    targets: Any,
    log_first: Any,
    logs: Any,
    codes: Any,
    table: Any,
    offsets: Any,
) -> float:
    """Write δ_t less its offset to each row of `table`; return the last offset."""
    n, offset = len(states), 0.0
    now, arriving = scratch(states), scratch(states)
    for j in range(n):
        arriving[j] = log_first[j]
    for t in range(len(codes)):
        code, near = codes[t], 0
        for j in range(n):
            now[j] = arriving[j] + logs[code, j]
            near |= now[j] > _FAR
        if not near:
            top = _NEVER
            for j in range(n):
                top = _larger(top, now[j])
            offset += top
            for j in range(n):
                now[j] -= top if top > _NEVER else 0.0
        for j in range(n):
            table[t, j] = now[j]
        if len(offsets):
            offsets[t] = offset
        if n > 32 and len(matrix) < n * n:
            for j in range(n):
                arriving[j] = _NEVER
            for e in range(len(sources)):
                arriving[targets[e]] = _larger(arriving[targets[e]], now[sources[e]] + matrix[e])
        else:
            _best_moves(states, now, matrix, arriving)
    return offset


@inlined
def _choose(states: Any, column: Any, moves: Any) -> tuple[int, bool, float]:
    """Return the earliest best of column + moves, whether another ties with it, and its value."""
    n, top = len(states), _NEVER
    for i in range(n):
        top = _larger(top, column[i] + moves[i])
    # Far from 0 a float is too coarse for the fixed tolerance.
    enough = top - (TIE - 1e-15 * top)
    first, equals = n - 1, 0
    for i in range(n):
        good = column[i] + moves[i] >= enough
        first = min(first, i if good else n)
        equals += good
    return first, equals > 1, top


@Kernel
def decode(
    states: Any,
    matrix: Any,
    sources: Any,
    targets: Any,
    log_into: Any,
    log_first: Any,
    log_last: Any,
    logs: Any,
    codes: Any,
    bounds: Any,
    table: Any,
    offsets: Any,
    path: Any,
    totals: Any,
    ties: Any,
) -> None:
    """Write each sequence's best path, its log-probability, and the first row with a tie on it.

    Backpointers are not stored: the traceback works out the one that it needs in each row.
    """
    for s in range(len(totals)):
        first, stop = bounds[s], bounds[s + 1]
        totals[s], ties[s] = 0.0, len(codes)
        if first == stop:
            continue
        rows, seen = table[first:stop], codes[first:stop]
        offset = _fill(states, matrix, sources, targets, log_first, logs, seen, rows, offsets)
        state, tied, top = _choose(states, table[stop - 1], log_last)
        totals[s], path[stop - 1] = offset + top, state
        tie = stop - 1 if tied else len(codes)
        for t in range(stop - 2, first - 1, -1):
            state, tied, top = _choose(states, table[t], log_into[state])
            path[t] = state
            tie = t if tied else tie
        ties[s] = tie
