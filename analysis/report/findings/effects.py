"""Main effects and interactions, of accuracy and of response times, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import capital, f_ratio, listed, number, p_is, span
from eigenlips.analysis.results import Results


def of_accuracy(results: Results) -> Iterator[Finding]:
    """Yield the factors that accuracy depends on, alone and together."""
    rows = results.rows("effects", observer=results.lead).dropna(subset="p")
    if len(rows) < 2:  # the contrasts say all that there is of one factor
        return
    shown = rows[rows["p_holm"] < ALPHA]
    finding = Finding(_headline("accuracy", rows), _points(shown))
    if (rest := rows.drop(shown.index)["effect"]).size and len(shown):
        finding.add(f"Not shown, which does not mean absent: {listed(map(_crossed, rest))}.")
    for effect in shown["effect"]:
        finding.claims.add(Claim.INTERACTION if ":" in effect else Claim.MAIN_EFFECT)
    yield finding


def of_times(results: Results) -> Iterator[Finding]:
    """Yield the lead panel's response times, and what they depend on."""
    times = results.rows("response_times", observer=results.lead)
    if times.empty:
        return
    effects = results.rows("response_time_effects", observer=results.lead)
    contrasts = results.rows("response_time_contrasts", observer=results.lead)
    shown, different = (rows[rows["p_holm"] < ALPHA] for rows in (effects, contrasts))
    if len(shown):
        finding = Finding(_headline("response time", effects), _points(shown))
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
            f"Answers took {number(row.ratio)} times as long in {row.a} as in {row.b} "
            f"(95% CI {span(row.ci_low, row.ci_high)}; {p_is(row.p_holm)})."
        )
    yield finding


def _headline(measure: str, rows: pd.DataFrame) -> str:
    shown = rows.loc[rows["p_holm"] < ALPHA, "effect"]
    main = [effect for effect in shown if ":" not in effect]
    interactions = [_crossed(effect) for effect in shown if ":" in effect]
    if main:
        headline = f"{capital(measure)} depended on {listed(main)}."
    else:
        factors = listed(effect for effect in rows["effect"] if ":" not in effect)
        headline = f"Of {factors}, no factor is shown to change {measure} overall."
    if interactions:
        headline += f" The effect of one factor depended on another: {listed(interactions, 6)}."
    return headline


def _crossed(effect: str) -> str:
    return effect.replace(":", " × ")


def _points(rows: pd.DataFrame) -> list[str]:
    return [_point(row) for row in rows.nsmallest(MOST_POINTS, "p").sort_index().itertuples()]


def _point(row: Any) -> str:
    levels = row.levels if len(row.levels) < 80 else f"{row.conditions} conditions"
    return f"{_crossed(row.effect)} ({levels}): F′ = {f_ratio(row)}, {p_is(row.p_holm)}."
