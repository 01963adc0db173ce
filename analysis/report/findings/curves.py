"""How accuracy changes with each numeric factor, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.report.findings import channels
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.wording import capital, level, listed, p_is, percent
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL

_MOST_IN_FULL = 3  # curves over the coder's channels

_QUANTITIES = {"blur": "blur cut-off", "channels": "channel count", "fps": "frame rate"}
_SHAPES = {
    "not shown to change": ("is not shown to differ between any two levels of {}", set()),
    "rises": ("rose with {}", {Claim.RISES}),
    "still rising": ("was still rising at the highest {}", {Claim.RISES, Claim.STILL_RISING}),
    "knee": ("rose with {} to a knee, and then more slowly", {Claim.RISES, Claim.KNEE}),
    "falls": ("fell as {} rose", {Claim.FALLS}),
    "rises and falls": ("both rose and fell with {}", {Claim.RISES, Claim.FALLS}),
}


def over_factors(results: Results) -> Iterator[Finding]:
    """Yield a finding for each numeric factor, or several for the papers' curves over channels."""
    curves = results.rows("curves", observer=results.lead)
    for factor, own in curves.groupby("factor", sort=False) if len(curves) else ():
        in_full = results.design.is_channels(factor) and len(own) <= _MOST_IN_FULL
        has_shape = own["values"] > 2  # with two values, their contrast has said it all
        if in_full and not own["shape"].str.contains("falls").any():
            for curve in own.itertuples():
                yield from channels.in_full(curve, _points(results, curve), _where(curve, own))
        elif has_shape.any():
            yield _together(results, factor, own[has_shape], own)


def _together(results: Results, factor: str, curves: pd.DataFrame, of: pd.DataFrame) -> Finding:
    """Sum up some `curves`, which are among those `of` a factor."""
    if results.design.is_ours:
        factor = _QUANTITIES.get(factor, factor)
    shapes = curves["shape"]
    counts = shapes.replace(["knee", "still rising"], "rises").value_counts(sort=False)
    did = {shape: words.format(factor) for shape, (words, _) in _SHAPES.items()}
    if len(curves) == 1:
        headline = f"{_where(next(curves.itertuples()), of)}accuracy {did[shapes.iloc[0]]}"
    elif len(counts) == 1:
        headline = f"in each of {len(curves)} curves, accuracy {did[counts.index[0]]}"
    else:
        clauses = (f"{did[shape]} in {count}" for shape, count in counts.items())
        headline = f"of {len(curves)} curves, accuracy {listed(clauses)}"
    finding = Finding(f"{capital(headline)}.")
    for curve in curves.head(MOST_POINTS).itertuples():
        accuracy = _points(results, curve)["accuracy"]
        marks = {curve.fewest, curve.most, *([curve.knee] if curve.shape == "knee" else [])}
        if curve.shape == "rises and falls":
            marks |= {accuracy.idxmax(), accuracy.idxmin()}
        scores = listed(f"{percent(accuracy[x])} at {level(x)}" for x in sorted(marks))
        bend = f" ({p_is(curve.p_knee_holm)} for the bend)" if curve.shape == "knee" else ""
        opening = f"{_where(curve, of)}it {did[curve.shape]}:" if len(curves) > 1 else "it was"
        finding.add(f"{capital(opening)} {scores}{bend}.", *_SHAPES[curve.shape][1])
    for shape in shapes:
        finding.claims |= _SHAPES[shape][1] & {Claim.RISES, Claim.FALLS}
    return finding


def _points(results: Results, curve: Any) -> pd.DataFrame:
    key = {name: getattr(curve, name) for name in ("observer", "factor", "series", "split")}
    return results.rows("curve_points", **key).set_index("value")


def _where(curve: Any, curves: pd.DataFrame) -> str:
    """Return the words that tell a curve from the factor's others, with a closing comma."""
    parts = [] if curve.series == ALL else [f"with {curve.series}"]
    if (curves["series"] == curve.series).sum() > 1:
        parts.append("for training items" if curve.split == "train" else "for test items")
    return "".join(f"{part}, " for part in parts)
