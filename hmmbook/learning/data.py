"""Training data, and a blank model that can read it."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from hmmbook.parameters import layouts, limits
from hmmbook.parameters.core import Parameters
from hmmbook.parameters.errors import HMMError, one_of
from hmmbook.parameters.families import Family
from hmmbook.parameters.gaussian import Gaussian
from hmmbook.parameters.labels import NULL, Labels, is_absent, plain, words
from hmmbook.parameters.observations import as_numbers, as_sequence
from hmmbook.parameters.poisson import Poisson
from hmmbook.parameters.reading import read_missing, read_parameters

COVARIANCES = ("spherical", "diagonal", "full")


def as_training_set(given: Any, model: Parameters | None = None) -> Any:
    """Return a list of sequences. Data that can only be one sequence are taken as one."""
    items = as_sequence(given, "sequences")
    if not len(items):
        raise HMMError("sequences: there are no data. Give at least one sequence.")
    return [given] if _is_one_sequence(given, items, model) else items


def _is_one_sequence(given: Any, items: Any, model: Parameters | None) -> bool:
    first = items[0]
    if isinstance(items, str) or (layouts.is_pandas(given) and given.ndim == 2):
        return True
    if isinstance(first, str):
        known = model.alphabet.find if model else lambda _: None
        symbols = all(not isinstance(x, str) or len(x) == 1 or known(x) is not None for x in items)
        if layouts.is_pandas(given) and not symbols and model is None:
            raise HMMError(
                "sequences: a Series of words may be one sequence or many. Pass [series] for "
                "one, or list(series) if each text is a sequence of characters."
            )
        return symbols
    if not isinstance(first, Iterable):
        return True
    width = model.emissions.dimensions if model and isinstance(model.emissions, Family) else 1
    if width > 1:
        return not any(map(layouts.is_list, as_sequence(first)[:1]))
    return isinstance(items, np.ndarray) and items.shape[1:] == (1,)


def found_symbols(sequences: Any, missing: Any = ()) -> list[Any]:
    """Return the distinct symbols, sorted where they can be. A string is its characters."""

    def distinct(sequence: Any) -> Iterable[Any]:
        sequence = as_sequence(sequence)
        if isinstance(sequence, np.ndarray):
            return (
                sequence.ravel().tolist()
                if sequence.dtype == object
                else np.unique(sequence).tolist()
            )
        return (
            sequence.replace("\n", "").replace("\r", "") if isinstance(sequence, str) else sequence
        )

    try:
        found = dict.fromkeys(chain.from_iterable(map(distinct, sequences)))
    except TypeError:
        raise HMMError(
            'sequences: a symbol is itself a list. For rows of numbers, pass emissions="gaussian".'
        ) from None
    marks = read_missing(missing, Labels(()))
    symbols = [plain(s) for s in found if not is_absent(s) and marks.find(s) is None]
    texts = (sequence for sequence in sequences if isinstance(sequence, str))
    spaced = [all(len(word) == 1 for word in words(text)) for text in texts]
    if spaced and all(spaced):  # "H T H" is three symbols, not five
        symbols = [symbol for symbol in symbols if symbol not in (" ", ",", "\t")]
    if not symbols:
        raise HMMError("sequences: there are no data; nothing was observed.")
    try:
        return sorted(symbols)
    except TypeError:
        return symbols


def blank_model(
    states: Any,
    sequences: Any,
    emissions: Any,
    alphabet: Any,
    missing: Any,
    end: bool,
    covariance: str = "full",
) -> Parameters:
    """Return a uniform model of the right shape for these sequences."""
    labels = Labels.read("states", states)
    count = len(labels)
    limits.STATES.check(count, "The model")
    if emissions is None:
        emissions = _likely_family(sequences) if alphabet is None else "categorical"
    if not isinstance(emissions, Family):
        kind = one_of("emissions", emissions, ("categorical", "gaussian", "poisson"))
        if kind == "categorical":
            alphabet = Labels.read(
                "alphabet", found_symbols(sequences, missing) if alphabet is None else alphabet
            )
            if NULL in alphabet.positions:
                raise HMMError("alphabet: to train with hb.NULL, give a starting model.")
            emissions = np.full((count, len(alphabet)), 1 / len(alphabet))
        else:
            emissions = (
                Poisson(np.ones(count))
                if kind == "poisson"
                else _gaussian(count, sequences, covariance, missing)
            )
    share = 1 / (count + end)
    moves, stops = np.full((count, count), share), np.full(count, share) if end else None
    return read_parameters(
        np.full(count, 1 / count), moves, emissions, labels, alphabet, stops, missing
    )


def _likely_family(sequences: Any) -> str:
    """Return "gaussian" for data with fractions, and refuse whole numbers that look like them."""
    parts = [as_sequence(sequence) for sequence in sequences]
    if any(isinstance(x, str) for part in parts for x in part[:20]):
        return "categorical"
    try:
        arrays = [as_numbers(part) for part in parts]
    except HMMError:
        return "categorical"
    values = np.concatenate([array.ravel() for array in arrays])
    values = values[~np.isnan(values)]
    if (values != np.floor(values)).any():
        return "gaussian"
    distinct = np.unique(values)
    rows = any(isinstance(part, np.ndarray) and part.size > len(part) for part in parts)
    if rows or (len(distinct) > max(len(values) / 2, 6) and distinct[0] > len(distinct)):
        raise HMMError(
            "sequences: these whole numbers may be measurements, counts or labels. Pass "
            'emissions="gaussian", "poisson" or "categorical".'
        )
    return "categorical"


def _gaussian(count: int, sequences: Any, covariance: str, missing: Any) -> Gaussian:
    if (
        isinstance(sequences, np.ndarray)
        and sequences.ndim == 2
        and len(sequences) > sequences.shape[1]
    ):
        raise HMMError(
            f"sequences: an array of shape {sequences.shape} may be one sequence of points or many "
            "short sequences. Pass [array] for one, or list(array) for many."
        )
    longest = max(map(as_sequence, sequences), key=len)
    size = int(np.prod(as_numbers(longest, read_missing(missing, Labels(())).items).shape[1:]))
    if size == 1:
        return Gaussian(np.zeros(count), np.ones(count))
    forms = np.ones(count), np.ones((count, size)), np.tile(np.eye(size), (count, 1, 1))
    form = COVARIANCES.index(one_of("covariance", covariance, COVARIANCES))
    return Gaussian(np.zeros((count, size)), forms[form])
