"""The ways in which people round, applied to logs so that they work at any size."""

import math
from dataclasses import dataclass

from hmmbook.checking.steps import NEVER

LN10 = math.log(10)


@dataclass(frozen=True)
class Rounding:
    """To significant digits or, if `fixed`, to decimal places."""

    digits: int
    fixed: bool = False
    truncate: bool = False

    def __call__(self, log: float) -> float:
        if log == NEVER:
            return log
        size = log / LN10
        last_place = -self.digits if self.fixed else math.floor(size + 1e-12) - self.digits + 1
        if size - last_place > 11:
            return log
        units = math.floor(10 ** (size - last_place) * (1 + 1e-12) + 0.5 * (not self.truncate))
        return math.log(units) + last_place * LN10 if units else NEVER
