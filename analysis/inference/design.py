"""How a study's conditions relate to one another, by their factors.

Designs are seldom fully crossed. An original has no channels, and a silent clip has no noise: such
a factor *does not apply* there. That is not the same as an empty level, such as no blur.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import repeat
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import numbered
from eigenlips.analysis.trials.scored import ALL, Scores
from eigenlips.conditions import FACTORS, Condition
from eigenlips.numerics.arrays import Integers

MAX_PAIRED = 10
"""Of more levels than this, each is compared with the first and, if they are numbers, the last."""

Level = str | float


class Pair(NamedTuple):
    """Two conditions, and the factor that their difference asks about."""

    a: str
    b: str
    question: str


class Series(NamedTuple):
    """Conditions that differ in one factor alone.

    Attributes
    ----------
    factor : str
    name : str
        The values of the factors that tell it from the factor's other series, or ``(all)``.
    values : dict of str to float
        Each condition's value of the factor. It is NaN if left out, and infinite in quiet.
    """

    factor: str
    name: str
    values: dict[str, float]

    @property
    def finite(self) -> dict[str, float]:
        """Those of the `values` that lie on an axis."""
        return {name: value for name, value in self.values.items() if np.isfinite(value)}


@dataclass(frozen=True)
class Design:
    """The factors of some conditions.

    Attributes
    ----------
    levels : DataFrame
        As `Scores.factors`. Conditions that have only names are the one factor ``condition``.
    applies : DataFrame of bool
        Whether each factor applies to each condition.
    is_ours : bool
        Whether ``picture``, ``channels`` and ``split`` mean what they do in a study.
    """

    levels: pd.DataFrame
    applies: pd.DataFrame
    is_ours: bool

    @classmethod
    def of(cls, scores: Scores) -> Self:
        """Return the design of all the conditions that have trials."""
        levels = scores.factors
        if levels.columns.empty:
            levels = levels.assign(condition=levels.index)
        ours = FACTORS if scores.short_names else ()
        applies = {
            factor: (_ours_applies if factor in ours else _own_applies)(levels, factor)
            for factor in levels
        }
        return cls(levels, pd.DataFrame(applies, levels.index), scores.short_names)

    def among(self, conditions: list[str]) -> Self:
        """Return the design of some of the conditions."""
        kept = self.levels.index.isin(conditions)
        if kept.all():
            return self
        return type(self)(self.levels[kept], self.applies[kept], self.is_ours)

    def without(self, factor: str) -> Self:
        """Return the design of the other factors."""
        levels, applies = (table.drop(columns=factor) for table in (self.levels, self.applies))
        return type(self)(levels, applies, self.is_ours)

    @property
    def conditions(self) -> list[str]:
        """Their names, in order."""
        return list(self.levels.index)

    @cached_property
    def codes(self) -> pd.DataFrame:
        """Each level's place among its factor's, or −1 where the factor does not apply.

        Numbers are in rising order, with an empty one last. Text is in the order of the conditions.
        """
        codes = np.full(self.levels.shape, -1)
        for k, (factor, applies) in enumerate(self.applies.items()):
            levels, by_size = self.levels[factor].to_numpy()[applies], self.is_numeric(factor)
            codes[applies, k], _ = pd.factorize(levels, sort=by_size, use_na_sentinel=False)
        return pd.DataFrame(codes, self.levels.index, self.levels.columns)

    @cached_property
    def factors(self) -> list[str]:
        """Those that have two levels or more."""
        return list(self.codes.columns[self.codes.to_numpy().max(axis=0, initial=0) > 0])

    def is_numeric(self, factor: str) -> bool:
        """Tell whether a factor's levels are numbers."""
        return bool(self.levels[factor].dtype == float)

    def is_channels(self, factor: str) -> bool:
        """Tell whether a factor is the channels of our coder."""
        return self.is_ours and factor == "channels"

    def describe(self, condition: str, factors: list[str]) -> str:
        """Name a condition's levels of some factors, such as ``picture=pca, snr=-10``."""
        applying = [factor for factor in factors if self.applies.at[condition, factor]]
        return ", ".join(f"{f}={level_name(self.levels.at[condition, f])}" for f in applying)

    def pairs(self) -> list[Pair]:
        """Return the pairs of conditions that differ in one of the factors that apply to both.

        The later level is ``a``, but for our ``split``, whose contrast is training less test.
        """
        codes, names = self.codes.to_numpy(), self.conditions
        applies = codes >= 0
        differs = (codes[:, None] != codes) & applies[:, None] & applies
        paired = differs.sum(axis=-1) == 1
        pairs = []
        for k, factor in enumerate(self.codes):
            level = codes[:, k]
            is_later = level[:, None] > level
            if self.is_ours and factor == "split":
                is_later = np.asarray(self.levels[factor] == "train")[:, None]
            has_end = self._ends(factor)
            chosen = paired & differs[..., k] & is_later & (has_end[:, None] | has_end)
            pairs += [Pair(names[a], names[b], factor) for a, b in np.argwhere(chosen)]
        return pairs + self._with_plain_original(pairs)

    def _ends(self, factor: str) -> np.ndarray:
        """Return which conditions have a level that every other level is compared with."""
        level = self.codes[factor].to_numpy()
        if level.max() < MAX_PAIRED:
            return np.ones(len(level), bool)
        if not self.is_numeric(factor):
            return np.asarray(level == 0)
        finite = np.isfinite(self.levels[factor].to_numpy())
        return np.asarray((level == 0) | (level >= level[finite].max()))

    def _with_plain_original(self, pairs: list[Pair]) -> list[Pair]:
        """Pair the coded conditions that have no original of their own with ``original``."""
        if not self.is_ours or "original" not in self.levels.index:
            return []
        picture = self.levels["picture"]
        has_own = {pair.a for pair in pairs if picture[pair.b] == "original"}
        is_silent = self.levels["snr"].isna() if "snr" in self.levels else True
        coded = picture.index[(picture == "pca") & is_silent]
        return [Pair(name, "original", "picture") for name in coded if name not in has_own]

    def original_of(self, condition: str) -> str | None:
        """Return the original that is like one of our coded conditions in all else, if any."""
        codes, place = self.codes.to_numpy(), self.levels.index.get_loc(condition)
        own = np.where(self.codes.columns == "picture", -1, codes[place])
        is_alike = ((codes == own) | (codes < 0) | (own < 0)).all(axis=1)
        is_original = self.levels["picture"].to_numpy() == "original"
        return next(iter(self.levels.index[is_alike & is_original]), None)

    def series(self, factor: str, pooled: tuple[str, ...] = ()) -> list[Series]:
        """Return each series that has a value of a numeric factor.

        Parameters
        ----------
        factor : str
        pooled : tuple of str
            Factors that may vary within a series.

        Returns
        -------
        list of Series
        """
        sets, applies = self.alike(factor, pooled), self.applies[factor].to_numpy()
        values, names = self.levels[factor].to_numpy(), np.array(self.conditions, object)
        on_axis = applies & np.isfinite(values)
        members = [applies & (sets == number) for number in np.unique(sets[on_axis])]
        firsts = [np.argmax(own & on_axis) for own in members]
        telling = [
            other
            for other, codes in zip(self.codes, self.codes.to_numpy()[firsts].T, strict=True)
            if other not in (factor, *pooled) and len(set(codes) - {-1}) > 1
        ]
        return [
            Series(
                factor,
                self.describe(names[first], telling) or ALL,
                dict(zip(names[own], values[own].tolist(), strict=True)),
            )
            for first, own in zip(firsts, members, strict=True)
        ]

    def alike(self, factor: str, pooled: tuple[str, ...] = ()) -> Integers:
        """Number the sets of conditions that are alike but for a factor, and any `pooled` ones.

        A factor that applies at only one level of this one, as channels do to a picture, is part of
        that level. Where another does not apply at some level, it counts as at its commonest value.
        """
        others = dict(zip(self.codes, self.codes.to_numpy().T, strict=True))
        level = others.pop(factor)
        telling = [np.zeros_like(level)]
        for codes in (others[name] for name in others if name not in pooled):
            applies = codes >= 0
            is_lacking = ~applies & (level >= 0)
            if not is_lacking.any() or set(level[is_lacking]) & set(level[applies]):
                telling.append(codes + 1)
            elif len(set(level[applies])) > 1:
                telling.append(
                    np.where(is_lacking, np.bincount(codes[applies]).argmax(), codes) + 1
                )
        return np.asarray(pd.factorize(numbered(*telling))[0])


def level_name(level: Level) -> str:
    """Write a level as a name: an empty one is ``none``."""
    if isinstance(level, str):
        return level or "none"
    return "none" if np.isnan(level) else f"{level:.15g}"


def _ours_applies(levels: pd.DataFrame, factor: str) -> list[bool]:
    """Whether one of our factors applies depends on the picture and the sound."""
    return [
        Condition(picture=picture, snr=None if np.isnan(snr) else snr).takes(factor)
        for picture, snr in zip(levels["picture"], levels.get("snr", repeat(np.nan)), strict=False)
    ]


def _own_applies(levels: pd.DataFrame, factor: str) -> pd.Series:
    """A user's factor does not apply at a level of another factor where it is always empty."""
    is_empty = levels.isna() | (levels == "")
    applies = pd.Series(True, levels.index)
    for other in levels.columns.drop(factor) if is_empty[factor].any() else ():
        always_empty = is_empty[factor].groupby(levels[other], dropna=False).transform("all")
        applies &= ~always_empty | is_empty[other]
    return applies
