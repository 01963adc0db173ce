"""Responses that may not be what they seem. Each check stops and asks, and none decides."""

import numpy as np

from eigenlips.analysis.trials.answers.logs import as_typed
from eigenlips.analysis.trials.answers.numerals import PADDED, padded_responses
from eigenlips.analysis.trials.answers.screens import check_screens
from eigenlips.analysis.trials.answers.spelling import distinct_words
from eigenlips.analysis.trials.answers.words import word_count
from eigenlips.analysis.trials.cells import Mask, anywhere_in, combinations, is_empty, is_numeral
from eigenlips.analysis.trials.flags import is_unclear, says
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.scoring import count_words
from eigenlips.analysis.trials.selection import our_rows
from eigenlips.vocabulary import DIGITS, Vocabulary

_MOST_UNANSWERED = 10  # trials, in a table that has no answer at all
_MOST_STRAY_NUMERALS = 0.05  # of the responses, where no target is a number
_FEWEST_CODES = 4  # with fewer, guesses may well favour another number for each target
_CHECK_THE_PAIRING = "They stand for words. Check this pairing: it is an example."
_NO_BUTTONS = ("buttons", "none", "They are the answers themselves.")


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
    check_screens(rows, known)
    if "buttons" not in rows.options:
        _check_number_words(rows, known)
        _check_buttons(rows, known)
        _check_codes(rows)
    if "scoring" not in rows.options:
        _check_lengths(rows, vocabulary)
        _check_correct(rows)


def _check_number_words(rows: Rows, known: Mask) -> None:
    """Ask if many responses have a digit for each of several words, as 402 for vier null zwei."""
    if known.mean() > 1 - _MOST_STRAY_NUMERALS:
        return
    said = rows["target"].each(word_count, int)
    digits = rows.written("response").each(_digits_alone, int)
    doubtful = ~known & (said > 1) & (digits == said)
    words = distinct_words(rows["target"])
    if doubtful.mean() > _MOST_STRAY_NUMERALS and words.isdisjoint(DIGITS):
        raise rows.error(
            doubtful,
            "has digits for its response, but no target has a word that is known as a digit.",
            ("vocabulary", "null=0,eins=1,zwei=2", "List all your words so, each with its digit."),
            ("buttons", "none", "They are wrong answers."),
        )


def _digits_alone(cell: str) -> int:
    """Count the digits that were typed, unless letters were too, as in the tones of ma1 ma3."""
    typed = as_typed(cell)
    return 0 if any(map(str.isalpha, typed)) else sum(map(str.isdigit, typed))


def _check_codes(rows: Rows) -> None:
    """Ask if each digit is usually answered with another number of its own: 0 for 1, 1 for 2."""
    if len(said := set(rows["target"].texts)) < _FEWEST_CODES or not said.issubset(DIGITS):
        return
    written = rows.written("response")
    if not all(is_numeral(text) or is_empty(text) for text in written.texts):
        return
    targets = rows.written("target")
    counts = np.zeros((len(targets.texts), len(written.texts)))
    np.add.at(counts, (targets.codes, written.codes), 1)
    usual = counts.argmax(axis=1)
    is_usual = written.codes == usual[targets.codes]
    is_right = count_words(rows, "whole")[0] == 1
    is_one_to_one = len(set(usual)) == len(usual)
    is_habit = is_usual.mean() > 0.4 and counts.max() >= 4
    is_mostly_wrong = is_right[is_usual].mean() < 0.25
    if is_one_to_one and is_habit and is_mostly_wrong:
        pairs = zip((written.texts[code] for code in usual), targets.texts, strict=True)
        raise rows.error(
            is_usual & ~is_right,
            "has the usual response to its target, and most targets' usual response is wrong.",
            ("buttons", ",".join(map("=".join, pairs)), _CHECK_THE_PAIRING),
            _NO_BUTTONS,
        )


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
            ("buttons", example, _CHECK_THE_PAIRING),
            _NO_BUTTONS,
        )


def _check_lengths(rows: Rows, vocabulary: Vocabulary) -> None:
    """Ask if an answer has words missing or added, so that a right word may be out of place."""
    said, heard = (rows[name].each(word_count, int) for name in ("target", "response"))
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
