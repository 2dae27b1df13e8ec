"""Textbook examples reproduce."""

from decimal import Decimal

import numpy as np
import pytest
import sympy

import hmmbook as hb
from tests.support import PAPER, floats, published

EXAMPLES = {
    "wikipedia_healthy_fever": hb.examples.healthy_fever(),
    "wikipedia_umbrella": hb.examples.umbrella(),
    "manning_schutze_soft_drink": hb.examples.soft_drink(),
    "jurafsky_ice_cream_2ed": hb.examples.ice_cream(),
    "jurafsky_janet": hb.examples.janet(),
    "li_hang_boxes": hb.examples.boxes(),
    "stamp_tree_rings": hb.examples.tree_rings(),
    "rabiner_weather": hb.examples.weather(),
    "durbin_casino": hb.examples.casino(),
    "eddy_splice_site": hb.examples.splice_site(),
    "eisner_ice_cream_33_days": hb.examples.ice_cream_diary(),
    "zucchini_earthquakes_em": hb.examples.earthquakes(fitted=False),
    "zucchini_earthquakes_free_start": hb.examples.earthquakes(),
}
TABLES = ("forward", "viterbi", "backward", "posterior")


@pytest.mark.parametrize("name", EXAMPLES)
def test_recomputed_figures(name):
    model, observations, known = (
        EXAMPLES[name].model,
        EXAMPLES[name].observations,
        published(name)["recomputed"],
    )
    forward, viterbi = model.forward(observations), model.viterbi(observations)
    assert forward.likelihood == pytest.approx(float(known["likelihood"]), rel=1e-11, abs=0)
    assert viterbi.probability == pytest.approx(float(known["path_probability"]), rel=1e-11, abs=0)
    assert viterbi.tied != known["path_is_unique"]
    assert viterbi.tied or list(map(str, viterbi.path)) == known["path"]
    for kind in known.keys() & TABLES:
        np.testing.assert_allclose(
            getattr(model, kind)(observations).values, floats(known[kind]), 1e-11
        )
    if "likelihood_exact" in known:
        assert str(forward.exact_likelihood) == known["likelihood_exact"]
        assert str(viterbi.exact_probability) == known["path_probability_exact"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_printed_tables_and_paths_to_their_last_digit(name):
    model, observations, source = EXAMPLES[name].model, EXAMPLES[name].observations, published(name)
    printed, wrong = source["printed"], {mismatch["at"] for mismatch in source["mismatches"]}
    for kind in printed.keys() & TABLES:
        values = getattr(model, kind)(observations).values
        for (t, j), text in np.ndenumerate(np.array(printed[kind], dtype=object)):
            if text is not None:
                unit = 10.0 ** Decimal(text).as_tuple().exponent
                agrees = values[t, j] == pytest.approx(float(text), abs=0.51 * unit, rel=1e-12)
                assert agrees == (f"{kind}[{t}][{j}]" not in wrong)
    for key, kind in (("path", "viterbi"), ("posterior_path", "posterior")):
        if key in printed:
            assert list(map(str, getattr(model, kind)(observations).path)) == printed[key]
    assert EXAMPLES[name].source


def test_the_papers_table_is_right_and_its_path_is_57th():
    viterbi = PAPER.model.viterbi(PAPER.observations)
    np.testing.assert_allclose(viterbi.values[2], [0.00114345, 0.0014175, 0.0009646875])
    assert viterbi.path == list("SSSSS")
    assert viterbi.exact_probability == sympy.Rational(151263, 12800000000)
    paths = PAPER.model.paths(PAPER.observations)
    claimed = PAPER.model.score_path(PAPER.observations, "NSDSS")
    assert claimed.probability == pytest.approx(1.091475e-6)
    better = sum(bool(path.exact_probability > claimed.exact_probability) for path in paths)
    assert (len(paths), better) == (243, 56)


def test_the_earthquake_likelihood():
    example = hb.examples.earthquakes()
    assert round(example.model.log_likelihood(example.observations), 4) == -328.5275


def test_stamps_sixteen_paths():
    example = hb.examples.tree_rings()
    for path, text in published("stamp_tree_rings")["printed"]["joint_by_path"].items():
        assert round(example.model.score_path(example.observations, path).probability, 6) == float(
            text
        )


def test_the_umbrellas_filtered_table():
    example, printed = hb.examples.umbrella(), published("wikipedia_umbrella")["printed"]
    filtered = example.model.forward(example.observations).filtered
    np.testing.assert_allclose(filtered, floats(printed["forward_normalised"]), atol=5e-5)
