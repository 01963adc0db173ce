"""The results in plain sentences, each with its numbers."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.report.differences import (
    between_conditions,
    between_groups,
    between_observers,
)
from eigenlips.analysis.report.wording import (
    MOST_POINTS,
    Finding,
    capital,
    label,
    listed,
    number,
    percent,
    span,
    who,
)
from eigenlips.analysis.results import Results


def findings(results: Results) -> list[Finding]:
    """Return the findings about the lead observer, in the order of the papers' questions."""
    parts = (
        *(_accuracy, between_conditions, _curves, between_groups),
        *(between_observers, _consistency, _confusions),
    )
    return [finding for part in parts for finding in part(results)]


def _accuracy(results: Results) -> Iterator[Finding]:
    rows = results.rows("accuracy", observer=results.lead).set_index("condition")
    low, high = rows["accuracy"].idxmin(), rows["accuracy"].idxmax()
    first = "original" if "original" in rows.index else high
    row, where = rows.loc[first], "the original clips" if first == "original" else first
    points = []
    if low != high:
        points.append(
            f"Over the {len(rows)} conditions, accuracy ran from {percent(rows['accuracy'][low])} "
            f"({low}) to {percent(rows['accuracy'][high])} ({high})."
        )
    if row["words"] > row["trials"]:
        points.append(
            f"Every word was right in {percent(row['whole'])} of the trials of {where} "
            f"(95% CI {span(row['whole_ci_low'], row['whole_ci_high'], 100, 1)})."
        )
    others = results.rows("accuracy", condition=first).set_index("observer")["accuracy"]
    if len(others := others.drop(results.lead)):
        scores = (f"{label(name)} {percent(score)}" for name, score in others.items())
        points.append(f"In {where}, the others got: {listed(scores)}.")
    alone = " (one subject)" * bool(results.lead in results.scores.panels and row["subjects"] == 1)
    yield Finding(
        f"{capital(who(results.lead))}{alone} got {percent(row['accuracy'])} of the words right in "
        f"{where} (95% CI {span(row['ci_low'], row['ci_high'], 100, 1)}).",
        points,
    )


def _curves(results: Results) -> Iterator[Finding]:
    for row in results.rows("curves", observer=results.lead).head(MOST_POINTS).itertuples():
        subject = "Intelligibility" + row.series.removeprefix("original").replace("-", " at ")
        if row.ceiling < 1 and not row.ceiling_ci_low > row.chance:
            yield Finding(f"{subject} is not shown to rise above chance, so it has no knee.", [])
            continue
        points = [
            "The knee is where the fitted curve has made 90% of its rise from chance to its "
            f"ceiling of {percent(row.ceiling)}. The curve misses the scores by at most "
            f"{number(100 * row.largest_miss, 1)} points."
        ]
        if not np.isnan(row.channels_95):
            points.append(
                f"Reaching 95% of the original’s score takes {_count(row, 'channels_95')}."
            )
        if not np.isnan(getattr(row, "variance_slope", np.nan)):
            slope = span(row.variance_slope_ci_low, row.variance_slope_ci_high, digits=1)
            at_knee = f" At the knee, the coder accounts for {percent(row.variance_at_knee)}."
            points.append(
                f"Accuracy changed by {number(row.variance_slope, 1)} points (95% CI {slope}) for "
                f"each point of variance accounted for (r = {number(row.variance_r)} over the "
                f"channel counts).{at_knee if row.fewest <= row.knee <= row.most else ''}"
            )
        shape = "was still rising: its knee is at" if row.knee > row.most else "has its knee at"
        yield Finding(f"{subject} {shape} {_count(row, 'knee')}.", points)


def _count(curve: Any, name: str) -> str:
    """Write a channel count and its interval, with no figure for what lies beyond those tested."""

    def tested(channels: float) -> str:
        if channels > curve.most:
            return f"more than {curve.most}"
        return f"fewer than {curve.fewest}" if channels < curve.fewest else number(channels, 1)

    value, low, high = (getattr(curve, name + end) for end in ("", "_ci_low", "_ci_high"))
    ends = " to ".join(dict.fromkeys((tested(low), tested(high))))
    return f"{tested(value)} channels (95% CI {'cannot be computed' if np.isnan(low) else ends})"


def _consistency(results: Results) -> Iterator[Finding]:
    lead = results.lead
    rows = results.rows("consistency", a=lead).drop_duplicates("b", keep="last").set_index("b")
    if not len(rows):
        return
    difficulty = results.rows("item_agreement", a=lead).set_index("b")["r"].dropna()
    points = []
    for name, row in rows.head(MOST_POINTS).iterrows():
        facts = [f"κ = {number(row['kappa'])} (95% CI {span(row['ci_low'], row['ci_high'])})"]
        if not row["pairs"]:
            facts = ["κ is undefined, as one side made no errors or only errors"]
        if name in difficulty:
            facts.append(f"agreement on which clips are hard r = {number(difficulty[name])}")
        if row["shared_mistakes"]:
            facts.append(
                f"the same wrong word in {percent(row['same_mistake'])} of shared mistakes"
            )
        points.append(f"With {'each other' if name == lead else who(name)}: {'; '.join(facts)}.")
    if lead in results.scores.panels and lead not in rows.index:
        points.append("No two subjects saw the same clip, so the ceiling cannot be computed.")
    kappas = rows["kappa"].dropna()
    claims = [f"{number(kappas[lead])} among themselves"] if lead in kappas else []
    if len(machines := kappas.drop(lead, errors="ignore")):
        top = number(machines.max())
        one = f"{top} with {who(machines.idxmax())}"
        claims.append(one if len(machines) == 1 else f"at most {top} with any machine")
    scale = " (0 is chance, and 1 is failing on the very same words)" * bool(claims)
    yield Finding(
        f"The error consistency of {who(lead)} was {listed(claims) or 'undefined'}{scale}.", points
    )


def _matrices(tests: pd.DataFrame) -> str:
    if tests["least_p"].min() * len(tests) >= 0.05:
        return "There are too few subjects or items to show that two confusion matrices differ."
    differ = [f"{row.a} against {row.b}" for row in tests.query("p_holm < 0.05").itertuples()]
    return (
        f"The confusion matrices differ significantly in {len(differ) or 'none'} of the "
        f"{len(tests)} comparisons of conditions{': ' * bool(differ)}{listed(differ, 4)}."
    )


def _confusions(results: Results) -> Iterator[Finding]:
    lead = results.lead
    if not len(pairs := results.rows("confused_pairs", observer=lead)):
        return
    overall = pairs["condition"].iloc[0]
    named = [
        f"“{row.a}” with “{row.b}” ({percent(row.share_of_errors)} of errors)"
        for row in pairs[pairs["condition"] == overall].head(3).itertuples()
    ]
    points = [
        f"A response carried {number(row.bits)} of the {number(row.available_bits)} bits in a "
        "word, corrected for bias."
        for row in results.rows("information", observer=lead, condition=overall)
        .dropna()
        .itertuples()
    ]
    groups = results.rows("visemes", observer=lead)["words"]
    if len(groups) > 1 and len(joined := groups[groups.str.contains(" ")]):
        sets = listed(f"{{{words.replace(' ', ', ')}}}" for words in joined)
        points.append(
            f"The words fall into {len(groups)} visemes; those that look alike are {sets}."
        )
    if len(tests := results.rows("matrix_tests", observer=lead)):
        points.append(_matrices(tests))
    if len(j := results.rows("j_factors", observer=lead)) and j["j"].notna().any():
        points.append(
            f"The j-factor averaged {number(j['j'].mean(), 1)}; it would be "
            f"{j['words'].mean():.2g} if an item’s words were read independently."
        )
    verb = "confusion was" if len(named) == 1 else "confusions were"
    yield Finding(f"The commonest {verb} {listed(named)}.", points)
