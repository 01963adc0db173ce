"""Which features the responses carry, in plain sentences."""

from collections.abc import Iterator

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import capital, listed, number, p_is, percent, span
from eigenlips.analysis.results import Results


def transmitted(results: Results) -> Iterator[Finding]:
    """Yield the features that reached the lead observer, over all the conditions."""
    rows = results.rows("features", observer=results.lead)
    if rows.empty or (rows := rows.dropna(subset=["p_holm", "proportion"])).empty:
        return
    carried = rows.loc[rows["p_holm"] < ALPHA, "feature"].tolist()
    finding = Finding(f"The responses are not shown to carry {listed(rows['feature'])}.")
    if carried:
        finding = Finding(
            f"The responses carry information about {listed(carried)}.", claims={Claim.FEATURES}
        )
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(
            f"{capital(row.feature)}: {percent(row.proportion)} of {number(row.available_bits)} "
            f"bits, corrected for bias (95% CI {span(row.ci_low, row.ci_high, 100, 1)}; against "
            f"guessing, {p_is(row.p_holm)})."
        )
    yield finding
