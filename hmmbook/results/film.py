"""What a stepper steps through."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from hmmbook.parameters.errors import HMMError
from hmmbook.parameters.labels import Labels
from hmmbook.parameters.notation import NOTATIONS, Notation
from hmmbook.views.page import Frame


@dataclass(frozen=True)
class Look:
    """The reader's choices: one of `views.numbers.SCALES`, and a notation."""

    scale: str = "decimal"
    notation: Notation = NOTATIONS["rabiner"]


class Film(ABC):
    """Frames at positions 1 to `length`."""

    length: int
    times: range
    states: Labels
    look = Look()
    has_cells = False
    """Whether frames differ by the selected state and the look."""

    @abstractmethod
    def frame(self, position: int, state: int, look: Look) -> Frame: ...

    def position_of(self, time: int) -> int:
        """Return the first position that shows `time`."""
        return time - self.times.start + 1

    def leading_state(self, time: int) -> int:
        """Return the state to select at `time` if the reader names none."""
        return 0

    def step_for(self, key: str) -> int:
        """Return how many positions a key moves."""
        return {"ArrowLeft": -1, "ArrowRight": 1, "Home": -self.length, "End": self.length}[key]


def film_of(result: Any) -> Film:
    if not hasattr(result, "film"):
        raise HMMError(
            f"A {type(result).__name__} has no steps. Pass a result such as model.viterbi(obs), "
            "model.forward(obs), model.sample(10) or hb.fit(...)."
        )
    return result.film()
