"""Random models, and oracles that share no code with hmmbook."""

import itertools
import json
import os
import random
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest

import hmmbook as hb

ROOT = Path(__file__).parent.parent
M = hb.HMM(
    start=[0.6, 0.4], transitions=[[0.7, 0.3], [0.4, 0.6]], emissions=[[0.9, 0.1], [0.2, 0.8]]
)
PAPER = hb.examples.antibiotics()
AWKWARD = ["a b_c", "$x$ & <b>5%", "雨天"]


def published(name):
    return json.loads((ROOT / "tests" / "published" / f"{name}.json").read_text())


def floats(table):
    return np.array(table, dtype=float)


def data_file(name):
    """Return a file of the real data, which is not in the repository, or skip."""
    path = Path(os.environ.get("HMMBOOK_DATA", ROOT.parent / "shared" / "data")) / name
    if not path.exists():
        pytest.skip(f"{name} is not here; set HMMBOOK_DATA to its folder")
    return path


def distribution(rng, size, zeros=True):
    """Small whole-number weights make zeros and ties common."""
    while not sum(weights := [rng.randint(0 if zeros else 1, 3) for _ in range(size)]):
        pass
    return [Fraction(weight, sum(weights)) for weight in weights]


def random_tables(seed, end=False, nulls=False, zeros=True):
    """Return the arguments of a small exact model, and a sequence."""
    rng = random.Random(seed)
    n, k = rng.randint(1, 3), rng.randint(1, 3)
    while True:
        rows = [distribution(rng, n + end, zeros) for _ in range(n)]
        tables = {
            "start": distribution(rng, n, zeros),
            "transitions": [row[:n] for row in rows],
            "end": [row[n] for row in rows] if end else None,
            "alphabet": [*range(k), *[hb.NULL] * nulls],
            "emissions": [distribution(rng, k + nulls, zeros) for _ in range(n)],
        }
        try:
            hb.HMM(**tables)
        except hb.HMMError:  # no end anywhere, or a state that can never speak
            continue
        return tables, [rng.randrange(k) for _ in range(rng.randint(1, 4))]


def joint_by_path(tables, observations):
    """P(O, path) for every path of a model with no nulls, by the definition."""
    joints = {}
    for path in itertools.product(range(len(tables["start"])), repeat=len(observations)):
        joint = tables["start"][path[0]] * (tables["end"][path[-1]] if tables["end"] else 1)
        for before, after in itertools.pairwise(path):
            joint *= tables["transitions"][before][after]
        for state, symbol in zip(path, observations, strict=True):
            joint *= tables["emissions"][state][symbol]
        joints[path] = joint
    return joints


def over_all_runs(tables, observations, combine, visits=400):
    """Follow the machine visit by visit, with `combine` (add or maximum) over runs."""
    start, moves, emit = (floats(tables[name]) for name in ("start", "transitions", "emissions"))
    length, total = len(observations), 0.0
    arriving = np.zeros((length + 1, len(start)))  # by symbols output so far, and state
    arriving[0] = start
    for _ in range(visits):
        leaving = arriving * emit[:, -1]
        leaving[1:] = combine(leaving[1:], arriving[:-1] * emit[:, observations].T)
        total = combine(total, combine.reduce(leaving[-1] * floats(tables["end"] or 1)))
        leaving[-1] *= bool(tables["end"])
        arriving = combine.reduce(leaving[:, :, None] * moves, axis=1)
    return total


def in_logs(start, transitions, log_emissions):
    """Return log forward, log backward and log Viterbi tables, the slow and safe way."""
    with np.errstate(divide="ignore"):
        start, moves = np.log(start), np.log(transitions)
    forward, backward, best = (np.zeros(log_emissions.shape) for _ in range(3))
    forward[0] = best[0] = start + log_emissions[0]
    for t in range(1, len(forward)):
        forward[t] = np.logaddexp.reduce(forward[t - 1, :, None] + moves) + log_emissions[t]
        best[t] = (best[t - 1, :, None] + moves).max(axis=0) + log_emissions[t]
        backward[-t - 1] = np.logaddexp.reduce(moves + log_emissions[-t] + backward[-t], axis=1)
    return forward, backward, best


def random_model(rng, states, symbols=4):
    return hb.HMM(
        start=rng.dirichlet(np.ones(states)),
        transitions=rng.dirichlet(np.ones(states), states),
        emissions=rng.dirichlet(np.ones(symbols), states),
    )


def awkward_model():
    return PAPER.model.replace(states=AWKWARD, alphabet=["<i>", "a_b", "100%", "\\x^2", "$"])


def hostile(seed):
    """Return a model with zeros and entries down to 1e-300, a sequence, and its log emissions."""
    rng = np.random.default_rng(seed)
    n, length = [2, 3, 5, 8, 40][seed % 5], int(rng.integers(200, 1200))

    def rows(count, size):
        exponents = rng.choice([0, 0, 1, 30, 300 if seed % 3 else 3], (count, size))
        return rng.random((count, size)) * 10.0**-exponents

    moves = rows(n, n) * (rng.random((n, n)) < 0.7)
    if seed % 4 == 0:
        moves = np.triu(np.tril(rng.random((n, n)), 1))
    moves[range(n), range(n)] += 0.05
    if seed % 2:
        emissions = hb.Gaussian(rng.normal(0, 30, n), rng.uniform(0.2, 2, n))
        data = emissions.means[np.repeat(rng.integers(0, n, length), 20)[:length]] + rng.normal(
            size=length
        )
        logs = -((data[:, None] - emissions.means) ** 2) / (2 * emissions.covariances)
        logs -= np.log(2 * np.pi * emissions.covariances) / 2
    else:
        emissions, data = rows(n, 3), np.repeat(rng.integers(0, 3, length), 90)[:length]
        emissions[1:] *= rng.random((n - 1, 3)) < 0.8
        emissions[:, 0] += 0.01
    model = hb.HMM(start=rows(1, n)[0], transitions=moves, emissions=emissions, rows="normalize")
    if not seed % 2:
        with np.errstate(divide="ignore"):
            logs = np.log(model.emissions).T[data]
    return model, data, logs


def shorten_blocks(monkeypatch, rows):
    for module in ("blocks", "decoding"):
        monkeypatch.setattr(f"hmmbook.numeric.{module}.block_rows", lambda _: rows)
