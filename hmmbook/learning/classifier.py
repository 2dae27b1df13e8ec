"""Recognition with one model per class, in scikit-learn's conventions."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from hmmbook.learning.data import blank_model
from hmmbook.learning.decision import Decision
from hmmbook.learning.fitting import planned, read_data, read_topology
from hmmbook.learning.result import Fit
from hmmbook.learning.runs import train
from hmmbook.learning.starts import starting_model
from hmmbook.model import HMM
from hmmbook.numeric import sums
from hmmbook.numeric.tables import normalised
from hmmbook.parameters import layouts
from hmmbook.parameters.arrays import Floats, log, log_sum
from hmmbook.parameters.errors import HMMError, listed, whole_number
from hmmbook.parameters.labels import UNSEEN, Labels, is_absent
from hmmbook.parameters.observations import Observations, as_sequence, as_sequences, read_sequences
from hmmbook.parameters.rows import Rows
from hmmbook.parameters.seeds import generator
from hmmbook.parameters.table import Table


class NotFitted(HMMError, NotFittedError):
    """Caught by hmmbook's users and by scikit-learn alike."""


class Classifier(ClassifierMixin, BaseEstimator):
    """Trains an HMM for each class, and gives a sequence to the likeliest.

    `priors` is None for the classes' frequencies, "uniform", or a list or dict. The other options
    are those of `hb.fit`. A symbol that no class has seen counts as not observed.
    After `fit`: `classes_`, `priors_`, and `models_` and `fits_` by class.
    """

    def __init__(
        self,
        n_states: int = 3,
        *,
        emissions: Any = None,
        topology: str = "dense",
        covariance: str = "full",
        alphabet: Any = None,
        missing: Any = (),
        end: bool = False,
        priors: Any = None,
        smoothing: float = 0.1,
        restarts: int = 3,
        iterations: int = 100,
        tolerance: float = 1e-3,
        random_state: Any = 0,
        n_jobs: int | None = None,
        progress: bool = True,
    ) -> None:
        self.n_states, self.emissions, self.topology = n_states, emissions, topology
        self.covariance, self.alphabet, self.missing, self.end = covariance, alphabet, missing, end
        self.priors, self.smoothing, self.restarts = priors, smoothing, restarts
        self.iterations, self.tolerance, self.random_state = iterations, tolerance, random_state
        self.n_jobs, self.progress = n_jobs, progress

    def fit(self, X: Any, y: Any) -> Self:
        """Train on sequences `X` with class labels `y`."""
        sequences, labels = as_sequences(X), list(as_sequence(y, "labels"))
        if len(sequences) != len(labels) or not labels:
            raise HMMError(
                f"There are {len(sequences)} sequences and {len(labels)} labels. "
                "Give some sequences, and one label for each."
            )
        classes, members = _classes(labels)
        priors = self._read_priors(classes, np.bincount(members))
        count, restarts = (
            whole_number("n_states", self.n_states),
            whole_number("restarts", self.restarts),
        )
        blank = blank_model(
            count, sequences, self.emissions, self.alphabet, self.missing, self.end, self.covariance
        )
        everything, left_right = read_data(blank, sequences), read_topology(self.topology)
        random = generator(self.random_state)
        runs = []
        for number in range(len(classes)):
            data = everything.select(members == number)
            starts = [
                starting_model(data, n, left_right, r) for n, r in enumerate(random.spawn(restarts))
            ]
            runs += planned(data, starts, self.iterations, self.tolerance, (), self.smoothing)
        runs = train(runs, self.n_jobs, self.progress)
        self.fits_ = {
            label: Fit(runs[n * restarts : (n + 1) * restarts], sort_states=not left_right)
            for n, label in enumerate(classes.tolist())
        }
        return self.adopt(classes, [fit.model for fit in self.fits_.values()], priors)

    def adopt(self, classes: Any, models: list[HMM], priors: Floats) -> Self:
        """Take trained models, which must share one alphabet, as the result of `fit`."""
        self.classes_, self.priors_ = np.asarray(classes), priors
        self.models_ = dict(zip(self.classes_.tolist(), models, strict=True))
        return self

    def _read_priors(self, classes: Any, sizes: Any) -> Floats:
        if self.priors is None or (isinstance(self.priors, str) and self.priors == "uniform"):
            return (
                sizes / sizes.sum() if self.priors is None else np.full(len(sizes), 1 / len(sizes))
            )
        labels = Labels(classes.tolist())
        cells = layouts.vector("priors", self.priors, labels, "classes")
        return Rows("priors", None, labels, "strict").read(cells[None])[0].floats[0]

    def _read(self, sequences: Any) -> list[Observations]:
        """Return the sequences under each class's model."""
        if not hasattr(self, "models_"):
            raise NotFitted("This classifier is not fitted yet. Call .fit(sequences, labels).")
        models = [model.parameters for model in self.models_.values()]
        lenient, symbols = models[0], len(models[0].alphabet)
        if isinstance(lenient.emissions, Table):
            lenient = replace(lenient, alphabet=Labels([*lenient.alphabet, UNSEEN]))
        observations = read_sequences(lenient, sequences)
        if symbols:  # UNSEEN has the code that means "not observed" to the models
            np.minimum(observations.data, symbols, out=observations.data)
        return [observations.under(model) for model in models]

    def log_likelihoods(self, X: Any) -> Floats:
        """Return log P(sequence | class), shape (sequences, classes)."""
        return np.column_stack([sums.log_likelihoods(data) for data in self._read(X)])

    def predict_log_proba(self, X: Any) -> Floats:
        return self._log_shares(self.log_likelihoods(X))

    def _log_shares(self, log_likelihoods: Floats) -> Floats:
        joint = log_likelihoods + log(self.priors_)
        if len(impossible := np.flatnonzero(joint.max(axis=1) == -np.inf) + 1):
            raise HMMError(
                f"sequence {listed(impossible.tolist())}: impossible under every class, so it has "
                "no class. Train with smoothing above 0, or look at .log_likelihoods."
            )
        return normalised(joint)

    def predict_proba(self, X: Any) -> Floats:
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: Any) -> Any:
        best = self.predict_log_proba(X).argmax(axis=1)
        return self.classes_[best]

    def explain(self, sequence: Any) -> Decision:
        """Return how the evidence for each class builds up along one sequence."""
        datas, running = self._read([sequence]), []
        totals = np.concatenate([sums.log_likelihoods(data) for data in datas])
        shares = np.exp(self._log_shares(totals[None]))[0]
        for data, total in zip(datas, totals, strict=True):
            table, ending = sums.forward_table(data), [total] * (data.parameters.end is not None)
            running.append([*(log_sum(table.relative) + table.offsets), *ending])
        seen = [datas[0].text(row) for row in range(len(datas[0]))]
        seen += ["END"] * (len(running[0]) - len(seen))
        return Decision(self.classes_.tolist(), shares, np.array(running).T, seen)

    def confusion_matrix(self, X: Any, y: Any) -> Any:
        """Return a DataFrame of counts: true classes down, predicted classes across."""
        import pandas as pd
        from sklearn.metrics import confusion_matrix

        predicted = self.predict(X)
        classes = np.union1d(self.classes_, list(y))
        axes = (pd.Index(classes, name=name) for name in ("true", "predicted"))
        return pd.DataFrame(confusion_matrix(list(y), predicted, labels=classes), *axes)


def _classes(labels: list[Any]) -> tuple[Any, Any]:
    for number, label in enumerate(labels, start=1):
        if (
            is_absent(label)
            or not np.isscalar(label)
            or isinstance(label, str) != isinstance(labels[0], str)
        ):
            raise HMMError(
                f"sequence {number}: its label is {label!r}. Use all text or all numbers."
            )
    return np.unique(labels, return_inverse=True)
