import pytest
import sympy

import hmmbook as hb
from tests.support import PAPER, M

VITERBI = PAPER.model.viterbi(PAPER.observations)


def test_a_cell_shows_formula_numbers_and_value_in_textbook_order():
    assert repr(VITERBI.cell(2, "N")).splitlines()[:4] == [
        "δ_2(N) = max{[δ_1(N) a(N,N)], δ_1(D) a(D,N), δ_1(S) a(S,N)} b_N(az)",
        "       = max{[0.099 × 0.5], 0.045 × 0.2, 0.0875 × 0.1} × 0.14",
        "       = max{[0.0495], 0.009, 0.00875} × 0.14",
        "       = 0.00693",
    ]


@pytest.mark.parametrize(
    ("notation", "expected"),
    [
        ("roweis", "T(0,N) A_N(ce)"),
        ("jurafsky", "v_1(N) = π_N"),
        ("paper", "V_1(N) = P(N) P(ce|N)"),
    ],
)
def test_notations(notation, expected):
    assert expected in repr(PAPER.model.viterbi(PAPER.observations, notation=notation).cell(1, "N"))


def test_the_general_recursion():
    assert "δ_t(j) = (max_i δ_(t-1)(i) a(i,j)) b_j(o_t)" in repr(VITERBI.recursion)
    assert M.forward([0]).recursion["Step"].rhs.has(sympy.Sum)


def test_a_symbolic_model_is_the_sum_over_its_paths():
    model, observations = hb.HMM.symbolic(states=2, alphabet=3), [0, 2, 1]
    monomials = {path.exact_probability for path in model.paths(observations)}
    assert set(model.forward(observations).exact_likelihood.args) == monomials
    assert set(model.viterbi(observations).exact_probability.args) == monomials
    cell = model.forward(observations).cell(3, 1)
    assert cell.expanded == cell.exact


def test_free_symbols_agree_with_substituting_first():
    p = sympy.Symbol("p")
    model = M.replace(transitions=[[p, 1 - p], [0.4, 0.6]], emissions=[None, [0.2, 0.8]])
    for free in (model, model.replace(emissions=M.emissions, alphabet=[0, 1])):
        for kind in ("forward", "viterbi", "backward", "posterior"):
            exact = getattr(free, kind)([0, 1, 1]).exact.subs(p, sympy.Rational(1, 4))
            assert exact == getattr(free.subs({p: "1/4"}), kind)([0, 1, 1]).exact


def test_a_null_cycle_shows_as_a_geometric_series():
    shown = repr(M.replace(emissions=[None, [0.2, 0.8]]).forward([0, 1]).cell(2, 1))
    assert "~a(1,1) = a(1,1) + a(1,0) 1 / (1 - a(0,0)) a(0,1)" in shown
    assert "geometric series" in shown


@pytest.mark.parametrize(
    "ask",
    [
        lambda: M.paths([0] * 40),
        lambda: M.forward([0] * 40).cell(40, 0).expanded,
        lambda: M.forward([0] * 10**6).exact_likelihood,
        lambda: M.forward([0] * 20_000).exact,
        lambda: hb.HMM.symbolic(3, 2).forward([0] * 30).exact,
        lambda: hb.HMM.symbolic(3, 2).viterbi([0] * 30).exact_probability,
        lambda: (
            M.replace(start=["p", "1 - p"], transitions=[["p", "1-p"]] * 2)
            .forward([0] * 9_000)
            .exact_likelihood
        ),
        lambda: hb.HMM.symbolic(1_000, 2),
        lambda: M.best_paths([0] * 100, 10**9),
    ],
)
def test_work_past_a_limit_is_refused(ask):
    with pytest.raises(hb.HMMError, match="the limit is"):
        ask()


@pytest.mark.parametrize(("time", "state"), [(0, "N"), (6, "N"), (1.5, "N"), (1, 0)])
def test_cells_are_named_by_time_from_one_and_label(time, state):
    with pytest.raises(hb.HMMError):
        VITERBI.cell(time, state)


def test_a_symbolic_model_with_nulls_and_an_end_agrees_with_substituting_first():
    model = hb.HMM.symbolic(3, ["a", hb.NULL], end=True)
    likelihood = model.forward(["a", "a"]).exact_likelihood
    shares = {"pi": sympy.Rational(1, 3), "b": sympy.S.Half, "nu": sympy.S.Half}
    values = {
        symbol: shares.get(symbol.name.split("_")[0], sympy.Rational(1, 4))
        for symbol in model.free_symbols
    }
    # A visit emits or not by halves and the run ends with 1/4, whichever state it is in.
    visits = sympy.Symbol("visits", integer=True, positive=True)
    chance = sympy.Rational(3, 4) ** (visits - 1) / 4 * visits * (visits - 1) / 2 / 2**visits
    assert likelihood.xreplace(values) == sympy.summation(chance.simplify(), (visits, 2, sympy.oo))


def test_the_next_state_and_the_factors_of_a_path():
    model = hb.HMM(
        start=[0.6, 0.4], transitions=[[0.7, 0.3], [0.4, 0.6]], emissions=[[0.9, 0.1], [0.2, 0.8]]
    )
    assert model.forward([0]).next_state() == pytest.approx({0: 0.41 / 0.62, 1: 0.21 / 0.62})
    factors = model.score_path([0, 1], [0, 1]).factors
    assert factors == [sympy.Rational(tenths, 10) for tenths in (6, 9, 3, 8)]
