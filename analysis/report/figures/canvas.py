"""What the figures share: a panel for each observer, a legend above, and a caption apart.

Everything is placed by arithmetic, in inches. Matplotlib's own layout would double the time.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from eigenlips.analysis.report.wording import capital, label
from eigenlips.analysis.results import Results

WIDTH = 6.7
"""Inches: the width of a journal's page."""

SMALL = 8
"""The size of ticks' labels, legends and titles, in points."""

_LINE = 0.19  # the height of a line of text
_GAP = 0.3  # between panels side by side
_MARGIN = 0.08

Cell = tuple[int, int, int, int]
"""A panel's first row and column in a grid, and how many of each it spans."""


@dataclass(frozen=True)
class Drawing:
    """A figure, and what the page says under it.

    Attributes
    ----------
    figure : Figure
    title, caption : str
    tables : tuple of str
        The names of the tables that hold its numbers.
    """

    figure: Figure
    title: str
    caption: str
    tables: tuple[str, ...]


def panels(
    titles: Sequence[str],
    cells: Sequence[Cell],
    *,
    row_height: float,
    labels: tuple[str, str],
    left: float = 0.55,
    below: float = 0.24,
    keys: Sequence[Line2D] = (),
) -> tuple[Figure, list[Axes]]:
    """Return a figure with a titled panel in each cell of a grid.

    Parameters
    ----------
    titles : sequence of str
    cells : sequence of Cell
    row_height : float
        That of a panel in one row.
    labels : tuple of str
        Of the x and y axes, which the panels share.
    left, below : float
        The room for text to the left of the grid, and under each row.
    keys : sequence of Line2D
        For the legend.

    Returns
    -------
    figure : Figure
    panels : list of Axes
    """
    n_rows = max(row + rows for row, _, rows, _ in cells)
    n_columns = max(column + columns for _, column, _, columns in cells)
    widest_key = widest(str(key.get_label()) for key in keys) + 0.6
    keys_across = max(1, min(len(keys), int(WIDTH / widest_key)))
    top = _MARGIN + _LINE * math.ceil(len(keys) / keys_across)
    down, across = _LINE * 1.3 + row_height + below, (WIDTH - left + _GAP - 2 * _MARGIN) / n_columns
    height = top + n_rows * down + _LINE + _MARGIN
    figure, plots = Figure((WIDTH, height)), []
    for title, (row, column, rows, columns) in zip(titles, cells, strict=True):
        x, y = left + column * across, height - top - (row + rows) * down + below
        size = columns * across - _GAP, (rows - 1) * down + row_height
        axes = figure.add_axes((x / WIDTH, y / height, size[0] / WIDTH, size[1] / height))
        room = int(14 * (size[0] + _GAP))  # characters
        fitting = title if len(title) <= room else shortened(title.removesuffix(" (machine)"), room)
        axes.set_title(fitting, size=SMALL, y=1, pad=4)
        axes.tick_params(labelsize=SMALL, length=2.5, pad=2)
        for axis in (axes.xaxis, axes.yaxis):  # unused, and slow to place
            axis.set_label_coords(0, 0)
        plots.append(axes)

    figure.text((WIDTH + left) / 2 / WIDTH, _MARGIN / height, labels[0], ha="center", va="bottom")
    middle = 1 - (top + min(n_rows, 2) * down / 2) / height
    figure.text(_MARGIN / WIDTH, middle, labels[1], rotation=90, va="center")
    if keys:
        texts = [str(key.get_label()) for key in keys]
        figure.legend(
            keys, texts, loc="upper center", ncols=keys_across, fontsize=SMALL, borderpad=0
        )
    return figure, plots


def side_by_side(count: int, most_across: int) -> list[Cell]:
    """Return the cells for equal panels, in rows that are as even as can be."""
    across = math.ceil(count / math.ceil(count / most_across))
    return [(*divmod(place, across), 1, 1) for place in range(count)]


def around_the_first(count: int) -> list[Cell]:
    """Return the cells for one large panel, with the others beside it and then under it."""
    if count <= 2:
        return [(0, column, 2, 1) for column in range(count)]
    across = 3 if count == 3 else 4
    places = (divmod(place, across) for place in range(count + 3))
    free = [(row, column, 1, 1) for row, column in places if row > 1 or column > 1]
    return [(0, 0, 2, 2), *free[: count - 1]]


def observer_title(observer: str) -> str:
    """Name an observer above its panel."""
    return label(observer) if label(observer).endswith("(machine)") else capital(label(observer))


def of_the_talker(results: Results, axis: str) -> str:
    """Add to an axis's label that the talker is synthetic, if so."""
    return f"{axis}, synthetic talker" if results.synthetic else axis


def on_cut_bars(points: pd.DataFrame, limits: tuple[float, float]) -> str:
    """Return a sentence for the caption, if an interval runs beyond an axis's `limits`."""
    is_cut = (points["ci_low"] < limits[0]) | (points["ci_high"] > limits[1])
    return " A bar that reaches the edge goes on beyond it." if is_cut.any() else ""


def widest(texts: Iterable[str]) -> float:
    """Return the width of the longest of some small texts."""
    font = FontProperties(size=SMALL)
    longest = sorted(texts, key=len)[-5:]
    sizes = (text_to_path.get_text_width_height_descent(text, font, False) for text in longest)
    return max((width / 72 for width, _, _ in sizes), default=0)


def shortened(name: str, most: int = 46) -> str:
    """Cut the middle out of a name that is too long for its place."""
    return name if len(name) <= most else f"{name[: most // 2]}…{name[-(most // 2 - 1) :]}"
