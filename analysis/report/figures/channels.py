"""Brooke & Scott's Figure 6: words right against channels, with the variance accounted for."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.lines import Line2D

from eigenlips.analysis.inference.design import Design, Series
from eigenlips.analysis.measures.curves import GOAL, curve_series, has_plain_coder
from eigenlips.analysis.report.figures import line_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import capital
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL

_GOAL: dict[str, Any] = {"color": "0.2", "ls": ":", "lw": 1}
_VARIANCE: dict[str, Any] = {"color": "0.55", "ls": "--", "lw": 1}


def intelligibility(results: Results, names: Names) -> Drawing | None:
    """Draw a line for each combination of the other factors, and the other pictures beside it."""
    design = results.design
    if not design.is_channels("channels"):
        return None
    if (coded := results.rows("curve_points", factor="channels")).empty:
        return None
    series = [each for each in curve_series(design) if each.name in set(coded["series"])]
    series = [each for each in series if each.factor == "channels"]
    points = pd.concat([_coded(coded, names), *_other_pictures(results, names, series)])
    originals = points[points["x"] == "original"]
    has_goal = len(series) == 1 and len(originals)
    variance = results.background.variance
    if len(series) > 1 or not has_plain_coder(design, series[0]):
        variance = None

    keys = [Line2D([], [], label="95% of the original’s score", **_GOAL)] if has_goal else []
    if variance is not None:
        keys.append(Line2D([], [], label="variance accounted for (%)", **_VARIANCE))
    right = f"{capital(results.unit)} right"
    plot = line_plots.draw(
        results,
        line_plots.in_percent(points),
        ("Number of channels", f"{right} (%)"),
        keys=keys + line_plots.chance_key(results),
    )
    line_plots.mark_chance(results, plot)
    for row in originals.itertuples() if has_goal else ():
        plot.panels[str(row.observer)].axhline(100 * GOAL * row.value, **_GOAL)
    if variance is not None:
        shown = variance[variance["channels"] <= coded["value"].max()]
        first = next(iter(plot.panels.values()))
        first.plot(shown["channels"], 100 * shown["variance"], zorder=1, **_VARIANCE)

    caption = (
        "A channel is one principal component of the mouth’s images: with fewer, the rebuilt clip "
        "is coarser. Bars are 95% intervals."
    )
    if (coded["split"] == "both").any():
        caption += " The coder’s training and test items are pooled, unless they differ."
    tables = ("curve_points", "accuracy")
    return Drawing(plot.figure, f"{right} against channels", caption + plot.remark, tables)


def _line_name(series: str, names: Names) -> str:
    return "all items" if series == ALL else names(series)


def _coded(rows: pd.DataFrame, names: Names) -> pd.DataFrame:
    is_split = rows.groupby(["observer", "series"])["split"].transform("nunique") > 1
    lines = []
    for series, split, apart in zip(rows["series"], rows["split"], is_split, strict=True):
        parts = [series] if series != ALL or not apart else []
        parts += [f"split={split}"] if apart else []
        lines.append(_line_name(", ".join(parts), names))
    return rows.assign(series=lines, x=rows["value"], value=rows["accuracy"])[line_plots.COLUMNS]


def _other_pictures(results: Results, names: Names, every: list[Series]) -> Iterator[pd.DataFrame]:
    """Yield, for each series, the scores of the uncoded pictures that are like it in all else."""
    accuracy = results.tables["accuracy"]
    for series in every:
        alike = _alike(results.design, next(iter(series.values)))
        rows = accuracy[accuracy["condition"].isin(alike)]
        pictures = [names.picture(name).removesuffix(" clips") for name in rows["condition"]]
        rows = rows.assign(
            series=_line_name(series.name, names), x=pictures, value=rows["accuracy"]
        )
        yield rows[line_plots.COLUMNS]


def _alike(design: Design, coded: str) -> pd.Index:
    others = design.codes[design.levels["picture"] != "pca"].drop(columns="picture")
    own = design.codes.loc[coded].drop("picture")
    return others.index[((others == own) | (others < 0) | (own < 0)).all(axis=1)]
