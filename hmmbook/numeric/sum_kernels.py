"""Kernels of the sum-product recursion: the forward sweep, and smoothing back over its table.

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

import numpy as np

from hmmbook.compiling import Kernel, fetch_ahead, helper, inlined, scratch

LOW, HIGH, UNIT = 2.0**380, 2.0**970, 2.0**900
LEAST, STEEPEST, LIFT = 2.0**-700, 2.0**40, 2.0**60
_LOG_LIFT, _LOG_STEEPEST = math.log(LIFT), math.log(STEEPEST)
_ONE_GAUGE = math.log(LOW / UNIT) + 30  # a column within this of its leader needs one unit only
_NEVER = -math.inf
_NEGLIGIBLE = -45.0  # exp of this vanishes beside 1


@inlined
def _multiply(states: Any, vector: Any, matrix: Any, out: Any) -> None:
    """out = vector · matrix, four rows at a time along contiguous memory."""
    n = len(states)
    for j in range(n):
        out[j] = vector[0] * matrix[j]
    for i in range(1, n - 3, 4):
        a, b, c, d = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        rows = matrix[i * n :]
        for j in range(n):
            near = a * rows[j] + b * rows[n + j]
            out[j] += near + (c * rows[2 * n + j] + d * rows[3 * n + j])
    for i in range(n - (n - 1) % 4, n):
        a, rows = vector[i], matrix[i * n :]
        for j in range(n):
            out[j] += a * rows[j]


@inlined
def _multiply_sparse(vector: Any, matrix: Any, sources: Any, targets: Any, out: Any) -> None:
    n = len(out)
    for j in range(n):
        out[j] = 0.0
    for e in range(len(sources)):
        out[targets[e]] += vector[sources[e]] * matrix[e]


@helper
def _glide(
    states: Any,
    column: Any,
    moves: Any,
    sources: Any,
    targets: Any,
    weights: Any,
    codes: Any,
    table: Any,
    offsets: Any,
    offset: float,
) -> tuple[int, float]:
    """Advance `column` over codes[:-1] while it stays in range; return the row and its offset."""
    n = len(states)
    now, emitted, after = scratch(states), scratch(states), scratch(states)
    for j in range(n):
        now[j] = column[j]
    t, lifts, last = 0, 0, len(codes) - 1
    while True:
        if len(table):
            for j in range(n):
                table[t, j] = now[j] * (1 / UNIT)
            if len(offsets):
                offsets[t] = offset - lifts * _LOG_LIFT
        if t == last:
            break
        fetch_ahead(states, weights, codes, t)
        code = codes[t]
        for j in range(n):
            b = weights[code, j]
            emitted[j] = now[j] * (LEAST if (b > 0) & (b < LEAST) else b)
        if n > 32 and len(moves) < n * n:
            _multiply_sparse(emitted, moves, sources, targets, after)
        else:
            _multiply(states, emitted, moves, after)
        unsafe, large = 0, 0
        for j in range(n):
            unsafe |= ((after[j] > 0) & (after[j] < LOW)) | (after[j] > HIGH)
            large |= after[j] > UNIT
        if unsafe:
            break
        for j in range(n):
            now[j] = after[j]
        if not large:
            lifts += 1
            for j in range(n):
                now[j] *= LIFT
        t += 1
    for j in range(n):
        column[j] = now[j] * (1 / UNIT)
    return t, offset - lifts * _LOG_LIFT


@helper
def _centre(logs: Any) -> float:
    """Subtract the largest of `logs` from them all, and return it."""
    top = _NEVER
    for value in logs:
        top = max(top, value)
    if top > _NEVER:
        for j in range(len(logs)):
            logs[j] -= top
    return top


@helper
def _log_emitted(column: Any, gauge: Any, log_weights: Any, out: Any) -> float:
    """out = log(column · gauge · weights), less its largest, which is returned."""
    for j in range(len(out)):
        out[j] = math.log(column[j]) + gauge[j] + log_weights[j] if column[j] > 0 else _NEVER
    return _centre(out)


@helper
def _log_multiply(logs: Any, edges: Any, out: Any, sums: Any) -> None:
    """out = log(exp(logs) · moves)."""
    sources, targets, log_moves = edges
    for j in range(len(out)):
        out[j], sums[j] = _NEVER, 0.0
    for e in range(len(sources)):
        out[targets[e]] = max(out[targets[e]], logs[sources[e]] + log_moves[e])
    for e in range(len(sources)):
        gap = logs[sources[e]] + log_moves[e] - out[targets[e]]
        if gap > _NEGLIGIBLE:
            sums[targets[e]] += math.exp(gap) if gap < 0 else 1.0
    for j in range(len(out)):
        if sums[j] > 1:
            out[j] += math.log(sums[j])


@helper
def _finish(logs: Any, log_last: Any) -> float:
    """Turn `logs` into the last step's posterior, and return log Σ exp(logs + log_last)."""
    for j in range(len(logs)):
        logs[j] += log_last[j]
    top, total = _centre(logs), 0.0
    for j in range(len(logs)):
        logs[j] = math.exp(logs[j])
        total += logs[j]
    if top == _NEVER:
        return _NEVER
    for j in range(len(logs)):
        logs[j] /= total
    return top + math.log(total)


@helper
def _choose_gauge(logs: Any, gauge: Any, column: Any) -> bool:
    """Write centred `logs` as column · exp(gauge); return whether the gauge is not all 0."""
    lowest = 0.0
    for value in logs:
        if value > _NEVER:
            lowest = min(lowest, value)
    for j in range(len(logs)):
        if lowest > _ONE_GAUGE:
            gauge[j], column[j] = 0.0, math.exp(logs[j]) * UNIT
        elif logs[j] > _NEVER:
            gauge[j], column[j] = logs[j], UNIT
        else:
            gauge[j], column[j] = lowest, 0.0
    return lowest <= _ONE_GAUGE


@helper
def _regauge(gauge: Any, edges: Any, slots: Any, least: float, out: Any) -> bool:
    """Write the moves in the units of `gauge`; return False if one is too steep to glide on."""
    sources, targets, log_moves = edges
    for e in range(len(sources)):
        log_move = log_moves[e] + (gauge[sources[e]] - gauge[targets[e]])
        if log_move > _LOG_STEEPEST:
            return False
        out[slots[e]] = max(math.exp(log_move), least) if log_move > -700 else least
    return True


@Kernel
def sweep(
    states: Any,
    moves: Any,
    slots: Any,
    sources: Any,
    targets: Any,
    log_moves: Any,
    log_first: Any,
    log_last: Any,
    logs: Any,
    weights: Any,
    codes: Any,
    bounds: Any,
    totals: Any,
    carry: Any,
    table: Any,
    offsets: Any,
    breaks: Any,
    gauges: Any,
) -> int:
    """Write each sequence's log-likelihood to `totals`; return the number of glides.

    If `carry` has room, the one sequence goes on past this block: `carry` gets its next column
    and `totals` that column's offset. If `table` has rows, then for row t of glide g, which
    starts at `breaks[g]`: log p_t = log(table[t]) + gauges[g] + offsets[t].
    """
    n, edges = len(states), (sources, targets, log_moves)
    predicted, emitted, column, gauge = np.empty(n), np.empty(n), np.empty(n), np.empty(n)
    gauged = np.empty(0)
    glides = 0
    for s in range(len(totals)):
        t, stop, offset = bounds[s], bounds[s + 1], 0.0
        for j in range(n):
            predicted[j] = log_first[j]
        while t < stop:
            offset += _centre(predicted)
            current, reach = moves, stop
            if _choose_gauge(predicted, gauge, column):
                current = gauged = gauged if len(gauged) else np.zeros(len(moves))
                if not _regauge(gauge, edges, slots, LEAST, gauged):
                    reach = t + 1
            if len(table):
                breaks[glides] = t
                for j in range(n):
                    gauges[glides, j] = gauge[j]
            glides += 1
            steps, offset = _glide(
                states,
                column,
                current,
                sources,
                targets,
                weights,
                codes[t:reach],
                table[t:],
                offsets[t:],
                offset,
            )
            t += steps + 1
            offset += _log_emitted(column, gauge, logs[codes[t - 1]], emitted)
            if t < stop or len(carry):
                _log_multiply(emitted, edges, predicted, column)
            else:
                offset += _finish(emitted, log_last)
        totals[s] = offset
    for j in range(len(carry)):
        carry[j] = predicted[j]
    return glides


@helper
def _glide_back(
    states: Any,
    moves: Any,
    sources: Any,
    targets: Any,
    weights: Any,
    codes: Any,
    table: Any,
    last_posterior: Any,
    pairs: Any,
) -> None:
    """Replace one glide's rows by posteriors. `ratio` is γ_t / p_t, which is b(o_t) · β_t scaled.

    If `pairs` has room, add to it the expected count of each move divided by the move.
    """
    n, last = len(states), len(table) - 1
    ratio, ahead, emitted, share = (
        scratch(states),
        scratch(states),
        scratch(states),
        scratch(states),
    )
    sparse = n > 32 and len(moves) < n * n
    for j in range(n):
        ratio[j] = last_posterior[j] / table[last, j] if table[last, j] > 0 else 0.0
        table[last, j] = last_posterior[j]
    for t in range(last - 1, -1, -1):
        if sparse:
            _multiply_sparse(ratio, moves, targets, sources, ahead)
        else:
            _multiply(states, ratio, moves, ahead)
        fetch_ahead(states, weights, codes, t - 16)
        code = codes[t]
        for j in range(n):
            p, b = table[t, j], weights[code, j]
            b = b if (b > 1e-300) & (p > 0) else 0.0
            emitted[j] = p * b
            ahead[j] *= b
            share[j] = p * ahead[j]
        total = 0.0
        for j in range(n):
            total += share[j]
        if abs(total - 1) > 1e-13:  # the sweep lifted its column here, or rounding has built up
            scale = 1 / total
            for j in range(n):
                emitted[j] *= scale
                ahead[j] *= scale
                share[j] *= scale
        if len(pairs) and sparse:
            for e in range(len(sources)):
                pairs[e] += emitted[sources[e]] * ratio[targets[e]]
        elif len(pairs):
            for j in range(n):
                into, r = pairs[j * n :], ratio[j]
                for i in range(n):
                    into[i] += emitted[i] * r
        for j in range(n):
            table[t, j], ratio[j] = share[j], ahead[j]


@helper
def _step_back(emitted: Any, edges: Any, after: Any, out: Any, counts: Any, spare: Any) -> None:
    """out = the posterior one step before the posterior `after`, worked in logs."""
    sources, targets, log_moves = edges
    _log_multiply(emitted, edges, spare, out)
    for j in range(len(out)):
        out[j] = 0.0
    total = 0.0
    for e in range(len(sources)):
        gap = emitted[sources[e]] + log_moves[e] - spare[targets[e]]
        if gap > -700:
            flow = math.exp(gap) * after[targets[e]]
            out[sources[e]] += flow
            total += flow
            if len(counts):
                counts[e] += flow
    for j in range(len(out)):
        out[j] /= total


@Kernel
def smooth(
    states: Any,
    moves: Any,
    slots: Any,
    sources: Any,
    targets: Any,
    log_moves: Any,
    log_last: Any,
    logs: Any,
    weights: Any,
    codes: Any,
    bounds: Any,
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
    n, edges = len(states), (sources, targets, log_moves)
    emitted, posterior, spare = np.empty(n), np.empty(n), np.empty(n)
    gauged, pairs = np.empty(0), np.zeros(len(moves) if len(counts) else 0)
    stop, s = len(table), len(bounds) - 1
    for g in range(len(breaks) - 1, -1, -1):
        first, gauge = breaks[g], gauges[g]
        _log_emitted(table[stop - 1], gauge, logs[codes[stop - 1]], emitted)
        while bounds[s] > stop:
            s -= 1
        if bounds[s] == stop and not len(after):
            _finish(emitted, log_last)
            for j in range(n):
                posterior[j] = emitted[j]
        else:
            following = table[stop] if stop < len(table) else after
            _step_back(emitted, edges, following, posterior, counts, spare)
        current, gliding = moves, stop - first > 1
        for j in range(n):
            if gliding and gauge[j] != 0:
                current = gauged = gauged if len(gauged) else np.zeros(len(moves))
                _regauge(gauge, edges, slots, 0.0, gauged)
                break
        rows, seen = table[first:stop], codes[first:stop]
        _glide_back(states, current, sources, targets, weights, seen, rows, posterior, pairs)
        for e in range(len(counts) if gliding else 0):
            counts[e] += pairs[slots[e]] * current[slots[e]]
            pairs[slots[e]] = 0.0
        stop = first


@Kernel
def tally(states: Any, codes: Any, posteriors: Any, counts: Any) -> None:
    """counts[code] += the posteriors of the rows with that code."""
    for t in range(len(codes)):
        for j in range(len(states)):
            counts[codes[t], j] += posteriors[t, j]


@Kernel
def turn_over(states: Any, table: Any) -> None:
    """Reverse the order of the rows, in place."""
    for t in range(len(table) // 2):
        near, far = table[t], table[len(table) - 1 - t]
        for j in range(len(states)):
            near[j], far[j] = far[j], near[j]
