"""The Viterbi kernel. It works in logs, where a product is a sum and nothing underflows."""

import math
from typing import Any

from hmmbook.compiling import Kernel, fetch_ahead, helper, inlined, scratch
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
    drops: Any,
) -> float:
    """Write each column as it arrives, before its emission; return the sum of the drops.

    log δ_t = table[t] + logs[codes[t]] + the drops before t.
    """
    n, offset = len(states), 0.0
    now, arriving = scratch(states), scratch(states)
    for j in range(n):
        arriving[j] = log_first[j]
    for t in range(len(codes)):
        fetch_ahead(states, logs, codes, t)
        code, near, drop = codes[t], 0, 0.0
        for j in range(n):
            table[t, j] = arriving[j]
        for j in range(n):
            now[j] = arriving[j] + logs[code, j]
            near |= now[j] > _FAR
        if not near:
            top = _NEVER
            for j in range(n):
                top = _larger(top, now[j])
            drop = top if top > _NEVER else 0.0
            offset += drop
            for j in range(n):
                now[j] -= drop
        drops[t] = drop
        if n > 32 and len(matrix) < n * n:
            for j in range(n):
                arriving[j] = _NEVER
            for e in range(len(sources)):
                arriving[targets[e]] = _larger(arriving[targets[e]], now[sources[e]] + matrix[e])
        else:
            _best_moves(states, now, matrix, arriving)
    return offset


@inlined
def _earliest(states: Any, column: Any, moves: Any, top: float) -> tuple[int, bool]:
    """Return the first state whose column + moves ties with `top`, and whether another does."""
    n = len(states)
    enough = top * (1 + 1e-15) - TIE if top < 0 else top - TIE  # far from 0, floats are coarser
    first, equals = n - 1, 0
    for i in range(n):
        good = column[i] + moves[i] >= enough
        first = min(first, i if good else n)
        equals += good
    return first, equals > 1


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
    drops: Any,
    path: Any,
    totals: Any,
    ties: Any,
) -> None:
    """Write each sequence's best path, its log-probability, and the first row with a tie on it.

    Backpointers are not stored: the traceback works out the one that it needs in each row.
    """
    n, column = len(states), scratch(states)
    for s in range(len(totals)):
        first, stop = bounds[s], bounds[s + 1]
        rows, seen, dropped = table[first:stop], codes[first:stop], drops[first:stop]
        offset = _fill(states, matrix, sources, targets, log_first, logs, seen, rows, dropped)
        onward, top, tie = log_last, _NEVER, len(codes)
        totals[s] = 0.0
        for t in range(stop - first - 1, -1, -1):
            code, drop = seen[t], dropped[t]
            for i in range(n):
                column[i] = rows[t, i] + logs[code, i] - drop
            if t == stop - first - 1:
                for i in range(n):
                    top = _larger(top, column[i] + log_last[i])
                totals[s] = offset + top
            state, tied = _earliest(states, column, onward, top)
            path[first + t], tie = state, first + t if tied else tie
            onward, top = log_into[state], rows[t, state]
        ties[s] = tie
