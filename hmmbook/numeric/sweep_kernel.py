"""The forward sweep of the sum-product recursion.

The sweep carries the predicted column p_t(j) = P(o_1 .. o_t-1, state j at t), so that
α_t = p_t · b(o_t). Run on the reversed network, the same sweep gives β.

It *glides* in plain floats for as long as every entry of p is exactly 0 or between LOW and HIGH,
and takes one step in logs where that fails. After such a step each state gets its own unit (its
*gauge*) if the column no longer fits one, the moves are rewritten in those units, and it glides
on. So a state that falls any distance behind is still exact when it comes back.

While gliding, a positive factor below LEAST counts as LEAST. Three factors then never underflow,
so 0 always means impossible, and the excess is at most HIGH · LEAST · STEEPEST, which is 2^-70 of
the least entry that is accepted: far below rounding.
"""

import math
from typing import Any

from hmmbook.compiling.kernel import Kernel, helper
from hmmbook.compiling.words import (
    choose,
    every,
    fetch_ahead,
    lane_numbers,
    larger,
    own,
    padded,
    room,
    row_of,
    scratch,
    set_row,
    some,
    zeros,
)
from hmmbook.numeric.columns import centre, log_all
from hmmbook.numeric.groups import group
from hmmbook.numeric.log_steps import (
    HIGH,
    LEAST,
    LOW,
    UNIT,
    choose_gauge,
    finish,
    flow,
    log_emitted,
    regauge,
)
from hmmbook.numeric.products import sum_products

_LIFT = 2.0**60
_LOG_LIFT = math.log(_LIFT)


@helper
def _glide(
    states: Any, moves: Any, reading: Any, span: Any, t: int, column: Any, offset: Any, writing: Any
) -> tuple[int, Any]:
    """Advance `column` from step `t` while it stays in range; return the step and its offset."""
    n, (origin, first, reach) = len(states), span
    (sources, targets, weights, shifts, codes), (table, offsets, work) = reading, writing
    now, emitted, after = own(states, work[0]), own(states, work[1]), own(states, work[2])
    for j in range(n):
        now[j] = column[j]
    lifts = 0.0 * first
    while True:
        row, waiting = larger(origin + t, first), origin + t < first
        if len(table):
            for j in range(n):
                emitted[j] = now[j] * (1 / UNIT)
            set_row(table, row, n, emitted)
            if len(offsets):
                offsets[row] = offset - lifts * _LOG_LIFT
        fetch_ahead(states, weights, codes, row)
        code = codes[row]
        if len(shifts):
            offset = offset + choose(waiting, 0.0, shifts[code])
        if t == reach - 1:
            break
        chances = row_of(weights, code, n, emitted)
        for j in range(n):
            b = chances[j]
            emitted[j] = now[j] * choose((b > 0) & (b < LEAST), LEAST, b)
        sum_products(states, emitted, moves, sources, targets, after)
        if some(waiting):
            for j in range(n):
                after[j] = choose(waiting, now[j], after[j])
        unsafe, large = False, False
        for j in range(n):
            unsafe |= ((after[j] > 0) & (after[j] < LOW)) | (after[j] > HIGH)
            large |= after[j] > UNIT
        if some(unsafe):
            break
        for j in range(n):
            now[j] = after[j]
        if not every(large):
            lifts += choose(large, 0.0, 1.0)
            for j in range(n):
                now[j] *= choose(large, 1.0, _LIFT)
        t += 1
    for j in range(n):
        column[j] = now[j] * (1 / UNIT)
    return t, offset - lifts * _LOG_LIFT


@Kernel
def sweep(
    states: Any,
    lanes: Any,
    moves: Any,
    slots: Any,
    sources: Any,
    targets: Any,
    log_moves: Any,
    log_first: Any,
    log_last: Any,
    logs: Any,
    weights: Any,
    shifts: Any,
    codes: Any,
    bounds: Any,
    order: Any,
    totals: Any,
    carry: Any,
    table: Any,
    offsets: Any,
    breaks: Any,
    gauges: Any,
) -> int:
    """Add the log-likelihood of each sequence in `order` to `totals`; return the count of glides.

    If `carry` has room, the one sequence goes on past this block: `carry` gets its next column
    and `totals` that column's offset. If `table` has rows, then for row t of glide g, which
    starts at step `breaks[g]`: log p_t = log(table[t]) + gauges[g, lane] + offsets[t].
    """
    n, lane, edges = len(states), lane_numbers(lanes), (sources, targets, log_moves)
    predicted, emitted, column = scratch(states, lane), scratch(states, lane), scratch(states, lane)
    gauge, gauged, flows = (
        scratch(states, lane),
        room((0,), lane),
        room((padded(len(sources) + 1),), lane),
    )
    work = scratch(states, lane), scratch(states, lane), scratch(states, lane)
    reading, writing, glides = (sources, targets, weights, shifts, codes), (table, offsets, work), 0
    for place in range(0, len(order), len(lanes)):
        s, (origin, first, length) = group(bounds, order, place, lane)
        t, offset = 0, 0.0 * first
        while t < length:
            fresh = origin + t <= first
            if some(fresh):
                offset = choose(fresh, 0.0, offset)
                for j in range(n):
                    predicted[j] = choose(fresh, log_first[j], predicted[j])
            offset = offset + centre(states, predicted)
            wide = choose_gauge(states, predicted, gauge, column)
            if len(table):
                breaks[glides] = t
                for j in range(n):
                    gauges[glides * len(lanes) + lane, j] = gauge[j]
            glides += 1
            if wide:
                gauged = gauged if len(gauged) else zeros(len(moves), lane)
                span = (
                    origin,
                    first,
                    length if regauge(states, gauge, edges, slots, LEAST, flows, gauged) else t + 1,
                )
                t, offset = _glide(states, gauged, reading, span, t, column, offset, writing)
            else:
                span = origin, first, length
                t, offset = _glide(states, moves, reading, span, t, column, offset, writing)
            code = codes[larger(origin + t, first)]
            offset += log_emitted(states, column, gauge, logs, shifts, code, emitted)
            t += 1
            if t < length or len(carry):
                flow(states, emitted, edges, flows, predicted, column)
                log_all(states, column)
                for j in range(n):
                    predicted[j] += column[j]
            else:
                offset += finish(states, emitted, log_last)
        totals[s] += offset
        for j in range(n if len(carry) else 0):
            carry[s, j] = predicted[j]
    return glides
