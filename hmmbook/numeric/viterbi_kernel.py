"""The Viterbi kernel. It works in logs, where a product is a sum and nothing underflows."""

from typing import Any

from hmmbook.compiling.kernel import Kernel, helper, inlined
from hmmbook.compiling.words import (
    choose,
    every,
    fetch_ahead,
    lane_numbers,
    larger,
    own,
    room,
    row_of,
    scratch,
    smaller,
    some,
)
from hmmbook.numeric.columns import centre, largest
from hmmbook.numeric.groups import group
from hmmbook.numeric.products import best_sums
from hmmbook.parameters.arrays import TIE

UNKNOWN = -1
_MOST_STATES_CHOSEN_AMONG = 4
_FAR = 128.0  # a column is re-centred when it drifts this far from 0, which keeps ties sharp


@helper
def _fill(
    states: Any,
    matrix: Any,
    sources: Any,
    targets: Any,
    logs: Any,
    codes: Any,
    span: Any,
    column: Any,
    table: Any,
    offsets: Any,
    work: Any,
) -> Any:
    """Advance `column` over the span. log δ_t = table[t] + an offset, and the last is returned."""
    n, (origin, first, length) = len(states), span
    now, arriving, offset = own(states, work[0]), own(states, work[1]), 0.0 * first
    spare = own(states, work[2])
    for j in range(n):
        arriving[j] = column[j]
    for t in range(length):
        row = larger(origin + t, first)
        fetch_ahead(states, logs, codes, row)
        emitted, near, high = row_of(logs, codes[row], n, spare), False, False
        for j in range(n):
            now[j] = arriving[j] + emitted[j]
            near |= now[j] > -_FAR
            high |= now[j] > _FAR
        if some(high) or not every(near):
            for j in range(n):
                now[j] = emitted[j]
            offset += centre(states, now)  # first, or an outlier would swamp what has arrived
            for j in range(n):
                now[j] += arriving[j]
            offset += centre(states, now)
        for j in range(n):
            table[t, j] = now[j]
        if len(offsets):
            offsets[row] = offset
        best_sums(states, now, matrix, sources, targets, arriving)
        waiting = origin + t < first
        if some(waiting):
            offset = choose(waiting, 0.0, offset)
            for j in range(n):
                arriving[j] = choose(waiting, column[j], arriving[j])
    for j in range(n):
        column[j] = arriving[j]
    return offset


@inlined
def _least_tie(top: Any) -> Any:
    return smaller(top * (1 + 1e-15), top - TIE)  # far from 0, floats are coarser


@inlined
def _earliest(states: Any, scores: Any) -> tuple[Any, Any, Any]:
    """Return the best score, the first state that ties with it, and whether another does."""
    n, top = len(states), largest(states, scores)
    first, equals, enough = n - 1, 0, _least_tie(top)
    for i in range(n - 1, -1, -1):
        good = scores[i] >= enough
        first, equals = choose(good, i, first), equals + good
    return top + 0.0, first, equals > 1  # in plain Python, `top` may be a view of `scores`


@inlined
def _earliest_row(states: Any, scores: Any, top: Any, table: Any, out: Any) -> None:
    """out = the earliest best state's row. With few states, choosing beats waiting for a load."""
    n, enough = len(states), _least_tie(top)
    for i in range(n):
        out[i] = table[n - 1, i]
        for k in range(n - 2, -1, -1):
            out[i] = choose(scores[k] >= enough, table[k, i], out[i])


@Kernel
def decode(
    states: Any,
    lanes: Any,
    matrix: Any,
    sources: Any,
    targets: Any,
    log_into: Any,
    logs: Any,
    codes: Any,
    bounds: Any,
    order: Any,
    arriving: Any,
    leaving: Any,
    entries: Any,
    exits: Any,
    following: Any,
    path: Any,
    totals: Any,
    ties: Any,
    relative: Any,
    offsets: Any,
) -> None:
    """Write the best path of each piece in `order`, its log-probability and its count of ties.

    Piece s starts from the column `arriving[entries[s]]`. It leads into the state
    `following[s]`, where N is the end; if that is UNKNOWN, the likeliest state is filled in.
    `leaving[exits[s]]`, if there is room, gets the column that the next piece should start from.
    Backpointers are not stored: the traceback works out the one that it needs in each row.
    """
    n, lane, longest = len(states), lane_numbers(lanes), 0
    for g in range(0, len(order), len(lanes)):
        longest = max(longest, bounds[order[g] + 1] - bounds[order[g]])
    table, column = room((longest, n), lane), room((n,), lane)
    work = scratch(states, lane), scratch(states, lane), scratch(states, lane)
    into, scores = scratch(states, lane), scratch(states, lane)
    for g in range(0, len(order), len(lanes)):
        s, span = group(bounds, order, g, lane)
        origin, first, length = span
        for j in range(n):
            column[j] = arriving[entries[s], j]
        offset = _fill(
            states, matrix, sources, targets, logs, codes, span, column, table, offsets, work
        )
        state, onward = following[s], 0.0 * first
        if len(leaving):
            onward, likeliest, _ = _earliest(states, column)
            following[s] = state = choose(state == UNKNOWN, likeliest, state)
            centre(states, column)
            for j in range(n):
                leaving[exits[s], j] = column[j]
        tie_count, moved = 0 * first, True
        for t in range(length - 1, -1, -1):
            if moved:  # a branch lets the processor run ahead while the state stays the same
                moves = row_of(log_into, state, n, into)
                for i in range(n):
                    into[i] = moves[i]
            for i in range(n):
                scores[i] = table[t, i] + into[i]
            top, before, tied = _earliest(states, scores)
            if t == length - 1:
                totals[s] = offset + choose(state == n, top, onward)
            done = origin + t < first
            if some(done):
                before, tied = choose(done, state, before), choose(done, False, tied)
            moved, state = not every(before == state), before
            if len(lanes) > 1 and n <= _MOST_STATES_CHOSEN_AMONG:
                _earliest_row(states, scores, top, log_into, into)
                moved = False
            path[larger(origin + t, first)] = state
            tie_count += tied
        ties[s] = tie_count
        for t in range(length if len(relative) else 0):
            for j in range(n):
                relative[larger(origin + t, first), j] = table[t, j]
