from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import hmmbook as hb
from tests.checking.homework import exercise, planted_slips, work, written
from tests.support import PAPER, M, published

VITERBI = PAPER.model.viterbi(PAPER.observations)
PRINTED = [
    ["0.099", "0.045", "0.0875"],
    ["0.00693", "0.00675", "0.0091875"],
    ["0.00114345", "0.0014175", "0.0009646875"],
    ["0.0001086278", "0.000127575", "0.0001688203"],
    ["0.0000065177", "0.0000076545", "0.0000118174"],
]


def verdicts(report):
    return [finding.verdict for finding in report.findings]


def test_honest_work_raises_no_alarm():
    rng = np.random.default_rng(0)
    for trial in range(180):
        kind, digits = ["forward", "viterbi", "backward"][trial % 3], int(rng.integers(2, 5))
        model, observations = exercise(rng, end=trial % 2 == 0)
        table = work(model, observations, kind, digits, round_inside=trial % 4 == 0)
        table = np.array(table, dtype=float) if trial % 5 == 0 else table
        report = hb.check_table(getattr(model, kind)(observations), table)
        assert set(verdicts(report)) <= {"right", "rounding"}
        assert report.convention is None


def test_honest_posteriors_raise_no_alarm():
    rng = np.random.default_rng(1)
    for trial in range(30):
        (model, observations), digits = exercise(rng), 2 + trial % 3
        alpha, beta = (
            np.array(work(model, observations, k, digits), float) for k in ("forward", "backward")
        )
        table = [[written(x, digits) for x in row] for row in alpha * beta / alpha[-1].sum()]
        assert hb.check_table(model.posterior(observations), table).ok


def test_a_planted_slip_is_found_and_named():
    named, offered = 0, 0
    for result, table, cell, slip in planted_slips(300, seed=0):
        [finding] = hb.check_table(result, table).wrong
        assert (finding.time, finding.state) == cell
        named, offered = named + (slip in finding.causes), offered + len(finding.causes)
    assert named >= 0.98 * 300
    assert offered <= 1.5 * 300


def test_each_verdict():
    table = [["0.54", "0.08"], ["0.41", "0.17"], ["0.3195", None], ["0.9", "?"]]
    report = hb.check_table(M.forward([0, 1, 0, 0]), table)
    assert verdicts(report) == [
        "right",
        "right",
        "wrong",
        "right",
        "carried",
        "blank",
        "wrong",
        "blank",
    ]
    assert [finding.causes for finding in report.wrong] == [["no_emission", "decimal_point"], []]
    assert (report.wrong[0].expected, report.blanks, bool(report)) == (
        pytest.approx(0.041),
        2,
        False,
    )
    rounded = hb.check_table(M.forward([0, 1, 0]), [[0.54, 0.08], [0.041, 0.17], [0.0870, 0.02286]])
    assert verdicts(rounded)[-1] == "rounding"


def test_a_bare_zero_or_one_is_not_a_wild_card():
    assert verdicts(hb.check_table(M.forward([0]), [[0, 0.08]])) == ["wrong", "right"]
    assert verdicts(hb.check_table(M.forward([0]), [[1.0, 0.08]])) == ["wrong", "right"]


@pytest.mark.parametrize(
    "table",
    [
        PRINTED,
        np.array(PRINTED, dtype=float).T,
        VITERBI.exact,
        [[Fraction(cell) for cell in row] for row in PRINTED[:3]] + PRINTED[3:],
        pd.DataFrame(PRINTED, columns=list("NDS"))[list("SND")],
        pd.DataFrame(PRINTED, columns=list("NDS")).T.iloc[::-1],
        dict(zip("NDS", zip(*PRINTED, strict=True), strict=True)),
        "\n".join(" ".join(row) for row in PRINTED),
        "\n".join(", ".join(row) for row in PRINTED),
        "\n".join(" ".join(row).replace(".", ",") for row in PRINTED),
        "My table\r\n\r\nt;s;n;d;\r\n"
        + "\r\n".join(
            f"{t};{s};{n};{d};".replace(".", ",") for t, (n, d, s) in enumerate(PRINTED, 1)
        ),
        "| t | N | D | S |\n|---|---|---|---|\n"
        + "\n".join(f"| {t} | {' | '.join(r)} |" for t, r in enumerate(PRINTED, 1)),
        "\tce\taz\tap\tam\tcp\n"
        + "\n".join("\t".join(row) for row in zip(["V(N)", "V(D)", "V(S)"], *PRINTED, strict=True)),
        "N  9.9 × 10^-2  6.93×10⁻³ 1.14e-3 1.08E-4 6.5x10^-6\n"
        "D 9/200 .00675 .0014 .00013 7.65e-6\nS 8.75% .0092 .00096 .00017 1.18e-5",
        str(VITERBI.to_frame()),
        VITERBI.to_frame().to_csv(),
    ],
    ids=range(16),
)
def test_tables_as_people_write_them(table):
    assert set(verdicts(hb.check_table(VITERBI, table))) == {"right"}


def test_logs_in_a_stated_base():
    logs = np.round(VITERBI.log_values / np.log(2), 2)
    assert hb.check_table(VITERBI, logs, log_base=2).convention is None
    logs[4, 1] -= np.log2(0.1)
    assert "no_emission" in hb.check_table(VITERBI, logs.round(2), log_base=2).wrong[0].causes


def test_other_conventions_are_recognised():
    umbrella, drink = hb.examples.umbrella(), hb.examples.soft_drink()
    printed, forward = published("wikipedia_umbrella")["printed"], M.forward([0, 1])
    first = M.start @ M.transitions * M.emissions[:, 0]
    from_zero = [M.start, first, first @ M.transitions * M.emissions[:, 1]]
    for result, table, name in (
        (umbrella.model.forward(umbrella.observations), printed["forward_normalised"], "scaled"),
        (umbrella.model.backward(umbrella.observations), printed["backward_normalised"], "scaled"),
        (
            drink.model.forward(drink.observations),
            published("manning_schutze_soft_drink")["printed"]["forward_predictive"],
            "shifted",
        ),
        (forward, from_zero, "time_zero"),
        (forward, from_zero[1:], "time_zero"),
        (VITERBI, (VITERBI.log_values / np.log(10)).round(3), "log_10"),
    ):
        report = hb.check_table(result, table)
        assert (report.ok, report.convention) == (True, name)
        assert "another convention" in repr(report)


def test_the_faults_in_published_tables_are_found():
    janet, rings = hb.examples.janet(), hb.examples.tree_rings()
    report = hb.check_table(
        janet.model.viterbi(janet.observations), published("jurafsky_janet")["printed"]["viterbi"]
    )
    assert [(f.time, f.state, f.causes) for f in report.wrong] == [
        (2, "MD", ["rounded_parameters"]),
        (2, "VB", ["rounded_parameters"]),
    ]
    report = hb.check_table(
        rings.model.posterior(rings.observations),
        published("stamp_tree_rings")["printed"]["posterior"],
    )
    assert [finding.causes for finding in report.wrong] == [["rounded_tables"]] * 8


def test_posterior_mistakes():
    assert hb.check_table(M.posterior([0, 1, 1]), [["0.871", None], [None] * 2, [None] * 2]).wrong[
        0
    ].causes == ["filtered"]


def test_a_hint_holds_back_the_answer():
    table = [[0.54, 0.08], [0.43, 0.168]]
    assert "0.041" in repr(hb.check_table(M.forward([0, 1]), table))
    hinted = hb.check_table(M.forward([0, 1]), table, hint=True)
    assert "0.041" not in repr(hinted) + hinted._repr_html_() + repr(hinted.findings)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (PRINTED[:4], "4 rows of 3 entries. It needs 5 rows"),
        ([*PRINTED, ["0.5"] * 3], "6 rows"),
        ([*PRINTED[:4], ["0.1"]], "row 5 has 1"),
        ([*PRINTED[:4], ["0.1", "abc", "0.1"]], "time 5, state 'D': 'abc'"),
        ([*PRINTED[:4], ["0.1", "9**9**9", "1e999999999"]], "time 5, state 'D'"),
        ("", "0 rows"),
        (7, "must be a list"),
    ],
)
def test_unreadable_tables_are_refused_by_place(table, message):
    with pytest.raises(hb.HMMError, match=message):
        hb.check_table(VITERBI, table)


def test_a_square_table_with_states_as_rows_is_noticed():
    report = hb.check_table(M.forward([0, 1]), [[0.54, 0.041], [0.08, 0.168]])
    assert report.ok
    assert "states as rows" in repr(report)


def test_a_posterior_from_tables_rounded_to_three_places():
    model = hb.HMM(
        start=[0.95, 0.05],
        transitions=[[0.1, 0.9], [0.25, 0.75]],
        emissions=[[0.45, 0.5, 0.05], [0.15, 0.4, 0.45]],
    )
    assert hb.check_table(model.posterior([1, 2]), [["0.965", "0.035"], ["0.015", "0.985"]]).ok
