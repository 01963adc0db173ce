"""What the picture adds to the sound, in plain sentences."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results


def of_pictures(results: Results, names: Names) -> Iterator[Finding]:
    """Yield what each picture adds to the sound, for the lead observer."""
    rows = results.rows("benefit", observer=results.lead)
    if rows.empty:
        return
    rows = rows.sort_values("channels", kind="stable")
    # One who reads lips well has a share of errors removed, but often no threshold to shift.
    by_share = bool(rows["share"].count() > rows["benefit"].count())
    finding = _verdict(rows, w.who(results.lead), names, by_share)
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(f"With {names.quoted(row.series)}: {'; '.join(_worth(row))}.")
    question = "How much does the picture add to the sound"
    if rows["channels"].nunique() > 1:
        question += ", with each number of channels"
    figure = "benefit_share" if by_share else "benefit"
    if len(rows) == 1:  # one point shows less than what it was measured from
        figure = "thresholds" if results.tracks else "psychometric"
    yield finding.answering(f"{question}?", figure)
    yield from _of_independence(rows.dropna(subset="p_excess"), names)


def _verdict(rows: pd.DataFrame, who: str, names: Names, by_share: bool) -> Finding:
    """Judge each series by its shift or its share: whichever is shown, or else is preferred."""
    has_shift = (rows["p_holm"] < ALPHA) & ~(by_share & (rows["p_share_holm"] < ALPHA))
    rows = rows.assign(has_shift=has_shift)
    effect = rows["benefit"].where(has_shift, rows["share"].where(rows["p_share_holm"] < ALPHA))
    if effect.isna().all():
        if rows[["p", "p_share"]].isna().all(axis=None):
            bounds = rows.dropna(subset="more_than")
            sizes = [f"{_size(row)} with {names.quoted(row.series)}" for row in bounds.itertuples()]
            known = f" The benefit was {w.listed(sizes, MOST_POINTS)}." if sizes else ""
            if not sizes and rows["flag"].iloc[0]:
                known = f" No shift of the threshold can be measured ({rows['flag'].iloc[0]})."
            return Finding(f"What the picture adds for {who} cannot be tested.{known}")
        return Finding(f"The picture is not shown to add to the sound for {who}.")

    clauses = []
    for verb, some in (("helped", rows[effect > 0]), ("hindered", rows[effect < 0])):
        if sizes := [f"{_size(row)} with {names.quoted(row.series)}" for row in some.itertuples()]:
            clauses.append(f"{verb} {who}. It gave {w.listed(sizes, MOST_POINTS)}")
    headline = f"Against the sound alone, the picture {'. It '.join(clauses)}."
    rest = rows[effect.isna()]
    for row in rest.dropna(subset="more_than").head(2).itertuples():
        headline += f" With {names.quoted(row.series)} it was {_size(row)}, which is not tested."
    if len(unshown := rest.loc[rest["more_than"].isna(), "series"]):
        each = (f"with {names.quoted(series)}" for series in unshown)
        headline += f" No benefit is shown {w.listed(each, 4)}."
    if has_shift.any() and w.is_in_decibels(rows["factor"].iloc[0]):
        headline += " The decibels are how much more noise gave the same score."
    return Finding(headline, claims={Claim.VISUAL_BENEFIT})


def _size(row: Any) -> str:
    if row.has_shift:
        return w.amount(row.benefit, row.factor)
    if row.p_share_holm < ALPHA:
        return f"{w.percent(abs(row.share))} {'fewer' if row.share > 0 else 'more'} errors"
    return f"more than about {w.amount(row.more_than, row.factor)}"


def _worth(row: Any) -> Iterator[str]:
    if not row.flag:
        ends = row.benefit_ci_low, row.benefit_ci_high
        yield f"a benefit of {w.amount_within(row.benefit, *ends, row.factor, row.p_holm)}"
    elif not math.isnan(row.more_than):
        bound = w.amount(row.more_than, row.factor)
        yield f"the score never fell to the target, so the benefit is more than about {bound}"
    else:
        yield f"no shift of the threshold can be measured ({row.flag})"
    if not math.isnan(row.share):
        ends_and_p = w.tested(row.share_ci_low, row.share_ci_high, row.p_share_holm, 100, 1)
        yield f"it removed {w.percent(row.share)} of the errors made by ear {ends_and_p}"


def _of_independence(rows: pd.DataFrame, names: Names) -> Iterator[Finding]:
    if rows.empty:
        return
    shown = rows[rows["p_excess_holm"] < ALPHA]
    sides = {"better": shown[shown["excess"] > 0], "worse": shown[shown["excess"] < 0]}
    clauses = [
        f"{side} with {w.listed(map(names.quoted, some['series']), 4)}"
        for side, some in sides.items()
        if len(some)
    ]
    finding = Finding("Ear and eye together are not shown to differ from two independent senses.")
    if clauses:
        finding = Finding(
            f"Against two independent senses, ear and eye together did {', and '.join(clauses)}.",
            claims={Claim.NOT_INDEPENDENT},
        )
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(
            f"With {names.quoted(row.series)}: {w.percent(row.heard)} by ear and "
            f"{w.percent(row.seen)} by eye predict {w.percent(row.independent)}. Both gave "
            f"{w.percent(row.both)}, a difference of {w.number(100 * row.excess, 1)} points "
            f"{w.tested(row.excess_ci_low, row.excess_ci_high, row.p_excess_holm, 100, 1)}."
        )
    yield finding
