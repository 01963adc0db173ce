"""The contrasts in plain sentences."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import capital, counted, listed, number, p_is, span, who
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL

_Where = Callable[[pd.DataFrame], str]
_CLAIMS = {
    "conditions": (Claim.CONDITIONS_DIFFER, Claim.CONDITIONS_EQUIVALENT),
    "observers": (Claim.OBSERVERS_DIFFER, Claim.OBSERVERS_EQUIVALENT),
    "groups": (Claim.GROUPS_DIFFER, Claim.GROUPS_EQUIVALENT),
}
_PAPERS_FACTORS = {"picture", "channels", "split"}


def between_conditions(results: Results) -> Iterator[Finding]:
    """Yield a finding for each factor that pairs differ in, and one on what is left open."""
    rows = results.rows("contrasts", observer=results.lead, family="conditions")
    margin = _margin(results)
    for question, asked in rows.groupby("question", sort=False):
        if action := _papers_question(question, asked, results.design):
            headline = _effect(asked, *action, margin)
            yield Finding(headline, _points(asked, margin), _claims(asked))
        elif question in ("chosen", "condition"):
            yield _tally(asked, "between conditions", margin)
        else:
            yield _tally(asked, f"of conditions that differ in {question}", margin)

    undecided = rows[rows["verdict"] == "undecided"]
    if len(sizes := undecided.groupby(["subjects_needed", "items_needed"]).size()):
        finding = Finding(
            f"No significant difference does not mean none: in {len(undecided)} of "
            f"{counted(len(rows), 'comparison')} of conditions, it is not shown to be under "
            f"{margin} points either."
        )
        for (subjects, items), count in sizes.items():
            which = f" ({count} of these comparisons)" if count < len(undecided) else ""
            finding.add(
                f"If there truly is none, showing that with 80% power takes about {subjects:,} "
                f"subjects and {items:,} items a condition{which}."
            )
        yield finding


def between_observers(results: Results) -> Iterator[Finding]:
    """Yield the lead observer against the machines, over all conditions where that can be done."""
    rows = results.rows("contrasts", observer=results.lead, family="observers")
    if rows.empty:
        return
    only_condition = ~rows["b"].duplicated(keep=False)
    overall = rows[(rows["condition"] == ALL) | only_condition]
    has_overall = len(overall) == rows["b"].nunique()
    shown = overall if has_overall else rows
    clauses = [
        f"{_size(some)} points {side} {listed(f'“{name}”' for name in some['b'].unique())}"
        for side, some in _different(shown, "above", "below")
    ]
    if clauses:
        outcome = f"scored {', and '.join(clauses)}"
        scope = "" if has_overall else " in some conditions"
    else:
        outcome = f"did not differ significantly from {listed(map(who, shown['b'].unique()), 3)}"
        scope = " over the conditions together" if len(shown) < len(rows) else ""
    headline = f"On the same clips, {who(results.lead)} {outcome}{scope}."
    finding = Finding(headline, _points(shown, _margin(results)), _claims(rows))

    first_machine = rows["b"].iloc[0]
    by_condition = rows[(rows["b"] == first_machine) & ~rows.index.isin(shown.index)]
    for side, some in _different(by_condition, "above", "below"):
        finding.add(
            f"In {listed(some['condition'], 6)}, {who(results.lead)} scored {_size(some)} "
            f"points {side} {who(first_machine)} (each p < 0.05)."
        )
    yield finding


def between_groups(results: Results) -> Iterator[Finding]:
    """Yield one group of subjects against another."""
    if len(rows := results.rows("contrasts", observer=results.lead, family="groups")):
        yield _tally(rows, "between groups", _margin(results))


def _margin(results: Results) -> str:
    return f"{100 * results.settings.margin:g}"


def _claims(rows: pd.DataFrame) -> set[Claim]:
    """Return the claims that the verdicts of one family's contrasts make."""
    differ, equivalent = _CLAIMS[rows["family"].iloc[0]]
    made = {
        "different": {differ},
        "equivalent": {equivalent},
        "different, within the margin": {differ, equivalent},
    }
    return {claim for verdict in set(rows["verdict"]) for claim in made.get(verdict, ())}


def _different(rows: pd.DataFrame, up: str, down: str) -> list[tuple[str, pd.DataFrame]]:
    """Return the contrasts that are significantly above zero, and below, each under its word."""
    rows = rows[rows["verdict"].str.startswith("different")]
    sides = [(up, rows[rows["difference"] > 0]), (down, rows[rows["difference"] < 0])]
    return [(word, some) for word, some in sides if len(some)]


def _effect(rows: pd.DataFrame, action: str, where: _Where, margin: str) -> str:
    if (rows["verdict"] == "untestable").all():
        return f"The effect of {action} cannot be tested with these data."
    clauses = [
        f"{verb} accuracy by {_size(some)} points {where(some)}"
        for verb, some in _different(rows, "raised", "lowered")
    ]
    if len(same := rows[rows["verdict"] == "equivalent"]):
        clauses.append(f"changed accuracy by less than {margin} points {where(same)}")
    if not clauses:
        return f"No single comparison settles whether {action} changes accuracy."
    sentence = f"{capital(action)} {', and '.join(clauses)}."
    if unsettled := rows["verdict"].isin(("undecided", "untestable")).sum():
        verb = "is" if unsettled == 1 else "are"
        sentence += f" {counted(unsettled, 'other comparison')} {verb} not settled."
    return sentence


def _tally(rows: pd.DataFrame, topic: str, margin: str) -> Finding:
    points = _points(rows, margin)
    if len(rows) == 1:
        return Finding(points[0], claims=_claims(rows))
    different = rows["verdict"].str.startswith("different").sum()
    same = rows["verdict"].isin(("equivalent", "different, within the margin")).sum()
    headline = (
        f"Of {len(rows)} comparisons {topic}, {different or 'none'} showed a difference, and "
        f"{same or 'none'} showed equivalence within {margin} points."
    )
    return Finding(headline, points, _claims(rows))


def _size(rows: pd.DataFrame) -> str:
    sizes = 100 * rows["difference"].abs()
    least, most = number(sizes.min(), 0), number(sizes.max(), 0)
    return least if least == most else f"{least} to {most}"


def _papers_question(factor: str, rows: pd.DataFrame, design: Design) -> tuple[str, _Where] | None:
    """Return what was done in some contrasts, and a way to say where, if they are the papers'."""
    if not design.is_ours or "channels" not in design.levels:
        return None
    picture, channels = design.levels["picture"], design.levels["channels"]
    if (picture[rows["a"]] != "pca").any():
        return None

    def steps(some: pd.DataFrame) -> str:
        ends = sorted(set(zip(channels[some["b"]], channels[some["a"]], strict=True)))
        return f"({listed((f'from {few:g} to {many:g}' for few, many in ends), 4)})"

    def counts(some: pd.DataFrame) -> str:
        return f"at {listed(f'{count:g}' for count in sorted(set(channels[some['a']])))} channels"

    def conditions(some: pd.DataFrame) -> str:
        return f"in {listed(some['a'], 5)}"

    if factor == "picture" and (picture[rows["b"]] == "original").all():
        return "coding the original", conditions
    if not _PAPERS_FACTORS.issuperset(design.among(list(rows["a"])).factors):
        return None  # a channel count would not say which conditions are meant
    actions = {
        "channels": ("adding channels", steps),
        "split": ("being in the coder’s training set", counts),
    }
    return actions.get(factor)


def _points(rows: pd.DataFrame, margin: str) -> list[str]:
    shown = rows.sort_values("p").head(MOST_POINTS).sort_index()
    points = [_sentence(row, margin) for row in shown.itertuples()]
    if more := len(rows) - len(shown):
        points.append(f"These have the smallest p; the tables hold {more} more.")
    return points


def _sentence(row: Any, margin: str) -> str:
    a, b = (who(row.a), who(row.b)) if row.family == "observers" else (row.a, row.b)
    where = {"": "", ALL: "Over all conditions, "}.get(row.condition, f"In {row.condition}, ")
    side, other_side, low, high = "above", "below", row.ci_low, row.ci_high
    if row.difference < 0:
        side, other_side, low, high = "below", "above", -row.ci_high, -row.ci_low
    sentence = f"{where}{a} scored {number(100 * abs(row.difference), 1)} points {side} {b}"
    if row.verdict == "untestable":
        return f"{sentence}; no test can be computed."

    interval = span(low, high, 100, 1)
    if low < 0:
        interval = f"{number(-100 * low, 1)} {other_side} to {number(100 * high, 1)} {side}"
    sentence += f" (95% CI {interval}; {p_is(row.p_holm)})"
    if row.verdict == "different":
        return f"{sentence}."
    if row.verdict == "undecided":
        return f"{sentence}: not settled."
    return f"{sentence}: equivalent within {margin} points ({p_is(row.p_equivalence_holm)})."
