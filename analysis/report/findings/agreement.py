"""Whether observers make the same errors, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import listed, number, p_is, percent, span, who
from eigenlips.analysis.results import Results


def shared_errors(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's error consistency: among its subjects, and with each machine."""
    lead = results.lead
    rows = results.rows("consistency", a=lead).drop_duplicates("b", keep="last").set_index("b")
    if rows.empty:
        return
    names = {name: "each other" if name == lead else who(name) for name in rows.index}
    shown = rows[(rows["p_holm"] < ALPHA) & (rows["kappa"] > 0)]
    if len(shown):
        others = (f"{names[name]} (κ = {number(kappa)})" for name, kappa in shown["kappa"].items())
        finding = Finding(
            f"More often than by chance, {who(lead)} erred on the same {results.unit} as "
            f"{listed(others, 4)}. A κ of 0 is chance, and 1 is the very same errors.",
            claims={Claim.SHARED_ERRORS},
        )
    elif rows["kappa"].isna().all():
        finding = Finding(f"The error consistency of {who(lead)} is undefined.")
    else:
        finding = Finding(f"The error consistency of {who(lead)} is not shown to be above chance.")

    difficulty = results.rows("item_agreement", a=lead).dropna(subset="r").set_index("b")
    for name, row in rows.head(MOST_POINTS).iterrows():
        facts = [_kappa(row)]
        if name in difficulty.index:
            r, low, high = difficulty.loc[name, ["r", "ci_low", "ci_high"]]
            facts.append(f"the clips’ scores correlate by r = {number(r)} ({span(low, high)})")
        if row["shared_mistakes"]:
            ends = span(row["same_mistake_ci_low"], row["same_mistake_ci_high"], 100, 1)
            share = percent(row["same_mistake"])
            facts.append(f"the same wrong word in {share} of shared mistakes ({ends})")
        finding.add(f"With {names[name]}: {'; '.join(facts)}.")
    if lead in results.scores.panels and lead not in rows.index:
        finding.add("No two subjects saw the same clip, so the ceiling cannot be computed.")
    yield finding


def _kappa(row: pd.Series) -> str:
    if not row["pairs"]:
        return "κ is undefined, as one side made no errors or only errors"
    test = "" if pd.isna(row["p_holm"]) else f"; {p_is(row['p_holm'])}"
    return f"κ = {number(row['kappa'])} (95% CI {span(row['ci_low'], row['ci_high'])}{test})"
