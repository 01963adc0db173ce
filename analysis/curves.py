"""Intelligibility against channels: chance + (ceiling − chance) × (1 − exp(−channels / scale))."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.accuracy import split
from eigenlips.analysis.bootstrap import Bootstrap, columns, interval, ratio
from eigenlips.analysis.quasi_f import Floats, Sample
from eigenlips.analysis.scores import Scores, present
from eigenlips.conditions import Condition

KNEE = float(np.log(10))
"""The knee is where the curve has made 90% of its rise: this many scales."""


def channel_series(conditions: list[str]) -> dict[str, dict[str, Condition]]:
    """Return the coded conditions of each resolution and frame rate, under its original's name."""
    series: dict[str, dict[str, Condition]] = {}
    for name in conditions:
        if (condition := Condition.parse(name)) and condition.channels:
            original = replace(condition, channels=None, items=None).name
            series.setdefault(original, {})[name] = condition
    return series


def fit_curves(scores: Scores, bootstrap: Bootstrap, variance: pd.DataFrame | None) -> pd.DataFrame:
    """Fit a curve for each observer and series that has three channel counts or more.

    Training and test items are pooled. `variance` is what the coder accounts for, by ``channels``.
    """
    chance = 1 / scores.words["target"].nunique()
    rows = []
    for observer, trials in scores.trials.groupby("observer"):
        for series, samples in _by_channels(trials):
            channels = np.array(list(samples), dtype=float)
            accuracy = np.array([bootstrap.mean(sample) for sample in samples.values()])
            weights = np.array([sample.words.sum() for sample in samples.values()])
            ceiling, scale = fit_curve(channels, accuracy, weights, chance)
            fitted = curve(channels, chance, ceiling[0], scale[0])
            row: dict[str, Any] = {"observer": observer, "series": series, "chance": chance}
            row |= {"fewest": int(channels.min()), "most": int(channels.max())}
            row |= {"largest_miss": np.abs(fitted - accuracy[:, 0]).max()}
            row |= columns("ceiling", interval(ceiling)) | columns("knee", interval(KNEE * scale))

            original = trials[trials["condition"] == series]
            goal = 0.95 * bootstrap.mean(Sample.of(original)) if len(original) else ceiling * np.nan
            row |= columns("channels_95", interval(_channels_for(goal, chance, ceiling, scale)))
            known = variance if series == "original" else None
            rows.append(row | _against_variance(channels, accuracy, KNEE * scale[0], known))
    return pd.DataFrame(rows)


def curve(channels: Floats, chance: float, ceiling: float, scale: float) -> Floats:
    """Return the fitted proportion of words right."""
    return chance + (ceiling - chance) * (1 - np.exp(-channels / scale))


def fit_curve(
    channels: Floats, accuracy: Floats, weights: Floats, chance: float
) -> tuple[Floats, Floats]:
    """Return the least-squares ceiling and scale for each column of (channels, fits) `accuracy`."""
    scales = np.geomspace(channels.min() / 20, channels.max() * 20, 600)
    shapes = 1 - np.exp(-channels / scales[:, None])
    overlap, norm = (shapes * weights) @ (accuracy - chance), (shapes**2 @ weights)[:, None]
    rise = np.clip(overlap / norm, 0, 1 - chance)
    best = np.argmin(rise * (rise * norm - 2 * overlap), axis=0)
    rise = rise[best, np.arange(len(best))]
    return chance + rise, np.where(rise > 0, scales[best], np.nan)


def _by_channels(trials: pd.DataFrame) -> Iterator[tuple[str, dict[int, Sample]]]:
    for series, members in channel_series(present(trials["condition"])).items():
        channels = trials["condition"].map({name: c.channels for name, c in members.items()})
        coded = trials.assign(channels=channels.astype(float)).dropna(subset="channels")
        samples = {int(key["channels"]): sample for key, sample in split(coded, ["channels"])}
        if len(samples) >= 3:
            yield series, samples


def _channels_for(goal: Floats, chance: float, ceiling: Floats, scale: Floats) -> Floats:
    """Return where the curve reaches `goal`: infinity if it never does."""
    left = np.clip(ratio(ceiling - goal, ceiling - chance), 0, 1)
    with np.errstate(divide="ignore"):
        return np.abs(scale * np.log(left))


def _against_variance(
    channels: Floats, accuracy: Floats, knee: float, variance: pd.DataFrame | None
) -> dict[str, float]:
    if variance is None or channels.max() > variance["channels"].max():
        return {}
    known = variance["channels"], variance["variance"]
    x = np.interp(channels, *known)
    x, y = x - x.mean(), accuracy - accuracy.mean(axis=0)
    return {
        "variance_at_knee": np.interp(knee, *known, right=np.nan),
        **columns("variance_slope", interval(x @ y / (x @ x))),
        **columns("variance_r", interval(ratio(x @ y, np.sqrt(x @ x * (y * y).sum(axis=0))))),
    }
