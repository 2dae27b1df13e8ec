"""A table's values, arranged for the plots. matplotlib loads on first use."""

from typing import Any

import numpy as np

from hmmbook.numeric import decoding, sums
from hmmbook.parameters.arrays import Ints, first_best
from hmmbook.parameters.families import Family
from hmmbook.parameters.notation import Notation
from hmmbook.parameters.observations import Observations
from hmmbook.results.recursion import Recursion
from hmmbook.views import numbers
from hmmbook.views.scene import Scene, shortened

_MOST_ANNOTATED_STEPS = 10


def scene(drawing: Scene, ax: Any) -> Any:
    from hmmbook.views import plots

    return plots.paint(drawing, ax)


def _time_axis(observations: Observations) -> tuple[Any, str]:
    """Return the observations' own index where it is numbers or dates, else 1, 2, ..."""
    index = observations.index
    index = index.to_timestamp() if hasattr(index, "to_timestamp") else index
    if index is not None and index.dtype.kind in "iufM":
        return index.values, str(index.name or "")
    return np.arange(1, len(observations) + 1), "time"


def by_time(table: Recursion, notation: Notation, maxima: bool, ax: Any) -> Any:
    """Plot each state's values or, with `maxima`, each step's largest."""
    from hmmbook.views import plots

    logs, names = table.logs.logs(), table.parameters.states.texts
    xs, x_label = _time_axis(table.observations)
    y_label, notes, ticks = notation.letter(table.kind), [], None
    if len(table) <= _MOST_ANNOTATED_STEPS:
        seen = (shortened(table.observations.text(row), 12) for row in range(len(table)))
        ticks = [f"{str(x)[:10]}\n{text}" for x, text in zip(xs, seen, strict=True)]
    series = dict(zip(names, logs.T, strict=True))
    if maxima:
        y_label, series = "largest " + y_label, {"largest": logs.max(axis=1)}
        leaders = zip(first_best(logs), series["largest"], strict=True) if ticks else ()
        notes = [f"{names[state]}: {numbers.from_log(log, 4)}" for state, log in leaders]
    in_logs = table.kind != "posterior"
    if not in_logs:
        series = {name: np.exp(values) for name, values in series.items()}
    return plots.lines(
        xs,
        series,
        x_label=x_label,
        y_label=y_label,
        ticks=ticks,
        from_logs=in_logs,
        notes=notes,
        ax=ax,
    )


def segments(table: Recursion, path: Ints | None) -> Any:
    """Plot the decoded states (the Viterbi path, unless one is given) over the posteriors."""
    from hmmbook.views import plots

    table.require_possible()
    observations, parameters = table.observations, table.parameters
    path = decoding.decode(observations).indices if path is None else path
    values = observations.data if isinstance(parameters.emissions, Family) else None
    posteriors = sums.smooth(observations).posteriors
    names = parameters.states.texts
    return plots.segmentation(*_time_axis(observations), names, path, posteriors, values)
