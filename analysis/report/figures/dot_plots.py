"""Estimates in labelled rows, with a panel for each observer."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.results import Results
from eigenlips.presentation.figures import look

MOST_ROWS = 30
"""In a panel."""

_MOST_HEIGHT = 16  # inches of panels, unless that leaves each with under _LEAST_ROWS
_LEAST_ROWS = 8
_LEAST_WIDTH = 1.25  # inches, of a panel


@dataclass(frozen=True)
class DotPlot:
    """What `draw` made, for a caller to add to.

    Attributes
    ----------
    figure : Figure
    panels : dict of str to Axes
        By observer. With one row, the observers are the rows of one panel, whose name is "".
    rows : dict of str to int
        The height of each row that was drawn.
    remark : str
        For the caption: what is left out, if anything is.
    """

    figure: Figure
    panels: dict[str, Axes]
    rows: dict[str, int]
    remark: str


def draw(
    results: Results,
    points: pd.DataFrame,
    label: str,
    *,
    limits: tuple[float, float] | None = None,
    scale: float = 100,
) -> DotPlot:
    """Draw points with their intervals.

    Parameters
    ----------
    results : Results
    points : DataFrame
        With the columns ``observer``, ``row``, ``value``, ``ci_low`` and ``ci_high``, and any
        ``series``, which have a mark each within a row.
    label : str
        Of the x axis.
    limits : tuple of float, optional
        Of that axis. By default it holds all the intervals that end.
    scale : float
        What the values are multiplied by.

    Returns
    -------
    DotPlot
    """
    if "series" not in points:
        points = points.assign(series="")
    if points["row"].nunique() == 1 and points["observer"].nunique() > 1:
        titles = points["observer"].astype(str).map(canvas.observer_title)
        points = points.assign(row=titles, observer="")
    observers, every = list(points["observer"].unique()), list(points["row"].unique())
    series = {name: place for place, name in enumerate(points["series"].unique())}

    lines = {name: list(map(canvas.shortened, name.split("\n"))) for name in every}
    left = canvas.widest(line for name in every for line in lines[name]) + 0.3
    cells = canvas.side_by_side(len(observers), int((canvas.WIDTH - left) / _LEAST_WIDTH))
    row_height = max(0.1 + 0.11 * len(series), 0.04 + 0.15 * len(lines[every[0]]))
    room = int(_MOST_HEIGHT / (cells[-1][0] + 1) / row_height)
    rows = {
        name: place for place, name in enumerate(every[: np.clip(room, _LEAST_ROWS, MOST_ROWS)])
    }
    looks = {name: look(place, ls="", ms=4.5) for name, place in series.items()}
    keys = [Line2D([], [], label=canvas.shortened(name), **looks[name]) for name in series if name]
    figure, plots = canvas.panels(
        [canvas.observer_title(name) if name else "" for name in observers],
        cells,
        row_height=max(len(rows) * row_height, min(2.4, 0.6 * len(rows)) / (cells[-1][0] + 1)),
        labels=(canvas.of_the_talker(results, label), ""),
        left=left,
        keys=keys,
    )

    points = points[points["row"].isin(rows)]
    limits = limits or limits_of(scale * points[["value", "ci_low", "ci_high"]])
    for axes, observer, (_, column, _, _) in zip(plots, observers, cells, strict=True):
        axes.set(xlim=limits, ylim=(len(rows) - 0.5, -0.5))
        axes.set_yticks([])
        if column == 0:
            axes.set_yticks(range(len(rows)), ["\n".join(lines[name]) for name in rows])
        axes.locator_params(axis="x", nbins=6 if len(observers) == 1 else 3, steps=[1, 2, 5, 10])
        axes.hlines(np.arange(len(rows) - 1) + 0.5, *limits, "0.9", lw=0.5)
        for name, own in points[points["observer"] == observer].groupby("series", sort=False):
            shift = 0.75 * (series[name] - (len(series) - 1) / 2) / len(series)
            heights = own["row"].map(rows).to_numpy(float) + shift
            low, high = ((scale * own[end]).clip(*limits) for end in ("ci_low", "ci_high"))
            axes.hlines(heights, low, high, looks[name]["color"], lw=1.2)
            axes.plot(scale * own["value"], heights, clip_on=False, **looks[name])
    remark = canvas.on_cut_bars(scale * points[["ci_low", "ci_high"]], limits)
    if len(rows) < len(every):
        remark += f" Of {len(every):,} rows, the first {len(rows)} are drawn."
    return DotPlot(figure, dict(zip(observers, plots, strict=True)), rows, remark)


def limits_of(values: pd.DataFrame, including: float = math.nan) -> tuple[float, float]:
    """Return an axis's ends that hold all the finite `values`, and one more, with a margin."""
    every = np.append(values.to_numpy(float), including)
    finite = every[np.isfinite(every)] if np.isfinite(every).any() else np.zeros(1)
    margin = 0.06 * np.ptp(finite) or 1
    return finite.min() - margin, finite.max() + margin
