"""Studies in noise, in which to count how often each 95% interval holds the true value."""

from functools import cache

import numpy as np
import pandas as pd
from drawn_trials import Listeners, draw_tracks

from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.analysis.inference.threshold import Criterion, of_curves, of_tracks
from eigenlips.analysis.measures.benefit import gains
from eigenlips.analysis.measures.tracks import subjects_tracks, trials_of_tracks
from eigenlips.analysis.trials.preparation import scores_of
from eigenlips.numerics.seeds import stream

LISTENERS = {
    "10 subjects, 12 items": Listeners(),
    "same items, steep": Listeners(design="same", items=24, slope=1.0, benefit=2),
    "26 subjects, rotated": Listeners(design="rotated", subjects=26, items=8, lip_reading=0.1),
    "5 subjects, 8 items": Listeners(subjects=5, items=8, benefit=3),
}
TRACKS = {
    "10 subjects": ({"none": -10, "original": -15}, 10),
    "24 subjects": ({"none": -10, "original": -15}, 24),
    "12 subjects, some at the limit": ({"none": -10, "original": -21}, 12),
}
LEARNING = 1.0
_SAMPLE_COLUMNS = "subject_code", "item_code", "right", "words"


def _within(low, high, truth):
    """Return 1 or 0, or NaN if there is no interval."""
    return np.nan if np.isnan(low) else float(low <= truth <= high)


def _holds(row, name, truth):
    return _within(row[f"{name}ci_low"], row[f"{name}ci_high"], truth)


@cache
def _threshold(name, senses, target):
    return LISTENERS[name].threshold(senses, target)


def at_fixed_levels(seed, name, number):
    """Return whether each interval of one study of `LISTENERS` holds the truth.

    Its trials come ready scored, since reading a table takes several times as long as the rest.
    """
    listeners = LISTENERS[name]
    subject, condition, item, is_right = listeners.marks(stream(seed, name, number))
    sense, place = np.divmod(condition, len(listeners.snrs))
    trials = Sample(subject, item, is_right.sum(axis=1), np.full(len(item), 3))
    table = pd.DataFrame(dict(zip(_SAMPLE_COLUMNS, trials, strict=True)))
    table = table.assign(level=np.array(listeners.snrs, float)[place], chance=0.1)
    held = {}
    for target in (0.5, 0.8):
        parts = [table[sense == 0], table[sense == 1]]
        heard, both = of_curves(parts, Criterion(target, "words"), direction=1)
        by_ear, with_both = _threshold(name, "A", target), _threshold(name, "AV", target)
        held[f"{target:.0%} threshold, sound alone"] = _within(*heard.interval[1:], by_ear)
        held[f"{target:.0%} threshold, both senses"] = _within(*both.interval[1:], with_both)
        held[f"benefit in dB at {target:.0%}"] = _within(*heard.less(both)[1:3], by_ear - with_both)

    *cells, seen = (trials.take(np.flatnonzero(condition == k)) for k in np.unique(condition))
    n_levels, at = len(listeners.snrs), listeners.snrs.index(-12)
    levels = [(cells[n_levels + k], cells[k], seen) for k in range(n_levels)]
    over_all, at_one = gains(levels, 0.1), gains([levels[at]], 0.1)
    a, v, av = (listeners.accuracy(senses, listeners.snrs) for senses in ("A", "V", "AV"))
    independent = 1 - (1 - a) * (1 - v) / 0.9
    return held | {
        "share, over the levels": _holds(over_all, "share_", np.mean(av - a) / np.mean(1 - a)),
        "share, at −12 dB": _holds(at_one, "share_", (av - a)[at] / (1 - a)[at]),
        "independent senses": _holds(over_all, "independent_", independent.mean()),
        "excess over them": _holds(over_all, "excess_", np.mean(av - independent)),
    }


def on_tracks(seed, name, number):
    """Return the same of one study of `TRACKS`, with two visits."""
    thresholds, subjects = TRACKS[name]
    rng, learning = stream(seed, name, number), (-LEARNING / 2, LEARNING / 2)
    scores = scores_of(draw_tracks(rng, thresholds, subjects=subjects, learning=learning))
    trials = trials_of_tracks(scores, list(subjects_tracks(scores)))
    alone = trials[trials["track"] == "none"]
    heard, both = of_tracks(alone), of_tracks(trials[trials["track"] == "original"])
    before, after = (of_tracks(visit) for _, visit in alone.groupby("session"))
    by_ear, with_both = thresholds.values()
    return {
        "threshold, sound alone": _within(*heard.interval[1:], by_ear),
        "threshold, both senses": _within(*both.interval[1:], with_both),
        "benefit in dB": _within(*heard.less(both)[1:3], by_ear - with_both),
        "change between visits": _within(*after.less(before)[1:3], -LEARNING),
    }
