"""Whatever text a parser is given, it returns a result or raises an HMMError."""

import contextlib
import json
import random

import pytest

import hmmbook as hb
from tests.support import PAPER, ROOT, M

PIECES = [
    *"0123456789.,;/*^()[]{}+-=%e_|\"'\\$:? \t\n\x00²½−×∞é雨",
    *["0.5", "1e999", "9" * 50, "**", "p", "max(", "sqrt(", "exp(", "nan", "10^", "START", "END"],
    *[
        "alpha_1(N)",
        "a(N,D)",
        "b_D(",
        "P(",
        "\\frac{",
        "silent",
        "\nemissions\n",
        "\nfree: p\n",
        "N",
    ],
]
FORWARD = PAPER.model.forward(PAPER.observations)
JUNK = [
    None,
    -1,
    0.5,
    "x",
    "",
    [],
    {},
    [[]],
    [None],
    {"tuple": 3},
    True,
    10**400,
    [1, "p"],
    {"family": 1},
]


def mutated(rng, text):
    for _ in range(rng.randint(1, 4)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*PIECES, ""]) + text[at + rng.choice([0, 0, 1, 1, 5, 30]) :]
    return text


PARSERS = {
    "entry": ("(1 - p)^2 / 3", lambda text: repr(M.replace(start=[text, 0.5], rows="as_printed"))),
    "formula": (
        "(α_1(N) a(N,D) + 0.5) * b_D(az)",
        lambda text: hb.check_formula(FORWARD.cell(2, "D"), text),
    ),
    "homework": (FORWARD.to_frame().to_csv(), lambda text: hb.check_table(FORWARD, text)),
    "aligned homework": (
        str(FORWARD.to_frame().T),
        lambda text: hb.check_table(FORWARD, text, log_base=2),
    ),
    "model": (hb.to_text(hb.examples.splice_site().model), hb.from_text),
    "family": (
        hb.to_text(M.replace(emissions=hb.Gaussian([[0, 1], [2, 3]], [1, 1]))),
        hb.from_text,
    ),
    "observations": ("ce az", lambda text: repr(PAPER.model.viterbi(text))),
    "counts": ("3 10", lambda text: repr(M.replace(emissions=hb.Poisson([1, 2])).viterbi(text))),
}


@pytest.mark.parametrize("name", PARSERS)
def test_random_text(name, rounds=250):
    (valid, parse), rng, read = PARSERS[name], random.Random(name), 0
    for _ in range(rounds):
        text = mutated(rng, valid if rng.random() < 0.8 else "")
        with contextlib.suppress(hb.HMMError):
            parse(text)
            read += 1
    assert 0 < read < rounds


def test_damaged_files(tmp_path, rounds=400):
    rng, path, read = random.Random(0), tmp_path / "m.json", 0
    samples = [
        sample.read_text() for sample in sorted((ROOT / "tests/formats/version_1").iterdir())
    ]
    for _ in range(rounds):
        text = rng.choice(samples)
        inner = data = json.loads(text)
        while isinstance(inner, dict | list) and inner and (inner is data or rng.random() < 0.6):
            outer, key = (
                inner,
                rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner))),
            )
            inner = outer[key]
        outer[key] = rng.choice(JUNK)
        path.write_text(json.dumps(data) if rng.random() < 0.6 else mutated(rng, text), "utf-8")
        with contextlib.suppress(hb.HMMError):
            repr(hb.load(path))
            read += 1
    assert 0 < read < rounds
