"""Baum-Welch training."""

from dataclasses import replace
from typing import Any

import numpy as np

from hmmbook.learning.data import as_training_set, blank_model
from hmmbook.learning.result import Fit
from hmmbook.learning.runs import Run, train
from hmmbook.learning.starts import starting_model
from hmmbook.learning.update import Rules, reestimated
from hmmbook.model import HMM
from hmmbook.numeric.counts import expected_counts
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, one_of, quoted, whole_number
from hmmbook.parameters.observations import Observations, read_sequences
from hmmbook.parameters.seeds import generator
from hmmbook.results.impossible import require_all_possible

RESTARTS = 12


def fit(
    model: Any,
    sequences: Any,
    iterations: int = 200,
    tolerance: float = 1e-6,
    fixed: Any = (),
    restarts: int | None = None,
    smoothing: float = 0,
    seed: Any = 0,
    *,
    emissions: Any = None,
    topology: str = "dense",
    covariance: str = "full",
    alphabet: Any = None,
    missing: Any = (),
    end: bool = False,
    n_jobs: int | None = None,
    progress: bool = True,
) -> Fit:
    """Train by Baum-Welch, from exactly `model` or, given a number of states, from restarts.

    It stops when an iteration gains less than `tolerance` in log-likelihood. The options from
    `emissions` to `end` describe the model when only a number of states is given.

    >>> result = fit(2, [[1, 0, 2, 1, 9, 11, 10, 12]], emissions="poisson")
    >>> result.model.emissions.rates.round(1).tolist(), result.stopped
    ([1.0, 10.5], 'converged')
    """
    left_right = read_topology(topology)
    if isinstance(model, HMM):
        if emissions is not None or alphabet is not None or missing or end or left_right:
            raise HMMError(
                "A given model has its own emissions, alphabet and moves. Leave those options out."
            )
        model.parameters.require_numbers()
        observations = read_data(model.parameters, as_training_set(sequences, model.parameters))
        starts = [model.parameters]
    else:
        if fixed:
            raise HMMError("fixed needs a starting model, to say what is held. Pass an hb.HMM.")
        data = as_training_set(sequences)
        blank = blank_model(
            whole_number("The number of states", model),
            data,
            emissions,
            alphabet,
            missing,
            end,
            covariance,
        )
        observations, starts = read_data(blank, data), []
    count = (
        (1 if starts else RESTARTS)
        if restarts is None
        else whole_number("restarts", restarts, 0) or 1
    )
    randoms = generator(seed).spawn(count) if count > len(starts) else []
    if starts:
        rules = Rules.read(starts[0], fixed, smoothing)
        starts += [_shaken(observations, rules, random) for random in randoms[1:]]
    else:
        starts = [starting_model(observations, n, left_right, r) for n, r in enumerate(randoms)]
    runs = planned(observations, starts, iterations, tolerance, fixed, smoothing)
    return Fit(
        train(runs, n_jobs, progress), sort_states=not isinstance(model, HMM) and not left_right
    )


def read_topology(topology: Any) -> bool:
    """Say whether the states are to be passed through in order."""
    spelled = topology.replace("-", "_") if isinstance(topology, str) else topology
    return one_of("topology", spelled, ("dense", "left_right")) == "left_right"


def read_data(model: Parameters, sequences: Any) -> Observations:
    observations = read_sequences(model, sequences)
    if not observations.observed and model.end is None:
        raise HMMError("sequences: there are no data; nothing was observed.")
    if not model.has_nulls and (lengths := np.diff(observations.bounds)).min() == 0:
        raise HMMError(
            f"sequence {lengths.argmin() + 1} is empty, which only a model with silent states or "
            "null output can produce. Leave it out."
        )
    return observations


def planned(
    observations: Observations,
    starts: list[Parameters],
    iterations: int,
    tolerance: float,
    fixed: Any,
    smoothing: float,
) -> list[Run]:
    iterations = whole_number("iterations", iterations, least=0)
    if not isinstance(tolerance, int | float) or not tolerance >= 0:
        raise HMMError(f"tolerance must be a number from 0, not {quoted(tolerance)}.")
    rules = Rules.read(starts[0], fixed, smoothing)
    return [Run(observations, rules, iterations, tolerance, s, s, s) for s in starts]


def _shaken(observations: Observations, rules: Rules, random: np.random.Generator) -> Parameters:
    """Return the model after an M step on randomly reweighted counts, so held entries stay."""
    counts = expected_counts(observations)
    require_all_possible(observations, counts.totals)
    moves, outputs = (c * random.gamma(1, size=c.shape) for c in (counts.moves, counts.outputs))
    return reestimated(
        observations.parameters, replace(counts, moves=moves, outputs=outputs), rules
    )
