"""The careful steps of the sum-product recursion, worked in logs. See `sweep_kernel`."""

import math
from typing import Any

from hmmbook.compiling.kernel import inlined
from hmmbook.compiling.words import choose, larger, log, row_of, some
from hmmbook.numeric.columns import centre, exp_all, largest, log_all

LOW, HIGH, UNIT = 2.0**380, 2.0**970, 2.0**900
LEAST, STEEPEST = 2.0**-700, 2.0**40
NEVER = -math.inf
_LOG_STEEPEST = math.log(STEEPEST)
_ONE_GAUGE = math.log(LOW / UNIT) + 30  # a column within this of its leader needs one unit only


@inlined
def log_emitted(
    states: Any, column: Any, gauge: Any, logs: Any, shifts: Any, code: Any, out: Any
) -> Any:
    """out = log(column · weights[code]) + gauge, less its largest, which is returned.

    It spoils `column`.
    """
    shift, emitted = shifts[code] if len(shifts) else 0.0, row_of(logs, code, len(states), out)
    log_all(states, column)
    for j in range(len(states)):
        out[j] = column[j] + gauge[j] + (emitted[j] - shift)
    return centre(states, out)


@inlined
def flow(states: Any, logs: Any, edges: Any, flows: Any, tops: Any, sums: Any) -> None:
    """Write what exp(logs) sends along each edge and into each state, in units of exp(tops)."""
    sources, targets, log_moves = edges
    for j in range(len(states)):
        tops[j], sums[j] = -1e308, 0.0
    for e in range(len(sources)):
        flows[e] = logs[sources[e]] + log_moves[e]
        tops[targets[e]] = larger(tops[targets[e]], flows[e])
    for e in range(len(sources)):
        flows[e] -= tops[targets[e]]
    exp_all(states, flows, len(sources))
    for e in range(len(sources)):
        sums[targets[e]] += flows[e]


@inlined
def finish(states: Any, logs: Any, log_last: Any) -> Any:
    """Turn `logs` into the last step's posterior, and return log Σ exp(logs + log_last)."""
    for j in range(len(states)):
        logs[j] += log_last[j]
    top, total = centre(states, logs), 0.0
    exp_all(states, logs, len(states))
    for j in range(len(states)):
        total += logs[j]
    for j in range(len(states)):
        logs[j] /= larger(total, 1.0)
    return top + log(total)


@inlined
def choose_gauge(states: Any, logs: Any, gauge: Any, column: Any) -> bool:
    """Write centred `logs` as column · exp(gauge); return whether the gauge is not all 0."""
    for j in range(len(states)):
        column[j] = choose(logs[j] > NEVER, 0.0 - logs[j], 0.0)
    lowest = 0.0 - largest(states, column)
    for j in range(len(states)):
        gauge[j] = choose(lowest > _ONE_GAUGE, 0.0, larger(logs[j], lowest))
        column[j] = logs[j] - gauge[j]
    exp_all(states, column, len(states))
    for j in range(len(states)):
        column[j] *= UNIT
    return some(lowest <= _ONE_GAUGE)


@inlined
def regauge(
    states: Any, gauge: Any, edges: Any, slots: Any, least: float, flows: Any, out: Any
) -> bool:
    """Write the moves in the units of `gauge`; return False if one is too steep to glide on."""
    sources, targets, log_moves = edges
    for e in range(len(sources)):
        flows[e] = log_moves[e] + (gauge[sources[e]] - gauge[targets[e]])
        if some(flows[e] > _LOG_STEEPEST):
            return False
    exp_all(states, flows, len(sources))
    for e in range(len(sources)):
        out[slots[e]] = larger(flows[e], least)
    return True
