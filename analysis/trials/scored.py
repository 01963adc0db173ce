"""Scored trials, as every statistic takes them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import categorize, combination_codes, in_natural_order, present
from eigenlips.analysis.trials.chance import word_chances
from eigenlips.analysis.trials.factors import condition_order, factor_table, short_names
from eigenlips.analysis.trials.options import Options
from eigenlips.analysis.trials.scoring import Scoring, pair_words
from eigenlips.arrays import Floats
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
        ``item``, ``target`` and ``response`` as categories; ``right`` of ``words``;
        ``chance``, the share that guessing gets right; and ``subject_code`` and ``item_code``,
        which number the subjects and items from 0.
    table : DataFrame
        The scored table, row for row, with its further columns such as ``talker``.
    scoring : {"position", "keywords", "whole", "correct"}
        With the last two, each trial is one word. With the last, its target and response may be "".
    """

    trials: pd.DataFrame
    table: pd.DataFrame
    scoring: Scoring = "position"

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take a table that `score_trials` has scored."""
        columns = {name: pd.Categorical(table[name]) for name in TRIAL_COLUMNS}
        scoring = scoring_of(Options.of(table))
        answers = (*columns["target"].categories, *columns["response"].categories)
        if scoring == "keywords" and not any(" " in text for text in answers):
            scoring = "position"  # which is the same for single words, and gives confusions
        nobody = pd.Categorical.from_codes(np.zeros(len(table), int), [""])
        columns |= {
            "observer": _observers(columns["observer"], columns["subject"]),
            "condition": columns["condition"].set_categories(condition_order(table)),
            "group": pd.Categorical(table["group"]) if "group" in table else nobody,
            "right": table["words_right"].to_numpy(),
            "words": table["words"].to_numpy(),
            "chance": _trial_chances(table, columns["target"], scoring),
        }
        trials = pd.DataFrame(columns, copy=False)
        trials["subject_code"] = combination_codes(trials, ["observer", "subject"])
        # The target is part of an item's name, since conditions may number their items anew.
        trials["item_code"] = combination_codes(trials, ["item", "target"])
        return cls(trials, table, scoring)

    @cached_property
    def factors(self) -> pd.DataFrame:
        """A row for each condition, in order, and a column for each factor, if there are any.

        A factor is numbers or text. Where it does not apply, it is NaN or "". No two rows of
        factors are equal.
        """
        return factor_table(self.table)

    @cached_property
    def short_names(self) -> bool:
        """Whether the conditions are ours, so that ``picture`` and ``channels`` are as we mean."""
        return bool(short_names(self.table))

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """The name of each position in an answer. Empty if they have none."""
        cells = categorize(self.table["slots"]).categories if "slots" in self.table else []
        names = {tuple(cell.split()) for cell in cells if cell}
        lengths = {len(target.split()) for target in present(self.trials["target"])}
        return names.pop() if len(names) == 1 and lengths == set(map(len, names)) else ()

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
        chance = self.trials["chance"].to_numpy()[trial]
        if self.scoring != "whole":
            chance = word_chances(self.table, said.shape[1])[trial, position]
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
                chance=chance,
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


def _trial_chances(table: pd.DataFrame, targets: pd.Categorical, scoring: Scoring) -> Floats:
    lengths = np.array([text.count(" ") + 1 for text in targets.categories])[targets.codes]
    chances = word_chances(table, lengths.max())
    said = np.arange(lengths.max()) < lengths[:, None]
    if scoring in ("whole", "correct"):
        return np.asarray(chances.prod(axis=1, where=said))
    return np.asarray(chances.mean(axis=1, where=said))


def _word_order(word: str) -> tuple[int, str]:
    return DIGITS.index(word) if word in DIGITS else len(DIGITS), in_natural_order(word)
