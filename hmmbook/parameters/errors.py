"""The one exception that users can cause, and the checks that many calls share."""

import operator
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Any


class HMMError(ValueError):
    """Bad input. The message names the place and says what to do."""

    __module__ = "hmmbook"


def quoted(thing: object, width: int = 60) -> str:
    """Return `thing` as a message shows it: its repr, cut short."""
    text = repr(thing)
    return text if len(text) <= width else text[: width - 1] + "…"


def listed(things: Iterable[object], most: int = 8) -> str:
    """Return the first few of `things`, quoted."""
    head = [quoted(thing) for thing in islice(things, most + 1)]
    return ", ".join(head[:most]) + (", …" if len(head) > most else "")


def whole_number(name: str, value: Any, least: int = 1, most: int | None = None) -> int:
    """Return `value` as an int, or refuse it by `name`."""
    if hasattr(type(value), "__index__") and not isinstance(value, bool):
        number = operator.index(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise HMMError(f"{name} must be a whole number {span}, not {quoted(value)}.")


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Return the choice that `value` spells, in any letter case, or refuse it by `name`."""
    if isinstance(value, str) and value.lower() in choices:
        return value.lower()
    raise HMMError(f"{name} must be one of {listed(choices, 20)}, not {quoted(value)}.")
