"""The pattern of the errors: who shares them, which words they join, and which features."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy.cluster.hierarchy import dendrogram

from eigenlips.analysis.measures.visemes import viseme_tree
from eigenlips.analysis.report.figures import canvas, dot_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import label, who
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL, PANELS

_MOST_NUMBERED = 20  # words, for which each cell shows its percentage


def consistency(results: Results, names: Names) -> Drawing | None:
    """Draw the lead panel's error consistency with itself and with each machine."""
    rows = results.rows("consistency", a=results.lead)
    if results.lead not in PANELS or rows.empty or rows["kappa"].isna().all():
        return None
    if rows["condition"].nunique() > dot_plots.MOST_ROWS:
        rows = rows[rows["condition"] == ALL]
    points = rows.assign(observer=rows["b"], row=rows["condition"].map(names), value=rows["kappa"])
    limits = dot_plots.limits_of(points[["value", "ci_low", "ci_high"]], including=0)
    title = f"Error consistency (κ) with {label(results.lead)}"
    plot = dot_plots.draw(results, points, title, limits=limits, scale=1)
    for axes in plot.panels.values():
        axes.axvline(0, color="0.4", lw=0.8)
    caption = f"Bars are 95% intervals, and a missing mark is undefined.{plot.remark}"
    if results.scores.machines:
        yardstick = f"That of {who(results.lead)} with each other is the yardstick for a machine."
        caption = f"{yardstick} {caption}"
    return Drawing(plot.figure, title, caption, ("consistency",))


def features(results: Results, names: Names) -> Drawing | None:
    """Draw each observer's share of each feature's information."""
    if (rows := results.rows("features")).empty:
        return None
    conditions = rows["condition"].map(names)
    points = rows.assign(row=conditions, series=rows["feature"], value=rows["proportion"])
    plot = dot_plots.draw(results, points, "Information transmitted (%)", limits=(0, 100))
    caption = (
        "After Miller & Nicely (1955), the confusions are pooled within each feature’s classes. "
        f"Bars are 95% intervals.{plot.remark}"
    )
    tables = ("features", "feature_classes")
    return Drawing(plot.figure, "Information transmitted for each feature", caption, tables)


def matrix_and_tree(results: Results, names: Names) -> Drawing | None:
    """Draw the lead observer's matrix over all conditions.

    Even random errors give a tree, so it is drawn only when some of its groups are supported.
    """
    if results.confusions is None or results.lead not in results.scored_observers:
        return None
    matrix = results.confusions.matrix(results.lead)
    words, tree = viseme_tree(matrix)
    if len(words) < 2:
        return None
    groups = results.rows("visemes", observer=results.lead)["words"]
    size = min(canvas.SMALL, 330 / len(words))
    room = size / canvas.SMALL * canvas.widest(map(_short, matrix.columns))
    figure, plots = canvas.panels(
        [canvas.observer_title(results.lead), "φ² distance"][: 1 if groups.empty else 2],
        [(0, 0, 1, 4), (0, 4, 1, 1)][: 1 if groups.empty else 2],
        row_height=min(5.5, 1 + 0.24 * len(words)),
        labels=(canvas.of_the_talker(results, "Answer"), "Word said"),
        left=0.45 + room,
        below=0.15 + room,
    )
    caption = "Each cell is a percentage of its row: the darker, the more."
    if len(groups):
        branches = dendrogram(tree, no_plot=True)
        words = [words[leaf] for leaf in branches["leaves"]]
        places = [list(map(words.index, members)) for members in groups.str.split()]
        _draw_visemes(plots[0], plots[1], branches, places)
        caption += (
            " Boxes mark the visemes, which are the only joins of the tree to pass their test."
        )
    _draw_matrix(plots[0], matrix, words, size)
    title = f"Confusions of {who(results.lead)}, over all conditions"
    return Drawing(figure, title, caption, ("confusion_matrices",))


def _short(word: str) -> str:
    return canvas.shortened(word, 20)


def _draw_matrix(axes: Axes, matrix: pd.DataFrame, words: list[str], size: float) -> None:
    matrix = matrix.loc[words, words + [name for name in matrix if name not in words]]
    percentages = 100 * matrix.div(matrix.sum(axis=1), axis=0).to_numpy()
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    axes.set_xticks(range(matrix.shape[1]), map(_short, matrix.columns), rotation=90, size=size)
    axes.set_yticks(range(len(words)), map(_short, words), size=size)
    if len(words) <= _MOST_NUMBERED:
        for row, column in np.argwhere(percentages >= 0.5):
            value = percentages[row, column]
            colour = "white" if value > 55 else "black"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=7, color=colour)


def _draw_visemes(
    grid: Axes, side: Axes, branches: dict[str, Any], groups: list[list[int]]
) -> None:
    for places in groups:
        corner, size = min(places) - 0.5, len(places)
        grid.add_patch(Rectangle((corner, corner), size, size, fill=False, lw=1.5, clip_on=False))
    rows = (np.transpose(branches["icoord"]) - 5) / 10  # SciPy puts its leaves at 5, 15, 25…
    side.plot(np.transpose(branches["dcoord"]), rows, color="0.2", lw=1)
    side.set(
        xlim=(0, 1.02), ylim=(len(branches["leaves"]) - 0.5, -0.5), yticks=[], xticks=[0, 0.5, 1]
    )
    side.spines["left"].set_visible(False)
