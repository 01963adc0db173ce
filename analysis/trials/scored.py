"""Scored trials, as every statistic takes them."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import combination_codes, present
from eigenlips.analysis.trials.options import Options
from eigenlips.analysis.trials.scoring import Scoring, pair_words
from eigenlips.conditions import Condition
from eigenlips.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import DIGITS

PANELS = ("human", "simulated")
"""The observers that are samples of subjects. Every other observer is one machine."""
ALL = "(all)"
"""Stands for the conditions together, in a table's ``condition`` column."""


@dataclass(frozen=True)
class Scores:
    """A study's trials, a row each and a row for each word.

    Attributes
    ----------
    trials : DataFrame
        ``observer`` (a panel, or a machine's name), ``subject``, ``group``, ``condition``,
        ``item``, ``target`` and ``response`` as categories; ``right`` of ``words``; and
        ``subject_code`` and ``item_code``, which number the subjects and items from 0.
    scoring : {"position", "keywords", "whole", "correct"}
        With the last two, each trial is one word. With the last, its target and response may be "".
    """

    trials: pd.DataFrame
    scoring: Scoring = "position"

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take a table that `score_trials` has scored."""
        columns = {name: pd.Categorical(table[name]) for name in TRIAL_COLUMNS}
        conditions = sorted(columns["condition"].categories, key=_condition_order)
        nobody = pd.Categorical.from_codes(np.zeros(len(table), int), [""])
        columns |= {
            "observer": _observers(columns["observer"], columns["subject"]),
            "condition": columns["condition"].set_categories(conditions),
            "group": pd.Categorical(table["group"]) if "group" in table else nobody,
            "right": table["words_right"].to_numpy(),
            "words": table["words"].to_numpy(),
        }
        trials = pd.DataFrame(columns, copy=False)
        trials["subject_code"] = combination_codes(trials, ["observer", "subject"])
        # The target is part of an item's name, since conditions may number their items anew.
        trials["item_code"] = combination_codes(trials, ["item", "target"])
        return cls(trials, scoring_of(Options.of(table)))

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
        if self.scoring == "correct":
            return self.trials.assign(position=1).reset_index(drop=True)
        said, heard, names = pair_words(self.trials, self.scoring)
        trial, position = np.nonzero(said)
        said, heard = said[trial, position], heard[trial, position]
        order = sorted(names, key=_word_order)
        return (
            self.trials.iloc[trial]
            .reset_index(drop=True)
            .assign(
                target=pd.Categorical.from_codes(said, names).reorder_categories(order),
                response=pd.Categorical.from_codes(heard, names).reorder_categories(order),
                position=position + 1,
                right=(said == heard).astype(int),
                words=1,
            )
        )


def scoring_of(options: Options) -> Scoring:
    """Return the scoring that the options choose: by position, unless they say otherwise."""
    return cast(Scoring, options["scoring"] or "position")


def _observers(observer: pd.Categorical, subject: pd.Categorical) -> pd.Categorical:
    """Return each trial's panel or, for a machine, its name."""
    panel = pd.Index(PANELS).get_indexer(observer.categories)[observer.codes]
    machines = np.unique(subject.codes[panel < 0])
    codes = np.where(panel < 0, len(PANELS) + np.searchsorted(machines, subject.codes), panel)
    return pd.Categorical.from_codes(codes, [*PANELS, *subject.categories[machines]])


def _in_natural_order(name: str) -> str:
    """Return a key that puts 2 before 10."""
    return re.sub(r"[0-9]+", lambda number: number[0].zfill(12), name)


def _word_order(word: str) -> tuple[int, str]:
    return DIGITS.index(word) if word in DIGITS else len(DIGITS), _in_natural_order(word)


def _condition_order(name: str) -> tuple[object, ...]:
    condition = Condition.parse(name)
    if condition is None:
        return (1, _in_natural_order(name))
    finest_first = [-side for side in condition.resolution or ()]
    fastest_first = -(condition.fps or np.inf)
    return (0, finest_first, fastest_first, condition.split == "test", condition.channels or 0)
