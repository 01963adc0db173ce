"""What the picture adds to the sound, against the coder's channels."""

import math
import re
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from eigenlips.analysis.report.figures import line_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.figures.dot_plots import limits_of
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import WITH_ENDS
from eigenlips.analysis.results import Results

_ARROW: dict[str, Any] = {"marker": "^", "mfc": "white", "ms": 7, "ls": ""}


def shift(results: Results, names: Names) -> Drawing | None:
    """Draw how far each picture moves the threshold."""
    rows = _rows(results, names)
    if rows.empty or rows[["benefit", "more_than"]].isna().all(axis=None):
        return None
    factor, bounds = rows["factor"].iloc[0], rows.dropna(subset="more_than")
    values = rows[["more_than", *(f"benefit{end}" for end in WITH_ENDS)]]
    keys = [Line2D([], [], color="0.3", label="more than this", **_ARROW)] if len(bounds) else []
    plot = line_plots.draw(
        results,
        _points(rows, "benefit"),
        (_x_label(rows), f"Visual benefit ({names.unit(factor) or factor})"),
        limits=limits_of(values, including=0),
        keys=keys,
    )
    for row in bounds[bounds["series"].isin(plot.looks)].itertuples():
        colour = plot.looks[str(row.series)]["color"]
        plot.panels[str(row.observer)].plot(plot.places[row.x], row.more_than, c=colour, **_ARROW)
    for axes in plot.panels.values():
        axes.axhline(0, color="0.4", lw=0.8)
    caption = (
        f"It is how far the picture moves the threshold {names.factor(factor)} from that of the "
        "sound alone. Bars are 95% intervals."
    )
    if len(bounds):
        caption += " At an open triangle, the score never fell to the target."
    return Drawing(plot.figure, "Visual benefit", caption + plot.remark, ("benefit",))


def share(results: Results, names: Names) -> Drawing | None:
    """Draw the share of the errors by ear that each picture removes."""
    if (rows := _rows(results, names)).empty or rows["share"].isna().all():
        return None
    points = line_plots.in_percent(
        _points(rows[rows.groupby("observer")["share"].transform("count") > 0], "share")
    )
    lowest, _ = limits_of(points[["value", "ci_low"]].clip(lower=-100), including=0)
    labels = _x_label(rows), "Errors by ear that are removed (%)"
    plot = line_plots.draw(results, points, labels, limits=(lowest, 103))
    for axes in plot.panels.values():
        axes.axhline(0, color="0.4", lw=0.8)
    caption = (
        "It is (AV − A) / (1 − A), from the scores with both senses (AV) and with the sound alone "
        f"(A), averaged over the levels. Bars are 95% intervals.{plot.remark}"
    )
    return Drawing(
        plot.figure, "The share of errors that the picture removes", caption, ("benefit",)
    )


def _rows(results: Results, names: Names) -> pd.DataFrame:
    """Return the first factor's rows. Those that differ in their picture alone are one series."""
    if len(rows := results.rows("benefit")) < 2:  # one point is no figure
        return pd.DataFrame()
    rows = rows[rows["factor"] == rows["factor"].iloc[0]]
    if rows["channels"].isna().all():
        return rows.assign(x=rows["series"].map(names), series="")
    x = [
        names(f"picture={picture}").removesuffix(" clips") if math.isnan(count) else count
        for picture, count in zip(rows["picture"], rows["channels"], strict=True)
    ]
    rest = (re.sub(r"(^|, )(channels|picture)=[^,]*", "", name) for name in rows["series"])
    series = [names(name.removeprefix(", ")) for name in rest]
    return rows.assign(x=pd.Series(x, rows.index, object), series=series)


def _points(rows: pd.DataFrame, measure: str) -> pd.DataFrame:
    columns = [f"{measure}{end}" for end in WITH_ENDS]
    return rows[["observer", "series", "x", *columns]].set_axis(line_plots.COLUMNS, axis=1)


def _x_label(rows: pd.DataFrame) -> str:
    return "Number of channels" if rows["channels"].notna().any() else "Picture"
