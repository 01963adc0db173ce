"""Brooke & Scott's Figure 6: words right against channels, with the variance accounted for."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from eigenlips.analysis.inference.design import Series
from eigenlips.analysis.measures.curves import curve_series, has_plain_coder, reference
from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import capital
from eigenlips.analysis.results import Results

_MOST_SERIES = 9
_ORIGINAL_AT = 1.17  # times the most channels


def intelligibility(results: Results) -> Figure | None:
    """Draw a plot for each combination of the other factors, such as resolution and frame rate."""
    design = results.design
    series = [each for each in curve_series(design) if design.is_channels(each.factor)]
    if not (series := series[:_MOST_SERIES]):
        return None
    across = 1 if len(series) == 1 else 2
    down = math.ceil(len(series) / across)
    figure = canvas.new_figure(results, 4.6 if across == 1 else 1.2 + 2.6 * down)
    for place, each in enumerate(series, start=1):
        axes = figure.add_subplot(down, across, place)
        _draw_series(axes, results, each)
        if len(series) > 1:
            axes.set_title(canvas.shortened(each.name), size=9)
    keys = [
        Line2D([], [], color="0.3", marker="o", mfc="white", ls="", label="open: training items"),
        Line2D([], [], color="0.3", marker="o", ls="", label="filled: test items"),
        Line2D([], [], color="0.3", ls=":", label="original clips"),
    ]
    if results.background.variance is not None and any(has_plain_coder(design, s) for s in series):
        keys.append(Line2D([], [], color="0.5", ls="--", label="variance accounted for"))
    canvas.add_legend(figure, results, canvas.drawn_observers(results), keys)
    return figure


def _draw_series(axes: Axes, results: Results, series: Series) -> None:
    counts = sorted(set(map(int, series.values.values())))
    original = reference(results.design, series) or ""
    most = counts[-1]
    axes.set_ylabel(f"{capital(results.unit)} right (%)")
    variance = results.background.variance
    if variance is not None and has_plain_coder(results.design, series):
        axes.set_ylabel(f"{capital(results.unit)} right, and variance (%)")
        shown = variance[variance["channels"] <= most * 1.05]
        axes.plot(shown["channels"], 100 * shown["variance"], "--", color="0.5", lw=1.2)
    for observer, offset in canvas.offsets(canvas.drawn_observers(results)).items():
        _draw_coded(axes, results, observer, series, shift=0.008 * most)
        _draw_original(axes, results, observer, original, x=most * (_ORIGINAL_AT + 0.14 * offset))

    ticks = counts
    if np.diff([0, *counts]).min() < most / 30:  # their labels would overlap
        ticks = [int(t) for t in MaxNLocator(5, integer=True).tick_values(0, most) if t <= most]
    axes.set_xticks([*ticks, most * _ORIGINAL_AT], [*map(str, ticks), "original"])
    axes.set(xlim=(0, most * 1.27), ylim=(0, 103), xlabel="Channels")


def _draw_coded(axes: Axes, results: Results, observer: str, series: Series, shift: float) -> None:
    look, is_lead = canvas.look(results, observer), observer == results.lead
    colour, layer = look["color"], 3 if is_lead else 2
    points = results.rows("curve_points", observer=observer, factor="channels", series=series.name)
    for _, curve in points.groupby("split") if len(points) else ():
        width = 2 if is_lead else 0.9
        axes.plot(curve["value"], 100 * curve["accuracy"], c=colour, lw=width, zorder=layer)

    rows = results.rows("accuracy", observer=observer)
    splits = results.design.levels["split"]
    for split, face, side in (("train", "white", -1), ("test", colour, 1)):
        channels = {name: count for name, count in series.values.items() if splits[name] == split}
        own = rows[rows["condition"].isin(channels)]
        x = own["condition"].map(channels).astype(float) + side * shift
        axes.plot(x, 100 * own["accuracy"], ls="", mfc=face, zorder=layer + 2, **look)
        if is_lead:
            axes.vlines(x, 100 * own["ci_low"], 100 * own["ci_high"], colour, lw=1)


def _draw_original(axes: Axes, results: Results, observer: str, original: str, x: float) -> None:
    look = canvas.look(results, observer)
    for row in results.rows("accuracy", observer=observer, condition=original).itertuples():
        low, score, high = 100 * np.array([row.ci_low, row.accuracy, row.ci_high])
        axes.plot([x, x, x], [low, score, high], lw=1, markevery=[1], **look)
        if observer == results.lead:
            axes.plot([0, x], [score, score], ":", color=look["color"], lw=1.2)
