"""Visual benefit against channels, psychometric functions, and adaptive tracks."""

import math
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from eigenlips.analysis.measures.thresholds import Sweep
from eigenlips.analysis.measures.tracks import Track
from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.wording import capital, is_in_decibels, label, level
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL
from eigenlips.presentation.figures import COLOURS

_MOST_OBSERVERS = 3
_MOST_SITTINGS = 12
_MOST_APART = 8  # pictures that have no channels
_LINES = ("-", "--", ":", "-.")


def benefit(results: Results) -> Figure | None:
    """Draw each observer's benefit against channels, as a shift and as a share."""
    rows = results.rows("benefit")
    if rows.empty:
        return None
    factor = rows["factor"].iloc[0]
    observers = [name for name in canvas.drawn_observers(results) if name in set(rows["observer"])]
    rows = rows[(rows["factor"] == factor) & rows["observer"].isin(observers)]
    titles = {}
    if rows[["benefit", "more_than"]].notna().any(axis=None):
        titles["benefit"] = f"Visual benefit ({'dB' if is_in_decibels(factor) else factor})"
    if rows["share"].notna().any():
        titles["share"] = "Share of the errors by ear removed (%)"
    if not titles:
        return None

    # The counts are evenly spaced, and the other pictures stand apart on their right.
    counts = np.unique(rows["channels"].dropna())
    apart = rows.loc[rows["channels"].isna(), "series"].unique()[:_MOST_APART]
    places = {name: len(counts) + 0.3 + k for k, name in enumerate(apart)}
    on_axis = rows["channels"].map({count: k for k, count in enumerate(counts)})
    line = rows["series"].str.replace(r"(^|, )channels=[^,]*", "", regex=True).str.strip(", ")
    rows = rows.assign(x=on_axis.fillna(rows["series"].map(places)), line=line).dropna(subset="x")
    styles = dict(zip(rows.loc[rows["channels"].notna(), "line"].unique(), cycle(_LINES)))
    names = [name.partition("=")[2].replace(", ", "\n") or name for name in apart]

    figure = canvas.new_figure(results, 4.2)
    plots = figure.subplots(1, len(titles), squeeze=False)[0]
    for axes, (measure, title) in zip(plots, titles.items(), strict=True):
        axes.axhline(0, color="0.4", lw=0.8)
        for observer, offset in canvas.offsets(observers).items():
            own = rows[rows["observer"] == observer]
            own = own.assign(x=own["x"] + 0.4 * offset).sort_values("x")
            _draw_benefit(axes, own, measure, canvas.look(results, observer), styles)
        ticks = [*range(len(counts)), *places.values()]
        axes.set_xticks(ticks, [*map(level, counts), *map(canvas.shortened, names)])
        axes.set(xlim=(ticks[0] - 0.6, ticks[-1] + 0.6), ylabel=title)
        axes.set_xlabel("Channels" if len(counts) else "")
    keys = [Line2D([], [], color="0.3", ls=style, label=name) for name, style in styles.items()]
    keys = keys if len(keys) > 1 else []
    if rows["more_than"].notna().any():
        keys.append(Line2D([], [], color="0.3", marker="$↑$", ms=9, ls="", label="more than this"))
    canvas.add_legend(figure, results, observers, keys)
    return figure


def _draw_benefit(
    axes: Axes, rows: pd.DataFrame, measure: str, look: dict[str, Any], styles: dict[str, str]
) -> None:
    scale = 100 if measure == "share" else 1
    value, low, high = (scale * rows[measure + end] for end in ("", "_ci_low", "_ci_high"))
    axes.plot(rows["x"], value, ls="", **look)
    axes.vlines(rows["x"], low.clip(-100) if measure == "share" else low, high, look["color"], lw=1)
    for name, own in rows[rows["channels"].notna()].groupby("line"):
        axes.plot(own["x"], value[own.index], color=look["color"], ls=styles[name], lw=1.3)
    if measure == "benefit":
        axes.plot(rows["x"], rows["more_than"], ls="", marker="$↑$", ms=11, color=look["color"])


def functions(results: Results) -> Figure | None:
    """Draw the psychometric functions over the first factor, in a plot for each observer."""
    curves = [sweep for sweep in results.sweeps if sweep.threshold.curve is not None]
    curves = [sweep for sweep in curves if sweep.series.factor == curves[0].series.factor]
    if all(sweep.threshold.flag for sweep in curves):
        return None
    observers = list(dict.fromkeys(sweep.observer for sweep in curves))[:_MOST_OBSERVERS]
    names = list(dict.fromkeys(sweep.series.name for sweep in curves))
    colours = dict(zip(names[:: math.ceil(len(names) / len(COLOURS))], COLOURS, strict=False))
    figure = canvas.new_figure(results, 4)
    plots = figure.subplots(1, len(observers), sharey=True, squeeze=False)[0]
    target, score = curves[0].criterion
    for axes, observer in zip(plots, observers, strict=True):
        axes.axhline(100 * target, color="0.5", ls=":", lw=1)
        for sweep in curves:
            if sweep.observer == observer and sweep.series.name in colours:
                _draw_function(axes, sweep, colours[sweep.series.name])
        axes.set_title(label(canvas.shortened(observer)), size=9)
        axes.set(xlabel=canvas.shortened(curves[0].series.factor), ylim=(0, 103))
    plots[0].set_ylabel(f"{capital(results.unit) if score == 'words' else 'Answers'} right (%)")
    if names != [ALL]:
        _legend(figure, colours)
    return figure


def _draw_function(axes: Axes, sweep: Sweep, colour: str) -> None:
    values, fitted = np.asarray(sweep.threshold.curve)
    sums = sweep.trials.groupby("level")[["right", "words"]].sum()
    axes.plot(sums.index, 100 * sums["right"] / sums["words"], "o", color=colour, ms=3.5)
    axes.plot(values, 100 * fitted, color=colour, lw=1.3)
    value, low, high = np.clip(sweep.threshold.interval, values.min(), values.max())
    heights = np.full(3, 100 * sweep.criterion.target)
    axes.plot([low, value, high], heights, "-|", color=colour, lw=2.5, ms=11, markevery=[1])


def tracks(results: Results) -> Figure | None:
    """Draw the tracks of the first sittings, in a plot for each."""
    sittings: dict[tuple[str, str, str], list[Track]] = {}
    for track in results.tracks:
        sittings.setdefault((track.observer, track.subject, track.session), []).append(track)
    if not (shown := list(sittings.items())[:_MOST_SITTINGS]):
        return None
    colours = dict(zip(sorted({track.name for track in results.tracks}), cycle(COLOURS)))
    across = min(len(shown), 3)
    down = math.ceil(len(shown) / across)
    figure = canvas.new_figure(results, 1.4 + 1.9 * down)
    plots = figure.subplots(down, across, sharex=True, sharey=True, squeeze=False).ravel()
    has_visits = len({session for _, _, session in sittings}) > 1
    for axes, ((observer, subject, session), own) in zip(plots, shown, strict=False):
        for track in own:
            _draw_track(axes, track, colours[track.name])
        title = f"{'Simulated' if observer == 'simulated' else 'Subject'} {subject:.20}"
        axes.set_title(f"{title}, visit {session}" if has_visits else title, size=9)
    for axes in plots[len(shown) :]:
        axes.remove()
    for axes in plots[len(shown) - across : len(shown)]:
        axes.tick_params(labelbottom=True)
        axes.set_xlabel("Trial of the track")
    for axes in plots[::across]:
        axes.set_ylabel(results.tracks[0].factor)
    _legend(figure, colours)
    return figure


def _draw_track(axes: Axes, track: Track, colour: str) -> None:
    levels = track.trials["level"].to_numpy()
    trial = np.arange(1, len(levels) + 1)
    faces = [colour if score == 1 else "white" for score in track.scores]
    axes.plot(trial, levels, color=colour, lw=0.9)
    axes.scatter(trial, levels, 9, faces, edgecolors=colour, linewidths=0.7, zorder=3)
    if not track.flag:
        axes.axhline(track.estimate.threshold, color=colour, ls="--", lw=0.7)
    elif track.estimate.limit:
        end = track.levels[0 if track.estimate.limit == "hardest" else -1]
        axes.plot(len(levels) + 1, end, "x", color=colour, ms=7, mew=1.5)


def _legend(figure: Figure, colours: dict[str, str]) -> None:
    keys = [Line2D([], [], color=colour, marker="o", ms=4) for colour in colours.values()]
    names = list(map(canvas.shortened, colours))
    figure.legend(keys, names, loc="outside lower center", ncols=3, fontsize=8)
