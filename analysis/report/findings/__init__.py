"""The results in plain sentences, each with its numbers.

A number is a measurement, and comes with its interval. A statement in words is a `Claim`, and is
made only when a corrected test bears it out.
"""

from eigenlips.analysis.inference.threshold import BROKEN_OFF
from eigenlips.analysis.report.findings import (
    accuracy,
    agreement,
    confusions,
    contrasts,
    curves,
    effects,
    features,
    thresholds,
)
from eigenlips.analysis.report.findings.claims import Finding
from eigenlips.analysis.results import Results


def findings(results: Results) -> list[Finding]:
    """Return the findings about the lead observer, in the order of the papers' questions.

    Parameters
    ----------
    results : Results

    Returns
    -------
    list of Finding
    """
    of_thresholds = [*thresholds.of_benefit(results), *thresholds.of_series(results)]
    found = _of_accuracy(results) if results.lead in results.scored_observers else []
    found = of_thresholds + found if results.is_about_thresholds else found + of_thresholds
    found += [*thresholds.of_visits(results), *thresholds.of_confidence(results)]
    if results.lead in results.scores.panels and _is_one_subject(results):
        for finding in found:
            if finding.claims:  # its tests allow for items alone
                finding.headline += " This holds for the one subject, not for others."
    return found


def _is_one_subject(results: Results) -> bool:
    """Tell whether no condition, nor the tracks, has more than one of the lead panel's subjects."""
    tracks = [t for t in results.tracks if t.observer == results.lead and t.flag != BROKEN_OFF]
    in_conditions = results.rows("accuracy", observer=results.lead).get("subjects", [])
    return max([len({track.subject for track in tracks}), *in_conditions]) <= 1


def _of_accuracy(results: Results) -> list[Finding]:
    return [
        *accuracy.level(results),
        *accuracy.by_part(results),
        *effects.of_accuracy(results),
        *contrasts.between_conditions(results),
        *curves.over_factors(results),
        *effects.of_times(results),
        *contrasts.between_groups(results),
        *contrasts.between_observers(results),
        *agreement.shared_errors(results),
        *confusions.pattern(results),
        *features.transmitted(results),
    ]
