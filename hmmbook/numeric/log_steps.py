"""The careful steps of the sum-product recursion, worked in logs. See `sweep_kernel`."""

import math
from typing import Any

from hmmbook.compiling.kernel import helper
from hmmbook.compiling.words import choose, exp, larger, log, smaller, some
from hmmbook.numeric.columns import centre

LOW, HIGH, UNIT = 2.0**380, 2.0**970, 2.0**900
LEAST, STEEPEST = 2.0**-700, 2.0**40
NEVER = -math.inf
_LOG_STEEPEST = math.log(STEEPEST)
_ONE_GAUGE = math.log(LOW / UNIT) + 30  # a column within this of its leader needs one unit only
_NEGLIGIBLE = -45.0  # exp of this vanishes beside 1


@helper
def log_emitted(
    states: Any, column: Any, gauge: Any, logs: Any, shifts: Any, code: Any, out: Any
) -> Any:
    """out = log(column · weights[code]) + gauge, less its largest, which is returned."""
    shift = shifts[code] if len(shifts) else 0.0
    for j in range(len(states)):
        out[j] = log(column[j]) + gauge[j] + (logs[code, j] - shift)
    return centre(states, out)


@helper
def log_multiply(states: Any, logs: Any, edges: Any, out: Any, sums: Any) -> None:
    """out = log(exp(logs) · moves)."""
    sources, targets, log_moves = edges
    for j in range(len(states)):
        out[j], sums[j] = NEVER, 0.0
    for e in range(len(sources)):
        out[targets[e]] = larger(out[targets[e]], logs[sources[e]] + log_moves[e])
    for e in range(len(sources)):
        gap = logs[sources[e]] + log_moves[e] - out[targets[e]]
        sums[targets[e]] += choose(gap == 0, 1.0, 0.0)
        counts = (gap > _NEGLIGIBLE) & (gap < 0)
        if some(counts):
            sums[targets[e]] += choose(counts, exp(gap), 0.0)
    for j in range(len(states)):
        if some(sums[j] > 1):
            out[j] += log(sums[j])


@helper
def finish(states: Any, logs: Any, log_last: Any) -> Any:
    """Turn `logs` into the last step's posterior, and return log Σ exp(logs + log_last)."""
    for j in range(len(states)):
        logs[j] += log_last[j]
    top, total = centre(states, logs), 0.0
    for j in range(len(states)):
        logs[j] = exp(logs[j])
        total += logs[j]
    for j in range(len(states)):
        logs[j] /= larger(total, 1.0)
    return top + log(total)


@helper
def choose_gauge(states: Any, logs: Any, gauge: Any, column: Any) -> bool:
    """Write centred `logs` as column · exp(gauge); return whether the gauge is not all 0."""
    lowest = 0.0
    for j in range(len(states)):
        lowest = smaller(lowest, choose(logs[j] > NEVER, logs[j], 0.0))
    for j in range(len(states)):
        gauge[j] = choose(lowest > _ONE_GAUGE, 0.0, larger(logs[j], lowest))
        column[j] = exp(logs[j] - gauge[j]) * UNIT
    return some(lowest <= _ONE_GAUGE)


@helper
def regauge(gauge: Any, edges: Any, slots: Any, least: float, out: Any) -> bool:
    """Write the moves in the units of `gauge`; return False if one is too steep to glide on."""
    sources, targets, log_moves = edges
    for e in range(len(sources)):
        log_move = log_moves[e] + (gauge[sources[e]] - gauge[targets[e]])
        if some(log_move > _LOG_STEEPEST):
            return False
        out[slots[e]] = least
        counts = log_move > -700
        if some(counts):
            out[slots[e]] = choose(counts, larger(exp(log_move), least), least)
    return True
