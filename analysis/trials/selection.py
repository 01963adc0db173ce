"""Which rows of a table are trials."""

import re
from collections.abc import Iterator

import numpy as np

from eigenlips.analysis.trials.cells import (
    MISSING_OR_WORD,
    Mask,
    anywhere_in,
    is_empty,
    missing_values,
)
from eigenlips.analysis.trials.flags import flag_of, flagged, says
from eigenlips.analysis.trials.options import COLUMN
from eigenlips.analysis.trials.rows import Rows
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary, fold

ADDED = "added_trial"
"""In a study's trials, the flag of those that came from a further table."""

# The other columns that mark our own rows: those of trials.csv, of an events file, and of people.
_OURS = (("words_right", "words"), ("first_key_time", "stim_file"), ("edited", "stim_file"))
_PRACTICE_WORD = (
    r"(prac(t|ti[cs]e)?|warm.?up|training|familiari[sz]ation"
    r"|(ü|ue)bungs?|entra[iî]nement|pr[aá]ctica|oefen(ing)?)"
)
_PRACTICE = re.compile(
    r"(?!.*(?<![a-z])(no[nt]?|pre|post|before|after|with|without)[_-]prac)"
    r"(\S*[_/-](?=prac))?"  # lips_practice, but not post_practice
    rf"{_PRACTICE_WORD}(trials?|block|loop|list|proc|phase|[0-9]*|[ _-].{{,12}}|/\S+)"
    r"|demo|examples?",
    re.IGNORECASE,
)
_PRACTICE_SAID = re.compile(rf"({_PRACTICE_WORD}|demo|examples?)\b", re.IGNORECASE)
_PRACTICE_FLAG = re.compile(
    r"(is[_.]?)?(warm.?up|training|familiari[sz]ation|entra[iî]nement)(_?trial)?\??", re.IGNORECASE
)
_PRACTICE_LOOP = re.compile(r"[^.]*prac[^.]*\.thisn", re.IGNORECASE)  # PsychoPy's counter
_DROP_OR_KEEP = (
    ("practice", "drop", "Such rows are practice, and are left out."),
    ("practice", "keep", "No row is left out as practice."),
)


def only_trials(rows: Rows, vocabulary: Vocabulary) -> Rows:
    """Leave out instruction screens, the rows of clips that took no answer, and practice."""
    needed = "item" if rows.options.get("scoring") == "correct" else "target"
    if "trial_type" in rows and needed == "target" and "repeats" not in rows.options:
        rows = _join_clips_to_answers(rows)
    empty = _without(rows, needed, vocabulary)
    if empty.all():
        raise InputError(f"The trial table has no trials. Add a row for each, with its {needed}.")
    if empty.any() and needed == "target":
        _check_answers_have_targets(rows, empty)
    rows = rows.leave_out(empty, f"Rows with no {needed}")
    if rows.options.get("practice") != "keep":
        rows = rows.leave_out(_practice(rows), "Practice trials")
    if not len(rows):
        raise InputError("Every trial is a practice trial. Add the others, or --practice keep.")
    return rows


def our_rows(rows: Rows) -> Mask:
    """Return the rows that eigenlips wrote: each is a trial, and its words are in their places."""
    ours = says(rows, ADDED, False)
    for column, companion in _OURS:
        if column in rows and companion in rows:
            ours |= rows[column].holds(bool)
    return ours


def _without(rows: Rows, column: str, vocabulary: Vocabulary) -> Mask:
    """Return the rows whose cell in a column is empty, or is a program's word for that."""
    cells = rows[column]
    missing = missing_values(cells.texts, vocabulary.spellings)
    empty = cells.among(*missing)
    for word in sorted(MISSING_OR_WORD.intersection(cells.texts) - missing):
        unplaced = rows["item"].among("")
        if "condition" in rows:
            unplaced |= rows["condition"].among("", word)
        empty |= cells.among(word) & unplaced
        if (cells.among(word) & ~unplaced).any() and word not in vocabulary.spellings:
            rows.notes.append(
                f"The {column} “{word}” is taken as a word, and not as an empty cell."
            )
    return empty


def _check_answers_have_targets(rows: Rows, no_target: Mask) -> None:
    answered = ~rows["response"].holds(is_empty)
    by_people = ~no_target & ~rows["observer"].among("machine")
    if (answered & no_target).any() and by_people.any() and not (answered & by_people).any():
        raise rows.error(
            answered & no_target,
            "has a response and no target, and no row with a target has a response. Save the "
            "condition, item and target in the row of the answer: in jsPsych, in the `data` of the "
            "trial that takes it.",
        )


def _join_clips_to_answers(rows: Rows) -> Rows:
    """Make one trial of jsPsych's row for a clip that takes no answer, and the next that does.

    The answer's row gains the clip's condition, item, target and factors where it has none.
    """
    kinds = rows["trial_type"]
    answering = kinds.among(*kinds[~rows["response"].holds(is_empty)].texts)
    plays = kinds.holds(lambda kind: kind.startswith(("video-", "audio-"))) & ~answering
    either = np.flatnonzero(plays | answering)
    subjects = rows["subject"].codes[either]
    paired = plays[either[:-1]] & answering[either[1:]] & (subjects[:-1] == subjects[1:])
    clips, answers = either[:-1][paired], either[1:][paired]
    if not len(clips):
        return rows
    for column in filter(rows.__contains__, ("condition", "item", "target", *rows.factors)):
        cells, source = rows[column], np.arange(len(rows))
        lacking = cells.among("", "null", "undefined")[answers] & cells.holds(bool)[clips]
        if column == "item":  # jsPsych's `stimulus` is the movie in one row, a prompt in the other
            lacking |= cells.holds(lambda text: text.startswith("["))[clips]
        source[answers[lacking]] = clips[lacking]
        rows[column] = cells[source]
    rows.notes.append(f"Rows of clips ({len(clips):,}) are joined to the rows of their answers.")
    pauses = kinds.holds(lambda kind: kind.endswith("-keyboard-response")) & ~answering
    return rows.take(~(plays | pauses))


def _practice(rows: Rows) -> Mask:
    """Return the rows that are flagged or named as practice, and ask about any other hint."""
    unflagged = ~flagged(rows, "practice", False) & ~our_rows(rows)
    named = rows["condition"].holds(lambda name: fold(name) == "practice")
    practice = flagged(rows, "practice")
    if "practice" not in rows.options:
        _check_flag_is_of_trials(rows, practice)
    practice |= named & unflagged
    if not unflagged.any():
        return practice
    for column, hinted in _hints_of_practice(rows):
        hinted &= unflagged & ~practice
        if hinted.all():  # the experiment's name, say
            continue
        if hinted.any() and "practice" not in rows.options:
            cell = rows[column].first(hinted)
            problem = f"has {cell!r} for {column}, so it may be a practice trial."
            raise rows.error(hinted, problem, *_DROP_OR_KEEP)
        practice |= hinted
    return practice


def _check_flag_is_of_trials(rows: Rows, practice: Mask) -> None:
    """Ask if the flag marks whole subjects alone: it may say who has practice in lip reading."""
    if not practice.any():
        return
    marks_subjects = (anywhere_in(rows["subject"].codes, practice) == practice).all()
    of_the_test = anywhere_in(rows["item"].codes, ~practice) & rows["subject"].holds(bool)
    if marks_subjects and (practice & of_the_test).any():
        problem = "is flagged as practice, like all of this subject's rows. Others have none."
        raise rows.error(practice, problem, *_DROP_OR_KEEP)


def _hints_of_practice(rows: Rows) -> Iterator[tuple[str, Mask]]:
    """Yield each column with the rows that its name, or their text in it, marks as practice."""
    texts = rows.text_columns()
    for column in rows.table.columns:
        if flag_of(column) in ("practice", "observer", "subject", "target", "response", COLUMN):
            continue
        if _PRACTICE_LOOP.fullmatch(str(column)):
            yield column, rows[column].holds(bool)
        elif _PRACTICE_FLAG.fullmatch(str(column)) and column not in rows.factors:
            yield column, says(rows, column, True)
        elif column in texts and (hinted := rows[column].holds(_PRACTICE.fullmatch)).any():
            yield column, hinted & ~_is_meant_otherwise(rows, column)


def _is_meant_otherwise(rows: Rows, column: str) -> Mask:
    """Return the rows in which "practice" may have been said, or training is what is studied."""
    meant = rows["target"].holds(_PRACTICE_SAID.match)
    meant |= rows["response"].holds(_PRACTICE_SAID.match)
    # An item's name counts only with words to go by, and not among recordings that a study tests.
    meant |= rows.equal_to(column, "item") & (
        rows["target"].holds(is_empty) | ("stim_file" in rows)
    )
    if column in ("condition", "group", "split", *rows.factors):
        meant |= rows[column].holds(lambda text: fold(text).startswith("training"))
    return meant
