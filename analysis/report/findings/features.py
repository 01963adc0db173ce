"""Which features the responses carry, in plain sentences."""

from collections.abc import Iterator

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import capital, listed, number, p_is, percent, span, who
from eigenlips.analysis.results import Results


def transmitted(results: Results) -> Iterator[Finding]:
    """Yield the features that reached the lead observer, over all the conditions."""
    rows = results.rows("features", observer=results.lead)
    if rows.empty or (rows := rows.dropna(subset=["p_holm", "proportion"])).empty:
        return
    is_carried = rows["p_holm"] < ALPHA
    finding = Finding(f"The responses are not shown to carry {listed(rows['feature'])}.")
    if is_carried.any():
        shares = (f"{percent(r.proportion)} for {r.feature}" for r in rows[is_carried].itertuples())
        finding = Finding(
            f"The responses carry information about {listed(rows.loc[is_carried, 'feature'])}. "
            f"The share of it that reached {who(results.lead)} was {listed(shares, 6)}.",
            claims={Claim.FEATURES},
        )
        if not is_carried.all():
            unshown = listed(rows.loc[~is_carried, "feature"])
            finding.headline += f" For {unshown}, that is not shown to beat guessing."
    for row in rows.head(MOST_POINTS).itertuples():
        finding.add(
            f"{capital(row.feature)}: {percent(row.proportion)} of {number(row.available_bits)} "
            f"bits, corrected for bias (95% CI {span(row.ci_low, row.ci_high, 100, 1)}; against "
            f"guessing, {p_is(row.p_holm)})."
        )
    yield finding.answering("Which features of the speech get through?", "features")
