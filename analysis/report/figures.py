"""The report's figures."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.cluster.hierarchy import dendrogram

from eigenlips.analysis.measures.curves import Curve, channel_series
from eigenlips.analysis.measures.visemes import viseme_tree
from eigenlips.analysis.report.wording import capital, label
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL, PANELS, present
from eigenlips.conditions import Condition
from eigenlips.figures import COLOURS

WIDTH = 7.5  # inches
_MARKERS = "osD^vPX"
_MOST_SERIES = 9
_MOST_ROWS = 60


def intelligibility(results: Results) -> Figure | None:
    """Brooke & Scott's Figure 6: words right against channels, with the variance accounted for."""
    series = list(channel_series(present(results.scores.trials["condition"])).items())
    if not (series := series[:_MOST_SERIES]):
        return None
    across = 1 if len(series) == 1 else 2
    down = -(-len(series) // across)
    figure = _figure(results, 4.6 if across == 1 else 1.2 + 2.6 * down)
    for k, (original, members) in enumerate(series):
        axes = figure.add_subplot(down, across, k + 1)
        _draw_series(axes, results, original, members)
        if len(series) > 1:
            axes.set_title(
                original.removeprefix("original").strip("-")
                or "the study’s own resolution and rate",
                size=9,
            )
    keys = [
        Line2D([], [], color="0.3", marker="o", mfc="white", ls="", label="open: training items"),
        Line2D([], [], color="0.3", marker="o", ls="", label="filled: test items"),
        Line2D([], [], color="0.3", ls=":", label="original clips"),
    ]
    if results.background.variance is not None and series[0][0] == "original":
        keys.append(Line2D([], [], color="0.5", ls="--", label="variance accounted for"))
    _legend(figure, results, _observers(results), keys)
    return figure


def accuracy(results: Results) -> Figure:
    """Each observer's accuracy in each condition, with the lead panel's subjects."""
    conditions = present(results.scores.trials["condition"])[:_MOST_ROWS]
    observers = _observers(results)
    figure, axes = _dot_plot(results, conditions, observers)
    for observer, offset in zip(observers, _offsets(observers), strict=True):
        rows = results.rows("accuracy", observer=observer)
        _dots(axes, rows, "accuracy", conditions, offset, 100, _look(results, observer))
        if observer == results.lead and observer in PANELS:
            each = results.rows("accuracy_by_subject", observer=observer)
            each = each[each["condition"].isin(conditions if len(conditions) > 1 else [ALL])]
            place = np.maximum(pd.Index(conditions).get_indexer(each["condition"]), 0) + offset
            points = np.unique(np.c_[100 * each["accuracy"], place], axis=0)
            axes.plot(*points.T, "|", color=_look(results, observer)["color"], alpha=0.4, ms=7)
    axes.set(xlabel="Words right (%), with 95% interval", xlim=(0, 102))
    return figure


def contrasts(results: Results) -> Figure | None:
    """The lead observer's differences between conditions, against the equivalence margin."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions").head(_MOST_ROWS)
    if not len(rows):
        return None
    names = list(rows["a"] + " − " + rows["b"])
    figure, axes = _dot_plot(results, names, [results.lead])
    margin = 100 * results.settings.margin
    axes.axvspan(-margin, margin, color="0.92", zorder=0)
    axes.axvline(0, color="0.4", lw=0.8)
    _dots(
        axes,
        rows.assign(condition=names),
        "difference",
        names,
        0,
        100,
        _look(results, results.lead),
    )
    axes.set_xlabel("Difference in words right (points), with 95% interval")
    return figure


def consistency(results: Results) -> Figure | None:
    """The lead panel's error consistency with itself and with each machine."""
    rows = results.rows("consistency", a=results.lead).dropna(subset="kappa")
    if results.lead not in PANELS or not len(rows):
        return None
    order = [*present(results.scores.trials["condition"])[:_MOST_ROWS], ALL]
    conditions = [name for name in order if name in set(rows["condition"])]
    others = [name for name in _observers(results) if name in set(rows["b"])]
    figure, axes = _dot_plot(results, conditions, others)
    axes.axvline(0, color="0.4", lw=0.8)
    for name, offset in zip(others, _offsets(others), strict=True):
        _dots(axes, rows[rows["b"] == name], "kappa", conditions, offset, 1, _look(results, name))
    axes.set_xlabel(f"Error consistency (κ) with {label(results.lead)}, with 95% interval")
    return figure


def confusions(results: Results) -> Figure | None:
    """The lead observer's confusion matrix over all conditions, and its viseme dendrogram."""
    if results.confusions is None:
        return None
    matrix = results.confusions.matrix(results.lead)
    words, tree = viseme_tree(matrix)
    if len(words) < 2:
        return None
    branches = dendrogram(tree, no_plot=True)
    words = [words[leaf] for leaf in branches["leaves"]]
    matrix = matrix.loc[words, words + [name for name in matrix if name not in words]]
    shares = 100 * matrix.div(matrix.sum(axis=1), axis=0).to_numpy()

    figure = _figure(results, min(9, 2 + 0.24 * len(words)))
    grid, side = figure.subplots(1, 2, width_ratios=(5, 2))
    grid.imshow(shares, cmap="Blues", vmin=0, vmax=100, aspect="auto", interpolation="none")
    size = min(9, 350 / len(words))
    grid.set_xticks(range(shares.shape[1]), matrix.columns, rotation=45, ha="right", size=size)
    grid.set_yticks(range(len(words)), words, size=size)
    grid.set(xlabel=f"Response of {label(results.lead)} (% of row)", ylabel="Word said")
    for row, column in np.argwhere(shares >= 0.5) if len(words) <= 20 else ():
        share = shares[row, column]
        colour = "white" if share > 55 else "black"
        grid.text(
            column,
            row,
            f"{share:.0f}",
            ha="center",
            va="center",
            size=7,
            color=colour,
            in_layout=False,
        )
    side.plot(
        np.transpose(branches["dcoord"]),
        (np.transpose(branches["icoord"]) - 5) / 10,
        color="0.2",
        lw=1,
    )
    side.set(
        ylim=grid.get_ylim(), xlim=(0, 1.02), yticks=[], xticks=[0, 0.5, 1], xlabel="φ² distance"
    )
    side.spines["left"].set_visible(False)
    return figure


FIGURES: dict[str, Callable[[Results], Figure | None]] = {
    draw.__name__: draw for draw in (intelligibility, accuracy, contrasts, consistency, confusions)
}
"""By the name of their files. Each gives None if the data have no such figure."""


def _figure(results: Results, height: float) -> Figure:
    figure = Figure((WIDTH, height), layout="constrained")
    stand_ins = ["synthetic talker"] * results.synthetic
    stand_ins += ["simulated observers are not people"] * ("simulated" in results.scores.panels)
    if stand_ins:
        figure.suptitle(capital("; ".join(stand_ins)), x=0.99, ha="right", size=8, color="0.35")
    return figure


def _observers(results: Results) -> list[str]:
    """Return as many observers as can be told apart."""
    return results.scores.observers[: len(COLOURS)]


def _look(results: Results, observer: str) -> dict[str, Any]:
    k = _observers(results).index(observer)
    return {"color": COLOURS[k], "marker": _MARKERS[k], "ms": 6 if observer == results.lead else 4}


def _legend(figure: Figure, results: Results, observers: list[str], keys: list[Line2D]) -> None:
    lines = [Line2D([], [], **_look(results, name)) for name in observers]
    labels = [*(label(_short(name)) for name in observers), *(str(key.get_label()) for key in keys)]
    figure.legend([*lines, *keys], labels, loc="outside lower center", ncols=3, fontsize=8)


def _draw_series(
    axes: Axes, results: Results, original: str, members: dict[str, Condition]
) -> None:
    counts = {name: condition.channels or 0 for name, condition in members.items()}
    most = max(counts.values())
    observers = _observers(results)
    axes.set_ylabel("Words right (%)")
    if (variance := results.background.variance) is not None and original == "original":
        axes.set_ylabel("Words right, and variance (%)")
        shown = variance[variance["channels"] <= most * 1.05]
        axes.plot(shown["channels"], 100 * shown["variance"], "--", color="0.5", lw=1.2)
    for observer, offset in zip(observers, _offsets(observers), strict=True):
        look, lead = _look(results, observer), observer == results.lead
        line = {"color": look["color"], "lw": 2 if lead else 0.9, "zorder": 3 if lead else 2}
        rows = results.rows("accuracy", observer=observer).set_index("condition")
        coded = rows[rows.index.isin(counts)].assign(channels=lambda r: r.index.map(counts))
        if len(fits := results.rows("curves", observer=observer, series=original)):
            fit, x = fits.iloc[0], np.linspace(coded["channels"].min(), coded["channels"].max())
            axes.plot(x, 100 * Curve(*fit[["chance", "ceiling", "scale", "onset"]]).at(x), **line)
        else:
            axes.plot(100 * coded.groupby("channels")["accuracy"].mean(), **line)
        for items, face, shift in (("train", "white", -1), ("test", look["color"], 1)):
            own = (
                coded[[members[name].items == items for name in coded.index]]
                if len(coded)
                else coded
            )
            x = own["channels"] + shift * most * 0.008
            axes.plot(x, 100 * own["accuracy"], ls="", mfc=face, zorder=line["zorder"] + 2, **look)
            if lead:
                axes.vlines(x, 100 * own["ci_low"], 100 * own["ci_high"], look["color"], lw=1)
        if original in rows.index:
            score, low, high = 100 * rows.loc[original, ["accuracy", "ci_low", "ci_high"]]
            end = most * (1.17 + 0.14 * offset)
            axes.plot([end] * 3, [low, score, high], lw=1, markevery=[1], **look)
            if lead:
                axes.plot([0, end], [score, score], ":", color=look["color"], lw=1.2)
    ticks = sorted(set(counts.values()))
    if np.diff([0, *ticks]).min() < most / 30:
        ticks = [int(t) for t in MaxNLocator(5, integer=True).tick_values(0, most) if t <= most]
    axes.set_xticks([*ticks, most * 1.17], [*map(str, ticks), "original"])
    axes.set(xlim=(0, most * 1.27), ylim=(0, 103), xlabel="Channels")


def _short(name: str) -> str:
    return name if len(name) <= 50 else f"{name[:24]}…{name[-25:]}"


def _offsets(observers: list[str]) -> list[float]:
    return list((np.arange(len(observers)) - (len(observers) - 1) / 2) * 0.7 / len(observers))


def _dot_plot(results: Results, names: list[str], observers: list[str]) -> tuple[Figure, Axes]:
    figure = _figure(results, min(9.5, 1.5 + len(names) * (0.12 + 0.09 * len(observers))))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), [_short(name) for name in names])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.hlines(
        np.arange(len(names) - 1) + 0.5, 0, 1, "0.9", lw=0.5, transform=axes.get_yaxis_transform()
    )
    _legend(figure, results, observers, [])
    return figure, axes


def _dots(
    axes: Axes,
    rows: pd.DataFrame,
    value: str,
    names: list[str],
    offset: float,
    scale: float,
    look: dict[str, Any],
) -> None:
    rows = rows[rows["condition"].isin(names)]
    y = rows["condition"].map(names.index) + offset
    axes.hlines(y, scale * rows["ci_low"], scale * rows["ci_high"], look["color"], lw=1.2)
    axes.plot(scale * rows[value], y, ls="", **look)
