import copy
import pickle
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import sympy

import hmmbook as hb
from tests.support import M

NAMED = M.replace(states=["H", "C"], alphabet=["x", "y"])
MOVES = {"H": {"C": 0.3, "H": 0.7}, "C": {"H": 0.4, "C": 0.6}}


@pytest.mark.parametrize(
    "transitions",
    [
        MOVES,
        {"C": [0.4, 0.6], "H": (0.7, 0.3)},
        pd.DataFrame(MOVES).T.iloc[::-1],
        pd.DataFrame([[0.7, 0.3], [0.4, 0.6]]),
        np.array([[0.7, 0.3], [0.4, 0.6]], dtype=np.float32),
        [["7/10", "30%"], ["0,4", "6×10^-1"]],
        [[Fraction(7, 10), Decimal("0.3")], [sympy.Float(0.4), "1 - 2/5"]],
        sympy.Matrix([[7, 3], [4, 6]]) / 10,
    ],
)
def test_every_form_of_table_gives_the_same_model(transitions):
    model = NAMED.replace(transitions=transitions)
    assert model == NAMED
    assert hash(model) == hash(NAMED)


def test_labels_come_from_the_tables_and_absent_means_zero():
    model = hb.HMM(start={"C": 1}, transitions=MOVES, emissions={"H": {"x": 1}, "C": {"y": 1}})
    assert (model.states, model.alphabet) == (["H", "C"], ["x", "y"])
    assert (model.start.tolist(), model.emissions.tolist()) == ([0, 1], [[1, 0], [0, 1]])


def test_a_float_means_what_was_typed():
    model = M.replace(start=[1 / 6, 5 / 6], transitions=[[0.45, 0.55], [0.123456789, 0.876543211]])
    assert model.exact("start")[0] == sympy.Rational(1, 6)
    assert list(model.exact("transitions")[:, 0]) == [Fraction(9, 20), Fraction(123456789, 10**9)]


def test_a_model_is_immutable():
    given = np.array([0.5, 0.5])
    model = M.replace(start=given)
    given[0] = 9
    assert model.start[0] == 0.5
    with pytest.raises(ValueError, match="read-only"):
        model.start[0] = 1
    with pytest.raises(AttributeError, match="replace"):
        model.start = given


@pytest.mark.parametrize(
    "model",
    [
        M,
        hb.HMM.symbolic(2, 2),
        hb.examples.earthquakes().model,
        M.replace(emissions=[None, [1, 0]]),
    ],
)
def test_models_pickle_and_copy(model):
    assert pickle.loads(pickle.dumps(model)) == copy.deepcopy(model) == model.replace() == model


def test_rows_are_kept_or_rescaled_only_when_asked():
    printed = M.replace(start=[0.33, 0.66], rows="as_printed")
    assert printed.start.tolist() == [0.33, 0.66]
    assert "weight" in repr(printed.forward([0]))
    assert M.replace(start=[0.33, 0.66], rows="normalize").exact("start")[0] == Fraction(1, 3)
    assert M.replace(start=[3, 2], rows="normalize") == M


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"transitions": [[0.7, 0.29], [0.4, 0.6]]},
            "row of 'H' sums to 0.99.*as_printed.*normalize",
        ),
        ({"transitions": [[0.7, 0.4], [0.3, 0.6]]}, "columns sum to 1"),
        ({"transitions": [[1.2, -0.2], [0.4, 0.6]]}, "row 'H', column 'C' is -0.2"),
        ({"emissions": [[0.9, 0.1], [np.nan, 0.8]]}, "emissions: row 'C', column 'x' is NaN"),
        ({"emissions": [[0.9, 0.1], [1]]}, "row of 'C' has 1 entries, but there are 2 symbols"),
        ({"start": [1]}, "start has 1 entries"),
        ({"start": [None, 1]}, "entry of 'H'.*not a number"),
        ({"start": ["nan", 1]}, "not a probability"),
        ({"start": ["1/0", 1]}, "divides by zero"),
        ({"start": ["1e-400", 1]}, "below 5e-324"),
        ({"start": ["p", "2 - p"]}, "sums to 2"),
        ({"start": ["9**9**9", 1]}, "limit"),
        ({"start": ["open('f', 'w')", 1]}, "never run as code"),
        ({"start": {"W": 1}}, "'W' is not one of the states"),
        ({"start": ["1,000", 500], "rows": "normalize"}, "thousands or a decimal"),
        ({"start": [0, 0], "rows": "normalize"}, "all zeros"),
        ({"states": ["H", "H"]}, "'H' appears twice"),
        ({"alphabet": [1, "1"]}, "appears twice"),
        ({"states": 5_000}, "limit is 4,000"),
        ({"end": [0.1, 0]}, "row of 'H', with its end, sums to 1.1"),
        ({"missing": ["x"]}, "also in the alphabet"),
        ({"rows": "fix"}, "rows must be one of"),
        ({"colour": 1}, "'colour' is not one of"),
        (
            {"transitions": np.eye(2), "emissions": [[1, 0], None]},
            "From 'C' the model can never emit",
        ),
        ({"emissions": hb.Poisson([1, 2, 3])}, "parameters for 3 states"),
    ],
)
def test_bad_models_are_refused_by_name(changes, message):
    with pytest.raises(hb.HMMError, match=message):
        NAMED.replace(**changes)


def test_names_that_sympy_reserves_are_plain_symbols():
    model = M.replace(start=["N", "1 - N"], transitions=[["lambda", "1 - lambda"], ["E", "1 - E"]])
    assert {symbol.name for symbol in model.free_symbols} == {"N", "lambda", "E"}
    with pytest.raises(hb.HMMError, match="free symbols: 'E', 'N', 'lambda'"):
        model.log_likelihood([0])
    assert model.subs({"N": 0.6, "lambda": "7/10", sympy.Symbol("E"): Fraction(2, 5)}) == M
    with pytest.raises(hb.HMMError, match="negative"):
        model.subs({"N": 2})


def test_typed_and_sympy_symbols_of_one_name_are_one():
    p = sympy.Symbol("p", positive=True)
    assert M.replace(start=[p, "1 - p"]).forward([0]).exact_likelihood == (7 * p + 2) / 10


def test_roweis_form():
    T = [[0, 0.6, 0.4, 0], [0, 0.6, 0.3, 0.1], [0, 0.4, 0.4, 0.2], [0, 0, 0, 1]]
    expected = NAMED.replace(transitions=[[0.6, 0.3], [0.4, 0.4]], end=[0.1, 0.2])
    rows = M.emissions.tolist()
    for A in (rows, [*rows, None], [None, *rows, None]):
        assert (
            hb.HMM.from_roweis(T, A, states=["H", "C", "Z"], end_state="Z", alphabet="xy")
            == expected
        )
    with pytest.raises(hb.HMMError, match="column 0"):
        hb.HMM.from_roweis([[0, 1], [0.5, 0.5]], [[1]])
