"""The models and sequences that are timed."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import hmmbook as hb


@dataclass
class Case:
    states: int
    length: int
    sequences: int = 1
    emissions: str = "categorical"
    size: int = 6
    """The alphabet's size, or a Gaussian's dimensions."""
    moves: str = "dense"
    given_as: str = "integers"
    batch: str = "list"
    """Several sequences come as a list, as one array, or as a list of ragged lengths."""

    def __str__(self):
        shape = f"{self.states} × {self.length:,}"
        form = {"list": "in a list", "array": "in one array", "ragged": "of ragged lengths"}
        shape += f", {self.sequences:,} {form[self.batch]}" * (self.sequences > 1)
        kind = f"{self.size:,} symbols" if self.emissions == "categorical" else self.emissions
        kind += f", {self.size}-D" * (self.emissions.startswith("Gaussian") and self.size > 1)
        extras = [word for word in (self.moves, self.given_as) if word not in ("dense", "integers")]
        return ", ".join([shape, *[kind] * (kind != "6 symbols"), *extras])

    @cached_property
    def model(self):
        rng, n = np.random.default_rng(self.states + self.length), self.states
        start, moves = rng.dirichlet(np.ones(n)), rng.dirichlet(np.ones(n), n)
        if self.moves == "left-right":
            stay = 1 - n / self.length
            start, moves = np.eye(n)[0], stay * np.eye(n) + (1 - stay) * np.eye(n, k=1)
        if self.moves == "sparse":
            moves = moves * (rng.random((n, n)) < 3 / n) + np.roll(np.eye(n), 1, 1) / n
        if self.moves == "sticky":
            moves = moves * 0.02 + 0.98 * np.eye(n)
        alphabet = None
        if self.emissions == "categorical":
            emissions = rng.dirichlet(np.ones(self.size), n)
            names = {
                "text": list("ACGTNU"[: self.size]),
                "labels": [f"w{k}" for k in range(self.size)],
            }
            alphabet = names.get(self.given_as)
        elif self.emissions == "Poisson":
            emissions = hb.Poisson(rng.uniform(1, 40, n))
        elif self.emissions == "Gaussian full":
            roots = rng.normal(size=(n, self.size, self.size))
            emissions = hb.Gaussian(
                rng.normal(0, 2, (n, self.size)), roots @ roots.mT + np.eye(self.size)
            )
        else:
            shape = (n, self.size) if self.size > 1 else n
            emissions = hb.Gaussian(rng.normal(0, 3, shape), rng.uniform(0.5, 2, shape))
        return hb.HMM(
            alphabet=alphabet, start=start, transitions=moves, emissions=emissions, rows="normalize"
        )

    @cached_property
    def lengths(self):
        """Ragged ones run evenly from a half to one and a half times `length`."""
        spread = self.length // 2 * (self.batch == "ragged")
        return self.length + np.random.default_rng(0).integers(-spread, spread + 1, self.sequences)

    @cached_property
    def data(self):
        """The sequences, in the form that the case names."""
        drawn = self.model.sample(self.lengths.sum(), seed=1).observations
        form = {"integers": np.asarray, "text": "".join, "labels": list}[self.given_as]
        stops = self.lengths.cumsum()
        parts = [form(drawn[a:b]) for a, b in zip(stops - self.lengths, stops, strict=True)]
        return np.array(parts) if self.batch == "array" else parts


CASES = [
    Case(2, 1_000_000),
    Case(3, 1_000_000),
    Case(5, 500_000),
    Case(8, 300_000),
    Case(13, 200_000),
    Case(16, 200_000),
    Case(27, 60_000),
    Case(37, 40_000),
    Case(64, 20_000),
    Case(101, 10_000),
    Case(256, 3_000),
    Case(4, 10_000),
    Case(3, 20, sequences=5_000),
    Case(3, 20, sequences=5_000, batch="array"),
    Case(3, 20, sequences=5_000, batch="ragged"),
    Case(12, 30, sequences=3_000),
    Case(45, 24, sequences=2_000, batch="ragged"),
    Case(150, 20, sequences=1_000, batch="array"),
    Case(17, 100_000, size=50_000),
    Case(2, 1_000_000, size=4, moves="sticky", given_as="text"),
    Case(6, 300_000, size=500, given_as="labels"),
    Case(5, 5_000, moves="left-right"),
    Case(20, 50_000, moves="left-right"),
    Case(100, 10_000, moves="left-right"),
    Case(200, 5_000, moves="sparse"),
    Case(2, 500_000, emissions="Gaussian", size=1),
    Case(9, 100_000, emissions="Gaussian", size=1, moves="sticky"),
    Case(48, 20_000, emissions="Gaussian", size=1),
    Case(6, 100_000, emissions="Gaussian", size=12),
    Case(5, 100_000, emissions="Gaussian full", size=4),
    Case(4, 50, sequences=2_000, emissions="Gaussian", size=1),
    Case(4, 50, sequences=2_000, emissions="Gaussian", size=1, batch="array"),
    Case(4, 50, sequences=2_000, emissions="Gaussian", size=1, batch="ragged"),
    Case(5, 60, sequences=1_000, emissions="Gaussian", size=12, moves="left-right", batch="ragged"),
    Case(16, 40, sequences=1_000, emissions="Gaussian", size=1, batch="array"),
    Case(60, 8_000, emissions="Gaussian", size=1, moves="left-right"),
    Case(3, 500_000, emissions="Poisson"),
    Case(24, 50_000, emissions="Poisson"),
]


def drawn(seed):
    """Return a shape that nobody chose: 2 to 256 states, and 3,000 to 400,000 steps in all."""
    rng = np.random.default_rng(seed)

    def between(least, most):
        return int(np.exp(rng.uniform(np.log(least), np.log(most + 1))))

    states = between(2, rng.choice([24, 256]))
    steps = min(between(3_000, 400_000), 300_000_000 // states**2)
    kinds = [
        {},
        {"size": between(100, 20_000)},
        {"size": 4, "given_as": "text"},
        {"size": between(4, 3_000), "given_as": "labels"},
        {"size": 1, "emissions": "Gaussian"},
        {"size": between(2, 30), "emissions": "Gaussian"},
        {"size": between(2, 12), "emissions": "Gaussian full"},
        {"emissions": "Poisson"},
    ]
    kind = kinds[rng.integers(len(kinds))]
    moves = str(rng.choice(["dense"] * 3 + ["sticky", "left-right", "sparse"]))
    if rng.random() < 0.5:
        return Case(states, steps, moves=moves, **kind)
    length = max(between(10, 300), (states + 1) * (moves == "left-right"))
    batch = str(rng.choice(["list", "ragged"] + ["array"] * ("given_as" not in kind)))
    return Case(states, length, max(steps // length, 3), moves=moves, batch=batch, **kind)
