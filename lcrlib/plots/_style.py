"""The house style: Okabe and Ito's colours, each paired with a marker."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

BLUE, RED, GREEN, ORANGE, GREY = "#0072B2", "#D55E00", "#009E73", "#E69F00", "#555555"
COLOURS = [BLUE, RED, GREEN, "#CC79A7", ORANGE, "#56B4E9", "#000000", "#888888"]
MARKERS = "os^DvP*X"

RC: Any = {
    "figure.figsize": (7, 4),
    "figure.constrained_layout.use": True,
    "axes.prop_cycle": plt.cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "pdf.fonttype": 42,
}


def axes(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    return ax if ax is not None else plt.subplots(figsize=size, layout="constrained")[1]


def line_style(number: int) -> dict[str, Any]:
    """The colour and marker of a chart's `number`th line, from 0."""
    return {"color": COLOURS[number % len(COLOURS)], "marker": MARKERS[number % len(MARKERS)]}


def whole_ticks(axis: Axis, last: int) -> None:
    """Tick seats or turns 1..last at whole numbers, starting with 1."""
    if last <= 20:
        axis.set_ticks(range(1, last + 1))
    else:
        ticks = MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]).tick_values(1, last)
        axis.set_ticks([1, *(tick for tick in ticks if 1 < tick <= last)])
