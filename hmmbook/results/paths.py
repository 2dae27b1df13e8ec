"""Paths, scored factor by factor from the definition."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, overload

import numpy as np
import sympy

from hmmbook import enumeration
from hmmbook.parameters.arrays import TIE, Floats, Ints, frozen
from hmmbook.parameters.observations import Observations
from hmmbook.parameters.records import Value
from hmmbook.results.floats import Number, from_log, value_of
from hmmbook.views import numbers
from hmmbook.views.page import GAP, Grid, Page, Title, counted, excerpt
from hmmbook.views.shown import Shown

_MOST_ROWS = 16


def path_text(observations: Observations, indices: Ints, most: int = 40) -> str:
    names = observations.parameters.states.texts
    return ", ".join(GAP if n is None else names[indices[n]] for n in excerpt(len(indices), most))


class ScoredPath(Shown):
    """One state for each observation, and P(O, path). With null visits: its best run."""

    def __init__(self, observations: Observations, indices: Ints) -> None:
        self.observed, self.indices = observations, frozen(indices)

    @property
    def path(self) -> list[Any]:
        return self.observed.parameters.states.at(self.indices)

    @cached_property
    def _logs(self) -> tuple[Floats, Floats]:
        return enumeration.log_factors(self.observed, self.indices)

    @cached_property
    def running_logs(self) -> Floats:
        """The log-probability so far after each step, and last after the end if there is one."""
        return _running(*self._logs)

    @cached_property
    def standing(self) -> float:
        """The log-probability less a constant: compare paths by this."""
        return float(enumeration.standings(self.observed, self.indices))

    def is_behind(self, rival: "ScoredPath") -> bool:
        return self.standing < rival.standing - TIE - 1e-14 * abs(rival.standing)

    @property
    def log_probability(self) -> float:
        return float(sum(logs.sum() for logs in self._logs))

    @property
    def probability(self) -> Number:
        return from_log(self.log_probability)

    @cached_property
    def exact_probability(self) -> sympy.Expr:
        return enumeration.exact_probability(self.observed, self.indices)

    @property
    def exact_total_probability(self) -> sympy.Expr:
        """The sum over every run through these states, which differs only with null visits."""
        return enumeration.exact_probability(self.observed, self.indices, all_runs=True)

    @cached_property
    def nodes(self) -> Ints:
        """START, the path, and END if there is one, numbered as in `Parameters.graph`."""
        return enumeration.nodes(self.observed.parameters, self.indices)

    @property
    def factors(self) -> list[sympy.Expr]:
        """The exact factors in order: start, emission, transition, emission, ..., and any end."""
        return [factor for row in range(len(self.nodes) - 1) for factor in self._exact_step(row)]

    def _exact_step(self, row: int) -> Iterator[sympy.Expr]:
        source, target = self.nodes[row : row + 2].tolist()
        yield enumeration.exact_move(self.observed.parameters, source, target)
        if row < len(self.indices):
            yield self.observed.exact_emission(row, target)

    @property
    def shown_probability(self) -> Value:
        if self.observed.parameters.free_symbols:
            return value_of(self.exact_probability)
        return Value(self.log_probability)

    def step_text(self, row: int) -> list[str]:
        """Return one step's state, its factors, and the product so far."""
        parameters, state = self.observed.parameters, int(self.nodes[row + 1])
        name = parameters.states.texts[state] if row < len(self.indices) else "END"
        if parameters.free_symbols:
            return [
                name,
                " × ".join(f"({f})" if f.is_Add else str(f) for f in self._exact_step(row)),
                "",
            ]
        factors = (numbers.from_log(logs[row]) for logs in self._logs if row < len(logs))
        return [name, " × ".join(factors), numbers.from_log(self.running_logs[row])]

    def page(self) -> Page:
        steps = excerpt(len(self.nodes) - 1, _MOST_ROWS)
        header = ["t: observed", "state", "move × emission", "so far"]
        rows = [
            [GAP] * 4 if r is None else [_time(self.observed, r), *self.step_text(r)] for r in steps
        ]
        noun = self.observed.parameters.noun
        return [
            Title(f"Path {path_text(self.observed, self.indices)}"),
            f"Its {noun}, with the observations: {numbers.text(self.shown_probability)}",
            Grid("", header, rows),
        ]


def _running(moves: Floats, emissions: Floats) -> Floats:
    return np.cumsum(moves + np.append(emissions, [0] * (len(moves) - len(emissions))))


def _time(observations: Observations, row: int) -> str:
    return f"{row + 1:,}: {observations.text(row)}" if row < len(observations) else "end"


class Paths(Shown, Sequence[ScoredPath]):
    """Scored paths, best first."""

    def __init__(self, observations: Observations, paths: Any, title: str, first: int = 0) -> None:
        self._observations, self._paths = observations, paths
        self._title, self._first = title, first

    def __len__(self) -> int:
        return len(self._paths)

    @overload
    def __getitem__(self, place: int) -> ScoredPath: ...
    @overload
    def __getitem__(self, place: slice) -> "Paths": ...
    def __getitem__(self, place: int | slice) -> "ScoredPath | Paths":
        if isinstance(place, slice):
            first = self._first + range(len(self))[place].start
            return Paths(self._observations, self._paths[place], f"From the {len(self):,}", first)
        return ScoredPath(self._observations, np.asarray(self._paths[place], dtype=np.int64))

    def page(self) -> Page:
        def row(number: int) -> list[str]:
            text = path_text(self._observations, self._paths[number], 20)
            return [
                f"{self._first + number + 1:,}",
                text,
                numbers.text(self[number].shown_probability),
            ]

        rows = [[GAP] * 3 if n is None else row(n) for n in excerpt(len(self), _MOST_ROWS)]
        header = ["", "path", self._observations.parameters.noun]
        return [Title(f"{self._title}: {counted(len(self), 'path')}"), Grid("", header, rows)]


class Comparison(Shown):
    """A path beside a rival, factor by factor."""

    def __init__(self, path: ScoredPath, rival: ScoredPath) -> None:
        self.path, self.rival = path, rival

    @cached_property
    def behind_from(self) -> int | None:
        """The time from which `path` stays behind (T + 1 is the end), or None if it does not."""
        mine, theirs = (
            _running(*enumeration.log_factors(one.observed, one.indices, centred=True))
            for one in (self.path, self.rival)
        )
        level = np.flatnonzero(mine >= theirs - TIE + 1e-15 * np.minimum(theirs, 0))
        time = int(level[-1]) + 2 if len(level) else 1
        return time if time <= len(mine) else None

    def _verdict(self) -> str:
        mine, theirs = self.path.standing, self.rival.standing
        if self.behind_from is None:
            return "Your path wins." if mine > theirs + TIE else "The two paths are equally good."
        at_end = self.behind_from > len(self.path.indices)
        when = "at the end" if at_end else f"at time {self.behind_from:,}"
        if mine == -np.inf:
            return f"Your path is impossible, and is behind for good {when}."
        return (
            f"Your path falls behind for good {when}, and ends "
            f"{numbers.from_log(theirs - mine, 4)} times less likely."
        )

    def page(self) -> Page:
        count, turn = len(self.path.running_logs), (self.behind_from or 1) - 1
        first = max(0, min(turn - _MOST_ROWS // 2, count - _MOST_ROWS))
        steps = range(first, min(count, first + _MOST_ROWS))
        observations, columns = self.path.observed, ["move × emission", "so far"]
        rows = [
            [_time(observations, r), *self.path.step_text(r), *self.rival.step_text(r)]
            for r in steps
        ]
        marks = {(turn - first, 3): "wrong"} if self.behind_from else {}
        caption = f"Steps {first + 1:,} to {steps.stop:,} of {count:,}" * (len(steps) < count)
        header = ["t: observed", "yours", *columns, "rival", *columns]
        return [Title(self._verdict()), Grid(caption, header, rows, marks)]


def segments_frame(observations: Observations, indices: Ints) -> Any:
    """Return the runs of one state: `start` and `end` count from 1 and include both ends."""
    import pandas as pd

    starts = np.flatnonzero(np.diff(indices, prepend=-1))
    stops = np.append(starts[1:], len(indices))[: len(starts)]
    index = observations.index
    return pd.DataFrame(
        {
            "state": observations.parameters.states.at(indices[starts]),
            "start": starts + 1 if index is None else index[starts],
            "end": stops if index is None else index[stops - 1],
            "length": stops - starts,
        }
    )
