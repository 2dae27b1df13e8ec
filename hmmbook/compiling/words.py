"""The words that kernels are written in, with their meaning in plain Python.

A kernel is written as if for one sequence. Run in *lanes*, each of its values stands for several
sequences at once: a short numpy array in plain Python, and one SIMD register when compiled. So it
branches only on `some(...)`, and uses `choose` where sequences may differ.
"""

import math
from typing import Any

import numpy as np

LANES, STATES_WORTH_A_REGISTER = 8, 5
LEAST_LOG = -708.0  # exp of this is still a normal float


def lane_numbers(lanes: Any) -> Any:
    """Return 0 for one lane, else 0, 1, 2 ... across the lanes."""
    return np.arange(len(lanes)) if len(lanes) > 1 else 0


def rows_from(first: int, lanes: Any, table: Any) -> Any:
    """Return consecutive rows, one in each lane, starting earlier if the table ends too soon."""
    return min(first, len(table) - len(lanes)) + np.arange(len(lanes))


def filling_lanes(table: Any) -> Any:
    """Return the table, repeated if it is too short for `rows_from`."""
    return table if len(table) >= LANES else np.resize(table, (LANES, table.shape[1]))


def padded(count: int) -> int:
    """Return `count` rounded up to fill whole registers."""
    return (count + LANES - 1) // LANES * LANES


def room(shape: tuple[int, ...], lane: Any) -> Any:
    """Return an empty array that holds a float for each lane in every entry."""
    return np.empty((*shape, len(lane)) if type(lane) is np.ndarray else shape)


def zeros(count: int, lane: Any) -> Any:
    array = room((count,), lane)
    for k in range(count):
        array[k] = 0.0
    return array


def scratch(states: Any, lane: Any) -> Any:
    """Return zeros for one padded column; compiled for a fixed size, they live in registers."""
    return zeros(padded(len(states)), lane)


def own(states: Any, column: Any) -> Any:
    """Return a helper's working column: this scratch or, compiled for a fixed size, registers."""
    return column


def abreast(states: Any, lane: Any) -> int:
    """Return how many states to take at once: a register's worth, if no sequences fill it."""
    return 1 if type(lane) is np.ndarray or len(states) < STATES_WORTH_A_REGISTER else LANES


def by_register(states: Any, lane: Any, array: Any) -> Any:
    """View a padded array with `abreast` states in each entry."""
    return array if abreast(states, lane) == 1 else array.reshape(-1, LANES)


def row_of(table: Any, row: Any, count: int, spare: Any) -> Any:
    """Return a row of a table that is `count` wide, to read. It may be a view, or be in `spare`."""
    return table[row].T


def set_row(table: Any, row: Any, count: int, line: Any) -> None:
    table[row] = line[:count].T


def choose(condition: Any, yes: Any, no: Any) -> Any:
    if type(condition) is np.ndarray:
        return np.where(condition, yes, no)
    return yes if condition else no


def larger(a: Any, b: Any) -> Any:
    return choose(a > b, a, b)


def smaller(a: Any, b: Any) -> Any:
    return choose(a < b, a, b)


def some(condition: Any) -> bool:
    return bool(condition.any() if type(condition) is np.ndarray else condition)


def every(condition: Any) -> bool:
    return bool(condition.all() if type(condition) is np.ndarray else condition)


def lane_sum(value: Any) -> Any:
    """Add up the lanes, from the first to the last."""
    return value.cumsum()[-1] if type(value) is np.ndarray else value


def fetch_ahead(states: Any, table: Any, codes: Any, row: Any) -> None:
    """Compiled, ask the cache for the row of `table` that `codes` will need a few steps on."""


def exp(x: Any) -> Any:
    return exp_in_lanes(x) if type(x) is np.ndarray else math.exp(x)


def log(x: Any) -> Any:
    """Return log x, or -inf if x is not positive."""
    return log_in_lanes(x) if type(x) is np.ndarray else math.log(x) if x > 0 else -math.inf


def bits_of(x: Any) -> Any:
    return x.view(np.int64)


def float_of(bits: Any) -> Any:
    return bits.view(np.float64)


# The C library takes one number at a time, so lanes use formulas. Both are right to 2 ulp.
_LOG_2_HIGH = math.floor(math.log(2) * 2**32) / 2**32  # so that a small multiple is exact
_LOG_2_LOW = 1.9082149292705877e-10
_ROUNDER = 1.5 * 2.0**52 + 1023  # adding it leaves a float's exponent in the lowest bits
_LOG_TERMS = tuple(2 / k for k in range(21, 2, -2))
_ROOT_OF_A_HALF = int(bits_of(np.sqrt(0.5)))


def exp_in_lanes(x: Any) -> Any:
    """exp x = 2^k · exp r, by Padé's [6/6] for a small r. It is for x to 709; 0 below -708."""
    rounded = x * math.log2(math.e) + _ROUNDER
    k = rounded - _ROUNDER
    r = x - k * _LOG_2_HIGH - k * _LOG_2_LOW
    square = r * r
    even = ((square + 840.0) * square + 75_600.0) * square + 665_280.0
    twice_odd = ((84.0 * square + 20_160.0) * square + 665_280.0) * r
    power = float_of(bits_of(rounded) << 52)
    return choose(x >= LEAST_LOG, (1.0 + twice_odd / (even - 0.5 * twice_odd)) * power, 0.0)


def log_in_lanes(x: Any) -> Any:
    """log x = k log 2 + 2 atanh f, with f small. It is for normal floats."""
    k = (bits_of(x) - _ROOT_OF_A_HALF) >> 52
    near_one = float_of(bits_of(x) - (k << 52))
    f = (near_one - 1.0) / (near_one + 1.0)
    series = f * 0.0
    for term in _LOG_TERMS:
        series = (series + term) * (f * f)
    return choose(x > 0, k * _LOG_2_HIGH + (2.0 * f + (f * series + k * _LOG_2_LOW)), -math.inf)
