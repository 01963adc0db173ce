"""Accuracy against a numeric factor, with a line for each combination of the other factors."""

import math

import pandas as pd

from eigenlips.analysis.inference.design import Series
from eigenlips.analysis.report.figures import line_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import capital
from eigenlips.analysis.results import Results


def first(results: Results, names: Names) -> Drawing | None:
    """Draw the first factor that is not the coder's channels, which have a figure of their own."""
    return _draw(results, names, 0)


def second(results: Results, names: Names) -> Drawing | None:
    """Draw the next such factor."""
    return _draw(results, names, 1)


def _draw(results: Results, names: Names, place: int) -> Drawing | None:
    factors = results.rows("curves").get("factor", pd.Series()).unique()
    factors = [factor for factor in factors if not results.design.is_channels(factor)]
    if place >= len(factors):
        return None
    factor, right = factors[place], f"{capital(results.unit)} right"
    series = [each for each in results.design.series(factor) if len(each.values) > 1]
    if not series:
        return None
    points = pd.concat(_points(results.tables["accuracy"], each, names) for each in series)
    plot = line_plots.draw(
        results,
        line_plots.in_percent(points),
        (names.axis(factor), f"{right} (%)"),
        keys=line_plots.chance_key(results),
    )
    line_plots.mark_chance(results, plot)
    caption = "A line joins conditions that differ in that alone. Bars are 95% intervals."
    title = f"{right} against {names.factor(factor)}"
    return Drawing(plot.figure, title, caption + plot.remark, ("accuracy",))


def _points(accuracy: pd.DataFrame, series: Series, names: Names) -> pd.DataFrame:
    """Return a series' scores. Those in quiet, or without the factor, stand apart."""
    rows = accuracy[accuracy["condition"].isin(series.values)]
    values = (series.values[name] for name in rows["condition"])
    x = [v if math.isfinite(v) else names.off_the_axis(series.factor, v) for v in values]
    rows = rows.assign(series=names(series.name), x=pd.Series(x, rows.index, object))
    return rows.assign(value=rows["accuracy"])[line_plots.COLUMNS]
