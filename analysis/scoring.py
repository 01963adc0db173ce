"""One scoring for people, simulated observers and machines: word by word, by position."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.answers import as_text, restore_zeros, split_words
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import Vocabulary, fold

log = logging.getLogger(__name__)

REQUIRED = tuple(name for name in TRIAL_COLUMNS if name != "observer")
PANELS = ("human", "simulated")
"""The observers that are samples of subjects. Every other observer is one machine."""
ALL = "(all)"
"""Stands for the conditions together, in a table's ``condition`` column."""
MAX_WORDS = 50  # in one target


@dataclass(frozen=True)
class Scores:
    """Scored trials, as every statistic takes them."""

    trials: pd.DataFrame
    """``observer`` (a panel, or a machine's name), ``subject``, ``group``, ``condition``, ``item``,
    ``target`` and ``response`` as categories; ``right`` of ``words``; and whole numbers that
    stand for the subject (``s``) and the item (``i``)."""

    @classmethod
    def of(cls, table: pd.DataFrame) -> Self:
        """Take a table that `tidy` has scored."""
        names = table["observer"].mask(table["observer"] == "machine", table["subject"])
        machines = sorted(set(names.unique()) - set(PANELS))
        conditions = sorted(table["condition"].unique(), key=_condition_order)
        columns = {
            name: pd.Categorical(table[name]) for name in ("subject", "item", "target", "response")
        }
        observer = pd.Categorical(names, [*PANELS, *machines])
        trials = {
            "observer": observer,
            "group": pd.Categorical(table["group"] if "group" in table else [""] * len(table)),
            "condition": pd.Categorical(table["condition"], conditions),
            "right": table["words_right"].to_numpy(),
            "words": table["words"].to_numpy(),
            "s": _pair_codes(observer, columns["subject"]),
            "i": _pair_codes(columns["item"], columns["target"]),  # items may be numbered anew
        }
        return cls(pd.DataFrame(columns | trials))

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
            name: _word_table(words[name].cat.categories, counts.max())
            for name in ("target", "response")
        }
        known = pd.Index(np.unique([*split["target"].flat, *split["response"].flat]))
        for name, table in split.items():
            codes = known.get_indexer(table.ravel()).reshape(table.shape)
            words[name] = pd.Categorical.from_codes(codes[words[name].cat.codes, position], known)
        right = (words["target"] == words["response"]).astype(int)
        return words.assign(position=position + 1, right=right, words=1)


def present(column: pd.Series) -> list[str]:
    """Return the categories that a column holds, in their order."""
    return list(column.cat.categories[np.unique(column.cat.codes)])


def score_trials(trials: pd.DataFrame, vocabulary: Vocabulary | None = None) -> pd.DataFrame:
    """Return a trial table with its answers spelled out, and ``words_right`` of ``words``.

    Words are scored by position, and an empty response is wrong. Whatever had to be mended or
    left out is logged.
    """
    table, notes = tidy(trials, vocabulary or Vocabulary())
    for note in notes:
        log.warning(note)
    return table


def tidy(trials: pd.DataFrame, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str]]:
    """Return `score_trials`'s table, and sentences on what was mended or left out."""
    if missing := [name for name in REQUIRED if name not in trials]:
        raise InputError(f"The trial table has no column named {', '.join(missing)}. Add it.")
    places, trials = trials.index, trials.reset_index(drop=True)
    text = {name: as_text(trials[name]) for name in (*TRIAL_COLUMNS, "group") if name in trials}
    text.setdefault("observer", pd.Series("human", index=trials.index, dtype=object))
    for name in ("subject", "condition", "item", "group"):
        if name in text:
            text[name] = _one_spelling(text[name])
    text["observer"] = _respell(text["observer"], fold)
    text["condition"] = _respell(text["condition"], lambda c: fold(c) if parse(c) else c)
    target, response, notes = restore_zeros(text["target"], text["response"], vocabulary)
    for name, answers in (("target", target), ("response", response)):
        text[name] = _respell(answers, lambda answer: " ".join(split_words(answer, vocabulary)))

    further = {name: trials[name] for name in trials if name not in text}
    table = pd.DataFrame({name: text[name] for name in TRIAL_COLUMNS} | text | further)
    if (blank := table["target"] == "").any():
        notes.append(f"Rows without a target ({blank.sum():,}) are not trials, and are left out.")
        table = table[~blank]
    _check(table, places)
    table = _without_copies(table, notes)
    return table.assign(**_counts(table)), notes


def parse(condition: str) -> Condition | None:
    """Return what a condition's name spells, in any letter case."""
    return Condition.parse(fold(condition))


def _respell(column: pd.Series, spell: Callable[[str], str]) -> pd.Series:
    codes, values = pd.factorize(column)
    spelled = np.array([spell(value) for value in values], dtype=object)
    return pd.Series(spelled[codes], index=column.index, dtype=object)


def _one_spelling(names: pd.Series) -> pd.Series:
    first: dict[str, str] = {}
    return _respell(names, lambda name: first.setdefault(fold(name), name))


def _check(table: pd.DataFrame, places: pd.Index) -> None:
    if table.empty:
        raise InputError("The trial table has no trials. Add a row for each, with its target.")
    observer = table["observer"]
    faults = {
        f"has no {name}. Fill it in": table[name] == "" for name in ("subject", "condition", "item")
    } | {
        "has the observer {observer!r}. Use human, simulated or machine, and give a machine's "
        "name as its subject": ~observer.isin((*PANELS, "machine")),
        "has a machine named {subject!r}. Rename it": (observer == "machine")
        & table["subject"].isin(PANELS),
    }
    for fault, rows in faults.items():
        if rows.any():
            row = table[rows].iloc[0]
            raise InputError(f"The trial at {places[row.name]} {fault.format_map(row)}.")


def _without_copies(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Drop rows that repeat another in every column, unless the design repeats its items."""
    again = table.duplicated(["subject", "observer", "condition", "item", "target"])
    if not again.any():
        return table
    copies = table.astype(str).duplicated()
    if (again & ~copies).sum() > 0.05 * (~again).sum():  # answered twice, and differently
        copies &= False
    if copies.any():
        notes.append(f"Duplicated rows ({copies.sum():,}) are left out: each is counted once.")
    if repeats := (again & ~copies).sum():
        notes.append(
            f"Trials that repeat a subject, item and condition ({repeats:,}) are kept as further "
            "presentations. They do not count as further subjects or items."
        )
    return table[~copies]


def _counts(table: pd.DataFrame) -> dict[str, NDArray[np.int64]]:
    (t, targets), (r, responses) = pd.factorize(table["target"]), pd.factorize(table["response"])
    lengths = np.array([len(target.split()) for target in targets])
    if lengths.max() > MAX_WORDS:
        raise InputError(
            f"A target in the trial table has {lengths.max()} words, and the limit is {MAX_WORDS}. "
            "Check that the column holds the words that were said."
        )
    said, heard = (_word_table(texts, lengths.max()) for texts in (targets, responses))
    return {"words_right": ((said[t] == heard[r]) & (said != "")[t]).sum(1), "words": lengths[t]}


def _word_table(answers: pd.Index, width: int) -> NDArray[np.object_]:
    rows = [(answer.split() + [""] * width)[:width] for answer in answers]
    table = np.array(rows, dtype=object)
    return np.where(table == "?", "", table)


def _pair_codes(first: pd.Categorical, second: pd.Categorical) -> NDArray[np.intp]:
    pairs = first.codes.astype(np.int64) * len(second.categories) + second.codes
    return np.unique(pairs, return_inverse=True)[1]


def _condition_order(name: str) -> tuple[object, ...]:
    c = parse(name)
    if c is None:
        return (1, [part.zfill(12) for part in re.split(r"([0-9]+)", name)])
    return (0, c.resolution or (), c.fps or 0, c.items == "test", c.channels or 0)
