"""Whether observers make the same errors, in plain sentences."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.results import Results

_DEGREES = {0.6: "Largely", 0.2: "In part", 0: "Only to a small degree"}  # by the least κ


def shared_errors(results: Results) -> Iterator[Finding]:
    """Yield the lead observer's error consistency: with each machine, and among its subjects."""
    lead = results.lead
    if (rows := results.rows("consistency", a=lead)).empty:
        return
    rows = rows.drop_duplicates("b", keep="last").set_index("b")
    machines, own = rows[rows.index != lead], rows[rows.index == lead]
    if machines.empty:
        finding = _verdict(own, f"different {w.who(lead)}", results.unit)
    else:
        shown = _above_chance(machines)
        pair = f"{w.who(lead)} and {w.whom((shown if len(shown) else machines).index)}"
        finding = _verdict(machines, pair, results.unit)
        if len(shown):
            finding.headline = f"{_degree(shown, own, lead)}. {finding.headline}"
        if 0 < len(shown) < len(machines):
            finding.headline += (
                f" For {w.whom(machines.index.drop(shown.index))}, that is not shown."
            )
        for kappa in own["kappa"].dropna():
            finding.headline += f" Among {w.who(lead)}, κ was {w.number(kappa)}."
        others = "the machine" if len(machines) == 1 else "the machines"
        asked = f"{w.who(lead)} and {others}" if results.scores.panels else "the machines"
        finding.answering(f"Do {asked} make the same errors?", "consistency")
        if len(_above_chance(own)):
            finding.add(
                f"Different {w.who(lead)} erred on the same {results.unit} more often than by "
                "chance. Their κ is the yardstick for a machine’s.",
                Claim.SHARED_ERRORS,
            )

    for name, row in rows.head(MOST_POINTS).iterrows():
        facts = [_kappa(row)]
        for clips in results.rows("item_agreement", a=lead, b=name).dropna().itertuples():
            r = w.estimate(clips.r, clips.ci_low, clips.ci_high)
            facts.append(f"the clips’ scores correlate by r = {r}")
        if row["shared_mistakes"]:
            ends = w.span(row["same_mistake_ci_low"], row["same_mistake_ci_high"], 100, 1)
            share = w.percent(row["same_mistake"])
            facts.append(f"the same wrong word in {share} of shared mistakes ({ends})")
        other = "each other" if name == lead else w.who(str(name))
        finding.add(f"With {other}: {'; '.join(facts)}.")
    if lead in results.scores.panels and own.empty:
        finding.add("No two subjects saw the same clip, so their own κ cannot be computed.")
    yield finding


def _above_chance(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows["p_holm"] < ALPHA) & (rows["kappa"] > 0)]


def _degree(machines: pd.DataFrame, own: pd.DataFrame, lead: str) -> str:
    """Put the highest κ into words. A low one may still be all that subjects share."""
    highest = machines["kappa"].max()
    degree = next(words for least, words in _DEGREES.items() if highest > least)
    if (own["kappa"] <= highest).any():
        return f"{degree}, and by the measured κ no less than {w.who(lead)} do among themselves"
    return degree


def _verdict(rows: pd.DataFrame, pair: str, unit: str) -> Finding:
    """Say whether a `pair` of observers, such as "people and the machine", errs alike."""
    if rows["kappa"].isna().all():
        return Finding(
            f"Whether {pair} make the same errors cannot be told, as one side made no errors or "
            "only errors."
        )
    if (shown := _above_chance(rows)).empty:
        return Finding(
            f"{w.capital(pair)} are not shown to share more errors than by chance {_kappas(rows)}."
        )
    return Finding(
        f"{w.capital(pair)} erred on the same {unit} more often than by chance {_kappas(shown)}.",
        claims={Claim.SHARED_ERRORS},
    )


def _kappas(rows: pd.DataFrame) -> str:
    kappas = f"κ\xa0=\xa0{w.listed(map(w.number, rows['kappa']))}"
    if len(rows) > 3 or rows["kappa"].isna().any():
        kappas = f"the highest κ was {w.number(rows['kappa'].max())}"
    return f"({kappas}, where 0 is chance and 1 is identical errors)"


def _kappa(row: pd.Series) -> str:
    if not row["pairs"]:
        return "κ is undefined, as one side made no errors or only errors"
    test = "" if pd.isna(row["p_holm"]) else f"; {w.p_is(row['p_holm'])}"
    return f"κ = {w.number(row['kappa'])} ({w.interval(row['ci_low'], row['ci_high'])}{test})"
