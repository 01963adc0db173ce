"""Psychometric functions, adaptive tracks, and their thresholds."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from eigenlips.analysis.measures.thresholds import Sweep
from eigenlips.analysis.measures.tracks import Track
from eigenlips.analysis.report.figures import canvas, dot_plots, line_plots
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import capital, criterion
from eigenlips.analysis.results import Results
from eigenlips.presentation.figures import look

_MOST_SITTINGS = 6
_TARGET: dict[str, Any] = {"color": "0.3", "ls": ":", "lw": 1}


def of_tracks(results: Results, names: Names) -> Drawing | None:
    """Draw the thresholds of an adaptive study, or of one in noise that has groups."""
    groups = results.rows("thresholds_by_group")
    if not results.tracks and (groups.empty or not results.is_about_thresholds):
        return None
    rows = results.tables["thresholds"]
    if rows["threshold"].isna().all():
        return None
    first, tables = rows.iloc[0], ("thresholds", *(["thresholds_by_group"] if len(groups) else []))
    points = pd.concat([rows.assign(group=""), groups])
    points = points[points["factor"] == first["factor"]]
    points = points.assign(row=points["series"].map(names), value=points["threshold"], series="")
    if len(groups):
        points["series"] = [f"group {name}" if name else "everyone" for name in points["group"]]
    plot = dot_plots.draw(results, points, names.axis(first["factor"]), scale=1)
    title = f"Thresholds for {criterion(first, results.unit)} right"
    caption = f"Bars are 95% intervals. A row with no mark has no threshold.{plot.remark}"
    return Drawing(plot.figure, title, caption, tables)


def functions(results: Results, names: Names) -> Drawing | None:
    """Draw the psychometric functions over the first factor."""
    sweeps = [sweep for sweep in results.sweeps if sweep.threshold.curve is not None]
    sweeps = [sweep for sweep in sweeps if sweep.series.factor == sweeps[0].series.factor]
    if all(sweep.threshold.flag for sweep in sweeps):
        return None
    if not results.is_about_thresholds and max(len(s.series.finite) for s in sweeps) < 4:
        return None  # a curve through three points shows no more than they do
    target, score = sweeps[0].criterion
    plot = line_plots.draw(
        results,
        pd.concat(_scores(sweep, names) for sweep in sweeps),
        (
            names.axis(sweeps[0].series.factor),
            f"{capital(results.unit) if score == 'words' else 'Whole answers'} right (%)",
        ),
        keys=[Line2D([], [], label="target", **_TARGET)],
        joined=False,
    )
    for axes in plot.panels.values():
        axes.axhline(100 * target, **_TARGET)
    for sweep in sweeps:
        if style := plot.looks.get(names(sweep.series.name)):
            _draw_function(plot.panels[sweep.observer], sweep, style)
    caption = (
        "Marks are the measured scores, and lines the fitted functions. A bar on the target is a "
        f"threshold’s 95% interval.{plot.remark}"
    )
    return Drawing(plot.figure, "Psychometric functions", caption, ("thresholds", "accuracy"))


def _scores(sweep: Sweep, names: Names) -> pd.DataFrame:
    sums = sweep.trials.groupby("level")[["right", "words"]].sum()
    scores = pd.DataFrame({"x": sums.index, "value": 100 * sums["right"] / sums["words"]})
    return scores.assign(
        observer=sweep.observer, series=names(sweep.series.name), ci_low=np.nan, ci_high=np.nan
    )


def _draw_function(axes: Axes, sweep: Sweep, style: dict[str, Any]) -> None:
    values, fitted = np.asarray(sweep.threshold.curve)
    axes.plot(values, 100 * fitted, color=style["color"], ls=style["ls"], lw=1.2)
    value, low, high = np.clip(sweep.threshold.interval, values.min(), values.max())
    heights = np.full(3, 100 * sweep.criterion.target)
    axes.plot([low, value, high], heights, "-|", color=style["color"], lw=2.5, ms=9, markevery=[1])


def tracks(results: Results, names: Names) -> Drawing | None:
    """Draw the tracks of the first sittings, in a panel for each."""
    sittings: dict[tuple[str, str, str], list[Track]] = {}
    for track in results.tracks:
        sittings.setdefault((track.observer, track.subject, track.session), []).append(track)
    if not (shown := dict(list(sittings.items())[:_MOST_SITTINGS])):
        return None
    in_words = {track.name: names.track(track) for own in shown.values() for track in own}
    # A series looks as it does among the psychometric functions.
    in_order = dict.fromkeys([*(names(s.series.name) for s in results.sweeps), *in_words.values()])
    drawn = [words for words in in_order if words in in_words.values()]
    looks = {words: look(place, ms=3) for place, words in enumerate(drawn)}
    has_visits = len({session for _, _, session in sittings}) > 1
    titles = [
        f"{'Simulated' if observer == 'simulated' else 'Subject'} {subject}"
        + (f", visit {session}" if has_visits else "")
        for observer, subject, session in shown
    ]
    cells = canvas.side_by_side(len(shown), 3)
    figure, plots = canvas.panels(
        titles,
        cells,
        row_height=1.6,
        labels=(canvas.of_the_talker(results, "Trial"), names.axis(results.tracks[0].factor)),
        keys=[Line2D([], [], label=canvas.shortened(name), **looks[name]) for name in looks],
    )
    limits = dot_plots.limits_of(pd.DataFrame([track.levels for track in results.tracks]))
    for axes, own, (_, column, _, _) in zip(plots, shown.values(), cells, strict=True):
        axes.set_ylim(limits)
        axes.tick_params(labelleft=column == 0)
        for track in own:
            _draw_track(axes, track, looks[in_words[track.name]])
    caption = "A filled mark is a right answer, and an arrowhead at the right is the threshold."
    if len(shown) < len(sittings):
        caption += f" These are the first {len(shown)} of {len(sittings):,} sittings."
    return Drawing(figure, "Adaptive tracks", caption, ("trials", "tracks"))


def _draw_track(axes: Axes, track: Track, style: dict[str, Any]) -> None:
    levels = track.trials["level"].to_numpy()
    trial, is_right = np.arange(1, len(levels) + 1), track.scores == 1
    axes.plot(trial, levels, lw=0.8, mfc="white", mew=0.7, **style)
    axes.plot(trial[is_right], levels[is_right], style["marker"], c=style["color"], ms=3)
    axes.plot(len(levels) + 2, track.estimate.threshold, "<", color=style["color"], ms=4)
