"""Plain records that results hand to views."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import sympy

Node = tuple[int, int]
"""A place in a trellis: time from 1, and a state's position. START and END have state -1."""


@dataclass(frozen=True)
class Value:
    """A non-negative quantity: its natural log (NaN with free symbols), and its exact form."""

    log: float
    exact: sympy.Expr | None = None

    @property
    def is_free(self) -> bool:
        return math.isnan(self.log)

    def times(self, other: "Value") -> "Value":
        known = self.exact is not None and other.exact is not None
        return Value(self.log + other.log, sympy.Mul(self.exact, other.exact) if known else None)


@dataclass(frozen=True)
class Working:
    """A formula, the value of each leaf and term in it, and the result."""

    formula: sympy.Eq
    numbers: Mapping[sympy.Expr, Value]
    value: Value
    terms: Mapping[sympy.Expr, Value] = field(default_factory=dict)
    """The alternatives that are summed or compared."""
    winners: Sequence[sympy.Expr] = ()


@dataclass(frozen=True)
class Edge:
    """A line of a trellis. The role is "plain", "pointer", "feeding", "winner" or "path"."""

    source: Node
    target: Node
    role: str = "plain"
    weight: str = ""
    weight_at_target: bool = False
    points_back: bool = False
    visits: Sequence[int] = ()
    """The null visits on the way."""


@dataclass(frozen=True)
class Trellis:
    """The part of a trellis that is drawn. A cell with no text is not filled in yet."""

    title: str
    times: range
    length: int
    observations: Mapping[int, str]
    states: Mapping[int, str]
    cells: Mapping[Node, str]
    edges: Sequence[Edge] = ()
    roles: Mapping[Node, str] = field(default_factory=dict)
    """For some nodes: "selected", "feeding", "path", "silent", "right" or "wrong"."""
    end: str = ""
    """The name of the node after the last column, if there is one."""
    legend: str = ""
