"""Poisson emissions."""

import math
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import sympy

from hmmbook.parameters.arrays import Floats, Ints, log
from hmmbook.parameters.entries import exact
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.families import Family


@dataclass(frozen=True, eq=False, repr=False)
class Poisson(Family):
    """Counts: b_j(k) = exp(-rate_j) · rate_j^k / k!."""

    rates: Any
    noun: ClassVar[str] = "probability"
    counts: ClassVar[bool] = True

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rates.shape != (self.rates.size,) and self.rates.shape != (self.rates.size, 1):
            raise HMMError(f"Poisson rates has shape {self.rates.shape}. Give one rate per state.")
        object.__setattr__(self, "rates", self.rates.reshape(-1))
        if (wrong := (self.rates < 0) | (self.rates > 1e18)).any():
            raise HMMError(
                f"Poisson rates: rate {wrong.argmax() + 1} is {self.rates[wrong][0]:g}. "
                "A rate cannot be negative, or above 1e18."
            )

    def log_likelihood(self, values: Floats) -> Floats:
        log_factorials = np.array([math.lgamma(count + 1) for count in values.tolist()])
        powers = np.zeros((len(self), len(values)))
        np.multiply(log(self.rates)[:, None], values, out=powers, where=values > 0)
        return (powers - self.rates[:, None] - log_factorials).T

    def sample(self, states: Ints, random: np.random.Generator) -> Any:
        return random.poisson(self.rates[states])

    def fit(self, values: Floats, weights: Floats) -> Self:
        return type(self)(np.einsum("t,tj->j", values, weights) / weights.sum(axis=0))

    def exact(self, state: int, value: Any) -> sympy.Expr:
        if value > 1_000:
            return super().exact(state, value)
        rate, count = exact(float(self.rates[state])), int(value)
        return sympy.exp(-rate) * rate**count / sympy.factorial(count)
