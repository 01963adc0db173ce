"""Intelligibility against channels: the measured scores, joined by straight lines.

No shape is fitted, since a few channel counts cannot fix one. Whatever is said of a curve is a
weighted sum of its conditions' scores, and is tested by the quasi-F.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA, Interval, corrected, critical
from eigenlips.analysis.inference.quasi_f import Means, Sample, proportions
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.scored import Scores
from eigenlips.arrays import Floats
from eigenlips.conditions import Condition

GOAL = 0.95
"""The share of the original's score that counts as enough."""

_STEPS = 500  # along a curve, at which the ends of an interval are looked for
_UNKNOWN = Interval(np.nan, np.nan, np.nan)


def channel_series(conditions: list[str]) -> dict[str, dict[str, Condition]]:
    """Sort the coded conditions by their resolution and frame rate.

    Parameters
    ----------
    conditions : list of str

    Returns
    -------
    dict of str to dict of str to Condition
        Each series' conditions by their names, under the name of its original.
    """
    series: dict[str, dict[str, Condition]] = {}
    for name in conditions:
        if (condition := Condition.parse(name)) and condition.channels:
            original = condition.but(picture="original").name
            series.setdefault(original, {})[name] = condition
    return series


def curve_tables(
    scores: Scores, contrasts: pd.DataFrame, margin: float, variance: pd.DataFrame | None = None
) -> dict[str, pd.DataFrame]:
    """Describe the curve of each observer and series that has two channel counts or more.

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
        ``curves``, with a row for each curve, and ``accuracy_by_channels``, for each of its points.
    """
    summaries, points = [], []
    for key, curve in _curves(scores, contrasts):
        known = variance if key["series"] == "original" else None
        summaries.append(key | curve.summary(margin, known))
        points += [key | point for point in curve.points()]
    if not summaries:
        return {"curves": pd.DataFrame(), "accuracy_by_channels": pd.DataFrame()}

    lead = scores.observers[0]
    curves, by_channels = pd.DataFrame(summaries), pd.DataFrame(points)
    curves["p_knee_holm"] = corrected(curves["p_knee"], curves["observer"], lead)
    has_knee = curves["knee"].notna() & (curves["p_knee_holm"] < ALPHA)
    curves.loc[has_knee, "shape"] = "knee"
    at_knee = [name for name in curves if "knee" in name and not name.startswith("p_")]
    curves.loc[~has_knee, at_knee] = np.nan

    by_channels["p_holm"] = corrected(by_channels["p"], by_channels["observer"], lead)
    settled, above = by_channels["p_holm"] < ALPHA, by_channels["share_of_original"] > GOAL
    by_channels["verdict"] = np.select(
        [by_channels["p"].isna(), settled & above, settled],
        ["untestable", "above 95%", "below 95%"],
        "undecided",
    )
    return {"curves": curves, "accuracy_by_channels": by_channels}


class _Gain(NamedTuple):
    """A significant contrast between two coded conditions."""

    worse: Condition
    better: Condition
    within_margin: bool


class _Step(NamedTuple):
    """A significant gain from one channel count to a larger one."""

    fewer: int
    more: int
    within_margin: bool


class _Curve:
    """One observer's scores at the channel counts of one series.

    Its `means` are those of the coded conditions, followed by the original's if there is one.
    """

    def __init__(
        self, coded: dict[Condition, Sample], original: Sample | None, steps: list[_Step]
    ) -> None:
        self.coded, self.original, self.steps = coded, original, steps
        self.means = Means(*coded.values(), *([original] if original else []))
        self.counts = np.unique([condition.channels or 0 for condition in coded])
        self.pooling = self._weights_at_counts(list(coded))
        self.accuracy = self.pooling @ self.means.values

    def _weights_at_counts(self, chosen: list[Condition]) -> Floats:
        """Return the (counts, means) weights that pool the `chosen` conditions at each count."""
        weights = np.zeros((len(self.counts), len(self.means.values)))
        for place, condition in enumerate(self.coded):
            if condition in chosen:
                weights[self.counts == condition.channels, place] = self.means.words[place]
        return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1))

    def _on_line(self, channels: Floats) -> Floats:
        """Return the (channels, means) weights that give the score on the joining lines."""
        corners = np.eye(len(self.counts))
        between = np.array([np.interp(channels, self.counts, corner) for corner in corners])
        return np.asarray(between.T @ self.pooling)

    def _less_original(self, weights: Floats, share: float) -> Floats:
        weights = weights.copy()
        weights[..., -1] = -share
        return weights

    @property
    def _has_original(self) -> bool:
        return self.original is not None and self.original.mean > 0

    def points(self) -> Iterator[dict[str, Any]]:
        """Yield the score at each count, and its share of the original's."""
        samples = self.coded.values()
        together = Sample(*map(np.concatenate, zip(*samples, strict=True)))
        places = np.searchsorted(self.counts, [condition.channels or 0 for condition in self.coded])
        point = np.repeat(places, [len(sample.words) for sample in samples])
        accuracy, low, high = proportions(together, point)
        for k, weights in enumerate(self.pooling):
            share, p = _UNKNOWN, np.nan
            if self._has_original:
                best = self.means.values[-1]
                value = accuracy[k] / best
                error = self.means.estimate(self._less_original(weights, value) / best)
                share = replace(error, value=value).interval().clipped(0, np.inf)
                p = self.means.estimate(self._less_original(weights, GOAL)).p
            score = {"accuracy": accuracy[k], "ci_low": low[k], "ci_high": high[k]}
            shares = share.columns("share_of_original")
            yield {"channels": self.counts[k], **score, **shares, "p": p}

    def summary(self, margin: float, variance: pd.DataFrame | None) -> dict[str, Any]:
        """Return the curve's row. Its knee is still to be corrected for the number of curves."""
        last_step = _Step(self.counts[-2], self.counts[-1], within_margin=False)
        shape = "not shown to rise"
        if self.steps:
            shape = "still rising" if last_step in self.steps else "rises"
        knee, gain, p = self._knee(margin)
        row = {"fewest": self.counts[0], "most": self.counts[-1], "shape": shape, "knee": knee}
        row |= gain.columns("gain_after_knee") | {"p_knee": p}
        row |= self._channels_for_goal().columns("channels_95")
        if variance is not None and self.counts[-1] <= variance["channels"].max():
            known = variance["channels"], variance["variance"]
            row["variance_at_knee"] = np.interp(knee, *known)
            row |= self._slope(np.interp(self.counts, *known)).columns("variance_slope")
        return row

    def _knee(self, margin: float) -> tuple[float, Interval, float]:
        """Return the knee, the gain from there to the most channels, and the p of the bend.

        It is the count that lies furthest above the chord, among those that leave no significant
        gain to come. The curve must have been shown to rise.
        """
        none = np.nan, _UNKNOWN, (1.0 if len(self.counts) > 2 else np.nan)
        if not self.steps:
            return none
        beaten = max((step.fewer for step in self.steps if not step.within_margin), default=0)
        along = (self.counts - self.counts[0]) / np.ptp(self.counts)
        above_chord = np.eye(len(along))
        above_chord[:, 0] -= 1 - along
        above_chord[:, -1] -= along
        heights = above_chord @ self.accuracy
        for k in np.argsort(-heights, kind="stable"):
            gain = self.means.estimate(self.pooling[-1] - self.pooling[k])
            still_gains = gain.interval().low > 0 and not gain.p_within(margin) < ALPHA
            if heights[k] > 0 and self.counts[k] > beaten and not still_gains:
                p = self._p_of_bend(above_chord[k]) * (len(self.counts) - 2)
                return float(self.counts[k]), gain.interval(), min(p, 1.0)
        return none

    def _p_of_bend(self, above_chord: Floats) -> float:
        """Test a height within training and within test items, so their difference cannot bend."""
        heights = []
        for split in ("train", "test"):
            weights = self._weights_at_counts([c for c in self.coded if c.split == split])
            if weights[above_chord != 0].sum(axis=1).all():
                heights.append(above_chord @ weights)
        return self.means.estimate(np.mean(heights, axis=0)).p_above_zero if heights else 1.0

    def _channels_for_goal(self) -> Interval:
        """Return where the lines first reach the goal, and where tests allow that they might.

        Infinity is beyond the most channels tested. An interval from 0 starts below the fewest.
        """
        if not self._has_original:
            return _UNKNOWN
        value = _first_zero(self.counts, self.accuracy - GOAL * self.means.values[-1])
        channels = np.union1d(self.counts, np.linspace(self.counts[0], self.counts[-1], _STEPS))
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
        """Return the least-squares slope of the scores on `x`, which has a value for each count."""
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


def _curves(scores: Scores, contrasts: pd.DataFrame) -> Iterator[tuple[dict[str, str], _Curve]]:
    """Yield each curve, with its ``observer``, ``series`` and ``split``."""
    cells = dict(samples_by(scores.trials, ["observer", "condition"]))
    different = list(contrasts[contrasts["verdict"].str.startswith("different")].itertuples())
    for observer in scores.observers:
        conditions = [condition for name, condition in cells if name == observer]
        for series, members in channel_series(conditions).items():
            gains = _gains([row for row in different if row.observer == observer], members)
            for split, names in _splits(members, gains).items():
                coded = {members[name]: cells[observer, name] for name in names}
                if len({condition.channels for condition in coded}) > 1:
                    steps = _steps([gain for gain in gains if gain.better in coded])
                    key = {"observer": observer, "series": series, "split": split}
                    yield key, _Curve(coded, cells.get((observer, series)), steps)


def _gains(different: list[Any], members: dict[str, Condition]) -> list[_Gain]:
    gains = []
    for row in different:
        if row.a in members and row.b in members:
            worse, better = (row.b, row.a) if row.difference > 0 else (row.a, row.b)
            gains.append(_Gain(members[worse], members[better], row.verdict != "different"))
    return gains


def _splits(members: dict[str, Condition], gains: list[_Gain]) -> dict[str, list[str]]:
    """Return the names of a series' conditions: as ``both``, or as ``train`` and ``test``."""
    splits: dict[str, list[str]] = {}
    for name, condition in members.items():
        splits.setdefault(str(condition.split), []).append(name)
    training_matters = any(gain.worse.channels == gain.better.channels for gain in gains)
    return splits if training_matters or len(splits) == 1 else {"both": list(members)}


def _steps(gains: list[_Gain]) -> list[_Step]:
    steps = [
        _Step(worse.channels or 0, better.channels or 0, within_margin)
        for worse, better, within_margin in gains
        if worse.split == better.split
    ]
    return [step for step in steps if step.more > step.fewer]
