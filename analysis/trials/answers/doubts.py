"""Responses that may not be what they seem. Each check stops and asks, and none decides.

Each takes the table as it was written, to show its lines, and the same rows spelled out.
"""

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.answers.numerals import PADDED, may_have_lost_zeros
from eigenlips.analysis.trials.answers.spelling import words_of
from eigenlips.analysis.trials.cells import (
    Mask,
    categorize,
    combination_codes,
    holds,
    is_numeral,
    present,
)
from eigenlips.analysis.trials.flags import is_empty, says, truth
from eigenlips.analysis.trials.options import Options, describe_row, question
from eigenlips.analysis.trials.scoring import count_words
from eigenlips.analysis.trials.selection import PRESENTATION, our_rows
from eigenlips.vocabulary import DIGITS, Vocabulary

# The columns in which jsPsych, Gorilla, lab.js and others say which screen wrote a row.
_SCREENS = ("trial_type", "zone_type", "response_type", "sender", "screen", "event", "event_type")
_KEEP = ("repeats", "keep", "Every row is a trial.")


def check_responses(
    written: pd.DataFrame, spelled: pd.DataFrame, options: Options, vocabulary: Vocabulary
) -> None:
    """Ask about whatever in other programs' responses can be read in two ways."""
    foreign = ~our_rows(written)
    if not foreign.any():
        return
    if not foreign.all():
        written, spelled = written[foreign], spelled[foreign]

    words = words_of(spelled["target"])
    if vocabulary.words != DIGITS or not words.isdisjoint(DIGITS):
        words.update(vocabulary.words)
    known = holds(spelled["response"], lambda response: not words.isdisjoint(response.split()))
    if options["repeats"] is None:
        _check_screens(written, spelled, known)
    if options["buttons"] is None:
        _check_buttons(written, spelled, known)
    if options["scoring"] is None:
        _check_lengths(written, spelled, options)
        _check_correct(written, spelled)


def _check_screens(written: pd.DataFrame, spelled: pd.DataFrame, known: Mask) -> None:
    """Ask if a trial seems to have a row for its clip and another for its answer."""
    clips = combination_codes(spelled, PRESENTATION)
    if clips.max() + 1 == len(clips):
        return
    for column in written.select_dtypes(exclude="number").columns.intersection(_SCREENS):
        kinds = pd.Series(categorize(written[column]))
        if (several := (kinds.groupby(clips).transform("nunique") > 1).to_numpy()).any():
            hits = pd.Series(known[several]).groupby(kinds.array[several]).sum()
            raise question(
                f"{describe_row(written, several)} is one of several rows for its clip, which "
                f"differ in {column}.",
                [
                    *(
                        ("where", f"{column}={kind}", "These rows hold the answers.")
                        for kind in hits.sort_values(ascending=False).index[:6]
                    ),
                    _KEEP,
                ],
            )
    if (filler := _fillers(written, clips, known)).any():
        raise question(
            f"{describe_row(written, filler)} holds no answer, and nearly every clip of this "
            "subject has such a row beside one that does.",
            [("where", _selecting(written, filler, known), "The others are no trials."), _KEEP],
        )


def _fillers(written: pd.DataFrame, clips: np.ndarray, known: Mask) -> Mask:
    """Return a subject's rows of one non-answer, if it is as regular as a screen's own row."""
    rows = pd.DataFrame(
        {
            "subject": combination_codes(written, ["observer", "subject"]),
            "text": written["response"].array.codes,
            "clip": clips,
        }
    )
    sizes = {"rows": ("clip", "size"), "clips": ("clip", "nunique")}
    counts = (
        rows[~known]
        .groupby(["subject", "text"])
        .agg(**sizes)
        .join(rows.groupby("subject").agg(**sizes).add_suffix("_in_all"))
        .join(rows[known].groupby("subject")["clip"].nunique().rename("answered"))
    )
    regular = counts.query(
        "clips >= 0.9 * clips_in_all and 3 * rows >= rows_in_all and 2 * answered >= clips_in_all"
    )
    subject, text = regular.index[0] if len(regular) else (-1, -1)
    return np.asarray((rows["subject"] == subject) & (rows["text"] == text))


def _selecting(written: pd.DataFrame, unwanted: Mask, wanted: Mask) -> str:
    """Return a ``--where`` that tells two sets of rows apart, by the response if nothing else."""
    for column in written.columns.drop(list(PRESENTATION)).drop("response"):
        cells = categorize(written[column])
        values = set(cells[unwanted])
        if len(values) == 1 and values.isdisjoint(cells[wanted]):
            return f"{column}!={values.pop()}"
    return f"response!={written['response'][unwanted].iloc[0]}"


def _check_buttons(written: pd.DataFrame, spelled: pd.DataFrame, known: Mask) -> None:
    """Ask if the responses seem to be the numbers or names of buttons."""
    answered = holds(spelled["response"], bool)
    numerals = holds(written["response"], is_numeral)
    observers = spelled["observer"].array.codes
    subjects = combination_codes(spelled, ["observer", "subject"])
    doubtful = answered & ~np.isin(observers, observers[known])
    doubtful |= numerals & ~np.isin(subjects, subjects[known])
    problem = "has a response that is no word of the targets, like all of this subject's."
    if not doubtful.any() and "trial_type" in written:
        kinds = pd.Series(categorize(written["trial_type"]))
        doubtful = numerals & holds(kinds, lambda kind: kind.endswith("-button-response"))
        problem = "comes from a jsPsych screen that saves a button's place, and not its label."
    if not doubtful.any():
        return
    buttons = sorted(written["response"][doubtful].unique(), key=lambda text: (len(text), text))
    targets = list(written["target"].unique())
    if all(map(is_numeral, targets)):
        targets.sort(key=int)
    example = ",".join(map("{}={}".format, buttons[:40], targets))
    raise question(
        f"{describe_row(written, doubtful)} {problem}",
        [
            (
                "buttons",
                example,
                "They stand for words. Check this pairing: it is an example.",
            ),
            ("buttons", "none", "They are the answers themselves."),
        ],
    )


def _check_lengths(written: pd.DataFrame, spelled: pd.DataFrame, options: Options) -> None:
    """Ask if an answer has words missing or added, so that a right word may be out of place."""
    said, heard = (_lengths(spelled[column]) for column in ("target", "response"))
    uneven = (heard > 0) & (heard != said)
    if not uneven.any():
        return
    by_position, in_any_order = (
        count_words(spelled[uneven], scoring)[0] for scoring in ("position", "keywords")
    )
    if (by_position == in_any_order).all():
        return
    first = np.argmax(by_position != in_any_order)
    row = int(np.flatnonzero(uneven)[first])
    readings = [
        ("scoring", "position", f"Each word counts in its place: {by_position[first]} right here."),
        ("scoring", "keywords", f"Words count in any order: {in_any_order[first]} right here."),
        ("scoring", "whole", "An answer is right only if all of it is."),
    ]
    short = heard[row] < said[row] and options["numerals"] is None
    if short and may_have_lost_zeros(written, "response")[row]:
        readings.append(PADDED)
    raise question(
        f"{describe_row(written, row)} has {heard[row]} words for the target's {said[row]}.",
        readings,
    )


def _lengths(column: pd.Series) -> np.ndarray:
    counts = [text.count(" ") + 1 if text else 0 for text in column.array.categories.tolist()]
    return np.asarray(np.array(counts)[column.array.codes])


def _check_correct(written: pd.DataFrame, spelled: pd.DataFrame) -> None:
    """Ask if a column of flags named ``correct`` disagrees with the words."""
    if "correct" not in written:
        return
    texts = present(pd.Series(categorize(written["correct"])))
    if any(truth(text, "correct") is None and not is_empty(text) for text in texts):
        return
    right, words = count_words(spelled, "position")
    exact = count_words(spelled, "whole")[0] == 1
    disagreeing = says(written, "correct", True) & (right < words)
    disagreeing |= says(written, "correct", False) & exact
    if disagreeing.any():
        raise question(
            f"{describe_row(written, disagreeing)} is marked otherwise than its words would score.",
            [
                ("scoring", "correct", "The column named correct is the score."),
                ("scoring", "position", "The words are scored, each in its place."),
            ],
        )
