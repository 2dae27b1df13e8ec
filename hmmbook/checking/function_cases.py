"""The models on which a person's code is tried."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from hmmbook.checking import mistakes
from hmmbook.model import HMM
from hmmbook.parameters.arrays import Floats
from hmmbook.results.paths import ScoredPath
from hmmbook.results.recursion import Recursion

_SIZES = [
    (1, 2, 1),
    (2, 2, 1),
    (1, 2, 3),
    (2, 2, 2),
    (2, 3, 2),
    (2, 3, 3),
    (3, 2, 3),
    (3, 4, 4),
    (4, 3, 6),
]
_FITS_A_FLOAT, _UNDERFLOWS = 300, 3_000


@dataclass(frozen=True)
class Case:
    model: HMM
    pattern: list[int]
    kind: str
    style: str
    repeats: int = 1

    @cached_property
    def table(self) -> Recursion:
        return getattr(self.model, self.kind)(self.pattern * self.repeats).table

    def arguments(self) -> list[Any]:
        tables = self.model.start, self.model.transitions, self.model.emissions
        return [*map(np.array, tables), np.array(self.pattern * self.repeats)]

    def code(self, name: str) -> str:
        lines = [
            f"{t} = np.array({getattr(self.model, t).tolist()})"
            for t in ("start", "transitions", "emissions")
        ]
        lines.append(f"obs = np.array({self.pattern}{f' * {self.repeats}' * (self.repeats > 1)})")
        return "\n".join(
            ["import numpy as np", *lines, f"{name}(start, transitions, emissions, obs)"]
        )

    def expected(self, in_logs: bool) -> Any:
        if self.kind == "viterbi":
            return self.table.decoded.indices
        logs = self.table.log_total if self.kind == "forward" else self.table.logs.logs()
        return logs if in_logs else np.exp(logs)

    def accepts(self, answer: Any, in_logs: bool) -> bool:
        if self.kind != "viterbi":
            return close(answer, self.expected(in_logs), in_logs)
        return self.is_path(answer) and mistakes.is_optimal(self.table, self._scored(answer))

    def is_path(self, answer: Floats) -> bool:
        states = range(len(self.model.states))
        return answer.shape == (len(self.table),) and bool(np.isin(answer, states).all())

    def _scored(self, answer: Floats) -> ScoredPath:
        return ScoredPath(self.table.observations, answer.astype(int))


def close(answer: Floats, expected: Any, in_logs: bool) -> bool:
    if answer.shape != np.shape(expected):
        return False
    if in_logs:
        return np.allclose(answer, expected, rtol=1e-9, atol=1e-6)
    scale = np.max(expected, axis=1, keepdims=True) if answer.ndim else 0
    return np.allclose(answer, expected, rtol=1e-6, atol=1e-12 * scale)


@cache
def small_cases(kind: str) -> list[Case]:
    """Return cases from the smallest up; of each size, uneven ones, then zeros, then ties."""
    random, cases = np.random.default_rng(0), []
    for states, symbols, length in _SIZES:
        for style in ["uneven"] * (6 if states > 1 else 1) + ["zeros"] * 2 + ["ties"]:
            model = HMM(
                start=_row(random, states, style),
                transitions=[_row(random, states, style) for _ in range(states)],
                emissions=[_row(random, symbols, style) for _ in range(states)],
            )
            cases.append(Case(model, model.sample(length, random).observations, kind, style))
    return cases


def _row(random: np.random.Generator, size: int, style: str) -> Floats:
    if style == "ties":
        return np.full(size, 1 / size)
    live = size - (style == "zeros" and size > 1)
    tenths = random.multinomial(10 - live, random.dirichlet(np.ones(live))) + 1
    return random.permutation(np.append(tenths, [0] * (size - live))) / 10


def growing_cases(kind: str, in_logs: bool) -> Iterator[Case]:
    """Yield lengths that grow slowly, to catch exponential work in time, and then a long one.

    A likelihood or a β table returned as floats cannot be asked to hold what a float cannot.
    """
    model = HMM(
        start=[0.6, 0.4],
        transitions=[[0.8, 0.2], [0.3, 0.7]],
        emissions=[[0.5, 0.4, 0.1], [0.1, 0.3, 0.6]],
    )
    pattern = [0, 0, 1, 0, 2, 2, 2, 1, 2, 0]
    for length in range(10, 32, 2):
        yield Case(model, (pattern * 3)[:length], kind, "growing")
    length = _FITS_A_FLOAT if kind in ("forward", "backward") and not in_logs else _UNDERFLOWS
    yield Case(model, pattern, kind, "long", length // len(pattern))
