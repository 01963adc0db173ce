"""How intelligibility depends on the coder's channels, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.measures.curves import GOAL
from eigenlips.analysis.report.findings.claims import Claim, Finding
from eigenlips.analysis.report.wording import (
    capital,
    channel_count,
    channel_span,
    listed,
    number,
    p_is,
    percent,
    span,
)


def in_full(curve: Any, points: pd.DataFrame, where: str) -> Iterator[Finding]:
    """Yield the shape of a curve that does not fall, and how near the original it comes.

    Parameters
    ----------
    curve : namedtuple
        A row of ``curves``.
    points : DataFrame
        Its rows of ``curve_points``, by their values.
    where : str
        Words that tell it from other curves, with a closing comma.
    """
    points = points.rename(index=int)
    curve = curve._replace(fewest=int(curve.fewest), most=int(curve.most))
    if len(points) > 2:  # with two, the contrast between them has said it all
        yield _shape(curve, points["accuracy"], where)
    if points["p"].notna().any():
        yield _against_original(curve, points, where)


def _shape(curve: Any, accuracy: pd.Series, where: str) -> Finding:
    subject = capital(f"{where}intelligibility")
    if curve.shape == "not shown to change":
        return Finding(capital(f"{where}no channel count is shown to beat a smaller one."))
    if curve.shape == "knee":
        finding = _knee(curve, accuracy, subject)
    elif curve.shape == "still rising":
        finding = Finding(
            f"{subject} was still rising from {accuracy.index[-2]} to {curve.most} channels, "
            "the most tested.",
            claims={Claim.STILL_RISING},
        )
    else:
        finding = Finding(
            f"{subject} rose with the number of channels. These data do not show where, or "
            "whether, the gains slow down."
        )
    finding.claims.add(Claim.RISES)

    if not np.isnan(getattr(curve, "variance_slope", np.nan)):
        slope = span(curve.variance_slope_ci_low, curve.variance_slope_ci_high, digits=1)
        finding.add(
            f"Accuracy changed by {number(curve.variance_slope, 1)} points (95% CI {slope}) for "
            "each point of variance accounted for."
        )
    if not np.isnan(getattr(curve, "variance_at_knee", np.nan)):
        finding.add(f"At the knee, the coder accounts for {percent(curve.variance_at_knee)}.")
    return finding


def _knee(curve: Any, accuracy: pd.Series, subject: str) -> Finding:
    knee = int(curve.knee)
    before = 100 * (accuracy[knee] - accuracy[curve.fewest]) / (knee - curve.fewest)
    after = 100 * curve.gain_after_knee / (curve.most - knee)
    gain = span(curve.gain_after_knee_ci_low, curve.gain_after_knee_ci_high, 100, 1)
    below, above = accuracy.index[accuracy.index.get_loc(knee) + np.array([-1, 1])]
    return Finding(
        f"{subject} has its knee at {knee} channels, of the {len(accuracy)} counts tested: "
        "further channels added less.",
        [
            f"A channel added {number(before, 1)} points up to there, and {number(after, 1)} "
            f"beyond ({p_is(curve.p_knee_holm)} for the bend). No other count between {below} and "
            f"{above} was tested, so the knee is placed no more finely.",
            f"From {knee} to {curve.most} channels, accuracy changed by "
            f"{number(100 * curve.gain_after_knee, 1)} points (95% CI {gain}).",
        ],
        {Claim.KNEE},
    )


def _against_original(curve: Any, points: pd.DataFrame, where: str) -> Finding:
    verdicts = _verdicts(points)
    shares = points["share_of_original"]
    reached = shares.index[shares >= GOAL]
    if curve.shape == "not shown to change" or reached.empty:
        finding = Finding(capital(where + verdicts.headline), claims=verdicts.claims)
        finding.add(f"With {curve.most} channels, the score was {_share(points, curve.most)}.")
        return finding

    finding = Finding(
        capital(f"{where}of the counts tested, {reached[0]} channels was the fewest to score 95% ")
        + "of the original’s accuracy.",
        [f"Its score was {_share(points, reached[0])}."],
    )
    finding.add(capital(verdicts.headline), *verdicts.claims)
    if reached[0] > curve.fewest:
        ends = channel_span(curve.channels_95_ci_low, curve.channels_95_ci_high, curve)
        finding.add(
            "On straight lines between the scores, 95% is reached at "
            f"{channel_count(curve.channels_95, curve)} channels (95% CI {ends})."
        )
    return finding


def _share(points: pd.DataFrame, channels: int) -> str:
    point = points.loc[channels]
    ends = span(point["share_of_original_ci_low"], point["share_of_original_ci_high"], 100, 1)
    return f"{percent(point['share_of_original'])} of the original’s (95% CI {ends})"


def _verdicts(points: pd.DataFrame) -> Finding:
    """Say which counts are shown to lie below the goal, and above it."""
    clauses: list[str] = []
    claims = set()
    for side, claim in (("below", Claim.BELOW_GOAL), ("above", Claim.ABOVE_GOAL)):
        if len(counts := points.index[points["verdict"] == f"{side} 95%"]):
            goal = "it" if clauses else "95% of the original’s"
            clauses.append(f"{side} {goal} with {listed(map(str, counts), 6)} channels")
            claims.add(claim)
    if not clauses:
        return Finding("no channel count is shown to score below or above 95% of the original.")
    sentence = f"accuracy was significantly {', and '.join(clauses)}."
    if len(rest := points.index[points["verdict"].isin(("undecided", "untestable"))]):
        sentence += f" For {listed(map(str, rest), 6)}, that is not settled."
    return Finding(sentence, claims=claims)
