"""The lead observer's confusion matrix, and the tree of its visemes if it has any."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy.cluster.hierarchy import dendrogram

from eigenlips.analysis.measures.visemes import viseme_tree
from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import label
from eigenlips.analysis.results import Results

_MOST_NUMBERED = 20  # words, for which each cell shows its percentage


def matrix_and_tree(results: Results) -> Figure | None:
    """Draw the matrix over all conditions.

    Even random errors give a tree, so it is drawn only when some of its groups are supported.
    """
    if results.confusions is None or results.lead not in results.scored_observers:
        return None
    matrix = results.confusions.matrix(results.lead)
    words, tree = viseme_tree(matrix)
    if len(words) < 2:
        return None
    figure = canvas.new_figure(results, min(9, 2 + 0.24 * len(words)))
    groups = results.rows("visemes", observer=results.lead)["words"]
    if groups.empty:
        _draw_matrix(figure.add_subplot(), matrix, words, results.lead)
        return figure

    branches = dendrogram(tree, no_plot=True)
    words = [words[leaf] for leaf in branches["leaves"]]
    grid, side = figure.subplots(1, 2, width_ratios=(5, 2))
    _draw_matrix(grid, matrix, words, results.lead)
    for members in groups.str.split():
        corner, size = min(map(words.index, members)) - 0.5, len(members)
        grid.add_patch(Rectangle((corner, corner), size, size, fill=False, lw=1.5, clip_on=False))
    _draw_tree(side, branches)
    side.set_ylim(grid.get_ylim())
    return figure


def _draw_matrix(axes: Axes, matrix: pd.DataFrame, words: list[str], observer: str) -> None:
    matrix = matrix.loc[words, words + [name for name in matrix if name not in words]]
    percentages = 100 * matrix.div(matrix.sum(axis=1), axis=0).to_numpy()
    axes.imshow(percentages, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    size = min(9, 350 / len(words))
    axes.set_xticks(range(matrix.shape[1]), matrix.columns, rotation=45, ha="right", size=size)
    axes.set_yticks(range(len(words)), words, size=size)
    axes.set(xlabel=f"Response of {label(observer)} (% of row)", ylabel="Word said")
    if len(words) <= _MOST_NUMBERED:
        for row, column in np.argwhere(percentages >= 0.5):
            value = percentages[row, column]
            text = axes.text(column, row, f"{value:.0f}", ha="center", va="center", size=7)
            text.set(color="white" if value > 55 else "black", in_layout=False)


def _draw_tree(axes: Axes, branches: dict[str, Any]) -> None:
    rows = (np.transpose(branches["icoord"]) - 5) / 10  # SciPy puts its leaves at 5, 15, 25…
    axes.plot(np.transpose(branches["dcoord"]), rows, color="0.2", lw=1)
    axes.set(xlim=(0, 1.02), yticks=[], xticks=[0, 0.5, 1], xlabel="φ² distance")
    axes.spines["left"].set_visible(False)
