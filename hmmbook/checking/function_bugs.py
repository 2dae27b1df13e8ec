"""Naming the bug in a person's code, by making each known mistake on the same cases."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.checking import mistakes
from hmmbook.checking.function_cases import Case, close
from hmmbook.checking.steps import Problem, Step
from hmmbook.numeric.tables import normalised
from hmmbook.parameters.arrays import Floats, Ints, first_best
from hmmbook.results.recursion import Recursion


def likely_mistakes(answers: list[tuple[Case, Floats]], in_logs: bool) -> Iterator[str]:
    """Yield the mistakes that reproduce the function's answer on every uneven case."""
    answers = [(case, answer) for case, answer in answers if case.style == "uneven"]
    kind = answers[0][0].kind if answers else ""
    if kind == "viterbi" and all(case.is_path(answer) for case, answer in answers):
        for name, fits in mistakes.IN_PATHS.items():
            if all(fits(case.table, answer.astype(int)) for case, answer in answers):
                yield name

    def reproduces(predict: Callable[[Recursion], Any]) -> bool:
        if kind == "viterbi":
            misses = (
                1 for case, answer in answers if not np.array_equal(answer, predict(case.table))
            )
            return len(list(itertools.islice(misses, 2))) < 2  # a faulty table may have a tie
        return all(
            close(a, predict(c.table) if in_logs else np.exp(predict(c.table)), in_logs)
            for c, a in answers
        )

    if kind == "posterior":
        own = [name for name, make in mistakes.IN_POSTERIORS.items() if reproduces(make)]
        yield from own
        if own:
            return
    if kind == "viterbi" and reproduces(lambda table: table.decoded.indices):
        return  # too close to right to tell one mistake from another
    for name in mistakes.IN_CELLS if answers else ():
        halves = [("forward", "backward"), *[("forward",), ("backward",)] * (kind == "posterior")]
        slips = (_Slip(name, *way) for way in itertools.product((0, 1, -1), _PLACES, halves))
        if name != "rounded_parameters" and any(reproduces(slip.answer) for slip in slips):
            yield name


_PLACES = [
    {"first", "step", "last"},
    {"step"},
    {"first", "step"},
    {"step", "last"},
    {"first"},
    {"last"},
]


@dataclass(frozen=True)
class _Slip:
    """A mistake made in every cell of some parts of a recursion, as code makes it."""

    name: str
    variant: int
    places: set[str]
    halves: tuple[str, ...]

    def _made(self, step: Step, place: str, setting: mistakes.Setting) -> Step:
        found = list(mistakes.IN_CELLS[self.name](step, setting)) if place in self.places else []
        return found[min(self.variant, len(found) - 1)] if found else step

    def answer(self, table: Recursion) -> Any:
        if table.kind == "posterior":
            logs = sum(
                self._sweep(half)[0] if half.kind in self.halves else half.logs.logs()
                for half in table.halves
            )
            return normalised(np.asarray(logs))
        logs, pointers, total = self._sweep(table)
        if table.kind != "viterbi":
            return total if table.kind == "forward" else logs
        path = [int(first_best(logs[-1]))]
        for row in range(len(logs) - 1, 0, -1):
            path.append(pointers[row, path[-1]])
        return path[::-1]

    def _sweep(self, table: Recursion) -> tuple[Floats, Ints, float]:
        problem = Problem(table)
        logs: Any = np.full((problem.length, problem.count), -math.inf)
        pointers, lookup = np.zeros(logs.shape, dtype=int), problem.lookup(logs)
        setting = mistakes.Setting(problem, lookup)
        for number, row in enumerate(problem.order(problem.length)):
            for state in problem.states:
                step = self._made(problem.step(row, state), "step" if number else "first", setting)
                logs[row, state] = step.log(lookup)
                best = step.terms[int(first_best(np.array(step.term_logs(lookup))))]
                pointers[row, state] = best[0].second if best else 0
        return logs, pointers, self._made(problem.termination(), "last", setting).log(lookup)
