"""matplotlib figures. They belong to no pyplot window and change no global setting."""

import io
import math
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager, patches, ticker
from matplotlib.figure import Figure
from matplotlib.text import Text as Label

from hmmbook.parameters.arrays import Floats, Ints
from hmmbook.views import numbers
from hmmbook.views.scene import PALETTE, TINT, Box, Line, Scene, Text

# Okabe and Ito's colours, which colour-blind readers can tell apart; markers differ as well.
_COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#999933"]
_MARKERS, _DASHES = "osD^vP*X", ["-", "--", "-.", ":"]
_MOST_LABELLED_STEPS, _MOST_POINTS, _MOST_LINES = 40, 2_000, 8
_WIDE_FONTS = (
    "Noto Sans CJK",
    "PingFang",
    "Hiragino Sans",
    "Microsoft YaHei",
    "WenQuanYi",
    "Arial Unicode",
)
_POINTS_PER_PIXEL = 0.72


class Plot(Figure):
    """A figure that shows itself in a notebook. Save it with `.savefig`."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        image = io.BytesIO()
        self.savefig(image, format="png", dpi=150, metadata={"Software": None})
        return image.getvalue(), {"width": round(self.get_figwidth() * 100)}


@cache
def _fonts() -> list[str]:
    installed = sorted(font_manager.get_font_names())
    return ["DejaVu Sans", *[name for name in installed if name.startswith(_WIDE_FONTS)][:1]]


def axes_of(given: Any, height: float = 3.0) -> Any:
    """Return `given`, or the axes of a new figure."""
    axes = given or Plot(figsize=(7.2, height), layout="constrained").subplots()
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def finished(*axes: Any) -> Any:
    """Return the figure, with its labels set to show as typed."""
    for label in (label for one in axes for label in one.findobj(Label)):
        label.set(parse_math=False, usetex=False, fontfamily=_fonts())
    return axes[0].figure


def _legend(axes: Any, handles: Sequence[Any], labels: Sequence[str]) -> None:
    legend = axes.legend(
        handles, [" "] * len(labels), frameon=False, loc="upper left", bbox_to_anchor=(1, 1)
    )
    for entry, label in zip(legend.get_texts(), labels, strict=True):
        entry.set_text(label)  # set afterwards, as matplotlib drops a label that starts with _


def _thinned(xs: Any, ys: Floats) -> tuple[Any, Floats]:
    """Keep each stretch's lowest and highest point, so that a long line keeps its spikes."""
    size = len(ys) // _MOST_POINTS
    if size < 3:
        return xs, ys
    stretches, starts = (
        ys[: len(ys) // size * size].reshape(-1, size),
        np.arange(len(ys) // size) * size,
    )
    kept = np.unique(
        [*(starts + stretches.argmin(1)), *(starts + stretches.argmax(1)), len(ys) - 1]
    )
    return xs[kept], ys[kept]


def lines(
    xs: Any,
    series: Mapping[str, Floats],
    *,
    x_label: str,
    y_label: str,
    ticks: Sequence[str] | None = None,
    from_logs: bool = False,
    notes: Sequence[str] = (),
    rules: Sequence[float] = (),
    ax: Any = None,
) -> Any:
    """Plot each series. With `from_logs` they are natural logs, shown on a log axis."""
    axes, few = axes_of(ax), len(xs) <= _MOST_LABELLED_STEPS
    shown, handles = list(series.items())[:_MOST_LINES], []
    for n, (_, ys) in enumerate(shown):
        ys = np.where(np.isfinite(ys), ys, np.nan) / (math.log(10) if from_logs else 1)
        style = {"marker": _MARKERS[n], "markersize": 5} if few else {"linewidth": 1.1}
        handles += axes.plot(*_thinned(xs, ys), _DASHES[n % 4], color=_COLOURS[n], **style)
        for x, y, note in zip(xs, ys, notes if few else (), strict=False):
            axes.annotate(note, (x, y), xytext=(6, 6), textcoords="offset points")
    for x in rules:
        axes.axvline(x, color=PALETTE["faint"][1], linewidth=1, zorder=0)
    if from_logs:
        axes.yaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
        axes.yaxis.set_major_formatter(lambda y, _: numbers.from_log(y * math.log(10), 2))
    if ticks is not None and len(xs) <= 16:
        axes.set_xticks(xs, ticks)
    elif np.asarray(xs).dtype.kind in "iu":
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
    axes.margins(x=0.06 if few else 0.01, y=0.12 if notes else 0.05)
    axes.set(xlabel=x_label, ylabel=y_label)
    if len(series) > len(shown):
        axes.set_title(f"The first {len(shown)} of {len(series)}", fontsize=10)
    if len(shown) > 1:
        _legend(axes, handles, [name for name, _ in shown])
    return finished(axes)


def segmentation(
    xs: Any, x_label: str, states: Sequence[str], path: Ints, posteriors: Floats, values: Any
) -> Plot:
    """Plot, one above another: numeric observations, the decoded states, and the posteriors."""
    used = np.flatnonzero(np.bincount(path, minlength=len(states)))
    heights = [1.5] * (values is not None) + [0.45 + 0.2 * min(len(used), 12), 1.5]
    figure = Plot(figsize=(7.2, sum(heights) + 0.5), layout="constrained")
    *above, decoded, below = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for axes in above:
        columns = values.reshape(len(values), -1).T
        series = {f"dimension {n + 1}": column for n, column in enumerate(columns)}
        lines(xs, series, x_label="", y_label="observed", ax=axes)
    steps = _thinned(xs, np.searchsorted(used, path).astype(float))
    axes_of(decoded).plot(*steps, drawstyle="steps-mid", color=PALETTE["ink"][1], linewidth=1.1)
    if len(used) <= 12:
        decoded.set_yticks(range(len(used)), [states[state] for state in used.tolist()])
    decoded.set(ylabel="path", ylim=(len(used) - 0.5, -0.5))
    series = dict(zip(states, posteriors.T, strict=True))
    lines(xs, series, x_label=x_label, y_label="P(state | O)", ax=below)
    finished(decoded)
    return figure


def paint(scene: Scene, ax: Any = None) -> Any:
    """Paint a scene. Sizes are true on a new figure, at 100 pixels to the inch."""
    axes: Any = ax or Plot(figsize=(scene.width / 100, scene.height / 100)).add_axes((0, 0, 1, 1))
    axes.set(xlim=(0, scene.width), ylim=(scene.height, 0), aspect="equal")
    axes.set_axis_off()
    zoom = (
        _POINTS_PER_PIXEL
        * axes.get_position().width
        * axes.figure.get_figwidth()
        * 100
        / scene.width
    )
    for shape in scene.shapes:
        if isinstance(shape, Text):
            _write(axes, shape, zoom)
        else:
            for patch in _patches(shape, zoom):
                axes.add_artist(patch)
    return finished(axes)


def _write(axes: Any, text: Text, zoom: float) -> None:
    size, before = text.size * zoom * 0.95, None  # DejaVu Sans runs wide
    style = {"color": PALETTE[text.colour][1], "fontweight": "bold" if text.bold else "normal"}
    side = {"start": "left", "middle": "center", "end": "right"}[text.anchor]
    for piece, lowered in text.runs():
        x, y = text.at[0], text.at[1] + text.size * (0.35 + 0.25 * lowered)
        style |= {"fontsize": size * (0.75 if lowered else 1), "annotation_clip": False}  # type: ignore[dict-item]
        # Each later piece starts where the one before it ends.
        place = (
            {"xy": (1, y), "xycoords": (before, "data")} if before else {"xy": (x, y), "ha": side}
        )
        before = axes.annotate(piece, **place, **style)


def _patches(shape: Box | Line, zoom: float) -> list[patches.Patch]:
    colour = PALETTE[shape.pen.colour][1]
    pen: dict[str, Any] = {
        "edgecolor": colour,
        "linewidth": shape.pen.width * zoom,
        "linestyle": "--" if shape.pen.dashed else "-",
    }
    if isinstance(shape, Line):
        stroke, head = shape.parts()
        heads = [patches.Polygon(head, color=colour, linewidth=0)] if head else []
        return [patches.Polygon(stroke, closed=False, fill=False, **pen), *heads]
    corner = shape.centre[0] - shape.width / 2, shape.centre[1] - shape.height / 2
    rounded = patches.BoxStyle.Round(pad=0, rounding_size=shape.radius)
    fill = (colour, TINT * shape.tinted)
    return [
        patches.FancyBboxPatch(corner, shape.width, shape.height, rounded, facecolor=fill, **pen)
    ]
