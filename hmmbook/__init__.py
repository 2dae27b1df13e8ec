"""hmmbook shows and checks the working of hidden Markov models."""

from importlib import import_module
from typing import Any

from hmmbook import examples
from hmmbook.model import HMM
from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.families import Family
from hmmbook.parameters.gaussian import Gaussian
from hmmbook.parameters.labels import END, NULL, UNSEEN
from hmmbook.parameters.poisson import Poisson

__version__ = "0.1.0"

# These load on first use, with the libraries that they need.
_LAZY = {
    "stepper": "widgets.stepper",
}

__all__ = ["END", "HMM", "NULL", "UNSEEN", "Family", "Gaussian", "HMMError", "Poisson", "examples"]
__all__ += list(_LAZY)


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'hmmbook' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"hmmbook.{_LAZY[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
