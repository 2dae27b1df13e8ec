"""Baum-Welch runs, advanced side by side so that they can be shared out and interrupted."""

import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from hmmbook.learning.update import Rules, reestimated
from hmmbook.numeric import sums
from hmmbook.numeric.counts import expected_counts
from hmmbook.parameters.arrays import Floats
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, quoted
from hmmbook.parameters.observations import Observations
from hmmbook.results.impossible import require_all_possible

_SECONDS_PER_TASK, _SECONDS_BEFORE_A_BAR = 2.0, 2.0


class Run(NamedTuple):
    """`history` ends with the score of `model`; `following` is its update, not yet scored."""

    observations: Observations
    rules: Rules
    iterations: int
    tolerance: float
    initial: Parameters
    model: Parameters
    following: Parameters
    history: tuple[float, ...] = ()
    objective: float = -np.inf
    departures: Floats | None = None
    """How often each state is expected to be left, in the latest E step."""
    stopped: str | None = None

    def advanced(self) -> "Run":
        """Score the next model and, unless that is the last, update it."""
        model = self.following
        data, last = self.observations.under(model), len(self.history) == self.iterations
        counts = None if last else expected_counts(data)
        totals = counts.totals if counts else sums.log_likelihoods(data)
        require_all_possible(data, totals)
        score = float(totals.sum())
        objective = score + self.rules.log_prior(model)
        converged = self.tolerance > 0 and abs(objective - self.objective) < self.tolerance
        stopped = "converged" if converged else "iterations" if last else None
        return self._replace(
            model=model,
            following=reestimated(model, counts, self.rules) if counts and not stopped else model,
            history=(*self.history, score),
            objective=objective,
            departures=counts.moves[:-2].sum(axis=1) if counts else self.departures,
            stopped=stopped,
        )

    @property
    def progress(self) -> int:
        return self.iterations + 1 if self.stopped else len(self.history)


def _task(run: Run) -> Run:
    """Advance for a while. The result lacks the data, which need not travel back."""
    deadline = time.monotonic() + _SECONDS_PER_TASK
    run = run.advanced()
    while not run.stopped and time.monotonic() < deadline:
        run = run.advanced()
    return run._replace(observations=None)  # type: ignore[arg-type]


def _steps(runs: list[Run], n_jobs: int | None) -> Iterator[None]:
    """Advance `runs` in place, yielding whenever one has moved."""
    if n_jobs is not None and (not isinstance(n_jobs, int) or n_jobs == 0):
        raise HMMError(f"n_jobs must be a number of workers, or -1 for all, not {quoted(n_jobs)}.")
    parallel = None
    if len(runs) > 1:
        import joblib

        parallel = joblib.Parallel(n_jobs) if joblib.effective_n_jobs(n_jobs) > 1 else None
    while active := [n for n, run in enumerate(runs) if not run.stopped]:
        if parallel is None:
            for n in active:
                runs[n] = runs[n].advanced()
                yield
            continue
        batch = active[: 4 * joblib.effective_n_jobs(n_jobs)]
        done = parallel(joblib.delayed(_task)(runs[n]) for n in batch)
        for n, run in zip(batch, done, strict=True):
            runs[n] = run._replace(observations=runs[n].observations)
        yield


def train(runs: list[Run], n_jobs: int | None, progress: bool) -> list[Run]:
    """Run each to its end. After an interrupt, return them as far as they had come."""
    runs, bar, worked, last = list(runs), None, 0.0, time.monotonic()
    try:
        for _ in _steps(runs, n_jobs):
            # One long stall, as for the compiler, is not a sign of long work.
            worked, last = worked + min(time.monotonic() - last, 0.7), time.monotonic()
            if progress and bar is None and worked > _SECONDS_BEFORE_A_BAR:
                bar = _bar(runs)
            if bar is not None:
                bar.update(sum(run.progress for run in runs) - bar.n)
    except KeyboardInterrupt:
        return [run._replace(stopped="interrupted") for run in runs]
    finally:
        if bar is not None:
            bar.close()
    return runs


def _bar(runs: list[Run]) -> Any:
    from tqdm.auto import tqdm

    total, done = sum(run.iterations + 1 for run in runs), sum(run.progress for run in runs)
    quiet = bool(os.environ.get("TQDM_DISABLE"))  # tqdm's notebook bar overlooks its own setting
    return tqdm(total=total, initial=done, desc="Training", leave=False, disable=quiet)
