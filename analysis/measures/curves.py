"""Intelligibility against channels, as an exponential rise from chance to a ceiling."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eigenlips.analysis.inference.bootstrap import Bootstrap, columns, interval, ratio
from eigenlips.analysis.inference.quasi_f import Floats, Sample
from eigenlips.analysis.measures.accuracy import split
from eigenlips.analysis.trials.scored import Scores, present
from eigenlips.conditions import Condition


@dataclass(frozen=True)
class Curve:
    """chance + (ceiling − chance) × (1 − exp(−(channels − onset) / scale)), for each resample."""

    chance: float
    ceiling: Floats
    scale: Floats
    onset: Floats

    @classmethod
    def fit(
        cls, channels: Floats, accuracy: Floats, weights: Floats, chance: float, onsets: ArrayLike
    ) -> Self:
        """Fit each column of (channels, resamples) `accuracy` by least squares, over a grid."""
        scales = np.geomspace(channels.min() / 20, channels.max() * 20, 600)
        scales, starts = (grid.ravel() for grid in np.meshgrid(scales, np.asarray(onsets)))
        shapes = 1 - np.exp((starts[:, None] - channels) / scales[:, None])
        overlap, norm = (shapes * weights) @ (accuracy - chance), (shapes**2 @ weights)[:, None]
        rise = np.clip(overlap / norm, 0, 1 - chance)
        best = np.argmin(rise * (rise * norm - 2 * overlap), axis=0)
        rise = rise[best, np.arange(len(best))]
        return cls(chance, chance + rise, np.where(rise > 0, scales[best], np.nan), starts[best])

    def at(self, channels: Floats) -> Floats:
        """Return the (channels, resamples) proportions of words right."""
        left = np.exp((self.onset - channels[:, None]) / self.scale)
        return np.asarray(self.ceiling - (self.ceiling - self.chance) * left)

    def reaches(self, goal: Floats) -> Floats:
        """Return the channels at which accuracy is `goal`: infinity if it never is."""
        left = np.clip(ratio(self.ceiling - goal, self.ceiling - self.chance), 0, 1)
        with np.errstate(divide="ignore"):
            return np.asarray(self.onset - self.scale * np.log(left))

    @property
    def knee(self) -> Floats:
        """The channels at which the curve has made 90% of its rise."""
        return self.onset + self.scale * math.log(10)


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
            curve, miss = _fit(channels, accuracy, weights, chance)
            original = trials[trials["condition"] == series]
            best = bootstrap.mean(Sample.of(original)) if len(original) else accuracy[0] * np.nan
            known = variance if series == "original" else None
            rows.append(
                {"observer": observer, "series": series}
                | columns("knee", interval(curve.knee))
                | columns("channels_95", interval(curve.reaches(0.95 * best)))
                | columns("ceiling", interval(curve.ceiling))
                | {"chance": chance, "scale": curve.scale[0], "onset": curve.onset[0]}
                | {"largest_miss": miss, "fewest": min(samples), "most": max(samples)}
                | _against_variance(channels, accuracy, curve.knee[0], known)
            )
    return pd.DataFrame(rows)


def _fit(channels: Floats, accuracy: Floats, weights: Floats, chance: float) -> tuple[Curve, float]:
    """Return a curve and its largest miss. It starts late only if one from zero clearly misses.

    Three channel counts cannot pin down an onset as well as a ceiling and a scale, so a free onset
    would make every knee unsteady.
    """
    for onsets in ([0.0], np.linspace(0, channels.min(), 8, endpoint=False)):
        curve = Curve.fit(channels, accuracy, weights, chance, onsets)
        misses = np.abs(curve.at(channels) - accuracy)[:, 0]
        if not (misses > 2 * accuracy.std(axis=1)).any():
            break
    return curve, float(misses.max())


def _by_channels(trials: pd.DataFrame) -> Iterator[tuple[str, dict[int, Sample]]]:
    for series, members in channel_series(present(trials["condition"])).items():
        channels = trials["condition"].map({name: c.channels for name, c in members.items()})
        coded = trials.assign(channels=channels.astype(float)).dropna(subset="channels")
        samples = {int(key["channels"]): sample for key, sample in split(coded, ["channels"])}
        if len(samples) >= 3:
            yield series, samples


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
