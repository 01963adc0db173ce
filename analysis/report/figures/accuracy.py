"""Accuracy by condition, group and visit, and the differences between conditions."""

import pandas as pd

from eigenlips.analysis.report.figures import dot_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import capital, who
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL, PANELS
from eigenlips.presentation.figures import COLOURS

_BARS = "Bars are 95% intervals."


def by_condition(results: Results, names: Names) -> Drawing | None:
    """Draw each observer's accuracy in each condition, with a panel's subjects."""
    if (rows := results.rows("accuracy")).empty:
        return None
    if rows["condition"].nunique() > dot_plots.MOST_ROWS and len(results.rows("curves")):
        return None  # the curves show them all
    right = f"{capital(results.unit)} right"
    plot = dot_plots.draw(results, _points(rows, names), f"{right} (%)", limits=(0, 100))
    panels = [name for name in plot.panels if name in PANELS]
    for panel in panels:
        subjects = results.rows("accuracy_by_subject", observer=panel)
        heights = subjects["condition"].astype(str).map(names).map(plot.rows) + 0.25
        if heights.isna().all():  # one condition, which is listed as all
            heights = heights.fillna(0.25)
        ticks = pd.DataFrame({"x": 100 * subjects["accuracy"], "y": heights}).round(1)
        x, y = ticks.dropna().drop_duplicates().to_numpy().T
        plot.panels[panel].plot(x, y, "|", color=COLOURS[0], alpha=0.5, ms=4, clip_on=False)
    caption = _BARS + (" The ticks under them are single subjects." if panels else "")
    title = f"{right} in each condition" if len(names.conditions) > 1 else right
    return Drawing(plot.figure, title, caption + plot.remark, ("accuracy",))


def by_group(results: Results, names: Names) -> Drawing | None:
    """Draw each group's accuracy in each condition."""
    if (rows := results.rows("accuracy_by_group")).empty:
        return None
    right = f"{capital(results.unit)} right"
    points = _points(rows, names).assign(series="group " + rows["group"].astype(str))
    plot = dot_plots.draw(results, points, f"{right} (%)", limits=(0, 100))
    return Drawing(
        plot.figure, f"{right} in each group", _BARS + plot.remark, ("accuracy_by_group",)
    )


def between_visits(results: Results, names: Names) -> Drawing | None:
    """Draw the change from the first visit: in thresholds for a study of them, or in accuracy."""
    if (rows := results.rows("visits")).empty:
        return None
    first = rows.iloc[-1 if results.is_about_thresholds else 0]
    rows = rows[rows["factor"] == first["factor"]]
    label, scale = f"Change in {results.unit} right (points)", 100
    if first["measure"] == "threshold":
        label, scale = f"Change in the threshold: {names.axis(first['factor'])}", 1
    visit = "visit " + rows["session"].astype(str) + " less visit " + rows["first"].astype(str)
    points = rows.assign(
        row=rows["of"].astype(str).map(names), value=rows["difference"], series=visit
    )
    limits = dot_plots.limits_of(scale * points[["value", "ci_low", "ci_high"]], including=0)
    plot = dot_plots.draw(results, points, label, limits=limits, scale=scale)
    for axes in plot.panels.values():
        axes.axvline(0, color="0.4", lw=0.8)
    caption = f"It is of the subjects who came to both. {_BARS}{plot.remark}"
    return Drawing(plot.figure, "Change between visits", caption, ("visits",))


def contrasts(results: Results, names: Names) -> Drawing | None:
    """Draw the lead observer's differences between conditions, against the equivalence margin."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    if not 0 < len(rows) <= dot_plots.MOST_ROWS:
        return None
    margin = 100 * results.settings.margin
    pairs = [f"{names(a)}\n− {names(b)}" for a, b in zip(rows["a"], rows["b"], strict=True)]
    points = rows.assign(row=pairs, value=rows["difference"])
    limits = dot_plots.limits_of(100 * points[["value", "ci_low", "ci_high"]], including=0)
    plot = dot_plots.draw(
        results, points, f"Difference in {results.unit} right (points)", limits=limits
    )
    for axes in plot.panels.values():
        axes.axvspan(-margin, margin, color="0.92", zorder=0)
        axes.axvline(0, color="0.4", lw=0.8)
    caption = f"{_BARS} The grey band is the equivalence margin, ±{margin:g} points.{plot.remark}"
    title = f"Differences between conditions for {who(results.lead)}"
    return Drawing(plot.figure, title, caption, ("contrasts",))


def _points(rows: pd.DataFrame, names: Names) -> pd.DataFrame:
    conditions = rows["condition"].astype(str)
    if len(names.conditions) == 1:
        conditions = conditions.replace(ALL, next(iter(names.conditions)))
    return rows.assign(row=conditions.map(names), value=rows["accuracy"])
