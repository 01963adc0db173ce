"""The results in plain sentences, each with its numbers.

A number is a measurement, and comes with its interval. A statement in words is a `Claim`, and is
made only when a corrected test bears it out.
"""

from eigenlips.analysis.report.findings import (
    accuracy,
    agreement,
    confusions,
    contrasts,
    curves,
    effects,
    features,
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
    found = [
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
    subjects = results.rows("accuracy", observer=results.lead)["subjects"]
    if results.lead in results.scores.panels and (subjects == 1).all():
        for finding in found:
            if finding.claims:  # its tests allow for items alone
                finding.headline += " This holds for the one subject, not for others."
    return found
