"""Responses that may not be what they seem. Each check stops and asks, and none decides."""

import numpy as np

from eigenlips.analysis.trials.answers.numerals import PADDED, padded_responses
from eigenlips.analysis.trials.answers.spelling import distinct_words
from eigenlips.analysis.trials.cells import Mask, anywhere_in, combinations, is_numeral, numbered
from eigenlips.analysis.trials.flags import is_unclear, says
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.scoring import count_words
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.numerics.arrays import Integers
from eigenlips.vocabulary import DIGITS, Vocabulary

_PRESENTATION = ("observer", "subject", "condition", "item", "target")  # of a clip, to someone
_MOST_UNANSWERED = 10  # trials, in a table that has no answer at all
_FEWEST_FITTING = 0.05  # of the answers on a screen: a rating seldom looks like a target
_MOST_SCREENS = 12  # that a program has in one trial


def check_responses(rows: Rows, vocabulary: Vocabulary) -> None:
    """Ask about whatever in other programs' spelled-out responses can be read in two ways."""
    rows = rows.take(~our_rows(rows))
    if not len(rows):
        return
    unanswered = ~anywhere_in(rows["observer"].codes, rows["response"].holds(bool))
    if unanswered.sum() > _MOST_UNANSWERED:
        raise rows.error(
            unanswered,
            "has no response, and nor has any other trial of such observers. Name the column that "
            "holds the answers, with --column response=YOURS.",
        )
    words = distinct_words(rows["target"])
    if vocabulary.words != DIGITS or not words.isdisjoint(DIGITS):
        words.update(vocabulary.words)
    known = rows["response"].holds(lambda response: not words.isdisjoint(response.split()))
    if "repeats" not in rows.options:
        _check_screens(rows, known)
    if "buttons" not in rows.options:
        _check_buttons(rows, known)
    if "scoring" not in rows.options:
        _check_lengths(rows, vocabulary)
        _check_correct(rows)


def _check_screens(rows: Rows, known: Mask) -> None:
    """Ask if the rows with some value hold no answer, and stand beside the answers to the clips."""
    observer, subject, *of_the_clip = (rows[name] for name in _PRESENTATION)
    clips = numbered(combinations(observer, subject), combinations(*of_the_clip))
    if clips.max() + 1 == len(rows):
        return
    keep = ("repeats", "keep", "Every row is a trial.")
    problem = "holds no answer, and nearly every clip has such a row beside one that does."
    responses = rows.written("response")
    fits = known & (rows["response"].each(_count, int) == rows["target"].each(_count, int))
    for column in rows.text_columns():
        if column in (*_PRESENTATION, "response") or len(rows[column].texts) > _MOST_SCREENS:
            continue
        screens = {value: rows[column].among(value) for value in rows[column].texts}
        silent = np.zeros(len(rows), bool)
        for screen in screens.values():
            is_fixed = len(responses[screen].texts) == 1 < len(rows["target"][screen].texts)
            silent |= screen & (is_fixed or fits[screen].mean() < _FEWEST_FITTING)
        if (filler := _beside_answers(rows, clips, silent, known)).any():
            readings = [
                ("where", f"{column}={value}", "These rows hold the answers.")
                for value in rows[column][~silent].texts
            ]
            raise rows.error(filler, problem, *readings, keep)
    counts = np.bincount(responses.codes[~known], minlength=len(responses.texts))
    for text in (responses.texts[code] for code in np.argsort(-counts)[:3] if counts[code]):
        if (filler := _beside_answers(rows, clips, responses.among(text), known, 1 / 3)).any():
            reading = ("where", f"response!={text}", "Such rows are no trials.")
            raise rows.error(filler, problem, reading, keep)


def _beside_answers(
    rows: Rows, clips: Integers, silent: Mask, known: Mask, least: float = 0
) -> Mask:
    """Return the `silent` rows of subjects who have one for nearly every clip, and answers too.

    They must be at `least` this share of the subject's rows.
    """
    subjects = combinations(rows["observer"], rows["subject"])

    def share(chosen: Mask) -> np.ndarray:
        return np.bincount(subjects, chosen) / np.bincount(subjects)

    is_regular = (share(anywhere_in(clips, silent)) >= 0.9) & (share(silent) >= least)
    is_answered = share(anywhere_in(clips, known & ~silent)) >= 0.5
    return np.asarray(silent & (is_regular & is_answered)[subjects])


def _check_buttons(rows: Rows, known: Mask) -> None:
    """Ask if the responses seem to be the numbers or names of buttons."""
    doubtful = rows["response"].holds(bool) & ~anywhere_in(rows["observer"].codes, known)
    problem = "has a response that is no word of the targets, like all of this subject's there."
    unanswered = ~anywhere_in(combinations(rows["observer"], rows["subject"]), known)
    unanswered |= ~anywhere_in(combinations(rows["observer"], rows["condition"]), known)
    if not unanswered.any() and "trial_type" not in rows:
        return
    written = rows.written("response")
    is_key = written.holds(lambda text: is_numeral(text) or (len(text) == 1 and text.isalpha()))
    doubtful |= is_key & unanswered
    if not doubtful.any():
        from_buttons = rows["trial_type"].holds(lambda kind: kind.endswith("-button-response"))
        doubtful = written.holds(is_numeral) & from_buttons
        problem = "comes from a jsPsych screen that saves a button's place, and not its label."
    if doubtful.any():
        buttons = sorted(written[doubtful].texts, key=lambda text: (len(text), text))
        targets = list(dict.fromkeys(rows.written("target").each(str)))
        if all(map(is_numeral, targets)):
            targets.sort(key=int)
        example = ",".join(map("{}={}".format, buttons[:40], targets))
        raise rows.error(
            doubtful,
            problem,
            ("buttons", example, "They stand for words. Check this pairing: it is an example."),
            ("buttons", "none", "They are the answers themselves."),
        )


def _check_lengths(rows: Rows, vocabulary: Vocabulary) -> None:
    """Ask if an answer has words missing or added, so that a right word may be out of place."""
    said, heard = (rows[name].each(_count, int) for name in ("target", "response"))
    uneven = (heard > 0) & (heard != said)
    if not uneven.any():
        return
    in_place, anywhere = (count_words(rows, scoring)[0] for scoring in ("position", "keywords"))
    lost_zeros = np.zeros(len(rows), bool)
    if "numerals" not in rows.options:
        written = rows.written("response")
        padded = padded_responses(rows, written)
        spelled = padded.each(lambda text: " ".join(map(vocabulary.spell, text)))
        lost_zeros = padded.each(len, int) > written.each(len, int)
        uneven &= (in_place != anywhere) | (lost_zeros & (spelled == rows["target"].each(str)))
    else:
        uneven &= in_place != anywhere
    if uneven.any():
        row = uneven.argmax()
        raise rows.error(
            uneven,
            f"has {heard[row]} words for the target's {said[row]}.",
            ("scoring", "position", f"Each word counts in its place: {in_place[row]} right here."),
            ("scoring", "keywords", f"Words count in any order: {anywhere[row]} right here."),
            ("scoring", "whole", "An answer is right only if all of it is."),
            *([PADDED] if lost_zeros[row] else []),
        )


def _count(words: str) -> int:
    return words.count(" ") + 1 if words else 0


def _check_correct(rows: Rows) -> None:
    """Ask if a column of flags named ``correct`` disagrees with the words."""
    if "correct" not in rows or any(is_unclear(text, "correct") for text in rows["correct"].texts):
        return
    right, words = count_words(rows, "position")
    disagreeing = says(rows, "correct", True) & (right < words)
    disagreeing |= says(rows, "correct", False) & (count_words(rows, "whole")[0] == 1)
    if disagreeing.any():
        raise rows.error(
            disagreeing,
            "is marked otherwise than its words would score.",
            ("scoring", "correct", "The column named correct is the score."),
            ("scoring", "position", "The words are scored, each in its place."),
        )
