"""Other ways in which books define the same tables."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from hmmbook.checking.steps import Factor, Problem, Step, log_total

LOG_UNITS = {"e": 1.0, "2": math.log(2), "10": math.log(10)}


@dataclass(frozen=True)
class Convention:
    """How a table's cells are defined and written."""

    name: str
    description: str
    step: Callable[[int, int], Step]
    rows: int
    first_time: int = 1
    divisor: Callable[[int, Sequence[float]], float] | None = None
    """The log of what a row is divided by, given the row's own logs."""
    log_unit: float | None = None


def conventions(problem: Problem, base: str | None) -> Iterator[Convention]:
    """Yield the convention that was stated, then the others."""
    plain = Convention("", "", problem.step, problem.length)
    stated = replace(plain, log_unit=LOG_UNITS[base] if base else None)
    yield stated
    if base:
        yield replace(plain, name="probabilities", description="plain probabilities, not logs")
    for name, unit in LOG_UNITS.items():
        if name != base:
            yield replace(
                plain, name=f"log_{name}", description=f"logs to base {name}", log_unit=unit
            )
        description = f"negative logs to base {name}"
        yield replace(plain, name=f"negative_log_{name}", description=description, log_unit=-unit)
    if problem.table.kind != "posterior":
        yield from _scaled(problem, stated)
        yield from (_shifted_backward if problem.backward else _shifted_forward)(problem, stated)


def _scaled(problem: Problem, stated: Convention) -> Iterator[Convention]:
    def scaled(how: str, divisor: Callable[[int, Sequence[float]], float]) -> Convention:
        return replace(
            stated, name="scaled", description=f"each time scaled {how}", divisor=divisor
        )

    yield scaled("to sum to 1", lambda _, logs: log_total(logs))
    yield scaled("so that its largest is 1", lambda _, logs: max(logs))
    if problem.backward:
        sums = [0.0, *map(log_total, problem.table.halves[0].logs.logs().tolist())]
        sums.append(sums[-1])
        yield scaled("by the forward sum, as Rabiner does", lambda t, _: sums[t + 1] - sums[t])
        yield scaled("by the next forward sum", lambda t, _: sums[t + 2] - sums[t + 1])


def _shifted_forward(problem: Problem, stated: Convention) -> Iterator[Convention]:
    def start(state: int) -> Step:
        return Step(((Factor("move", problem.start, state),),))

    def from_time_zero(row: int, state: int) -> Step:
        return (
            problem.arriving(row, state, (Factor("emit", row - 1, state),)) if row else start(state)
        )

    def with_time_zero_left_out(row: int, state: int) -> Step:
        step = problem.arriving(row, state, (Factor("emit", row, state),))
        from_start = step.rewritten(
            lambda f: Factor("move", problem.start, f.second) if f.kind == "cell" else f
        )
        return step if row else from_start

    def with_start_shown(row: int, state: int) -> Step:
        if row == 1:
            return Step(((Factor("cell", 0, state),),), (Factor("emit", 0, state),))
        return from_time_zero(row, state)

    def predicted(row: int, state: int) -> Step:
        step = problem.arriving(row, state, ())
        terms = tuple((*term, Factor("emit", row - 1, i)) for i, term in enumerate(step.terms))
        return replace(step, terms=terms) if row else start(state)

    longer = replace(stated, rows=problem.length + 1)
    zero = "a state at time 0, which moves before the first symbol"
    yield replace(longer, name="time_zero", description=zero, step=from_time_zero, first_time=0)
    yield replace(stated, name="time_zero", description=zero, step=with_time_zero_left_out)
    shown = "the start probabilities shown as time 0"
    yield replace(longer, name="time_zero", description=shown, step=with_start_shown, first_time=0)
    shifted = "Manning and Schütze's shifted table, in which time t has not yet emitted symbol t"
    for sized in (longer, stated):
        yield replace(sized, name="shifted", description=shifted, step=predicted)


def _shifted_backward(problem: Problem, stated: Convention) -> Iterator[Convention]:
    def from_time_zero(row: int, state: int) -> Step:
        return problem.step(row - 1, state).rewritten(
            lambda f: f._replace(first=f.first + 1) if f.kind == "cell" else f
        )

    def with_own_symbol(row: int, state: int) -> Step:
        if row == problem.length:
            return Step(((),))
        terms = tuple(
            (Factor("move", state, j), Factor("cell", row + 1, j)) for j in problem.states
        )
        last = row == problem.length - 1
        return Step((problem.ending(state),) if last else terms, (Factor("emit", row, state),))

    longer = replace(stated, rows=problem.length + 1)
    zero = "a state at time 0"
    yield replace(longer, name="time_zero", description=zero, step=from_time_zero, first_time=0)
    shifted = "Manning and Schütze's shifted table, in which time t includes symbol t"
    for sized in (longer, stated):
        yield replace(sized, name="shifted", description=shifted, step=with_own_symbol)
