"""The way back over the table that the sweep wrote, which leaves the posteriors in its place."""

from typing import Any

from hmmbook.compiling.kernel import Kernel, helper, inlined
from hmmbook.compiling.words import (
    choose,
    fetch_ahead,
    lane_numbers,
    lane_sum,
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
from hmmbook.numeric.groups import group
from hmmbook.numeric.log_steps import finish, flow, log_emitted, regauge
from hmmbook.numeric.products import add_pairs, sum_products


@helper
def _glide_back(
    states: Any,
    moves: Any,
    reading: Any,
    span: Any,
    begin: int,
    last: Any,
    table: Any,
    counting: Any,
) -> None:
    """Replace one glide's rows by posteriors. `ratio` is γ_t / p_t, which is b(o_t) · β_t scaled.

    If `pairs` has room, add to it the expected count of each move divided by the move.
    """
    n, (origin, first, stop) = len(states), span
    (sources, targets, weights, codes, work), (pairs, counted) = reading, counting
    ratio, ahead = own(states, work[0]), own(states, work[1])
    emitted, share = own(states, work[2]), own(states, work[3])
    row, done = larger(origin + stop - 1, first), origin + stop <= first
    for j in range(n):
        p = table[row, j]
        ratio[j] = choose(done | (p == 0), 0.0, last[j] / p)
        table[row, j] = choose(done, p, last[j])
    for t in range(stop - 2, begin - 1, -1):
        sum_products(states, ratio, moves, targets, sources, ahead)
        row, done = larger(origin + t, first), origin + t < first
        fetch_ahead(states, weights, codes, row - 16)
        predicted, chances = row_of(table, row, n, share), row_of(weights, codes[row], n, emitted)
        for j in range(n):
            p, b = predicted[j], chances[j]
            b = choose((b > 1e-300) & (p > 0), b, 0.0)
            emitted[j] = p * b
            ahead[j] *= b
            share[j] = p * ahead[j]
        total = 0.0
        for j in range(n):
            total += share[j]
        # The sweep lifted its column here, or rounding has built up, or a lane is done.
        if some(done | (total > 1 + 1e-13) | (total < 1 - 1e-13)):
            scale = choose(done | (total == 0), 0.0, 1 / total)
            for j in range(n):
                emitted[j] *= scale
                ahead[j] *= scale
                share[j] *= scale
            for j in range(n if some(done) else 0):
                share[j] = choose(done, table[row, j], share[j])
        if len(pairs):
            add_pairs(states, emitted, ratio, counted, sources, targets, pairs)
        set_row(table, row, n, share)
        for j in range(n):
            ratio[j] = ahead[j]


@inlined
def _step_back(
    states: Any, emitted: Any, edges: Any, after: Any, out: Any, spare: Any, counting: Any
) -> None:
    """out = the posterior one step before the posterior `after`, which is spoiled."""
    (sources, targets, _), (flows, tops), (counts, counted) = edges, spare, counting
    flow(states, emitted, edges, flows, tops, out)
    for j in range(len(states)):
        after[j], out[j] = after[j] / larger(out[j], 1.0), 0.0
    for e in range(len(sources)):
        flows[e] *= after[targets[e]]
        out[sources[e]] += flows[e]
    for e in range(len(counts)):
        counts[e] += lane_sum(flows[e] * counted)
    total = 0.0
    for j in range(len(states)):
        total += out[j]
    for j in range(len(states)):
        out[j] /= choose(total > 0, total, 1.0)


@helper
def _empty_into(counts: Any, pairs: Any, moves: Any, slots: Any) -> None:
    for e in range(len(counts)):
        counts[e] += lane_sum(pairs[slots[e]] * moves[slots[e]])
        pairs[slots[e]] = 0.0


@Kernel
def smooth(
    states: Any,
    lanes: Any,
    moves: Any,
    slots: Any,
    sources: Any,
    targets: Any,
    log_moves: Any,
    log_last: Any,
    logs: Any,
    weights: Any,
    shifts: Any,
    codes: Any,
    bounds: Any,
    order: Any,
    after: Any,
    table: Any,
    breaks: Any,
    gauges: Any,
    counts: Any,
) -> None:
    """Turn the table that `sweep` wrote into posteriors, in place. `moves` is transposed.

    `after` is the posterior of the row past this block if the sequence goes on, else empty.
    If `counts` has room, each edge's expected count is added to it.
    """
    n, lane, edges = len(states), lane_numbers(lanes), (sources, targets, log_moves)
    emitted, posterior, column = scratch(states, lane), scratch(states, lane), scratch(states, lane)
    gauge, flows = scratch(states, lane), room((padded(len(sources) + 1),), lane)
    spare = flows, scratch(states, lane)
    work = (
        scratch(states, lane),
        scratch(states, lane),
        scratch(states, lane),
        scratch(states, lane),
    )
    reading = sources, targets, weights, codes, work
    pairs = zeros(len(moves) if len(counts) else 0, lane)
    gauged, gauged_pairs, g = room((0,), lane), room((0,), lane), len(breaks)
    for place in range((len(order) - 1) // len(lanes) * len(lanes), -1, -len(lanes)):
        _, (origin, first, length) = group(bounds, order, place, lane)
        stop, counted = length, choose(place + lane < len(order), 1.0, 0.0)
        while stop:
            g, row, wide = g - 1, larger(origin + stop - 1, first), False
            for j in range(n):
                column[j], gauge[j] = table[row, j], gauges[g * len(lanes) + lane, j]
                wide |= gauge[j] < 0
            log_emitted(states, column, gauge, logs, shifts, codes[row], emitted)
            if stop == length and not len(after):
                finish(states, emitted, log_last)
                for j in range(n):
                    posterior[j] = emitted[j]
            else:
                for j in range(n):
                    following = (
                        table[larger(origin + stop, first), j]
                        if stop < length
                        else after[j] + 0.0 * first
                    )
                    column[j] = choose(origin + stop > first, following, 0.0)
                _step_back(states, emitted, edges, column, posterior, spare, (counts, counted))
            span, begin = (origin, first, stop), breaks[g]
            if some(wide) and stop - begin > 1:
                if not len(gauged):
                    gauged, gauged_pairs = zeros(len(moves), lane), zeros(len(pairs), lane)
                regauge(states, gauge, edges, slots, 0.0, flows, gauged)
                counting = gauged_pairs, counted
                _glide_back(states, gauged, reading, span, begin, posterior, table, counting)
                _empty_into(counts, gauged_pairs, gauged, slots)
            else:
                _glide_back(states, moves, reading, span, begin, posterior, table, (pairs, counted))
            stop = begin
    _empty_into(counts, pairs, moves, slots)


@Kernel
def turn_over(states: Any, table: Any) -> None:
    """Reverse the order of the rows, in place."""
    for t in range(len(table) // 2):
        near, far = table[t], table[len(table) - 1 - t]
        for j in range(len(states)):
            near[j], far[j] = far[j], near[j]
