"""Accuracy against each numeric factor, with a line for each combination of the other factors."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigenlips.analysis.inference.design import Series
from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import capital, label, level
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL
from eigenlips.presentation.figures import COLOURS

_MOST_FACTORS = 4
_MOST_OBSERVERS = 3
_MOST_TICKS = 8
_OFF_THE_AXIS = {"none": "silent", "∞": "quiet"}


def curves(results: Results) -> Figure | None:
    """Draw a row of plots for each factor, with one for each of the first observers."""
    factors = {}
    for factor in filter(results.design.is_numeric, results.design.factors):
        series = [each for each in results.design.series(factor) if len(each.values) > 1]
        # Figure 6 shows channels, but has a plot for each series, where lines compare better.
        is_figure_6 = results.design.is_channels(factor) and all(
            each.name == ALL or each.name in ("split=train", "split=test") for each in series
        )
        series = series[:: math.ceil(len(series) / len(COLOURS)) or 1]
        if any(len(set(each.finite.values())) > 1 for each in series) and not is_figure_6:
            factors[factor] = series
    if not factors:
        return None

    shown = list(factors.items())[:_MOST_FACTORS]
    observers = results.scored_observers[:_MOST_OBSERVERS]
    figure = canvas.new_figure(results, 0.4 + 3.3 * len(shown))
    rows = figure.subfigures(len(shown), squeeze=False)[:, 0]
    for row, (factor, series) in zip(rows, shown, strict=True):
        plots = row.subplots(1, len(observers), sharey=True, squeeze=False)[0]
        for axes, observer in zip(plots, observers, strict=True):
            _draw(axes, results.rows("accuracy", observer=observer).set_index("condition"), series)
            axes.set_title(label(canvas.shortened(observer)), size=9)
            axes.set(xlabel=canvas.shortened(factor), ylim=(0, 103))
        plots[0].set_ylabel(f"{capital(results.unit)} right (%)")
        if series[0].name != ALL:
            keys = [Line2D([], [], color=colour, marker="o", ms=4) for colour in COLOURS]
            names = [canvas.shortened(each.name) for each in series]
            row.legend(keys[: len(names)], names, loc="outside lower center", ncols=3, fontsize=8)
    return figure


def _draw(axes: Axes, accuracy: pd.DataFrame, series: list[Series]) -> None:
    """Draw the lines. Conditions in quiet, or without the factor, stand apart on the right."""
    values = np.unique([value for each in series for value in each.values.values()])
    on_axis, apart = values[np.isfinite(values)], values[~np.isfinite(values)]
    step = np.ptp(on_axis) / 4
    places = {level(value): on_axis[-1] + step * k for k, value in enumerate(apart, start=1)}
    for k, each in enumerate(series):
        rows = accuracy.join(pd.Series(each.values, name="x"), how="inner").sort_values("x")
        scores, is_on_axis = 100 * rows[["accuracy", "ci_low", "ci_high"]], np.isfinite(rows["x"])
        x = np.array([places.get(level(value), value) for value in rows["x"]])
        x += step / 40 * (k - (len(series) - 1) / 2)  # so that the bars do not hide each other
        axes.plot(x, scores["accuracy"].where(is_on_axis), color=COLOURS[k], lw=1.3)
        axes.plot(x, scores["accuracy"], "o", color=COLOURS[k], ms=4)
        axes.vlines(x, scores["ci_low"], scores["ci_high"], COLOURS[k], lw=0.9)
    if (chance := accuracy["chance"]).max() > 0 and np.allclose(chance, chance.mean()):
        axes.axhline(100 * chance.mean(), color="0.5", ls=":", lw=1)

    ticks = [on_axis[0]]
    for value in on_axis:
        if value - ticks[-1] >= np.ptp(on_axis) / _MOST_TICKS:
            ticks.append(value)
    names = _OFF_THE_AXIS if series[0].factor == "snr" else {}
    labels = [*map(level, ticks), *(names.get(name, name) for name in places)]
    axes.set_xticks([*ticks, *places.values()], labels)
