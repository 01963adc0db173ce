"""One threshold, of a curve or of some adaptive tracks, with subjects and items as samples.

Either is close to a weighted sum of some means. So the quasi-F gives its error, and that of the
difference between two thresholds that share subjects or items.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA, Estimate, Interval, critical, ratio
from eigenlips.analysis.inference.psychometric import Psychometric
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.numerics.arrays import Floats

LEAST_LEVELS = 3
"""A curve with fewer has no psychometric function."""

BROKEN_OFF = "broken off"
UNKNOWN = Interval(np.nan, np.nan, np.nan)

_ABOVE, _BELOW = "stays above the target", "stays below the target"
_PLACES = np.linspace(0, 1, 201)  # along a curve, at which it is read
_MOST_AT_A_LIMIT = 1 / 3  # of the subjects, at either end


class Criterion(NamedTuple):
    """What a threshold is the level of: a `target` share of ``words``, or of whole ``answer``s."""

    target: float
    score: str


class Difference(NamedTuple):
    """A difference, its 95% interval and its p, named as the columns of a table."""

    difference: float
    ci_low: float
    ci_high: float
    p: float

    @classmethod
    def of(cls, estimate: Estimate) -> Self:
        """Take one whose error follows Student's t."""
        return cls(*estimate.interval(), estimate.p)


@dataclass(frozen=True)
class Threshold:
    """A threshold, or the reason that there is none.

    Attributes
    ----------
    interval : Interval
        An infinite end lies beyond the levels tested.
    flag : str
        Why there is none. Empty if there is one.
    samples : sequence of Sample
    weights : ndarray, shape (n_samples,)
        How the threshold changes with each sample's mean.
    stretch : tuple of float
        How many times as far as those weights imply the interval reaches, below and above. It
        reaches further where the curve flattens.
    is_past_hardest : bool
        Whether there is none because even the hardest level was too easy.
    curve : ndarray, shape (2, n_places), or None
        The factor's values, and the fitted scores there. Tracks have none.
    shape : dict of str to float
        That function's ``slope`` at the threshold, its ``floor`` and its ``lapse``. Without a
        threshold it is empty, since the scores then do not fix them.
    """

    interval: Interval = UNKNOWN
    flag: str = ""
    samples: Sequence[Sample] = ()
    weights: Floats = field(default_factory=lambda: np.zeros(0))
    stretch: tuple[float, float] = (1, 1)
    is_past_hardest: bool = False
    curve: Floats | None = None
    shape: dict[str, float] = field(default_factory=dict)

    def less(self, other: Self) -> Difference:
        """Return this threshold less another of its kind, which is NaN if either is missing."""
        if self.flag or other.flag:
            return Difference(np.nan, np.nan, np.nan, np.nan)
        means = Means(*self.samples, *other.samples, are_proportions=self.curve is not None)
        value = self.interval.value - other.interval.value

        def on_side(own: float, others: float) -> Estimate:
            if np.isinf(own + others):
                return Estimate(value, np.inf, np.inf)
            weights = np.concatenate([own * self.weights, -others * other.weights])
            return Estimate(value, *map(float, means.errors(weights)))

        below, above = map(on_side, self.stretch, other.stretch[::-1])
        towards_zero = below if value > 0 else above
        return Difference(value, below.interval().low, above.interval().high, towards_zero.p)


def of_curves(parts: list[pd.DataFrame], criterion: Criterion, direction: int) -> list[Threshold]:
    """Fit a psychometric function to each of some parts of a series, and find its threshold.

    Parameters
    ----------
    parts : list of DataFrame
        Rows of `Scores.trials`, scored as the criterion says, each with its ``level``.
    criterion : Criterion
    direction : {1, -1}
        1 if higher levels are easier.

    Returns
    -------
    list of Threshold
    """
    levels = np.unique(np.concatenate([part["level"] for part in parts]))[::direction]
    chance = float(np.mean(np.concatenate([part["chance"] for part in parts])))
    if round(chance, 9) >= criterion.target:
        return [Threshold(flag="guessing reaches the target")] * len(parts)
    scale = _even_scale(levels)
    places = (scale - scale[0]) / (scale[-1] - scale[0])
    along = scale[0] + _PLACES * (scale[-1] - scale[0])
    values = along if scale is levels else np.exp(along)

    by_level = []
    for part in parts:
        sample, level = Sample.of(part), part["level"].to_numpy()
        by_level.append([sample.take(np.flatnonzero(level == each)) for each in levels])
    counts = np.array([[(s.right.sum(), s.words.sum()) for s in own] for own in by_level], float)
    fits = Psychometric.fit(places, counts[..., 0], counts[..., 1], chance)
    return [
        _crossing(fit, samples, places, values, criterion.target)
        for fit, samples in zip(fits, by_level, strict=True)
    ]


def _even_scale(levels: Floats) -> Floats:
    """Return the levels, or their logarithms if those are the more evenly spaced."""

    def unevenness(values: Floats) -> float:
        return float(np.std(np.diff(values)) / np.ptp(values))

    if len(levels) > 2 and levels.min() > 0 and unevenness(np.log(levels)) < unevenness(levels):
        return np.asarray(np.log(levels))
    return levels


def _crossing(
    fit: Psychometric, samples: list[Sample], places: Floats, values: Floats, target: float
) -> Threshold:
    """Read a function's threshold. The interval holds every value that a test does not reject.

    Each test takes the error at the crossing, since that is the error which a value would have if
    it were the threshold. A value's own is too small towards the floor and the ceiling.
    """
    is_tested = np.array([len(sample.words) > 0 for sample in samples])
    if is_tested.sum() < LEAST_LEVELS:
        return Threshold(flag="too few levels")
    samples = [sample for sample in samples if len(sample.words)]
    first, *_, last = places[is_tested].round(9)
    within = (first <= _PLACES.round(9)) & (_PLACES.round(9) <= last)
    values, (fitted, weights) = values[within], fit.at(_PLACES[within])
    weights, means = weights[:, is_tested], Means(*samples)
    curve = np.array([values, fitted])
    sides = _sure_sides(means, target)
    if flag := _why_no_crossing(means, sides, fitted, weights, target):
        return Threshold(flag=flag, is_past_hardest=flag == _ABOVE, curve=curve)

    value = float(np.interp(target, fitted, values))
    nearest = np.abs(fitted - target).argmin()
    slope = float(np.gradient(fitted, values)[nearest])
    error, df = means.errors(weights[nearest])
    reach, direction = float(critical(df) * error), np.sign(slope)
    beyond = {"left": -direction * np.inf, "right": direction * np.inf}
    low, high = sorted(np.interp([target - reach, target + reach], fitted, values, **beyond))
    # A steep curve fixes its crossing poorly, but not past a level that is surely on one side.
    sure = np.interp(places[is_tested][sides != 0], _PLACES[within], values)
    low, high = sure[sure < value].max(initial=low), sure[sure > value].min(initial=high)
    straight = reach / abs(slope)
    return Threshold(
        Interval(value, low, high),
        samples=samples,
        weights=-weights[nearest] / slope,
        stretch=((value - low) / straight, (high - value) / straight),
        curve=curve,
        shape={"slope": slope, "floor": fit.floor, "lapse": 1 - fit.ceiling},
    )


def _sure_sides(means: Means, target: float) -> Floats:
    """Return 1 for each level that is shown to be above the target, −1 below it, and else 0."""
    errors, df = means.errors(np.eye(len(means.values)))
    surplus = means.values - target
    is_sure = np.abs(surplus) > critical(df, ALPHA / len(surplus)) * errors
    return np.asarray(np.sign(surplus) * is_sure)


def _why_no_crossing(
    means: Means, sides: Floats, fitted: Floats, weights: Floats, target: float
) -> str:
    if (np.diff(sides[sides != 0]) < 0).any():  # it is surely above the target, and then below it
        return "does not rise or fall steadily"
    if max(fitted[0], means.values.min()) >= target:
        return _ABOVE
    if min(fitted[-1], means.values.max()) <= target:
        return _BELOW
    error, df = means.errors(weights[-1] - weights[0])
    if fitted[-1] - fitted[0] < critical(df) * error:
        return "not shown to change"
    return ""


def of_tracks(trials: pd.DataFrame) -> Threshold:
    """Average the thresholds of some tracks, with each subject counting once.

    Leaving out only the subjects who ran to a limit would leave out the best, or the worst. So as
    many are trimmed from the other end, and the variance is Tukey and McLaughlin's (1963).

    Parameters
    ----------
    trials : DataFrame
        Rows of `Scores.trials`. Each has its ``track_number``; that track's ``direction`` and its
        ``threshold``, which is infinite at a limit and NaN if it was broken off; and its own
        ``influence`` on that.

    Returns
    -------
    Threshold
    """
    names = "subject_code", "track_number", "threshold", "influence"
    subject, track, thresholds, influence = (trials[name].to_numpy() for name in names)
    _, firsts = np.unique(track, return_index=True)
    firsts = firsts[~np.isnan(thresholds[firsts])]
    n_tracks = np.bincount(subject[firsts], minlength=subject.max() + 1)
    # A subject who ran to both limits has no mean, and nor has one with no finished track.
    by_subject = ratio(np.bincount(subject[firsts], thresholds[firsts], len(n_tracks)), n_tracks)
    ordered = np.sort(by_subject[~np.isnan(by_subject)])
    if not (count := len(ordered)):
        return Threshold(flag=BROKEN_OFF)
    trimmed = max(np.isposinf(ordered).sum(), np.isneginf(ordered).sum())
    if trimmed > _MOST_AT_A_LIMIT * count:
        at_hardest = ordered == -np.inf * trials["direction"].iloc[0]
        flag = f"{np.isinf(ordered).sum()} of {count} ran to a limit"
        return Threshold(flag=flag, is_past_hardest=bool(at_hardest.mean() > 0.5))
    kept = ordered[trimmed : count - trimmed]
    pulled_in = by_subject.clip(kept[0], kept[-1])

    counted = np.flatnonzero(~np.isnan(thresholds) & ~np.isnan(by_subject[subject]))
    subject = subject[counted]
    share = 1 / np.bincount(subject)[subject]
    own = pulled_in[subject] - np.nanmean(pulled_in) + influence[counted]
    right = share * (kept.mean() + own * count / len(kept))
    sample = Sample.of(trials).take(counted)._replace(right=right, words=share)
    interval = Means(sample, are_proportions=False).estimate([1]).interval()
    return Threshold(interval, samples=[sample], weights=np.ones(1))
