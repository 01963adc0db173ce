"""Thresholds, and the differences between them, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL


def of_series(results: Results, names: Names) -> Iterator[Finding]:
    """Yield the lead observer's thresholds over the first factor, and those shown to differ."""
    rows = results.rows("thresholds", observer=results.lead)
    if rows.empty:
        return
    first = rows.iloc[0]
    rows = rows[(rows["factor"] == first.factor) & (rows["method"] == first.method)]
    found = rows.dropna(subset="threshold")
    if found.empty and not results.is_about_thresholds:
        return
    factor, goal = names.factor(first.factor), f"{w.criterion(first, results.unit)} right"
    got = f"{w.who(results.lead)} got {goal}"
    values = [
        w.amount(row.threshold, row.factor) + _with(row.series, names) for row in found.itertuples()
    ]
    finding = Finding(f"The {factor} at which {got} was {w.listed(values, MOST_POINTS)}.")
    if found.empty:
        finding = Finding(f"There is no threshold: no {factor} is found at which {got}.")
    elif len(found) < len(rows):
        for flag, series in rows.drop(found.index).groupby("flag")["series"]:
            finding.headline += (
                f" With {w.listed(map(names.quoted, series), 3)}, there is none ({flag})."
            )
    for row in rows.head(MOST_POINTS).itertuples():
        said = f"no threshold ({row.flag})"
        if not row.flag:
            said = w.amount_within(row.threshold, row.ci_low, row.ci_high, row.factor)
        finding.add(f"{w.capital(_with(row.series, names).strip() or 'over all')}: {said}.")
    tracks = results.rows("tracks", observer=results.lead)
    if len(tracks) and len(flags := tracks.loc[tracks["flag"] != "", "flag"].value_counts()):
        counts = w.listed(f"{count} {flag}" for flag, count in flags.items())
        finding.add(f"Of {w.counted(len(tracks), 'track')}, some have no threshold: {counts}.")
    if results.is_about_thresholds and (len(found) or "benefit" not in results.tables):
        figure = "thresholds" if first.method == "tracks" else "psychometric"
        finding.answering(f"At what {factor} are {goal}?", figure)
    yield finding

    if (tests := results.rows("threshold_contrasts", observer=results.lead)).empty:
        return
    tests = tests.dropna(subset="p")
    if len(of_series := tests[tests["series"] == ""]):
        yield _of_differences(of_series, names, "conditions")
    if len(of_groups := tests[tests["series"] != ""]):
        finding = _of_differences(of_groups, names, "groups")
        question = "Do the groups’ thresholds differ?" if results.is_about_thresholds else ""
        yield finding.answering(question, "thresholds")


def _with(series: str, names: Names) -> str:
    return "" if series in ("", ALL) else f" with {names.quoted(series)}"


def _of_differences(rows: pd.DataFrame, names: Names, compared: str) -> Finding:
    shown = rows[rows["p_holm"] < ALPHA]
    tested = f"{w.counted(len(rows), 'comparison')} of {compared}"
    finding = Finding(f"In {tested}, no two thresholds are shown to differ.")
    if len(shown):
        clearest = _difference(next(shown.nsmallest(1, "p").itertuples()), names)
        which = "In the clearest" if len(shown) > 1 else "In that one"
        finding = Finding(
            f"Of {tested}, {len(shown)} showed a difference in threshold. {which}, {clearest}.",
            claims={Claim.THRESHOLDS_DIFFER},
        )
    for row in rows.nsmallest(MOST_POINTS, "p").sort_index().itertuples():
        finding.add(f"{w.capital(_difference(row, names))}.")
    return finding


def _difference(row: Any, names: Names) -> str:
    a, b = f"with {names.quoted(row.a)}", f"with {names.quoted(row.b)}"
    if row.series:
        a, b = f"of the group “{row.a}”{_with(row.series, names)}", f"of “{row.b}”"
    size = w.amount_within(row.difference, row.ci_low, row.ci_high, row.factor, row.p_holm)
    return f"the threshold {names.factor(row.factor)} {a}, less that {b}, was {size}"
