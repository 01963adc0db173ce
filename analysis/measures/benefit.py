"""What the picture adds to the sound, and what it would add if the senses were independent."""

from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Estimate, Interval, corrected
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.inference.senses import Senses
from eigenlips.analysis.inference.threshold import UNKNOWN
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.measures.thresholds import Sweep
from eigenlips.analysis.trials.scored import Scores
from eigenlips.numerics.arrays import Floats

_NAMES = ["observer", "series", "factor", "picture", "channels"]
_SHIFT = [*UNKNOWN.columns("benefit"), "more_than", "flag"]
_GAINS = [*UNKNOWN.columns("share"), "heard", "seen", "both"]
_GAINS += [*UNKNOWN.columns("independent"), *UNKNOWN.columns("excess")]
_LARGE = 50  # a logarithm beyond which an interval says nothing anyway
_Level = tuple[Sample, Sample, Sample | None]  # with both senses, the sound, and the picture


def benefit_tables(
    scores: Scores, sweeps: list[Sweep], senses: Senses | None
) -> dict[str, pd.DataFrame]:
    """Compare each series that has both senses with its like that has the sound alone.

    Parameters
    ----------
    scores : Scores
    sweeps : list of Sweep
    senses : Senses or None

    Returns
    -------
    dict of str to DataFrame
        ``benefit``, with a row for each observer and series, and ``benefit_by_level``; or nothing.
    """
    if senses is None:
        return {}
    rows = {(row["observer"], row["series"], row["factor"]): row for row in _shifts(sweeps, senses)}
    by_level = []
    for key, row, levels in _fixed_levels(scores, senses):
        name = row["observer"], row["series"], row["factor"]
        chance = float(scores.trials.loc[scores.trials["condition"] == key, "chance"].mean())
        with_shift = rows.get(name, row | {"flag": "too few levels"})
        rows[name] = with_shift | gains(list(levels.values()), chance)
        by_level += [row | {"value": x} | gains([one], chance) for x, one in levels.items()]
    if not rows:
        return {}
    columns = [*_NAMES, *_SHIFT, *_GAINS, "p", "p_share", "p_excess"]
    table = pd.DataFrame(list(rows.values()), columns=columns)

    # The shift and the share are one family, since either shows that the picture helps.
    lead, twice = scores.observers[0], pd.concat([table["observer"]] * 2)
    p_holm = corrected(pd.concat([table["p"], table["p_share"]]), twice, lead)
    table["p_holm"], table["p_share_holm"] = np.split(p_holm, 2)
    table["p_excess_holm"] = corrected(table["p_excess"], table["observer"], lead)
    points = pd.DataFrame(by_level, columns=[*_NAMES, "value", *_GAINS])
    return {"benefit": table, "benefit_by_level": points}


def _shifts(sweeps: list[Sweep], senses: Senses) -> list[dict[str, Any]]:
    """Return how far the picture moves each threshold towards the harder levels."""
    rows = []
    for both in (sweep for sweep in sweeps if senses.has_both(sweep.condition)):
        alone = {s.condition: s for s in sweeps if s.kind == both.kind}
        candidates = [name for name in senses.heard if name in alone]
        match = senses.like(both.condition, candidates, but_for=both.series.factor)
        if len(match) != 1:
            continue
        heard = alone[match[0]]
        higher, lower = (heard.threshold, both.threshold)[:: heard.direction]
        *shift, p = higher.less(lower)
        row = both.key | _picture(senses, both.condition) | Interval(*shift).columns("benefit")
        row |= {"p": p, "flag": ""}
        if heard.threshold.flag:
            row["flag"] = f"with the sound alone: {heard.threshold.flag}"
        elif both.threshold.flag:
            row["flag"] = f"with both: {both.threshold.flag}"
            if both.threshold.is_past_hardest:
                easier = heard.direction * (heard.threshold.interval.value - both.trials["level"])
                row["more_than"] = easier.max()
        rows.append(row)
    return rows


def _picture(senses: Senses, condition: str) -> dict[str, Any]:
    levels = senses.design.levels.loc[condition]
    channels = levels.get("channels", np.nan)
    is_count = isinstance(channels, float) and np.isfinite(channels)
    return {"picture": levels[senses.factor], "channels": channels if is_count else np.nan}


def _fixed_levels(
    scores: Scores, senses: Senses
) -> list[tuple[str, dict[str, Any], dict[float, _Level]]]:
    """Return a condition of each series, its row's names, and its samples at each level."""
    design, found = senses.design, []
    fixed = scores.trials[~scores.trials["on_track"]]
    cells = dict(samples_by(fixed, ["observer", "condition"]))
    numeric = filter(design.is_numeric, design.levels)
    factors = [name for name in numeric if design.applies.loc[senses.heard, name].any()]
    for series in (each for factor in factors for each in design.series(factor)):
        matches = {}
        for name in filter(senses.has_both, series.finite):
            heard = senses.like(name, senses.heard)
            seen = senses.like(name, senses.seen) or senses.like(name, senses.seen, series.factor)
            if len(heard) == 1 and design.levels.at[heard[0], series.factor] == series.values[name]:
                matches[name] = heard[0], seen[0] if len(seen) == 1 else None
        for observer in scores.observers:
            levels = {
                series.values[name]: (
                    cells[observer, name],
                    cells[observer, heard],
                    cells.get((observer, seen)),
                )
                for name, (heard, seen) in matches.items()
                if (observer, name) in cells and (observer, heard) in cells
            }
            if levels:
                condition = next(iter(matches))
                row = {"observer": observer, "series": series.name, "factor": series.factor}
                found.append((condition, row | _picture(senses, condition), levels))
    return found


def gains(levels: list[_Level], chance: float) -> dict[str, float]:
    """Return the share and the prediction, of the scores averaged over some levels.

    Parameters
    ----------
    levels : list of (Sample, Sample, Sample or None)
        At each level, the trials with both senses, with the sound alone and with the picture alone.
    chance : float

    Returns
    -------
    dict of str to float
        Columns of the table ``benefit``.
    """
    both, heard, seen = zip(*levels, strict=True)
    has_seen = all(sample is not None for sample in seen)
    means = Means(*both, *heard, *(seen if has_seen else ()))
    # Each row picks out one sense's mean at each level.
    with_both, by_ear, *by_eye = np.split(np.eye(len(means.values)), 3 if has_seen else 2)
    row = {"heard": np.mean(by_ear @ means.values), "both": np.mean(with_both @ means.values)}
    share, p = _share(means, with_both.mean(axis=0), by_ear.mean(axis=0))
    row |= share.columns("share") | {"p_share": p}
    if has_seen and chance < 1:
        # With each sense corrected for chance, 1 − (1 − A)(1 − V) is this on the raw scores.
        missed_by_ear, missed_by_eye = 1 - by_ear @ means.values, 1 - by_eye[0] @ means.values
        predicted = 1 - np.mean(missed_by_ear * missed_by_eye) / (1 - chance)
        weights = (missed_by_eye @ by_ear + missed_by_ear @ by_eye[0]) / len(levels) / (1 - chance)
        prediction = Estimate(predicted, *map(float, means.errors(weights)))
        errors = means.errors(with_both.mean(axis=0) - weights)
        excess = Estimate(row["both"] - predicted, *map(float, errors))
        row["seen"] = 1 - np.mean(missed_by_eye)
        row |= prediction.interval().clipped(0, 1).columns("independent")
        row |= excess.interval().clipped(-1, 1).columns("excess") | {"p_excess": excess.p}
    return row


def _share(means: Means, with_both: Floats, by_ear: Floats) -> tuple[Interval, float]:
    """Return (AV − A) / (1 − A), and its p, from the log of the ratio of the errors."""
    errors = 1 - means.values
    if by_ear @ errors == 0:
        return UNKNOWN, np.nan
    share = 1 - (with_both @ errors) / (by_ear @ errors)
    left, before = _error_rate(means, with_both), _error_rate(means, by_ear)
    spread = means.errors(by_ear / before - with_both / left)
    ratio = Estimate(np.log(left / before), *map(float, spread))
    _, high, low = 1 - np.exp(np.minimum(ratio.interval(), _LARGE))
    return Interval(float(share), float(low), float(np.maximum(high, share))), ratio.p


def _error_rate(means: Means, weights: Floats) -> float:
    """Return the mean error rate of some levels with half an error more, so that it has a log.

    Each level adds to the variance, so there is at least half an error for each.
    """
    rate, is_own = weights @ (1 - means.values), weights > 0
    half_an_error = 0.5 / means.words[is_own].sum()
    return float(max(rate + half_an_error, half_an_error * is_own.sum()))
