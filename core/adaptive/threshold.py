"""The threshold of one adaptive track, whichever rule moved it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from statistics import NormalDist
from typing import Literal

import numpy as np

from eigenlips.numerics.arrays import Floats

# What the psychometric function may be like. Its width is log-normal, with this median and spread.
_ANSWERS_WIDTH = 1.6, 0.4  # dB: the median is a slope of 15% a dB, as of digits in noise
_WORDS_WIDTH = 2.0, 0.5  # dB: the share of words rises more slowly than that of whole answers
_WIDTH_IN_LEVELS = 1.0, 0.55
_QUANTILES = np.array([NormalDist().inv_cdf((n + 0.5) / 13) for n in range(13)])
_FLOORS = np.array([0.0, 0.02, 0.1, 0.3])  # guessing and lip reading, as shares of the target
_LAPSES = np.array([0.005, 0.02])
_BEYOND = 3  # levels past each end at which the threshold may lie
_FINENESS = 0.1  # levels between the thresholds that are weighed
_TRIALS_AT_A_LIMIT = 4
_MOST_LOGITS = 50


@dataclass(frozen=True)
class TrackThreshold:
    """Where one track's score crosses its target.

    Attributes
    ----------
    threshold : float
        In the factor's units. NaN if the track ran to a limit.
    ci_low, ci_high : float
        The 95% credible interval, as far as the track's levels reach. NaN with the threshold.
    limit : {"hardest", "easiest"} or None
        The end of its levels that the track ran to, if it did.
    influences : tuple of float
        How far each trial pulls the threshold, to first order. Empty at a limit.
    """

    threshold: float
    ci_low: float
    ci_high: float
    limit: Literal["hardest", "easiest"] | None
    influences: tuple[float, ...] = field(default=(), repr=False)


def track_threshold(
    shown: Sequence[float],
    scores: Sequence[float],
    *,
    levels: Sequence[float],
    target: float = 0.5,
    n_scored: int = 1,
    in_decibels: bool = False,
) -> TrackThreshold:
    """Estimate a threshold as its posterior mean, from all of a track's trials.

    The psychometric function is logistic over the levels' places, so that channels which double
    are as evenly spaced as decibels. Its width, floor and lapses are integrated out.

    Parameters
    ----------
    shown : sequence of float, shape (n_trials,)
        Each trial's level.
    scores : sequence of float, shape (n_trials,)
        Each trial's score from 0 to 1: whether the whole answer was right, or the share of words.
    levels : sequence of float
        All the track's levels, from the hardest to the easiest.
    target : float
        The score that the threshold is the level of.
    n_scored : int
        The number of words in a trial if each is scored, or else 1.
    in_decibels : bool
        Whether the levels are signal-to-noise ratios, over which the usual slope is known.

    Returns
    -------
    TrackThreshold

    Examples
    --------
    >>> levels = range(-20, 1, 2)
    >>> round(track_threshold([-10, -12] * 12, [1, 0] * 12, levels=levels).threshold)
    -11
    >>> track_threshold([-20] * 24, [1] * 24, levels=levels).limit
    'hardest'
    """
    places = [list(levels).index(level) for level in shown]
    n_trials = np.bincount(places, minlength=len(levels))
    n_right = np.bincount(places, np.asarray(scores, float), minlength=len(levels))
    every_place = np.arange(len(levels))
    last = len(levels) - 1

    width, spread = _WIDTH_IN_LEVELS
    if in_decibels:
        width, spread = _ANSWERS_WIDTH if n_scored == 1 else _WORDS_WIDTH
        width /= float(np.median(np.abs(np.diff(levels))))
    candidates, log_right, log_wrong = _functions(len(levels), target, width, spread)
    log_likelihood = n_scored * (log_right @ n_right + log_wrong @ (n_trials - n_right))
    joint = np.exp(log_likelihood - log_likelihood.max())
    joint /= joint.sum()
    posterior = joint.sum(axis=(1, 2, 3))
    mean = posterior @ candidates

    stayed = n_trials >= _TRIALS_AT_A_LIMIT
    if mean < 0 or (stayed[0] and n_right[0] >= target * n_trials[0]):
        return TrackThreshold(math.nan, math.nan, math.nan, "hardest")
    if mean > last or (stayed[last] and n_right[last] <= target * n_trials[last]):
        return TrackThreshold(math.nan, math.nan, math.nan, "easiest")
    bounds = np.interp([0.025, 0.975], posterior.cumsum(), candidates + _FINENESS / 2)
    low, high = sorted(np.interp(bounds, every_place, levels).tolist())

    # A trial's pull is the posterior covariance of the threshold with its log likelihood.
    deviations = joint * (candidates - mean)[:, None, None, None]
    if_right, if_wrong = (np.tensordot(deviations, logs, 4) for logs in (log_right, log_wrong))
    pulls = n_scored * (if_wrong[places] + (if_right - if_wrong)[places] * scores)
    step = np.interp(mean, every_place, np.gradient(np.asarray(levels, float)))
    threshold = float(np.interp(mean, every_place, levels))
    return TrackThreshold(threshold, low, high, None, tuple((step * pulls).tolist()))


@lru_cache(maxsize=4)
def _functions(
    n_levels: int, target: float, usual_width: float, spread: float
) -> tuple[Floats, Floats, Floats]:
    """Return the candidate thresholds, and the log chances of a right and of a wrong answer.

    The chances are by threshold, width, floor, lapse rate and place.
    """
    candidates = np.arange(-_BEYOND, n_levels - 1 + _BEYOND, _FINENESS)
    widths, lapses = usual_width * np.exp(spread * _QUANTILES), _LAPSES.clip(max=(1 - target) / 2)
    threshold, width, floor, lapse, place = np.ix_(
        candidates, widths, _FLOORS * target, lapses, np.arange(n_levels)
    )
    logits = np.log((target - floor) / (1 - lapse - target)) + (place - threshold) / width
    right = floor + (1 - lapse - floor) / (1 + np.exp(-logits.clip(min=-_MOST_LOGITS)))
    return candidates, np.log(right), np.log1p(-right)
