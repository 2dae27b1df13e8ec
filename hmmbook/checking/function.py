"""Checking a person's own code on small, awkward models and on a long sequence."""

import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from hmmbook.checking import mistakes
from hmmbook.checking.function_bugs import likely_mistakes
from hmmbook.checking.function_cases import Case, growing_cases, small_cases
from hmmbook.checking.report import Finding, Report
from hmmbook.parameters.arrays import Floats
from hmmbook.parameters.errors import HMMError, one_of, quoted
from hmmbook.views.page import Block, Code, Title

_SECONDS_ALLOWED = 0.5  # for a few dozen steps of two states
_RETURNS = {
    "forward": "the likelihood, one number",
    "viterbi": "the path, one state index for each step",
    "backward": "a table of shape (T, N)",
    "posterior": "a table of shape (T, N)",
}


@dataclass(frozen=True, repr=False)
class FunctionReport(Report):
    """One finding. If it is wrong, `case` is code that rebuilds the smallest failing input."""

    case: str = ""


def _run(function: Callable[..., Any], case: Case) -> Floats | Exception:
    try:
        with np.errstate(all="ignore"):
            answer = function(*case.arguments())
    except (Exception, SystemExit) as error:
        return error if isinstance(error, Exception) else RuntimeError("it called exit()")
    dimensions = {"forward": 0, "viterbi": 1}.get(case.kind, 2)
    # Many write `return path, probability` or `return alpha, likelihood`.
    for part in (answer, *answer) if isinstance(answer, tuple) else (answer,):
        try:
            if part is not None and np.ndim(part) == dimensions:
                return np.array(part, dtype=float)
        except (TypeError, ValueError, OverflowError):
            continue
    return TypeError(f"it returned {quoted(answer)}, not {_RETURNS[case.kind]}")


def check_function(
    function: Callable[..., Any], kind: str, *, hint: bool = False
) -> FunctionReport:
    """Run `function(start, transitions, emissions, obs)` on arrays and symbol indices.

    For `kind` "forward" it returns the likelihood, for "viterbi" the path, and for "backward" and
    "posterior" the table. Natural logs are accepted too.
    """
    kind = one_of("kind", kind, _RETURNS)
    if not callable(function):
        raise HMMError(f"check_function takes the function itself, not {quoted(function)}.")
    runs = [(case, _run(function, case)) for case in small_cases(kind)]
    answers = [(case, answer) for case, answer in runs if not isinstance(answer, Exception)]
    in_logs = kind != "viterbi" and 2 * sum(bool((a < 0).any()) for _, a in answers) > len(answers)

    def fails(case: Case, answer: Floats | Exception) -> bool:
        return isinstance(answer, Exception) or not case.accepts(answer, in_logs)

    failure = next((run for run in runs if fails(*run)), None)
    for case in () if failure else growing_cases(kind, in_logs):
        began = time.thread_time()
        runs.append((case, _run(function, case)))
        if len(case.table) < 100 and (took := time.thread_time() - began) > _SECONDS_ALLOWED:
            runs[-1] = case, TimeoutError(f"{len(case.table)} steps took {took:.1f} s")
        if fails(*runs[-1]):
            failure = runs[-1]
            break
    if failure is None:
        longest = len(runs[-1][0].table)
        message = f"It passed {len(runs)} cases, with zeros, ties and {longest:,} steps among them."
        page: list[Block] = [Title("The function is right."), message]
        return FunctionReport([Finding("right", message, hint=message)], page, page)
    case, answer = failure
    bad_log = any(words in str(answer) for words in ("math domain", "expected a positive"))
    if isinstance(answer, TimeoutError):
        causes = ["too_slow"]
    elif case.style == "long":
        vanished = bad_log or isinstance(
            answer, np.ndarray | ZeroDivisionError | FloatingPointError
        )
        causes = ["underflow"] * vanished
    elif isinstance(answer, Exception):
        causes = ["log_of_zero"] * bad_log
    else:
        causes = list(dict.fromkeys(likely_mistakes(answers, in_logs)))
    report = _failed(getattr(function, "__name__", ""), case, answer, causes, in_logs)
    return report.hint() if hint else report


def _failed(
    name: str, case: Case, answer: Floats | Exception, causes: list[str], in_logs: bool
) -> FunctionReport:
    def shown(values: Any) -> str:
        values = np.asarray(values)
        return np.array2string(
            values, threshold=24, separator=", ", formatter={"float": "{:.8g}".format}
        ).replace("\n", "")

    expected, why = (
        case.expected(in_logs),
        mistakes.explanation(causes) if causes else "",
    )
    if isinstance(answer, Exception):
        frames = traceback.extract_tb(answer.__traceback__)[1:2]
        where = "".join(f" at `{frame.line}`" for frame in frames if frame.line)
        what, right = f"It failed{where} with {type(answer).__name__}: {answer}.", ""
        causes = [*causes, "exception"]
    else:
        what, right = f"It returned {shown(answer)}.", f"The answer is {shown(expected)}."
    code = case.code(name if name.isidentifier() else "function")
    title = Title("The function fails on this case.")
    message, hint = (" ".join(filter(None, parts)) for parts in ([what, right, why], [what, why]))
    finding = Finding("wrong", message, causes=causes, expected=expected, written=answer, hint=hint)
    return FunctionReport([finding], [title, Code(code), message], [title, Code(code), hint], code)
