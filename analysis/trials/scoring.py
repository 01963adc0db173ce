"""One scoring for people, simulated observers and machines: word by word, by position."""

import logging

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.analysis.trials.answers import (
    as_text,
    respell,
    restore_zeros,
    split_words,
    word_table,
)
from eigenlips.analysis.trials.scored import PANELS
from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.tables import TRIAL_COLUMNS
from eigenlips.vocabulary import Vocabulary, fold

log = logging.getLogger(__name__)

REQUIRED = tuple(name for name in TRIAL_COLUMNS if name != "observer")
MAX_WORDS = 50  # in one target


def score_trials(trials: pd.DataFrame, vocabulary: Vocabulary | None = None) -> pd.DataFrame:
    """Return a trial table with its answers spelled out, and ``words_right`` of ``words``.

    Words are scored by position, and an empty response is wrong. The trial table's own columns
    come back as categories of text. Whatever had to be mended or left out is logged.
    """
    table, notes = tidy(trials, vocabulary or Vocabulary())
    for note in notes:
        log.warning(note)
    return table


def tidy(trials: pd.DataFrame, vocabulary: Vocabulary) -> tuple[pd.DataFrame, list[str]]:
    """Return `score_trials`'s table, and sentences on what was mended or left out."""
    if missing := [name for name in REQUIRED if name not in trials]:
        raise InputError(f"The trial table has no column named {', '.join(missing)}. Add it.")
    text = dict.fromkeys(
        TRIAL_COLUMNS, pd.Categorical.from_codes(np.zeros(len(trials), int), ["human"])
    )
    text |= {name: as_text(trials[name]) for name in (*TRIAL_COLUMNS, "group") if name in trials}
    text |= {name: _one_spelling(text[name]) for name in text.keys() - {"target", "response"}}
    text["observer"] = respell(text["observer"], fold)
    text["condition"] = respell(
        text["condition"], lambda c: fold(c) if Condition.parse(fold(c)) else c
    )
    *answers, notes = restore_zeros(text["target"], text["response"], vocabulary)
    for name, column in zip(("target", "response"), answers, strict=True):
        text[name] = respell(column, lambda answer: " ".join(split_words(answer, vocabulary)))

    kept = np.asarray(text["target"] != "")
    if not kept.any():
        raise InputError("The trial table has no trials. Add a row for each, with its target.")
    if not kept.all():
        notes.append(f"Rows without a target ({(~kept).sum():,}) are not trials, and are left out.")
    _check(text, kept, trials.index)
    further = {name: trials[name].array for name in trials.columns if name not in text}
    table = pd.DataFrame(text | further | _counts(text["target"], text["response"]))
    return _without_copies(table if kept.all() else table[kept], notes), notes


def _one_spelling(names: pd.Categorical) -> pd.Categorical:
    """Give names that differ only in letter case the commonest of their spellings."""
    spellings = names.categories.to_numpy()[np.argsort(np.bincount(names.codes), kind="stable")]
    commonest = {fold(name): name for name in spellings}
    return (
        names if len(commonest) == len(spellings) else respell(names, lambda n: commonest[fold(n)])
    )


def _check(text: dict[str, pd.Categorical], kept: NDArray[np.bool_], places: pd.Index) -> None:
    observer = text["observer"]
    faults = {
        f"has no {name}. Fill it in": text[name] == "" for name in ("subject", "condition", "item")
    }
    faults[
        "has the observer {observer!r}. Use human, simulated or machine, and give a machine's "
        "name as its subject"
    ] = ~observer.isin((*PANELS, "machine"))
    if "machine" in observer.categories:
        named = (observer == "machine") & text["subject"].isin(PANELS)
        faults["has a machine named {subject!r}. Rename it"] = named
    for fault, rows in faults.items():
        for row in np.flatnonzero(rows & kept)[:1]:
            cells = {name: column[row] for name, column in text.items()}
            raise InputError(f"The trial at {places[row]} {fault.format_map(cells)}.")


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


def _counts(target: pd.Categorical, response: pd.Categorical) -> dict[str, NDArray[np.int64]]:
    lengths = np.array([len(text.split()) for text in target.categories.tolist()])
    if lengths.max() > MAX_WORDS:
        raise InputError(
            f"A target in the trial table has {lengths.max()} words, and the limit is {MAX_WORDS}. "
            "Check that the column holds the words that were said."
        )
    words = word_table(target.categories.append(response.categories), lengths.max())
    codes = pd.factorize(words.ravel())[0].reshape(words.shape)
    said = np.where(words == "", -1, codes)[target.codes]
    heard = codes[len(lengths) :][response.codes]
    return {"words_right": (said == heard).sum(axis=1), "words": lengths[target.codes]}
