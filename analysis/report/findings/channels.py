"""How many of the coder's channels are needed, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.measures.curves import GOAL
from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.findings.curves import curve_name, points_of
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results

_FLAT = "not shown to change"


def is_all_there_is(design: Design) -> bool:
    """Tell whether a design has only originals and coded clips, as Brooke & Scott's has."""
    is_plain = design.is_ours and {"picture", "channels", "split"}.issuperset(design.factors)
    return is_plain and bool(design.levels["picture"].isin(("original", "pca")).all())


def needed(results: Results, names: Names) -> Iterator[Finding]:
    """Yield how near the lead observer's curves over channels come to their originals."""
    if not results.design.is_channels("channels"):
        return
    curves = results.rows("curves", observer=results.lead, factor="channels")
    with_points = [(curve, points_of(results, curve)) for curve in curves.itertuples()]
    judged = [(curve, points) for curve, points in with_points if points["p"].notna().any()]
    if not judged or (results.is_about_thresholds and len(curves) > 1):
        return  # in noise, the benefit says it for all the levels at once
    if len(curves) == 1:
        finding = _of_one(results, *judged[0])
    else:
        named = [(curve_name(curve, curves, names), curve, points) for curve, points in judged]
        finding = _of_several(results, named)
    yield finding.answering("How many channels are needed?", "intelligibility")


def _of_one(results: Results, curve: Any, points: pd.DataFrame) -> Finding:
    who, fewest = w.who(results.lead), _fewest(points)
    shown = fewest or curve.most
    score, share = points.loc[shown, ["accuracy", "share_of_original"]]
    scores = f"{w.percent(score)} of the {results.unit} right"
    if share > 0:
        scores += f", against {w.percent(score / share)}"
    if fewest:
        headline = (
            f"Of the counts tested, {w.counted(int(fewest), 'channel')} was the fewest with which "
            f"{who} scored at least 95% as well as with the original clips ({scores})."
        )
    else:
        headline = (
            f"No count tested reached 95% of the score with the original clips. With the most, "
            f"{shown:g} channels, {who} got {scores}."
        )
    if curve.shape == _FLAT:
        headline = f"No channel count is shown to beat a smaller one. {headline}"
    verdicts, claims = _verdicts(points)
    finding = Finding(f"{headline} {w.capital(verdicts)}", claims=claims)
    finding.add(f"With {w.counted(int(shown), 'channel')}, the score was {_share(points, shown)}.")
    if fewest and fewest > curve.fewest:
        finding.add(f"On straight lines between the scores, 95% is reached at {_crossing(curve)}.")
    others = results.rows("curves", factor="channels").query("observer != @results.lead")
    others = others.drop_duplicates("observer", keep=False).dropna(subset="channels_95")
    for other in others.head(MOST_POINTS - 2).itertuples():
        finding.add(f"For {w.who(str(other.observer))}, 95% is reached at {_crossing(other)}.")
    return finding


def _of_several(results: Results, curves: list[tuple[str, Any, pd.DataFrame]]) -> Finding:
    answers = []
    for name, curve, points in curves:
        fewest = _fewest(points)
        count = w.counted(int(fewest), "channel") if fewest else f"none up to {curve.most:g}"
        doubt = ", though no two counts are shown to differ" if curve.shape == _FLAT else ""
        answers.append(f"{name}: {count}{doubt if fewest else ''}")
    if len(answers) > MOST_POINTS:
        answers[MOST_POINTS - 1 :] = [f"and {len(answers) - MOST_POINTS + 1} more in the tables"]
    finding = Finding(
        f"Of the counts tested, these were the fewest with which {w.who(results.lead)} scored at "
        f"least 95% as well as with the matching original clips. {w.capital('; '.join(answers))}."
    )
    for name, curve, points in curves[:MOST_POINTS]:
        verdicts, claims = _verdicts(points)
        shown = _fewest(points) or curve.most
        score = f"{shown:g} channels scored {_share(points, shown)}, where the goal is 95%"
        finding.add(f"{w.capital(name)}: {score}. {w.capital(verdicts)}", *claims)
    return finding


def _fewest(points: pd.DataFrame) -> float | None:
    """Return the fewest channels whose measured score reached the goal, if any did."""
    reached = points.index[points["share_of_original"] >= GOAL]
    return None if reached.empty else float(reached[0])


def _share(points: pd.DataFrame, channels: float) -> str:
    share, low, high = (points[f"share_of_original{end}"][channels] for end in w.WITH_ENDS)
    return f"{w.percent(share)} of the original’s ({w.interval(low, high, 100, 1)})"


def _crossing(curve: Any) -> str:
    ends = w.channel_span(curve.channels_95_ci_low, curve.channels_95_ci_high, curve)
    return f"{w.channel_count(curve.channels_95, curve)} channels (95%\xa0CI {ends})"


def _verdicts(points: pd.DataFrame) -> tuple[str, set[Claim]]:
    """Say which counts are shown to lie below the goal, and above it."""
    clauses: list[str] = []
    claims = set()
    for side, claim in (("below", Claim.BELOW_GOAL), ("above", Claim.ABOVE_GOAL)):
        if len(counts := points.index[points["verdict"] == f"{side} 95%"]):
            goal = "it" if clauses else "that goal"
            clauses.append(f"{side} {goal} with {w.listed(map(w.level, counts), 6)} channels")
            claims.add(claim)
    if not clauses:
        return "no count is shown to lie below or above that goal.", claims
    sentence = f"the score was significantly {', and '.join(clauses)}"
    if len(rest := points.index[points["verdict"].isin(("undecided", "untestable"))]):
        sentence += f"; with {w.listed(map(w.level, rest), 6)}, that is not settled"
    return f"{sentence}.", claims
