"""How accuracy changes with each numeric factor, in plain sentences."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.report import wording as w
from eigenlips.analysis.report.findings.claims import MOST_POINTS, Claim, Finding
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.scored import ALL

_SHAPES = {
    "not shown to change": ("is not shown to differ between any two levels of {}", set()),
    "rises": ("rose with {}", {Claim.RISES}),
    "still rising": ("rose with {}, and was still rising at the end", {Claim.STILL_RISING}),
    "knee": ("rose with {} up to a knee, and then more slowly", {Claim.KNEE}),
    "falls": ("fell as {} rose", {Claim.FALLS}),
    "rises and falls": ("both rose and fell with {}", {Claim.RISES, Claim.FALLS}),
}


def over_factors(results: Results, names: Names) -> Iterator[Finding]:
    """Yield a finding on the shapes of each numeric factor's curves."""
    curves = results.rows("curves", observer=results.lead)
    for name, own in curves.groupby("factor", sort=False) if len(curves) else ():
        factor = str(name)
        shaped = own[own["values"] > 2]  # with two values, their contrast has said it all
        if shaped.empty:
            continue
        if len(own) == 1:
            finding = _of_one(results, names, next(own.itertuples()))
        else:
            finding = _of_several(results, names, shaped, own)
        figure = "intelligibility" if results.design.is_channels(factor) else "curves"
        yield finding.answering(f"How does accuracy change with {_the(names, factor)}?", figure)


def points_of(results: Results, curve: Any) -> pd.DataFrame:
    """Return the rows of ``curve_points``, by their values, for a row of ``curves``."""
    key = {name: getattr(curve, name) for name in ("observer", "factor", "series", "split")}
    return results.rows("curve_points", **key).set_index("value")


def curve_name(curve: Any, curves: pd.DataFrame, names: Names) -> str:
    """Return the words that tell a row of ``curves`` from its observer's others of that factor."""
    parts = [] if curve.series == ALL else [names(curve.series)]
    if (curves["series"] == curve.series).sum() > 1:
        parts.append(names(f"split={curve.split}"))
    return ", ".join(parts)


def _the(names: Names, factor: str) -> str:
    words = names.factor(factor)
    return words if words == factor else f"the {words}"


def _did(names: Names, factor: str, shape: str) -> str:
    return _SHAPES[shape][0].format(_the(names, factor))


def _general(shape: str) -> str:
    return "rises" if shape in ("knee", "still rising") else shape


def _claims(shape: str) -> set[Claim]:
    return _SHAPES[shape][1] | _SHAPES[_general(shape)][1]


def _course(results: Results, names: Names, curve: Any) -> str:
    """Say what a curve did, with its scores at the ends and at any turn."""
    accuracy = points_of(results, curve)["accuracy"]
    marks = {curve.fewest, curve.most, *([curve.knee] if curve.shape == "knee" else [])}
    if curve.shape == "rises and falls":
        marks |= {accuracy.idxmax(), accuracy.idxmin()}
    scores = (f"{w.percent(accuracy[x])} at {names.value(curve.factor, x)}" for x in sorted(marks))
    bend = f" ({w.p_is(curve.p_knee_holm)} for the bend)" if curve.shape == "knee" else ""
    return f"{_did(names, curve.factor, curve.shape)}: {w.listed(scores)}{bend}."


def _of_one(results: Results, names: Names, curve: Any) -> Finding:
    finding = Finding(f"Accuracy {_course(results, names, curve)}", claims=_claims(curve.shape))
    if curve.shape == "rises":
        finding.add("These data do not show where, or whether, the gains slow down.")
    if curve.shape == "knee":
        values = points_of(results, curve).index
        below, above = values[values.get_loc(curve.knee) + np.array([-1, 1])]
        gain = w.interval(curve.gain_after_knee_ci_low, curve.gain_after_knee_ci_high, 100, 1)
        finding.add(
            f"The knee is at {names.value(curve.factor, curve.knee)}. No other value between "
            f"{w.level(below)} and {w.level(above)} was tested, so it is placed no more finely."
        )
        finding.add(
            f"From there to {names.value(curve.factor, curve.most)}, accuracy changed by "
            f"{w.number(100 * curve.gain_after_knee, 1)} points ({gain})."
        )
    if not np.isnan(getattr(curve, "variance_slope", np.nan)):
        slope = w.interval(curve.variance_slope_ci_low, curve.variance_slope_ci_high, digits=1)
        finding.add(
            f"Accuracy changed by {w.number(curve.variance_slope, 1)} points ({slope}) for each "
            "point of the images’ variance that the channels account for."
        )
    if not np.isnan(getattr(curve, "variance_at_knee", np.nan)):
        finding.add(f"At the knee, they account for {w.percent(curve.variance_at_knee)} of it.")
    return finding


def _of_several(results: Results, names: Names, curves: pd.DataFrame, of: pd.DataFrame) -> Finding:
    """Sum up some `curves`, which are among those `of` a factor."""
    factor, counts = (
        curves["factor"].iloc[0],
        curves["shape"].map(_general).value_counts(sort=False),
    )
    did = [_did(names, factor, shape) for shape in counts.index]
    if len(curves) == 1:
        headline = f"For {curve_name(next(curves.itertuples()), of, names)}, accuracy {did[0]}."
    elif len(counts) == 1:
        headline = f"In each of {len(curves)} curves, accuracy {did[0]}."
    else:
        clauses = (f"{words} in {count}" for words, count in zip(did, counts, strict=True))
        headline = f"Of {len(curves)} curves, accuracy {w.listed(clauses)}."
    finding = Finding(headline, claims={c for shape in counts.index for c in _claims(shape)})
    for curve in curves.head(MOST_POINTS).itertuples():
        name = w.capital(curve_name(curve, of, names))
        finding.add(f"{name}: it {_course(results, names, curve)}", *_claims(str(curve.shape)))
    return finding
