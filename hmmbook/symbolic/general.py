"""The recursions for any time and state, as a textbook states them.

Functions are named after the roles in `notation`, so any notation can print them.
"""

import sympy
from sympy import Function

from hmmbook.parameters.quantities import Quantity
from hmmbook.symbolic.semirings import WRITTEN_SUM

i, j, t, N = sympy.symbols("i j t N", integer=True, positive=True)
T = Function("length")()
max_over, argmax_over = Function("max_over"), Function("argmax_over")

Line = tuple[str, sympy.Eq]


def traceback_step(time: int, state: str, following: str | None) -> list[sympy.Expr]:
    """Return the sides of q*_t = ψ_t+1(q*_t+1) = state; `following` is None at the last time."""
    path, pointer = Function("path"), Function("pointer")
    result = Quantity(state, "label", [state])
    if following is None:
        return [path(time), result]
    after = Quantity(following, "label", [following])
    return [path(time), pointer(time + 1, path(time + 1)), pointer(time + 1, after), result]


def general_recursion(kind: str, has_end: bool, has_nulls: bool) -> list[Line]:
    """Return the named steps of a "forward", "viterbi", "backward" or "posterior" recursion."""
    start, move, end = (Function("null_" * has_nulls + role) for role in ("start", "move", "end"))
    cell, product = Function(kind), WRITTEN_SUM.product
    likelihood, path, pointer = Function("likelihood")(), Function("path"), Function("pointer")

    def emit(state: sympy.Expr, time: sympy.Expr) -> sympy.Expr:
        return Function("emit")(state, Function("output")(time))

    def over(index: sympy.Symbol, term: sympy.Expr) -> sympy.Expr:
        return max_over(term, index) if kind == "viterbi" else sympy.Sum(term, (index, 1, N))

    final = end(i) if has_end else sympy.S.One
    arriving, leaving = product(cell(t - 1, i), move(i, j)), product(cell(T, i), final)
    if kind == "posterior":
        before, after = Function("forward"), Function("backward")
        pair = product(before(t, i), move(i, j), emit(j, t + 1), after(t + 1, j), 1 / likelihood)
        lines = [
            ("State", cell(t, j), product(before(t, j), after(t, j), 1 / likelihood)),
            ("Pair", Function("pair")(t, i, j), pair),
        ]
    elif kind == "backward":
        lines = [
            ("Initialisation", cell(T, i), final),
            ("Step", cell(t, i), over(j, product(move(i, j), emit(j, t + 1), cell(t + 1, j)))),
            ("Termination", likelihood, over(j, product(start(j), emit(j, 1), cell(1, j)))),
        ]
    else:
        total = Function("best")() if kind == "viterbi" else likelihood
        lines = [
            ("Initialisation", cell(1, j), product(start(j), emit(j, 1))),
            ("Step", cell(t, j), product(over(i, arriving), emit(j, t))),
            ("Termination", total, over(i, leaving)),
        ]
    if kind == "viterbi":
        lines.insert(2, ("Backpointer", pointer(t, j), argmax_over(arriving, i)))
        lines.append(("Last state", path(T), argmax_over(leaving, i)))
        lines.append(("Traceback", path(t), pointer(t + 1, path(t + 1))))
    return [(name, sympy.Eq(left, right, evaluate=False)) for name, left, right in lines]
