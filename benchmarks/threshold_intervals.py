"""Studies in noise, in which to count how often each 95% interval holds the true value."""

import numpy as np
from drawn_trials import Listeners, draw_tracks

from eigenlips.analysis import AnalysisSettings
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.senses import Senses
from eigenlips.analysis.measures.benefit import benefit_tables
from eigenlips.analysis.measures.thresholds import find_sweeps
from eigenlips.analysis.measures.tracks import find_tracks
from eigenlips.analysis.measures.visits import visit_tables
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
_SETTINGS = AnalysisSettings()


def _holds(row, name, truth):
    """Return 1 or 0, or NaN if there is no interval."""
    low, high = row[f"{name}ci_low"], row[f"{name}ci_high"]
    return np.nan if np.isnan(low) else float(low <= truth <= high)


def _analysed(trials):
    scores = scores_of(trials)
    sweeps = find_sweeps(scores, list(find_tracks(scores)), _SETTINGS)
    rows = {sweep.series.name: sweep.row(sweep.threshold) for sweep in sweeps}
    tables = benefit_tables(scores, sweeps, Senses.of(Design.of(scores), _SETTINGS))
    return rows["picture=none"], rows["picture=original"], tables | visit_tables(scores, sweeps)


def at_fixed_levels(seed, name, number):
    """Return whether each interval of one study of `LISTENERS` holds the truth."""
    listeners = LISTENERS[name]
    heard, both, tables = _analysed(listeners.draw(stream(seed, name, number)))
    benefit = tables["benefit"].iloc[0]
    one_level = tables["benefit_by_level"].set_index("value").loc[-12]
    a, v, av = (listeners.accuracy(senses, listeners.snrs) for senses in ("A", "V", "AV"))
    independent, at = 1 - (1 - a) * (1 - v) / 0.9, listeners.snrs.index(-12)
    by_ear, with_both = listeners.threshold("A"), listeners.threshold("AV")
    return {
        "threshold, sound alone": _holds(heard, "", by_ear),
        "threshold, both senses": _holds(both, "", with_both),
        "benefit in dB": _holds(benefit, "benefit_", by_ear - with_both),
        "share, over the levels": _holds(benefit, "share_", np.mean(av - a) / np.mean(1 - a)),
        "share, at −12 dB": _holds(one_level, "share_", (av - a)[at] / (1 - a)[at]),
        "independent senses": _holds(benefit, "independent_", independent.mean()),
        "excess over them": _holds(benefit, "excess_", np.mean(av - independent)),
    }


def on_tracks(seed, name, number):
    """Return the same of one study of `TRACKS`, with two visits."""
    thresholds, subjects = TRACKS[name]
    rng, learning = stream(seed, name, number), (-LEARNING / 2, LEARNING / 2)
    heard, both, tables = _analysed(
        draw_tracks(rng, thresholds, subjects=subjects, learning=learning)
    )
    by_ear, with_both = thresholds.values()
    visits = tables["visits"].set_index("of")
    return {
        "threshold, sound alone": _holds(heard, "", by_ear),
        "threshold, both senses": _holds(both, "", with_both),
        "benefit in dB": _holds(tables["benefit"].iloc[0], "benefit_", by_ear - with_both),
        "change between visits": _holds(visits.loc["picture=none"], "", -LEARNING),
    }
