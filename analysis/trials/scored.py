"""Scored trials, as every statistic takes them."""

from functools import cached_property
from typing import Self, cast

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import Cells, combinations, in_natural_order, present
from eigenlips.analysis.trials.chance import word_chances
from eigenlips.analysis.trials.factors import condition_order, factor_table, short_names
from eigenlips.analysis.trials.names import PANELS as PANELS
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.scoring import Scoring, count_words, pair_words
from eigenlips.numerics.arrays import Floats
from eigenlips.vocabulary import DIGITS

ALL = "(all)"
"""Stands for the conditions together, in a table's ``condition`` column."""


class Scores:
    """A study's trials, a row each and a row for each word.

    Parameters
    ----------
    rows : Rows
        The trials that count, with their names settled and their answers spelled out.

    Attributes
    ----------
    trials : DataFrame
        ``observer`` (a panel, or a machine's name), ``subject``, ``group``, ``session``,
        ``condition``, ``item``, ``target`` and ``response`` as categories; ``right`` of
        ``words``; ``chance``, the share that guessing gets right; ``subject_code`` and
        ``item_code``, which number them from 0; and ``on_track``, if it is an adaptive trial.
    scoring : {"position", "keywords", "whole", "correct"}
        With the last two, each trial is one word. With the last, its target and response may be "".
    """

    def __init__(self, rows: Rows) -> None:
        self._rows = rows
        self.scoring = cast(Scoring, rows.options.get("scoring", "position"))
        answers = (*rows["target"].texts, *rows["response"].texts)
        if self.scoring == "keywords" and not any(" " in text for text in answers):
            self.scoring = "position"  # which is the same for single words, and gives confusions
        observers = _observers(rows)
        right, words = count_words(rows, self.scoring)
        columns = {
            "subject": rows["subject"].categorical(),
            "observer": observers.categorical(),
            "condition": rows["condition"].in_order(condition_order(rows)).categorical(),
            **{name: rows[name].categorical() for name in ("item", "target", "response", "group")},
            "session": rows["session"].map(lambda name: name or "1").categorical(),
            "right": right,
            "words": words,
            "chance": _trial_chances(rows, self.scoring),
            "subject_code": combinations(observers, rows["subject"]),
            # The target is part of an item's name, since conditions may number their items anew.
            "item_code": combinations(rows["item"], rows["target"]),
            "on_track": rows["track"].holds(bool) & ("track_factor" in rows),
        }
        self.trials = pd.DataFrame(columns, copy=False)

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take a table that `score_trials` has scored."""
        return cls(Rows(table))

    @cached_property
    def fixed(self) -> Self | None:
        """The trials that are on no adaptive track, if any. Only they have an accuracy."""
        on_track = self.trials["on_track"].to_numpy()
        if on_track.all():
            return None
        return type(self)(self._rows.take(~on_track)) if on_track.any() else self

    def column(self, name: str) -> Cells:
        """Return a further column's text, which is empty if the table has no such column."""
        return self._rows[name]

    @cached_property
    def table(self) -> pd.DataFrame:
        """The scored table, row for row, with its further columns such as ``talker``."""
        table = self._rows.frame().reset_index(drop=True)
        return table.assign(words_right=self.trials["right"], words=self.trials["words"])

    @cached_property
    def factors(self) -> pd.DataFrame:
        """A row for each condition, in order, and a column for each factor, if there are any.

        A factor is numbers or text. Where it does not apply, it is NaN or "". No two rows of
        factors are equal.
        """
        return factor_table(self._rows).loc[self.trials["condition"].cat.categories.tolist()]

    @cached_property
    def short_names(self) -> bool:
        """Whether the conditions are ours, so that ``picture`` and ``channels`` are as we mean."""
        return bool(short_names(self._rows))

    @cached_property
    def slots(self) -> tuple[str, ...]:
        """The name of each position in an answer. Empty if they have none."""
        names = {tuple(cell.split()) for cell in self._rows["slots"].texts if cell}
        lengths = {len(target.split()) for target in self._rows["target"].texts}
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
        said, heard, names = pair_words(self._rows, self.scoring)
        trial, position = np.nonzero(said)
        chance = self.trials["chance"].to_numpy()[trial]
        if self.scoring != "whole":
            response_set = self._rows["n_choices"].codes[trial]
            chance = word_chances(self._rows, said.shape[1])[response_set, position]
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


def _observers(rows: Rows) -> Cells:
    """Return each trial's panel or, for a machine, its name. The panels come first."""
    is_machine = rows["observer"].among("machine")
    machines = rows["subject"][is_machine]
    codes = rows["observer"].among("simulated").astype(np.int64)
    codes[is_machine] = len(PANELS) + machines.codes
    return Cells(codes, [*PANELS, *machines.texts])


def _trial_chances(rows: Rows, scoring: Scoring) -> Floats:
    lengths = rows["target"].each(lambda text: text.count(" ") + 1, int)
    chances = word_chances(rows, lengths.max())
    if scoring in ("whole", "correct"):
        by_length = chances.cumprod(axis=1)
    else:
        by_length = chances.cumsum(axis=1) / np.arange(1, lengths.max() + 1)
    return np.asarray(by_length[rows["n_choices"].codes, lengths - 1])


def _word_order(word: str) -> tuple[int, str]:
    return DIGITS.index(word) if word in DIGITS else len(DIGITS), in_natural_order(word)
