"""Scored trials, as every statistic takes them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.trials.answers import word_table
from eigenlips.conditions import Condition
from eigenlips.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import DIGITS

PANELS = ("human", "simulated")
"""The observers that are samples of subjects. Every other observer is one machine."""
ALL = "(all)"
"""Stands for the conditions together, in a table's ``condition`` column."""


@dataclass(frozen=True)
class Scores:
    """A study's trials, a row each and a row for each word."""

    trials: pd.DataFrame
    """``observer`` (a panel, or a machine's name), ``subject``, ``group``, ``condition``, ``item``,
    ``target`` and ``response`` as categories; ``right`` of ``words``; and whole numbers that
    stand for the subject (``s``) and the item (``i``)."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take a table that `tidy` has scored."""
        trials = {name: pd.Categorical(table[name]) for name in TRIAL_COLUMNS}
        subject, condition = trials["subject"], trials["condition"]
        kinds = pd.Index(PANELS).get_indexer(trials["observer"].categories)[
            trials["observer"].codes
        ]
        machines = np.unique(subject.codes[kinds < 0])
        observer = pd.Categorical.from_codes(
            np.where(kinds < 0, len(PANELS) + np.searchsorted(machines, subject.codes), kinds),
            [*PANELS, *subject.categories[machines]],
        )
        nobody = pd.Categorical.from_codes(np.zeros(len(table), int), [""])
        further = {
            "observer": observer,
            "group": pd.Categorical(table["group"]) if "group" in table else nobody,
            "condition": condition.set_categories(
                sorted(condition.categories, key=_condition_order)
            ),
            "right": table["words_right"].to_numpy(),
            "words": table["words"].to_numpy(),
            "s": _pair_codes(observer, subject),
            "i": _pair_codes(trials["item"], trials["target"]),  # conditions may number items anew
        }
        return cls(pd.DataFrame(trials | further, copy=False))

    @cached_property
    def observers(self) -> list[str]:
        """People first, then simulated observers, then the machines."""
        return present(self.trials["observer"])

    @property
    def panels(self) -> list[str]:
        """Those of ``human`` and ``simulated`` that have trials."""
        return [name for name in self.observers if name in PANELS]

    @property
    def machines(self) -> list[str]:
        """The machines' names."""
        return [name for name in self.observers if name not in PANELS]

    @cached_property
    def words(self) -> pd.DataFrame:
        """The trials with a row for each word, and its ``position`` from 1.

        ``target`` and ``response`` share their categories, in which "" is no answer.
        """
        counts = self.trials["words"].to_numpy()
        words = self.trials.iloc[np.repeat(np.arange(len(counts)), counts)].reset_index(drop=True)
        position = np.arange(len(words)) - np.repeat(np.cumsum(counts) - counts, counts)
        split = {
            name: word_table(words[name].cat.categories, counts.max())
            for name in ("target", "response")
        }
        used = {*split["target"].flat, *split["response"].flat}
        known = pd.Index([word for word in DIGITS if word in used] + sorted(used - set(DIGITS)))
        for name, table in split.items():
            codes = known.get_indexer(table.ravel()).reshape(table.shape)
            words[name] = pd.Categorical.from_codes(codes[words[name].cat.codes, position], known)
        right = (words["target"] == words["response"]).astype(int)
        return words.assign(position=position + 1, right=right, words=1)


def present(column: pd.Series) -> list[str]:
    """Return the categories that a column holds, in their order."""
    names = column.array.categories.tolist()
    return [names[code] for code in np.flatnonzero(np.bincount(column.array.codes))]


def _pair_codes(first: pd.Categorical, second: pd.Categorical) -> NDArray[np.intp]:
    pairs = first.codes.astype(np.int64) * len(second.categories) + second.codes
    return np.asarray(pd.factorize(pairs, sort=True)[0])


def _condition_order(name: str) -> tuple[object, ...]:
    c = Condition.parse(name)
    if c is None:
        return (1, re.sub(r"[0-9]+", lambda number: number[0].zfill(12), name))
    finest_first = [-side for side in c.resolution or ()], -(c.fps or np.inf)
    return (0, *finest_first, c.items == "test", c.channels or 0)
