"""The results in plain sentences, each with its numbers.

A number is a measurement, and comes with its interval. A statement in words is a `Claim`, and is
made only when a corrected test bears it out.
"""

from eigenlips.analysis.inference.threshold import BROKEN_OFF
from eigenlips.analysis.report.findings import (
    accuracy,
    agreement,
    benefit,
    channels,
    confounds,
    confusions,
    contrasts,
    curves,
    effects,
    features,
    subjects,
    thresholds,
)
from eigenlips.analysis.report.findings.claims import Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results


def findings(results: Results) -> list[Finding]:
    """Return the findings about the lead observer.

    Those that answer a question come first, and the very first answers the study's own.

    Parameters
    ----------
    results : Results

    Returns
    -------
    list of Finding
    """
    names = Names(results.scores)
    found = [
        *benefit.of_pictures(results, names),
        *thresholds.of_series(results, names),
        *subjects.between_visits(results, names),
    ]
    if results.lead in results.scored_observers:
        found = _with_accuracy(found, results, names)
    found += subjects.of_confidence(results)
    if results.lead in results.scores.panels and _is_one_subject(results):
        for finding in found:
            if finding.claims or finding.question:  # its tests allow for items alone
                finding.headline += " This holds for the one subject, not for others."
    found.sort(key=lambda finding: not finding.question)
    scores = results.rows("accuracy", observer=results.lead).get("accuracy", [])
    if len(scores) > 1 and min(scores) == 1:
        found[0].headline += " Every answer was right, so the task was too easy to show an effect."
    return found


def _with_accuracy(others: list[Finding], results: Results, names: Names) -> list[Finding]:
    """Put the findings on accuracy in their places among the `others`."""
    needed = list(channels.needed(results, names))
    of_design = [
        *effects.of_accuracy(results, names),
        *curves.over_factors(results, names),
        *contrasts.between_conditions(results, names),
        *accuracy.level(results, names),
    ]
    # These all ask how the conditions matter. The first may, unless a better question has done.
    asking = [finding for finding in (*needed, *of_design) if finding.question]
    kept = 2 if needed and not channels.is_all_there_is(results.design) else 1
    for finding in asking[0 if results.is_about_thresholds else kept :]:
        finding.question = ""

    caution = confounds.caution(results)
    for finding in (*others, *needed, *of_design):
        if finding.claims - {Claim.VISITS_DIFFER}:
            finding.headline += caution

    groups = list(contrasts.between_groups(results, names))
    first = [*others, *needed, *groups] if results.is_about_thresholds else needed + groups + others
    return [
        *first,
        *features.transmitted(results),
        *of_design,
        *contrasts.between_observers(results, names),
        *agreement.shared_errors(results),
        *accuracy.by_part(results),
        *effects.of_times(results, names),
        *confusions.pattern(results, names),
    ]


def _is_one_subject(results: Results) -> bool:
    """Tell whether no condition, nor the tracks, has more than one of the lead panel's subjects."""
    tracks = [t for t in results.tracks if t.observer == results.lead and t.flag != BROKEN_OFF]
    in_conditions = results.rows("accuracy", observer=results.lead).get("subjects", [])
    return max([len({track.subject for track in tracks}), *in_conditions]) <= 1
