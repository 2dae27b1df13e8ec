"""Roweis's thought experiment: estimate a likelihood by running the model and counting."""

import math
from dataclasses import dataclass
from statistics import NormalDist

from hmmbook.results.floats import Number, from_log
from hmmbook.views import numbers
from hmmbook.views.page import Page, Title
from hmmbook.views.shown import Shown


@dataclass(frozen=True, repr=False)
class Estimate(Shown):
    """How many of `runs` free runs output the sequence, beside the true likelihood."""

    matches: int
    runs: int
    log_likelihood: float

    @property
    def estimate(self) -> float:
        return self.matches / self.runs

    @property
    def likelihood(self) -> Number:
        """The true value, from the forward recursion."""
        return from_log(self.log_likelihood)

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval, which still says something when nothing matched."""
        z, share = NormalDist().inv_cdf(0.975), self.estimate
        pull = z * z / self.runs
        centre = (share + pull / 2) / (1 + pull)
        half = math.sqrt(pull * share * (1 - share) + pull * pull / 4) / (1 + pull)
        low = centre - half if self.matches else 0.0
        return low, centre + half if self.matches < self.runs else 1.0

    def page(self) -> Page:
        low, high = (numbers.signed(bound, 3) for bound in self.interval)
        return [
            Title(f"{self.matches:,} of {self.runs:,} runs output the sequence"),
            f"Estimate: {numbers.signed(self.estimate, 3)} (95% interval {low} to {high})",
            f"Exact, by the forward recursion: {numbers.from_log(self.log_likelihood)}",
        ]
