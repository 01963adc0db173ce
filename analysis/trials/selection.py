"""Which rows of a table are trials."""

import re

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import (
    MISSING_OR_WORD,
    Mask,
    categorize,
    combination_codes,
    holds,
    missing_values,
    present,
    take,
)
from eigenlips.analysis.trials.flags import flag, is_empty, says
from eigenlips.analysis.trials.options import COLUMN, Options, RowError, describe_row, question
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary, fold

PRESENTATION = ("observer", "subject", "condition", "item", "target")
"""Rows that agree in these columns are presentations of one clip to one subject."""

# The columns that mark our own rows: those of trials.csv, of an events file, and of a study.
_OURS = (("words_right", "words"), ("first_key_time", "stim_file"), ("edited", "stim_file"))
_PRACTICE = re.compile(r"prac(t|ti[cs]e)?([ _-]?(trials?|block|loop))?[ _-]?[0-9]*", re.IGNORECASE)
_PRACTICE_LOOP = re.compile(r"[^.]*prac[^.]*\.thisn", re.IGNORECASE)  # PsychoPy's counter


def only_trials(
    table: pd.DataFrame, options: Options, vocabulary: Vocabulary, notes: list[str]
) -> pd.DataFrame:
    """Leave out instruction screens, the rows of clips that took no answer, and practice."""
    needed = "item" if options["scoring"] == "correct" else "target"
    if "trial_type" in table and needed == "target" and options["repeats"] is None:
        table = _join_clips_to_answers(table, notes)
    empty = _without(table, needed, vocabulary, notes)
    if empty.all():
        raise InputError(f"The trial table has no trials. Add a row for each, with its {needed}.")
    if empty.any() and needed == "target":
        _check_answers_have_targets(table, empty)
    table = _leave_out(table, empty, f"Rows with no {needed}", notes)
    table = _leave_out(table, _practice(table, options), "Practice trials", notes)
    if table.empty:
        raise InputError("Every trial is a practice trial. Add the others, or --practice keep.")
    return table


def our_rows(table: pd.DataFrame) -> Mask:
    """Return the rows that eigenlips wrote: each is a trial, and its words are in their places."""
    ours = np.zeros(len(table), bool)
    for column, companion in _OURS:
        if column in table and companion in table:
            ours |= np.asarray(categorize(table[column]) != "")
    return ours


def note_repeats(table: pd.DataFrame, notes: list[str]) -> None:
    """Say how many trials present a clip to a subject again. None is ever dropped."""
    if repeats := len(table) - combination_codes(table, PRESENTATION).max() - 1:
        copies = table.astype(str).duplicated().sum()
        notes.append(
            f"Trials that repeat a subject, item and condition ({repeats:,}) are kept as further "
            "presentations. They do not count as further subjects or items."
        )
        if copies:
            notes[-1] += f" Duplicated rows ({copies:,}), equal in every column, are among them."


def _leave_out(table: pd.DataFrame, rows: Mask, what: str, notes: list[str]) -> pd.DataFrame:
    if rows.any():
        notes.append(f"{what} ({rows.sum():,}) are left out.")
    return take(table, ~rows)


def _without(table: pd.DataFrame, column: str, vocabulary: Vocabulary, notes: list[str]) -> Mask:
    """Return the rows whose cell in a column is empty, or is a program's word for that."""
    missing = missing_values(present(table[column]), vocabulary.spellings)
    empty = holds(table[column], missing.__contains__)
    for word in sorted(MISSING_OR_WORD.intersection(present(table[column])) - missing):
        rows = (table[column] == word).to_numpy()
        unplaced = (table["condition"].isin(["", word]) | (table["item"] == "")).to_numpy()
        empty |= rows & unplaced
        if (rows & ~unplaced).any() and word not in vocabulary.spellings:
            notes.append(f"The {column} “{word}” is taken as a word, and not as an empty cell.")
    return empty


def _check_answers_have_targets(table: pd.DataFrame, no_target: Mask) -> None:
    answered = ~holds(table["response"], is_empty)
    stray = answered & no_target
    by_people = ~no_target & (table["observer"] != "machine").to_numpy()
    if stray.any() and by_people.any() and not (answered & by_people).any():
        raise RowError(
            f"{describe_row(table, stray)} has a response and no target, and no row with a target "
            "has a response. Save the condition, item and target in the row of the answer: in "
            "jsPsych, in the `data` of the trial that takes it."
        )


def _join_clips_to_answers(table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    """Make one trial of jsPsych's row for a clip that takes no answer, and the next that does.

    The answer's row gains the clip's condition, item and target where it has none.
    """
    kinds = pd.Series(categorize(table["trial_type"]))
    answering = kinds.isin(kinds[~holds(table["response"], is_empty)]).to_numpy()
    plays = holds(kinds, lambda kind: kind.startswith(("video-", "audio-"))) & ~answering
    rows = np.flatnonzero(plays | answering)
    subjects = table["subject"].array.codes[rows]
    paired = plays[rows[:-1]] & answering[rows[1:]] & (subjects[:-1] == subjects[1:])
    clips, answers = rows[:-1][paired], rows[1:][paired]
    if not len(clips):
        return table
    for column in ("condition", "item", "target"):
        source = np.arange(len(table))
        lacking = holds(table[column], lambda text: text in ("", "null", "undefined"))[answers]
        lacking &= holds(table[column], bool)[clips]
        if column == "item":  # jsPsych's `stimulus` is the movie in one row, a prompt in the other
            lacking |= holds(table[column], lambda text: text.startswith("["))[clips]
        source[answers[lacking]] = clips[lacking]
        table = table.assign(**{column: table[column].array[source]})
    notes.append(f"Rows of clips ({len(clips):,}) are joined to the rows of their answers.")
    pauses = holds(kinds, lambda kind: kind.endswith("-keyboard-response")) & ~answering
    return take(table, ~(plays | pauses))


def _practice(table: pd.DataFrame, options: Options) -> Mask:
    if options["practice"] == "keep":
        return np.zeros(len(table), bool)
    unflagged = ~says(table, "practice", False) & ~our_rows(table)
    named = holds(table["condition"], lambda name: fold(name) == "practice")
    practice = flag(table, "practice") | (named & unflagged)
    for column in table.columns.tolist():
        if column in ("practice", "observer", "subject", "target", "response", COLUMN):
            continue
        hinted = _hints_at_practice(table, column) & unflagged & ~practice
        if hinted.any() and options["practice"] is None:
            raise question(
                f"{describe_row(table, hinted)} has {str(table[column][hinted].iloc[0])!r} for "
                f"{column}, so it may be a practice trial.",
                [
                    ("practice", "drop", "Such rows are practice, and are left out."),
                    ("practice", "keep", "No row is left out as practice."),
                ],
            )
        practice |= hinted
    return practice


def _hints_at_practice(table: pd.DataFrame, column: str) -> Mask:
    cells = table[column]
    if _PRACTICE_LOOP.fullmatch(str(column)):
        return holds(pd.Series(categorize(cells)), bool)
    if pd.api.types.is_numeric_dtype(cells):
        return np.zeros(len(table), bool)
    texts = present(cells) if cells.dtype == "category" else cells.unique().tolist()
    words = [text for text in texts if isinstance(text, str) and _PRACTICE.fullmatch(text)]
    if not words:
        return np.zeros(len(table), bool)
    # "Practice" may also be a word that was said, which other columns then repeat.
    said = np.any([holds(table[name], _PRACTICE.fullmatch) for name in ("target", "response")], 0)
    if column == "item":  # with no words to go by, or among recordings that a study tests
        said |= holds(table["target"], is_empty) | ("stim_file" in table)
    return np.asarray(cells.isin(words).to_numpy() & ~said)
