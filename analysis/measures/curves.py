"""Accuracy against any numeric factor: the measured scores, joined by straight lines.

No shape is fitted, since a few values cannot fix one. Whatever is said of a curve is a
weighted sum of its conditions' scores, and is tested by the quasi-F.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.design import Design, Series
from eigenlips.analysis.inference.estimates import ALPHA, Interval, corrected, critical
from eigenlips.analysis.inference.quasi_f import Means, Sample, proportions
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.scored import Scores
from eigenlips.numerics.arrays import Floats

GOAL = 0.95
"""The share of the original's score that counts as enough."""

_STEPS = 200  # along a curve, at which the ends of an interval are looked for
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


def curve_series(design: Design) -> list[Series]:
    """Return the series of every numeric factor. Training and test items share one.

    Parameters
    ----------
    design : Design

    Returns
    -------
    list of Series
    """
    pooled = ("split",) if design.is_ours else ()
    numeric = filter(design.is_numeric, design.levels)
    return [series for factor in numeric for series in design.series(factor, pooled)]


def reference(design: Design, series: Series) -> str | None:
    """Return the original that a series over our coder's channels is measured against, if any."""
    is_coded = design.is_channels(series.factor)
    return design.original_of(next(iter(series.values))) if is_coded else None


def has_plain_coder(design: Design, series: Series) -> bool:
    """Tell whether a series is over the channels of the coder whose variance a study reports."""
    if not design.is_channels(series.factor):
        return False
    levels = design.levels.loc[next(iter(series.values))]
    plain = {"resolution": "", "omit": "", "region": "mouth", "colour": "false"}
    return pd.isna(levels.get("fps")) and all(levels.get(f, v) == v for f, v in plain.items())


def curve_tables(
    scores: Scores, contrasts: pd.DataFrame, margin: float, variance: pd.DataFrame | None = None
) -> dict[str, pd.DataFrame]:
    """Describe the curve of each observer and series that has two values or more.

    Training and test items are pooled, unless they differ significantly.

    Parameters
    ----------
    scores : Scores
    contrasts : DataFrame
        Contrasts between conditions. No curve says what one of them contradicts.
    margin : float
        The largest gain that counts as none.
    variance : DataFrame, optional
        The ``variance`` that each count of ``channels`` accounts for.

    Returns
    -------
    dict of str to DataFrame
        ``curves``, with a row for each curve, and ``curve_points``, for each of its points.
    """
    summaries, points = [], []
    for key, curve in _curves(scores, contrasts, variance):
        summaries.append(key | curve.summary(margin))
        points += [key | point for point in curve.points()]
    if not summaries:
        return {"curves": pd.DataFrame(), "curve_points": pd.DataFrame()}

    lead = scores.observers[0]
    curves, by_value = pd.DataFrame(summaries), pd.DataFrame(points)
    curves["p_knee_holm"] = corrected(curves["p_knee"], curves["observer"], lead)
    has_knee = curves["knee"].notna() & (curves["p_knee_holm"] < ALPHA)
    curves["shape"] = curves["shape"].mask(has_knee, "knee")
    for name in curves:
        if "knee" in name and not name.startswith("p_"):
            curves[name] = np.where(has_knee, curves[name], np.nan)

    by_value["p_holm"] = corrected(by_value["p"], by_value["observer"], lead)
    settled, above = by_value["p_holm"] < ALPHA, by_value["share_of_original"] > GOAL
    by_value["verdict"] = np.select(
        [by_value["share_of_original"].isna(), by_value["p"].isna(), settled & above, settled],
        ["", "untestable", "above 95%", "below 95%"],
        "undecided",
    )
    return {"curves": curves, "curve_points": by_value}


class _Point(NamedTuple):
    """A condition on a curve."""

    value: float
    split: str
    sample: Sample


class _Step(NamedTuple):
    """A significant difference between two values of a curve's factor."""

    lower: float
    higher: float
    rises: bool
    within_margin: bool


class _Curve:
    """One observer's scores at the values of one series.

    Its `means` are those of its conditions, followed by the original's if there is one.
    """

    def __init__(
        self,
        conditions: list[_Point],
        steps: list[_Step],
        original: Sample | None,
        variance: pd.DataFrame | None,
    ) -> None:
        self.conditions, self.original, self.variance = conditions, original, variance
        self.gains = [step for step in steps if step.rises]
        self.falls = len(self.gains) < len(steps)
        self.samples = [point.sample for point in conditions]
        self.means = Means(*self.samples, *([original] if original else []))
        self.values = np.unique([point.value for point in conditions])
        self.splits = list(dict.fromkeys(point.split for point in conditions))
        self.pooling = self._weights_at_values(self.splits)
        self.accuracy = self.pooling @ self.means.values

    def _weights_at_values(self, splits: list[str]) -> Floats:
        """Return the (values, means) weights that pool the conditions of `splits` at each value."""
        weights = np.zeros((len(self.values), len(self.means.values)))
        for place, point in enumerate(self.conditions):
            if point.split in splits:
                weights[self.values == point.value, place] = self.means.words[place]
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))

    def _on_line(self, channels: Floats) -> Floats:
        """Return the (channels, means) weights that give the score on the joining lines."""
        corners = np.eye(len(self.values))
        between = np.array([np.interp(channels, self.values, corner) for corner in corners])
        return np.asarray(between.T @ self.pooling)

    def _less_original(self, weights: Floats, share: float | Floats) -> Floats:
        weights = weights.copy()
        weights[..., -1] = -share
        return weights

    @property
    def _has_original(self) -> bool:
        return self.original is not None and self.original.mean > 0

    def points(self) -> Iterator[dict[str, Any]]:
        """Yield the score at each value, and its share of the original's."""
        together = Sample(*map(np.concatenate, zip(*self.samples, strict=True)))
        places = np.searchsorted(self.values, [point.value for point in self.conditions])
        point = np.repeat(places, [len(sample.words) for sample in self.samples])
        accuracy, low, high = proportions(together, point)
        of_original, p_values = [_UNKNOWN] * len(accuracy), [np.nan] * len(accuracy)
        if self._has_original:
            best = self.means.values[-1]
            errors = self.means.estimates(self._less_original(self.pooling, accuracy / best) / best)
            of_original = [
                replace(error, value=value).interval().clipped(0, np.inf)
                for error, value in zip(errors, accuracy / best, strict=True)
            ]
            p_values = [e.p for e in self.means.estimates(self._less_original(self.pooling, GOAL))]
        for k, (share, p) in enumerate(zip(of_original, p_values, strict=True)):
            score = {"accuracy": accuracy[k], "ci_low": low[k], "ci_high": high[k]}
            shares = share.columns("share_of_original")
            yield {"value": self.values[k], **score, **shares, "p": p}

    def summary(self, margin: float) -> dict[str, Any]:
        """Return the curve's row. Its knee is still to be corrected for the number of curves."""
        shape, variance = self._shape(), self.variance
        knee, gain, p = self._knee(margin)
        row = {"fewest": self.values[0], "most": self.values[-1], "values": len(self.values)}
        row |= {"shape": shape, "knee": knee}
        row |= gain.columns("gain_after_knee") | {"p_knee": p}
        row |= self._channels_for_goal().columns("channels_95")
        if variance is not None and self.values[-1] <= variance["channels"].max():
            known = variance["channels"], variance["variance"]
            row["variance_at_knee"] = np.interp(knee, *known)
            row |= self._slope(np.interp(self.values, *known)).columns("variance_slope")
        return row

    def _shape(self) -> str:
        if self.falls:
            return "rises and falls" if self.gains else "falls"
        if not self.gains:
            return "not shown to change"
        last_step = _Step(self.values[-2], self.values[-1], rises=True, within_margin=False)
        return "still rising" if last_step in self.gains else "rises"

    def _knee(self, margin: float) -> tuple[float, Interval, float]:
        """Return the knee, the gain from there to the highest value, and the p of the bend.

        It is the value that lies furthest above the chord, among those that leave no significant
        gain to come. The curve must have been shown to rise, and not to fall.
        """
        none = np.nan, _UNKNOWN, (1.0 if len(self.values) > 2 else np.nan)
        if self.falls or not self.gains:
            return none
        beaten = max((step.lower for step in self.gains if not step.within_margin), default=-np.inf)
        along = (self.values - self.values[0]) / np.ptp(self.values)
        above_chord = np.eye(len(along))
        above_chord[:, 0] -= 1 - along
        above_chord[:, -1] -= along
        heights = above_chord @ self.accuracy
        for k in np.argsort(-heights, kind="stable"):
            gain = self.means.estimate(self.pooling[-1] - self.pooling[k])
            still_gains = gain.interval().low > 0 and not gain.p_within(margin) < ALPHA
            if heights[k] > 0 and self.values[k] > beaten and not still_gains:
                p = self._p_of_bend(above_chord[k]) * (len(self.values) - 2)
                return float(self.values[k]), gain.interval(), min(p, 1.0)
        return none

    def _p_of_bend(self, above_chord: Floats) -> float:
        """Test a height within training and within test items, so their difference cannot bend."""
        heights = []
        for split in self.splits:
            weights = self._weights_at_values([split])
            if weights[above_chord != 0].sum(axis=1).all():
                heights.append(above_chord @ weights)
        return self.means.estimate(np.mean(heights, axis=0)).p_above_zero if heights else 1.0

    def _channels_for_goal(self) -> Interval:
        """Return where the lines first reach the goal, and where tests allow that they might.

        Infinity is beyond the most channels tested. An interval from 0 starts below the fewest.
        """
        if not self._has_original:
            return _UNKNOWN
        value = _first_zero(self.values, self.accuracy - GOAL * self.means.values[-1])
        channels = np.union1d(self.values, np.linspace(self.values[0], self.values[-1], _STEPS))
        weights = self._less_original(self._on_line(channels), GOAL)
        errors, df = self.means.errors(weights)
        if np.isnan(errors).any():
            return Interval(value, np.nan, np.nan)
        surplus, reach = weights @ self.means.values, critical(df) * errors
        may_reach, may_fall_short = surplus + reach, reach - surplus
        low = 0.0 if may_reach[0] >= 0 else min(_first_zero(channels, may_reach), channels[-1])
        high = np.inf
        if may_fall_short[-1] < 0:
            from_the_end = _first_zero(channels[::-1], may_fall_short[::-1])
            high = from_the_end if np.isfinite(from_the_end) else channels[0]
        return Interval(value, float(low), float(high))

    def _slope(self, x: Floats) -> Interval:
        """Return the least-squares slope of the scores on `x`, of shape (values,)."""
        centred = x - x.mean()
        if not centred.any():
            return _UNKNOWN
        return self.means.estimate(centred @ self.pooling / (centred @ centred)).interval()


def _first_zero(x: Floats, y: Floats) -> float:
    """Return the `x` at which straight lines through `y` first reach zero: infinity if never."""
    reached = np.flatnonzero(y >= 0)
    if len(reached) == 0:
        return np.inf
    crossing = slice(max(reached[0] - 1, 0), reached[0] + 1)
    return float(np.interp(0, y[crossing], x[crossing]))


def _curves(
    scores: Scores, contrasts: pd.DataFrame, variance: pd.DataFrame | None
) -> Iterator[tuple[dict[str, str], _Curve]]:
    """Yield each curve, with its ``observer``, ``factor``, ``series`` and ``split``."""
    design = Design.of(scores)
    cells = dict(samples_by(scores.trials, ["observer", "condition"]))
    split_of = design.levels.get("split", {}) if design.is_ours else {}
    different: dict[str, list[Any]] = {observer: [] for observer in scores.observers}
    for row in contrasts.itertuples():
        if row.verdict.startswith("different"):
            different[row.observer].append(row)
    coded = [
        (series, reference(design, series), variance if has_plain_coder(design, series) else None)
        for series in curve_series(design)
    ]
    for observer, (series, original, known) in product(scores.observers, coded):
        points = {
            name: _Point(value, split_of.get(name, ""), cells[observer, name])
            for name, value in series.finite.items()
            if (observer, name) in cells
        }
        for split, own in _splits(points, different[observer]).items():
            if len({point.value for point in own.values()}) > 1:
                key = {"observer": observer, "factor": series.factor, "series": series.name}
                steps = _steps(own, different[observer])
                curve = _Curve(list(own.values()), steps, cells.get((observer, original)), known)
                yield key | {"split": split}, curve


def _splits(points: dict[str, _Point], different: list[Any]) -> dict[str, dict[str, _Point]]:
    """Return a series' conditions: as ``both``, or as ``train`` and ``test``."""
    splits: dict[str, dict[str, _Point]] = {}
    for name, point in points.items():
        splits.setdefault(point.split, {})[name] = point
    training_matters = any(a.value == b.value for a, b, _ in _within(points, different))
    return splits if training_matters or len(splits) == 1 else {"both": points}


def _steps(points: dict[str, _Point], different: list[Any]) -> list[_Step]:
    return [
        _Step(
            lower=min(a.value, b.value),
            higher=max(a.value, b.value),
            rises=(row.difference > 0) == (a.value > b.value),
            within_margin=row.verdict != "different",
        )
        for a, b, row in _within(points, different)
        if a.split == b.split
    ]


def _within(points: dict[str, _Point], contrasts: list[Any]) -> list[tuple[_Point, _Point, Any]]:
    """Return those of the contrasts that are between two of the points."""
    return [(points[r.a], points[r.b], r) for r in contrasts if r.a in points and r.b in points]
