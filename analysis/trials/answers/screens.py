"""Trials that a program saved as several rows, one for each screen. The checks stop and ask."""

import re

import numpy as np

from eigenlips.analysis.trials.answers.words import word_count
from eigenlips.analysis.trials.cells import Mask, anywhere_in, combinations, numbered
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.options import Reading
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.numerics.arrays import Integers

_PRESENTATION = ("observer", "subject", "condition", "item", "target")  # of a clip, to someone
_NAMED_FOR_SCREENS = re.compile(r"(screen|zone)(_?(name|type|number|id))?|response_type|sender")
_FEWEST_FITTING = 0.05  # of the answers on a screen: a rating seldom looks like a target
_MOST_SCREENS = 12  # that a program has in one trial
_NEARLY_ALL = 0.9  # of the clips

_KEEP = ("repeats", "keep", "Every row is a trial.")
_PROBLEM = "holds no answer, and nearly every clip has such a row beside one that does."


def check_screens(rows: Rows, known: Mask) -> None:
    """Ask if some rows hold no answer, and stand beside the answers to the clips.

    `known` says which responses have a word of the targets.
    """
    if (clips := _repeated_clips(rows)) is None:
        return
    responses = rows.written("response")
    fits = known & (rows["response"].each(word_count, int) == rows["target"].each(word_count, int))
    for column, screens in _possible_screens(rows).items():
        silent = np.zeros(len(rows), bool)
        for screen in screens:
            is_fixed = len(responses[screen].texts) == 1 < len(rows["target"][screen].texts)
            silent |= screen & (is_fixed or fits[screen].mean() < _FEWEST_FITTING)
        if (filler := _beside_answers(rows, clips, silent, known)).any():
            raise rows.error(filler, _PROBLEM, *_choices(rows, column, ~silent), _KEEP)
    counts = np.bincount(responses.codes[~known], minlength=len(responses.texts))
    for text in (responses.texts[code] for code in np.argsort(-counts)[:3] if counts[code]):
        if (filler := _beside_answers(rows, clips, responses.among(text), known, 1 / 3)).any():
            reading = ("where", f"response!={text}", "Such rows are no trials.")
            raise rows.error(filler, _PROBLEM, reading, _KEEP)
    _check_named_screens(rows, clips)


def check_marked_screens(rows: Rows) -> None:
    """Do the same for trials that are only right or wrong, where such rows are never right."""
    rows = rows.take(~our_rows(rows))
    if not len(rows) or (clips := _repeated_clips(rows)) is None:
        return
    right = says(rows, "correct", True)
    for column in _possible_screens(rows):
        silent = ~anywhere_in(rows[column].codes, right)
        filler = _beside_answers(rows, clips, silent, ~silent)
        if filler.any() and _is_regular(clips, silent):
            raise rows.error(filler, _PROBLEM, *_choices(rows, column, ~silent), _KEEP)
    _check_named_screens(rows, clips)


def _is_regular(clips: Integers, silent: Mask) -> bool:
    """Whether each answer has as many `silent` rows, unlike errors among a clip's repeats."""
    n_silent, n_answers = np.bincount(clips, silent), np.bincount(clips, ~silent)
    is_even = (n_answers > 0) & (n_silent % np.maximum(n_answers, 1) == 0)
    return bool(is_even[n_silent > 0].mean() >= _NEARLY_ALL)


def _repeated_clips(rows: Rows) -> Integers | None:
    """Number each subject's clips, unless each has one row or every row is said to be a trial."""
    if "repeats" in rows.options:
        return None
    observer, subject, *of_the_clip = (rows[name] for name in _PRESENTATION)
    clips = numbered(combinations(observer, subject), combinations(*of_the_clip))
    return clips if clips.max() + 1 < len(rows) else None


def _possible_screens(rows: Rows) -> dict[str, list[Mask]]:
    """Return the further columns that have a few texts, each with the rows of each text."""
    return {
        column: [rows[column].among(text) for text in rows[column].texts]
        for column in rows.text_columns()
        if column not in (*_PRESENTATION, "response", "correct")
        and len(rows[column].texts) <= _MOST_SCREENS
    }


def _check_named_screens(rows: Rows, clips: Integers) -> None:
    """Ask if a column is named for screens, and nearly every clip has several in a row."""
    for column in rows.table.columns:
        if not _NAMED_FOR_SCREENS.fullmatch(str(column)) or column in rows.factors:
            continue
        screens = rows[column].codes
        later = np.r_[False, (np.diff(clips) == 0) & (np.diff(screens) != 0)]
        if anywhere_in(clips, later).mean() >= _NEARLY_ALL:
            problem = f"is a clip's second row, with another {column}, as most clips have."
            choices = _choices(rows, column, np.ones(len(rows), bool))
            raise rows.error(later, problem, *choices, _KEEP)


def _choices(rows: Rows, column: str, answering: Mask) -> list[Reading]:
    texts = rows[column][answering].texts[:_MOST_SCREENS]
    return [("where", f"{column}={text}", "These rows hold the answers.") for text in texts]


def _beside_answers(
    rows: Rows, clips: Integers, silent: Mask, known: Mask, least: float = 0
) -> Mask:
    """Return the `silent` rows of subjects who have one for nearly every clip, and answers too.

    They must be at `least` this share of the subject's rows.
    """
    subjects = combinations(rows["observer"], rows["subject"])

    def share(chosen: Mask) -> np.ndarray:
        return np.bincount(subjects, chosen) / np.bincount(subjects)

    is_regular = (share(anywhere_in(clips, silent)) >= _NEARLY_ALL) & (share(silent) >= least)
    is_answered = share(anywhere_in(clips, known & ~silent)) >= 0.5
    return np.asarray(silent & (is_regular & is_answered)[subjects])
