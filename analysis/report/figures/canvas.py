"""What the figures share: their size, and each observer's colour, marker and place."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigenlips.analysis.report.wording import capital, label
from eigenlips.analysis.results import Results
from eigenlips.presentation.figures import COLOURS

WIDTH = 7.5  # inches
_MARKERS = "osD^vPX"


def new_figure(results: Results, height: float) -> Figure:
    """Return an empty figure, `height` inches tall, which names any stand-ins for real data."""
    figure = Figure((WIDTH, height), layout="constrained")
    stand_ins = []
    if results.synthetic:
        stand_ins.append("synthetic talker")
    if "simulated" in results.scores.panels:
        stand_ins.append("simulated observers are not people")
    if stand_ins:
        figure.suptitle(capital("; ".join(stand_ins)), x=0.99, ha="right", size=8, color="0.35")
    return figure


def drawn_observers(results: Results) -> list[str]:
    """Return as many observers as can be told apart."""
    return results.scores.observers[: len(COLOURS)]


def look(results: Results, observer: str) -> dict[str, Any]:
    """Return an observer's colour and marker, as arguments for `plot`."""
    place = drawn_observers(results).index(observer)
    size = 6 if observer == results.lead else 4
    return {"color": COLOURS[place], "marker": _MARKERS[place], "ms": size}


def offsets(observers: list[str]) -> dict[str, float]:
    """Return how far to shift each observer's marks, within a row of height 1."""
    places = np.arange(len(observers)) - (len(observers) - 1) / 2
    return dict(zip(observers, places * 0.7 / len(observers), strict=True))


def add_legend(
    figure: Figure, results: Results, observers: list[str], keys: Sequence[Line2D] = ()
) -> None:
    """Put the `observers`, and any further `keys`, in a legend below the figure."""
    lines = [Line2D([], [], **look(results, name)) for name in observers]
    labels = [label(shortened(name)) for name in observers]
    labels += [str(key.get_label()) for key in keys]
    figure.legend([*lines, *keys], labels, loc="outside lower center", ncols=3, fontsize=8)


def shortened(name: str) -> str:
    """Cut the middle out of a name that is too long for an axis."""
    return name if len(name) <= 50 else f"{name[:24]}…{name[-25:]}"
