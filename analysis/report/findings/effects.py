"""Main effects and interactions, of accuracy and of response times, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.accuracy import lowest_and_highest
from eigenlips.analysis.report.findings.channels import is_all_there_is
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results


def of_accuracy(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the factors that accuracy depends on, alone and together."""
    rows = results.rows("effects", observer=results.lead)
    if rows.empty or len(rows := rows.dropna(subset="p")) < 2:
        return  # the contrasts say all that there is of one factor
    shown = rows[rows["p_holm"] < ALPHA]
    finding = Finding(_headline("accuracy", rows, names), _points(shown, names))
    if len(shown):
        finding.headline += f" {lowest_and_highest(results, names)}"
    if (rest := rows.drop(shown.index)["effect"]).size and len(shown):
        finding.add(f"Not shown, which does not mean absent: {w.listed(map(names.effect, rest))}.")
    for effect in shown["effect"]:
        finding.claims.add(Claim.INTERACTION if ":" in effect else Claim.MAIN_EFFECT)
    if not is_all_there_is(results.design):  # where the curve and the contrasts are plainer
        finding.answering("What does accuracy depend on?", "curves")
    yield finding


def of_times(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead panel's response times, and what they depend on."""
    times = results.rows("response_times", observer=results.lead)
    if times.empty:
        return
    effects = results.rows("response_time_effects", observer=results.lead)
    contrasts = results.rows("response_time_contrasts", observer=results.lead)
    shown, different = (rows[rows["p_holm"] < ALPHA] for rows in (effects, contrasts))
    if len(shown):
        finding = Finding(_headline("response time", effects, names), _points(shown, names))
    elif len(different):
        finding = Finding("Response times differed between some conditions.")
    elif contrasts["p"].notna().any():
        finding = Finding("Response times are not shown to differ between conditions.")
    else:
        return
    if len(shown) or len(different):
        finding.claims.add(Claim.TIMES_DIFFER)
    for row in different.nsmallest(MOST_POINTS // 2, "p").itertuples():
        finding.add(
            f"Answers took {w.number(row.ratio)} times as long with {names.quoted(row.a)} as with "
            f"{names.quoted(row.b)} ({w.interval(row.ci_low, row.ci_high)}; {w.p_is(row.p_holm)})."
        )
    yield finding


def _headline(measure: str, rows: pd.DataFrame, names: Names) -> str:
    shown = rows.loc[rows["p_holm"] < ALPHA, "effect"]
    main = [names.factor(effect) for effect in shown if ":" not in effect]
    interactions = [names.effect(effect) for effect in shown if ":" in effect]
    if main:
        headline = f"{w.capital(measure)} depended on {w.listed(main)}."
    else:
        factors = w.listed(names.factor(effect) for effect in rows["effect"] if ":" not in effect)
        headline = f"No factor is shown to change {measure} overall, of those tested: {factors}."
    if interactions:
        headline += f" The effect of one factor depended on another: {w.listed(interactions, 6)}."
    return headline


def _points(rows: pd.DataFrame, names: Names) -> list[str]:
    return [
        f"{w.capital(names.effect(row.effect))}, over {row.conditions} conditions: "
        f"F′({w.degrees_of_freedom(row)}) = {w.number(row.f, 1)}, {w.p_is(row.p_holm)}."
        for row in rows.nsmallest(MOST_POINTS, "p").sort_index().itertuples()
    ]
