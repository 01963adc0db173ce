"""Estimates with their intervals, a row for each condition or contrast."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import capital, label
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import ALL, PANELS

MOST_ROWS = 60


def accuracy(results: Results) -> Figure:
    """Draw each observer's accuracy in each condition, with the lead panel's subjects."""
    scored = set(results.tables["accuracy"]["condition"])
    conditions = [name for name in results.design.conditions if name in scored][:MOST_ROWS]
    observers = [
        name for name in canvas.drawn_observers(results) if name in results.scored_observers
    ]
    figure, axes = _rows(results, conditions, observers)
    for observer, offset in canvas.offsets(observers).items():
        look = canvas.look(results, observer)
        rows = results.rows("accuracy", observer=observer)
        _dots(axes, rows, "accuracy", _heights(rows, conditions) + offset, look, scale=100)
        if observer == results.lead and observer in PANELS:
            subjects = results.rows("accuracy_by_subject", observer=observer)
            heights = _heights(subjects, conditions if len(conditions) > 1 else [ALL])
            ticks = pd.DataFrame({"x": 100 * subjects["accuracy"], "y": heights + offset})
            ticks = ticks.dropna().drop_duplicates()
            axes.plot(ticks["x"], ticks["y"], "|", color=look["color"], alpha=0.4, ms=7)
    axes.set(xlabel=f"{capital(results.unit)} right (%), with 95% interval", xlim=(0, 102))
    return figure


def contrasts(results: Results) -> Figure | None:
    """Draw the lead observer's differences between conditions, against the equivalence margin."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions").head(MOST_ROWS)
    if rows.empty:
        return None
    figure, axes = _rows(results, list(rows["a"] + " − " + rows["b"]), [results.lead])
    margin = 100 * results.settings.margin
    axes.axvspan(-margin, margin, color="0.92", zorder=0)
    axes.axvline(0, color="0.4", lw=0.8)
    heights = pd.Series(range(len(rows)), rows.index)
    _dots(axes, rows, "difference", heights, canvas.look(results, results.lead), scale=100)
    axes.set_xlabel(f"Difference in {results.unit} right (points), with 95% interval")
    return figure


def consistency(results: Results) -> Figure | None:
    """Draw the lead panel's error consistency with itself and with each machine."""
    rows = results.rows("consistency", a=results.lead).dropna(subset="kappa")
    others = [name for name in canvas.drawn_observers(results) if name in set(rows["b"])]
    if results.lead not in PANELS or not others:
        return None
    in_order = [*present(results.scores.trials["condition"])[:MOST_ROWS], ALL]
    conditions = [name for name in in_order if name in set(rows["condition"])]
    figure, axes = _rows(results, conditions, others)
    axes.axvline(0, color="0.4", lw=0.8)
    for name, offset in canvas.offsets(others).items():
        own = rows[rows["b"] == name]
        _dots(axes, own, "kappa", _heights(own, conditions) + offset, canvas.look(results, name))
    axes.set_xlabel(f"Error consistency (κ) with {label(results.lead)}, with 95% interval")
    return figure


def _rows(results: Results, names: list[str], observers: list[str]) -> tuple[Figure, Axes]:
    """Return a figure with a labelled row for each name, tall enough for the observers."""
    row_height = 0.12 + 0.09 * len(observers)
    figure = canvas.new_figure(results, min(9.5, 1.5 + len(names) * row_height))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), [canvas.shortened(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    between_rows = np.arange(len(names) - 1) + 0.5
    axes.hlines(between_rows, 0, 1, "0.9", lw=0.5, transform=axes.get_yaxis_transform())
    canvas.add_legend(figure, results, observers)
    return figure, axes


def _heights(rows: pd.DataFrame, conditions: list[str]) -> pd.Series:
    """Return each row's place among the `conditions` drawn, or NaN."""
    return rows["condition"].map({name: place for place, name in enumerate(conditions)})


def _dots(
    axes: Axes,
    rows: pd.DataFrame,
    column: str,
    heights: pd.Series,
    look: dict[str, Any],
    scale: float = 1,
) -> None:
    rows, heights = rows[heights.notna()], heights.dropna()
    axes.hlines(heights, scale * rows["ci_low"], scale * rows["ci_high"], look["color"], lw=1.2)
    axes.plot(scale * rows[column], heights, ls="", **look)
