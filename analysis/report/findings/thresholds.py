"""Thresholds, and what the picture is worth, in plain sentences."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL


def of_benefit(results: Results) -> Iterator[Finding]:
    """Yield what each picture adds to the sound, for the lead observer."""
    rows = results.rows("benefit", observer=results.lead)
    if rows.empty:
        return
    # Each series is judged by its shift if that is shown, and otherwise by its share.
    effect = rows["benefit"].where(rows["p_holm"] < ALPHA)
    effect = effect.fillna(rows["share"].where(rows["p_share_holm"] < ALPHA))
    clauses = [
        f"{verb} {w.who(results.lead)} with {w.listed(map(_bracketed, some['series']), 4)}"
        for verb, some in (("helped", rows[effect > 0]), ("hindered", rows[effect < 0]))
        if len(some)
    ]
    finding = Finding(f"The picture is not shown to add to the sound for {w.who(results.lead)}.")
    if clauses:
        headline = f"Against the sound alone, the picture {', and '.join(clauses)}."
        finding = Finding(headline, claims={Claim.VISUAL_BENEFIT})
    elif rows[["p", "p_share"]].isna().all(axis=None):
        finding = Finding(f"What the picture adds for {w.who(results.lead)} cannot be tested.")
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(f"With {row.series}: {'; '.join(_worth(row))}.")
    yield finding
    yield from _of_independence(rows.dropna(subset="p_excess"))


def _bracketed(series: str) -> str:
    return f"({series})" if ", " in series else series


def _worth(row: Any) -> Iterator[str]:
    if not row.flag:
        shift = _with_interval(row.benefit, row.benefit_ci_low, row.benefit_ci_high, row.factor)
        yield f"a benefit of {shift}{_p(row.p_holm)}"
    elif not math.isnan(row.more_than):
        bound = w.amount(row.more_than, row.factor)
        yield f"the score never fell to the target, so the benefit is more than about {bound}"
    else:
        yield f"no shift can be measured ({row.flag})"
    if not math.isnan(row.share):
        ends = w.span(row.share_ci_low, row.share_ci_high, 100, 1)
        share = f"a share of {w.percent(row.share)} of what the sound alone missed"
        yield f"{share} (95% CI {ends}){_p(row.p_share_holm)}"


def _of_independence(rows: pd.DataFrame) -> Iterator[Finding]:
    if rows.empty:
        return
    shown = rows[rows["p_excess_holm"] < ALPHA]
    clauses = [
        f"{side} with {w.listed(map(_bracketed, some['series']), 4)}"
        for side, some in (("more", shown.query("excess > 0")), ("less", shown.query("excess < 0")))
        if len(some)
    ]
    finding = Finding("Both senses together are not shown to differ from two independent ones.")
    if clauses:
        finding = Finding(
            f"Against two independent senses, both together scored {', and '.join(clauses)}.",
            claims={Claim.NOT_INDEPENDENT},
        )
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(
            f"With {row.series}: {w.percent(row.heard)} by ear and {w.percent(row.seen)} by eye "
            f"predict {w.percent(row.independent)}, and both gave {w.percent(row.both)} (95% CI of "
            f"the difference {w.span(row.excess_ci_low, row.excess_ci_high, 100, 1)} points)"
            f"{_p(row.p_excess_holm)}."
        )
    yield finding


def of_series(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's thresholds over the first factor, and those shown to differ."""
    rows = results.rows("thresholds", observer=results.lead)
    if rows.empty:
        return
    first = rows.iloc[0]
    rows = rows[(rows["factor"] == first.factor) & (rows["method"] == first.method)]
    found = rows["threshold"].dropna()
    goal = f"{w.who(results.lead)} got {w.criterion(first, results.unit)} right"
    if found.empty:
        finding = Finding(f"There is no threshold: no {first.factor} is found at which {goal}.")
    else:
        ends = dict.fromkeys(w.amount(end, first.factor) for end in (found.min(), found.max()))
        verb = "ran from" if len(ends) > 1 else "was"
        finding = Finding(f"The {first.factor} at which {goal} {verb} {' to '.join(ends)}.")
    for row in rows.head(MOST_POINTS).itertuples():
        said = f"no threshold ({row.flag})"
        if not row.flag:
            said = _with_interval(row.threshold, row.ci_low, row.ci_high, row.factor)
        finding.add(f"{'Over all' if row.series == ALL else f'With {row.series}'}: {said}.")
    tracks = results.rows("tracks", observer=results.lead)
    if len(tracks) and len(flags := tracks.loc[tracks["flag"] != "", "flag"].value_counts()):
        counts = w.listed(f"{count} {flag}" for flag, count in flags.items())
        finding.add(f"Of {w.counted(len(tracks), 'track')}, some have no threshold: {counts}.")
    yield finding
    yield from _of_differences(results.rows("threshold_contrasts", observer=results.lead))


def _of_differences(rows: pd.DataFrame) -> Iterator[Finding]:
    if (rows := rows.dropna(subset="p")).empty:
        return
    shown = rows[rows["p_holm"] < ALPHA]
    tested = f"{w.counted(len(rows), 'comparison')} of series or groups"
    finding = Finding(f"In {tested}, no two thresholds are shown to differ.")
    if len(shown):
        headline = f"Of {tested}, {len(shown)} showed a difference in threshold."
        finding = Finding(headline, claims={Claim.THRESHOLDS_DIFFER})
    for row in (shown if len(shown) else rows).head(MOST_POINTS).itertuples():
        where = "" if row.series in ("", ALL) else f", with {row.series}"
        size = _with_interval(row.difference, row.ci_low, row.ci_high, row.factor)
        names = f"{_bracketed(row.a)} less {_bracketed(row.b)}"
        finding.add(f"Over {row.factor}{where}, {names}: {size}{_p(row.p_holm)}.")
    yield finding


def of_visits(results: Results) -> Iterator[Finding]:
    """Yield the lead panel's change from its first visit."""
    rows = results.rows("visits", observer=results.lead)
    if rows.empty or (rows := rows.dropna(subset="p")).empty:
        return
    shown = rows[rows["p_holm"] < ALPHA]
    finding = Finding("No change between visits is shown.")
    if len(shown):
        finding = Finding(
            f"Results changed between visits, in {len(shown)} of "
            f"{w.counted(len(rows), 'comparison')}.",
            claims={Claim.VISITS_DIFFER},
        )
    for row in (shown if len(shown) else rows).head(MOST_POINTS).itertuples():
        if row.measure == "accuracy":
            ends = w.span(row.ci_low, row.ci_high, 100, 1)
            size = f"{w.number(100 * row.difference, 1)} points (95% CI {ends})"
        else:
            size = _with_interval(row.difference, row.ci_low, row.ci_high, row.factor)
        where = "over all" if row.of == ALL else f"with {row.of}"
        finding.add(
            f"{w.capital(row.measure)} {where}, visit {row.session} less visit {row.first}: "
            f"{size}{_p(row.p_holm)}."
        )
    yield finding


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
            f"was {w.number(row.difference)} (95% CI {w.span(row.ci_low, row.ci_high)})"
            f"{_p(row.p_holm)}."
        )
        yield finding


def _with_interval(value: float, low: float, high: float, factor: str) -> str:
    return f"{w.amount(value, factor)} (95% CI {w.span(low, high, 1, w.decimals(factor))})"


def _p(p: float) -> str:
    return "" if math.isnan(p) else f", {w.p_is(p)}"
