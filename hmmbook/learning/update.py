"""The M step: from expected counts to new parameters."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hmmbook.numeric.counts import Counts
from hmmbook.parameters.arrays import Flags, Floats, has_holes, seen_rows
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, listed, quoted
from hmmbook.parameters.families import Family
from hmmbook.parameters.places import read_place
from hmmbook.parameters.rows import NOISE
from hmmbook.parameters.table import Table

_NO_DATA = 1e-200  # an expected count below this has no usable digits


@dataclass(frozen=True, eq=False)
class Rules:
    """Which entries may move (for a family, which states of each parameter), and the smoothing."""

    free: dict[str, Flags]
    smoothing: float

    @classmethod
    def read(cls, model: Parameters, fixed: Any, smoothing: Any) -> "Rules":
        """`fixed` names tables, rows such as ("emissions", state), or single entries."""
        if not isinstance(smoothing, int | float) or not 0 <= smoothing < math.inf:
            raise HMMError(f"smoothing must be a pseudo-count from 0, not {quoted(smoothing)}.")
        free = {name: table.possible for name, table in model.tables.items()}
        own = list(model.emissions.arrays) if isinstance(model.emissions, Family) else []
        free |= {name: np.ones(len(model.states), dtype=bool) for name in own}
        for item in _items(fixed, [*free, "emissions"]):
            if item[0] not in (*free, "emissions"):
                raise HMMError(f"fixed: {quoted(item[0])} is not one of {listed(free)}.")
            for name in own if item[0] == "emissions" and own else [item[0]]:
                if len(item) > 2:
                    free[name][read_place(model, item, "fixed").index] = False
                else:
                    rows = [model.states.position(state, "fixed") for state in item[1:]]
                    free[name][rows or slice(None)] = False
        return cls(free, float(smoothing))

    def log_prior(self, model: Parameters) -> float:
        """Return what smoothing adds to the log-likelihood that EM climbs."""
        if not self.smoothing:
            return 0.0
        return self.smoothing * sum(
            float(t.logs[self.free[n]].sum()) for n, t in model.tables.items()
        )

    def count_free(self, model: Parameters) -> int:
        """Return the number of free parameters: a row of k free entries has k - 1."""
        moves = np.column_stack(
            [self.free[name] for name in ("transitions", "end") if name in self.free]
        )
        rows = [self.free["start"][None], moves, self.free.get("emissions", np.zeros((0, 0)))]
        total = sum(int(np.maximum(free.sum(axis=1) - 1, 0).sum()) for free in rows)
        if isinstance(model.emissions, Family):
            sizes = model.emissions.numbers_per_state
            total += sum(size * int(self.free[name].sum()) for name, size in sizes.items())
        return total


def _items(fixed: Any, names: list[str]) -> list[tuple[Any, ...]]:
    fixed = [fixed] if isinstance(fixed, str) else list(fixed or ())
    if (
        fixed
        and isinstance(fixed[0], str)
        and not all(isinstance(x, tuple | list) or x in names for x in fixed[1:])
    ):
        fixed = [fixed]  # one entry, written without the list around it
    return [tuple(item) if isinstance(item, tuple | list) and item else (item,) for item in fixed]


def output_counts(model: Parameters, counts: Counts) -> Floats:
    """Return the expected count of each symbol in each state, laid out like the emissions."""
    assert isinstance(model.emissions, Table)
    seen = counts.outputs[:-1].T.copy()
    if model.null is not None:
        # A missing symbol was not NULL, which is evidence. Share it among the others.
        spoken = np.where(model.silent, np.inf, 1 - model.nothing)
        seen += model.emissions.floats * (counts.outputs[-1] / spoken)[:, None]
        seen[:, model.null] = counts.nulls
    return seen


def reestimated(model: Parameters, counts: Counts, rules: Rules) -> Parameters:
    """Return the parameters that make the expected counts likeliest."""
    n, free = len(model.states), rules.free
    tables: dict[str, Any] = {}

    def rows(old: Floats, seen: Floats, movable: Flags) -> Floats:
        weights = np.where(movable, seen + rules.smoothing, 0)
        totals = weights.sum(axis=-1, keepdims=True)
        left = np.maximum(1 - old.sum(axis=-1, keepdims=True, where=~movable), 0)
        scale = left / np.maximum(totals, _NO_DATA)
        return np.where(movable & (totals > _NO_DATA), weights * scale, old)

    tables["start"] = rows(model.start.floats, counts.moves[n, :n], free["start"])
    movable = np.zeros((n, n + 2), dtype=bool)
    movable[:, :n], movable[:, -1] = free["transitions"], free.get("end", False)
    moves = rows(model.graph[:n], counts.moves[:n], movable)
    tables["transitions"] = moves[:, :n].copy()
    if model.end is not None:
        tables["end"] = moves[:, -1].copy()
    sums = [tables["start"].sum(keepdims=True), moves.sum(axis=1)]
    if isinstance(model.emissions, Table):
        tables["emissions"] = rows(
            model.emissions.floats, output_counts(model, counts), free["emissions"]
        )
        sums.append(tables["emissions"].sum(axis=1))
    for name, old in model.tables.items():
        kept = {index: entry for index, entry in old.typed.items() if not free[name][index]}
        tables[name] = Table(tables[name], kept)
    if isinstance(model.emissions, Family):
        tables["emissions"] = refitted(model.emissions, counts.values, counts.outputs, free)
    weighted = model.weighted and bool(np.abs(np.concatenate(sums) - 1).max() > NOISE)
    return replace(model, weighted=weighted, **tables)


def refitted(family: Family, values: Floats, weights: Floats, free: dict[str, Flags]) -> Family:
    """Fit a family to the values that were observed. A state with no weight stays as it was."""
    if has_holes(values):
        seen = seen_rows(values)
        values, weights = values[seen], weights[seen]
    starved = ~(weights[:: len(weights) // 64 + 1].sum(axis=0) > _NO_DATA)
    if starved.any():  # a few rows usually show that none is
        starved = ~(np.einsum("tj->j", weights) > _NO_DATA)
    held = {name: starved | ~free.get(name, ~starved) for name in family.arrays}
    if all(states.all() for states in held.values()):
        return family
    fitted = family.fit(values, np.where(starved, 1.0, weights) if starved.any() else weights)
    return fitted.keeping(family, held) if any(s.any() for s in held.values()) else fitted
