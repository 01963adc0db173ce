"""Subjects' change between visits, and their confidence, in plain sentences."""

from collections.abc import Iterator
from typing import Any

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL


def between_visits(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead panel's change from its first visit."""
    rows = results.rows("visits", observer=results.lead)
    if rows.empty or (rows := rows.dropna(subset="p")).empty:
        return
    shown = rows[rows["p_holm"] < ALPHA]
    first = _change(next((shown if len(shown) else rows).itertuples()), names)
    finding = Finding(f"No change between visits is shown. {first}")
    if len(shown):
        compared = w.counted(len(rows), "comparison")
        headline = f"Results changed between visits, in {len(shown)} of {compared}. {first}"
        finding = Finding(headline, claims={Claim.VISITS_DIFFER})
    for row in rows.head(MOST_POINTS).itertuples():
        if (change := _change(row, names)) != first:
            finding.add(change)
    yield finding.answering("Did the results change between visits?", "visits")


def _change(row: Any, names: Names) -> str:
    if row.measure == "accuracy":
        measure, before, after = "Accuracy", w.percent(row.before), w.percent(row.after)
        size = f"{w.number(100 * row.difference, 1)} points "
        size += w.tested(row.ci_low, row.ci_high, row.p_holm, 100, 1)
    else:
        measure = f"The threshold {names.factor(row.factor)}"
        before, after = w.amount(row.before, row.factor), w.amount(row.after, row.factor)
        size = w.amount_within(row.difference, row.ci_low, row.ci_high, row.factor, row.p_holm)
    where = "" if row.of == ALL else f" with {names.quoted(row.of)}"
    return (
        f"{measure}{where} was {before} at visit {row.first} and {after} at visit {row.session}, "
        f"a change of {size}."
    )


def of_confidence(results: Results) -> Iterator[Finding]:
    """Yield whether the lead panel's ratings followed its answers."""
    for row in results.rows("confidence_insight", observer=results.lead).itertuples():
        finding = Finding("Confidence is not shown to differ between right and wrong answers.")
        if row.p_holm < ALPHA:
            side = "more" if row.difference > 0 else "less"
            headline = f"{w.capital(w.who(row.observer))} were {side} confident when right."
            finding = Finding(headline, claims={Claim.CONFIDENCE})
        finding.add(
            "Within a subject and condition, the rating of a right answer less that of a wrong one "
            f"was {w.number(row.difference)} {w.tested(row.ci_low, row.ci_high, row.p_holm)}."
        )
        yield finding
