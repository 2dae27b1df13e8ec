"""Checking a person's path, and the probability that they claim for it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import sympy

from hmmbook import enumeration
from hmmbook.checking import mistakes
from hmmbook.checking.report import Finding, Report
from hmmbook.checking.steps import Factor, Problem, Step
from hmmbook.checking.written import Precision, band, read_cell
from hmmbook.parameters import limits
from hmmbook.parameters.arrays import TIE
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.observations import read_path
from hmmbook.results.decoded import Viterbi
from hmmbook.results.floats import Number
from hmmbook.results.paths import Comparison, ScoredPath, path_text
from hmmbook.results.result import require_result
from hmmbook.views import numbers
from hmmbook.views.page import Block, Title

_MOST_ENUMERATED, _MOST_RANKED, _MOST_CELLS_RANKED = 100_000, 200, 20_000


@dataclass(frozen=True, repr=False)
class PathReport(Report):
    """A finding for the path, then one for the claimed probability if there is one."""

    probability: Number = 0.0
    """The true probability of the person's path."""
    rank: int | None = None
    """1 + the number of better paths, where that is cheap to count."""


def check_path(
    result: Viterbi, path: Any, probability: Any = None, *, hint: bool = False
) -> PathReport:
    """Accept any optimal path. For another, give its true probability, rank and likely cause."""
    if not isinstance(require_result(result, "check_path"), Viterbi):
        raise HMMError(f"check_path takes model.viterbi(obs), not a {result.kind} table.")
    observations, best = result.table.observations, result.scored
    mine = ScoredPath(observations, read_path(observations, path))
    optimal = mistakes.is_optimal(result.table, mine)
    rank = 1 if optimal else _rank(result, mine)
    findings = [_right_path(result, mine) if optimal else _wrong_path(result, mine, rank)]
    if (claim := _claim(result, mine, probability)) is not None:
        findings.append(claim)
    title = Title("That is a best path." if optimal else "That is not the best path.")
    full: list[Block] = [title, *(finding.message for finding in findings)]
    full += [] if optimal else Comparison(mine, best).page()
    hints: list[Block] = [title, *(finding.hint for finding in findings)]
    report = PathReport(findings, full, hints, mine.probability, rank)
    return report.hint() if hint else report


def _right_path(result: Viterbi, mine: ScoredPath) -> Finding:
    hint = "Another path is exactly as good." if result.tied else "No other path is as good."
    message = f"Its probability is {numbers.from_log(mine.log_probability)}. {hint}"
    return Finding("right", message, expected=result.path, written=mine.path, hint=hint)


def _wrong_path(result: Viterbi, mine: ScoredPath, rank: int | None) -> Finding:
    table = result.table
    causes = [name for name, fits in mistakes.IN_PATHS.items() if fits(table, mine.indices)]
    if mine.running_logs[len(table) - 1] >= table.logs.logs([-1]).max() - TIE:
        causes.append("no_end")
    why = mistakes.explanation(causes) if causes else ""
    row = int(np.argmax(mine.indices != result.indices))
    if mine.log_probability == -np.inf:
        step = int(np.argmax(mine.running_logs == -np.inf))
        row = min(step, len(table) - 1)
        name, factors, _ = mine.step_text(step)
        why += f" The step to {name} at time {step + 1} has the factors {factors}."
    total = limits.power(len(result.states), len(table))
    ranked = "" if rank is None else f" and ranks {rank:,}" + f" of {total:,.0f}" * (total < 1e12)
    message = (
        f"Your path has probability {numbers.from_log(mine.log_probability)}{ranked}. The best is "
        f"{path_text(table.observations, result.indices)}, with "
        f"{numbers.from_log(result.log_probability)}. {why}"
    )
    hint = why or "Follow the backpointers from the best cell of the last column."
    state = mine.path[row]
    return Finding("wrong", message.strip(), row + 1, state, causes, result.path, mine.path, hint)


def _rank(result: Viterbi, mine: ScoredPath) -> int | None:
    observations, count = result.table.observations, len(result.states)
    if limits.power(count, len(observations)) <= _MOST_ENUMERATED:
        everyone = enumeration.standings(observations, enumeration.every_path(observations))
        return 1 + int((everyone > mine.standing + TIE).sum())
    if count * len(observations) > _MOST_CELLS_RANKED:
        return None
    better = sum(map(mine.is_behind, result.best(_MOST_RANKED)))
    return 1 + better if better < _MOST_RANKED else None


def _claim(result: Viterbi, mine: ScoredPath, probability: Any) -> Finding | None:
    if isinstance(probability, sympy.Float) and 0 < probability < 1e-300:
        probability = f"{float(sympy.log(probability)):.11g}"  # too small to write out
    cell = read_cell(probability, "The probability")
    if cell is None:
        return None
    precision, true = Precision.of([cell]), mine.log_probability
    negative = cell.number is None or cell.number.value < 0
    written = band(cell, precision, 1.0 if negative else None)
    said = f"the {'natural log' if negative else 'probability'} {cell.text}"
    # Rounding after each step can cost half a unit of the last digit each time.
    drift = (
        len(result.table) * 5 * 10.0**-precision.digits if cell.number and cell.number.unit else 0
    )
    causes = []
    if written and not written.holds(true):
        likelihood, problem = result.table.halves[0].log_total, Problem(result.table)
        others = {
            "best_probability": result.log_probability,
            "likelihood": likelihood,
            "conditional": true - likelihood,
        }
        causes = [name for name, log in others.items() if written.holds(log)]
        step, setting = _as_step(mine), mistakes.Setting(problem)
        for name in ("transposed", "no_emission", "no_start", "no_end", "decimal_point"):
            logs = (
                variant.log(problem.lookup([]))
                for variant in mistakes.variants(name, step, setting)
            )
            causes += [name] * any(map(written.holds, logs))
    verdict, hint = "wrong", f"Check {said}. {mistakes.explanation(causes)}"
    if written and written.holds(true):
        verdict, hint = "right", f"For your path, {said} is right."
    elif written and not causes and written.holds(true - min(drift, 0.1), true + min(drift, 0.1)):
        verdict, hint = "rounding", f"For your path, {said} is right apart from rounding."
    message = hint + f" Your path has {numbers.from_log(true)}." * (verdict == "wrong")
    return Finding(
        verdict, message, causes=causes, expected=mine.probability, written=cell.text, hint=hint
    )


def _as_step(path: ScoredPath) -> Step:
    nodes = path.nodes.tolist()
    moves = (Factor("move", *pair) for pair in pairwise(nodes))
    emissions = (Factor("emit", row, state) for row, state in enumerate(path.indices.tolist()))
    return Step(((*moves, *emissions),))
