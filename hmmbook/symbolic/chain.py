"""Exact distributions of the Markov chain, before anything is observed."""

import sympy
from sympy.polys.matrices import DomainMatrix

from hmmbook.parameters import limits
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.table import Table
from hmmbook.symbolic import exact, weights
from hmmbook.symbolic.recursion import Weights


def after_steps(parameters: Parameters, steps: int) -> list[sympy.Expr]:
    """Return S_k = S_k-1 A: the forward recursion with every emission 1."""
    n = len(parameters.states)
    limits.EXACT_STEPS.check(n * n * (steps + 30), "An exact distribution")
    graph, ones = parameters.derived(weights.exact_graph), [sympy.S.One] * n
    chain = Weights(graph[n][:n], [row[:n] for row in graph[:n]], ones, [ones], [0] * (steps + 1))
    return exact.arithmetic_for(chain, best=False, lowered=1).columns(1, backward=False)[0]


def emitted(states: list[sympy.Expr], emissions: Table) -> list[sympy.Expr]:
    """Return O = S B."""
    limits.EXACT_STEPS.check(emissions.floats.size * 30, "An exact distribution")
    return [
        sympy.expand(sum(share * emissions.exact(j, symbol) for j, share in enumerate(states)))
        for symbol in range(emissions.floats.shape[1])
    ]


def stationary(parameters: Parameters) -> list[sympy.Expr]:
    """Return the one S with S A = S and Σ S = 1."""
    n = len(parameters.states)
    limit = limits.FREE_SOLVE if parameters.free_symbols else limits.EXACT_SOLVE
    limit.check(n, "An exact stationary distribution")
    graph = parameters.derived(weights.exact_graph)
    balance = sympy.Matrix([row[:n] for row in graph[:n]]).T - sympy.eye(n)
    balance[n - 1, :] = sympy.ones(1, n)
    system = DomainMatrix.from_Matrix(balance).to_field()
    return [sympy.factor(share) for share in system.inv().to_Matrix()[:, n - 1]]
