"""The recursions, written once. The semiring decides what they compute."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import Any, Generic, TypeVar

V = TypeVar("V")
W = TypeVar("W")


def _multiplied(*factors: Any) -> Any:
    return reduce(mul, factors)


@dataclass(frozen=True)
class Semiring(Generic[V]):
    """⊕ over alternatives, ⊗ along a path, and star(x) = 1 ⊕ x ⊕ x² ⊕ ..."""

    total: Callable[[Iterable[V]], V]
    product: Callable[..., V] = _multiplied
    star: Callable[[V], V] | None = None
    """None where star(x) is 1, as it is for a maximum."""


@dataclass(frozen=True)
class Weights(Generic[V]):
    """A model and a sequence, in a semiring's values. `outputs[k]` is b_j for distinct output k."""

    start: Sequence[V]
    moves: Sequence[Sequence[V]]
    final: Sequence[V]
    outputs: Sequence[Sequence[V]]
    sequence: Sequence[int]

    def entries(self) -> list[V]:
        rows = (self.start, *self.moves, self.final, *self.outputs)
        return [entry for row in rows for entry in row]

    def map(self, convert: Callable[[V], W]) -> "Weights[W]":
        def each(row: Sequence[V]) -> list[W]:
            return [convert(entry) for entry in row]

        moves, outputs = list(map(each, self.moves)), list(map(each, self.outputs))
        return Weights(each(self.start), moves, each(self.final), outputs, self.sequence)


def next_cell(ring: Semiring[V], column: Sequence[V], into: Sequence[V], emit: V) -> V:
    """Return (⊕_i column[i] · a_ij) · b_j(o)."""
    return ring.product(ring.total(map(ring.product, column, into)), emit)


def previous_cell(
    ring: Semiring[V], out_of: Sequence[V], emits: Sequence[V], column: Sequence[V]
) -> V:
    """Return ⊕_j a_ij · b_j(o) · column[j]."""
    return ring.total(map(ring.product, out_of, emits, column))


def termination(ring: Semiring[V], column: Sequence[V], final: Sequence[V]) -> V:
    """Return ⊕_i column[i] · e_i."""
    return ring.total(map(ring.product, column, final))


def forward_columns(ring: Semiring[V], weights: Weights[V]) -> Iterator[list[V]]:
    """Yield α (or δ, over a maximum) for t = 1, 2, ..., T."""
    moves_into, column = list(zip(*weights.moves, strict=True)), None
    for output in weights.sequence:
        emits = weights.outputs[output]
        if column is None:
            column = list(map(ring.product, weights.start, emits))
        else:
            column = [
                next_cell(ring, column, *pair) for pair in zip(moves_into, emits, strict=True)
            ]
        yield column


def backward_columns(ring: Semiring[V], weights: Weights[V]) -> Iterator[list[V]]:
    """Yield β for t = T, T - 1, ..., 1."""
    column = list(weights.final)
    yield column
    for output in reversed(weights.sequence[1:]):
        column = [
            previous_cell(ring, row, weights.outputs[output], column) for row in weights.moves
        ]
        yield column


def close(ring: Semiring[V], moves: Sequence[Sequence[V]], nothing: Sequence[V]) -> list[list[V]]:
    """Return V = W (D W)*: the weight of going from i to j through null visits only."""
    closed = [list(row) for row in moves]
    for k, silence in enumerate(nothing):
        if silence == 0:
            continue
        visit = [silence]
        if closed[k][k] != 0 and ring.star:
            visit.append(ring.star(ring.product(silence, closed[k][k])))
        onward = [(j, move) for j, move in enumerate(closed[k]) if move != 0]
        for row in closed:
            arriving = row[k]
            for j, move in onward if arriving != 0 else ():
                through = ring.product(arriving, *visit, move)
                row[j] = through if row[j] == 0 else ring.total([row[j], through])
    return closed
