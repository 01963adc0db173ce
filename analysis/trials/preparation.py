"""From a trial table to the scored trials that count. Every statistic starts here."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.answers.doubts import check_responses
from eigenlips.analysis.trials.answers.screens import check_marked_screens
from eigenlips.analysis.trials.answers.spelling import spell_answers
from eigenlips.analysis.trials.caveats import repeats, strange_words
from eigenlips.analysis.trials.cells import Mask
from eigenlips.analysis.trials.chance import add_response_set
from eigenlips.analysis.trials.exclusions import check_catch_trials, check_exclusions
from eigenlips.analysis.trials.factors import OWN, add_our_factors, cross_factors
from eigenlips.analysis.trials.flags import excluded, flagged, says
from eigenlips.analysis.trials.names import settle_items, settle_names
from eigenlips.analysis.trials.options import implied_options
from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.scored import Scores
from eigenlips.analysis.trials.selection import only_trials
from eigenlips.analysis.trials.subjects import count_subjects, describe_subjects
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

log = logging.getLogger(__name__)

_DIGITS = Vocabulary()


@dataclass(frozen=True)
class Prepared:
    """A trial table, ready for the statistics.

    Attributes
    ----------
    table : DataFrame
        The trials that count, as `score_trials` returns them.
    subjects : DataFrame
        Each subject's trials, timing faults and exclusion.
    scores : Scores
        The same trials, as the statistics take them.
    notes : list of str
        What was left out, and what a reader should know of the rest.
    """

    table: pd.DataFrame
    subjects: pd.DataFrame
    scores: Scores
    notes: list[str]


def score_trials(
    trials: pd.DataFrame,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> pd.DataFrame:
    """Score the trials that count: the same ones as ``eigenlips analyze``.

    Practice trials, excluded trials and rows that are no trials are left out, and logged.

    Parameters
    ----------
    trials : DataFrame
        A trial table. To give it options, such as another scoring, pass it through `read_trials`.
    vocabulary : Vocabulary, optional
        The words and their other spellings. By default, the digits and the targets' own words.
    settings : AnalysisSettings, optional
        Its groups, ``scoring`` and ``drop_timing_faults`` apply.

    Returns
    -------
    DataFrame
        The trials, with ``words_right`` of ``words``. The trial table's own columns are categories
        of text, with the answers spelled out. Further columns are as they were.

    Raises
    ------
    InputError
        If the table can be read in two ways. The message names the options that settle it.

    Examples
    --------
    >>> trials = pd.DataFrame({"target": ["317", "905"], "response": ["3 1 7", "915"]})
    >>> trials = trials.assign(subject="01", condition="original", item=["a", "b"])
    >>> score_trials(trials)[["response", "words_right", "words"]]
              response  words_right  words
    0  three one seven            3      3
    1    nine one five            2      3
    """
    return scores_of(trials, vocabulary, settings).table


def scores_of(
    trials: pd.DataFrame,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> Scores:
    """Do as `score_trials` does, and return the trials as the statistics take them."""
    _, _, rows = _read(trials, settings or AnalysisSettings(), vocabulary or _DIGITS)
    for note in rows.notes:
        log.warning(note)
    return Scores(rows)


def prepare(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    vocabulary: Vocabulary | None = None,
) -> Prepared:
    """Do as `score_trials` does, and describe the subjects and what is odd in their trials."""
    settings, vocabulary = settings or AnalysisSettings(), vocabulary or _DIGITS
    everything, analysed, rows = _read(trials, settings, vocabulary)
    scores = Scores(rows)
    unanswered = np.zeros(len(everything), bool)
    if scores.scoring != "correct":
        unanswered[analysed] = rows["response"].among("")
    subjects = count_subjects(everything, analysed, unanswered)
    notes = [*rows.notes, *describe_subjects(subjects, settings), *repeats(scores)]
    if scores.scoring == "position":
        notes += strange_words(scores, vocabulary)
    return Prepared(scores.table, subjects, scores, notes)


def _read(
    trials: pd.DataFrame, settings: AnalysisSettings, vocabulary: Vocabulary
) -> tuple[Rows, Mask, Rows]:
    """Return every trial, which of them count, and those with their answers spelled out."""
    everything = only_trials(_open(trials, settings, vocabulary), vocabulary)
    check_exclusions(everything)
    settle_names(everything, settings)
    add_our_factors(everything)
    if everything.factors:
        cross_factors(everything)

    analysed = ~excluded(everything)
    if count := (~analysed).sum():
        everything.notes.append(f"Trials marked as excluded ({count:,}) are left out.")
    if settings.drop_timing_faults:
        analysed &= ~flagged(everything, "timing_fault")
    if not analysed.any():
        raise InputError("Every trial is excluded, so nothing is left to analyse. Include some.")

    rows = everything.take(analysed)
    check_catch_trials(rows)
    if rows.options.get("scoring") == "correct":
        _check_marks(rows)
        settle_items(rows)
        check_marked_screens(rows)
    else:
        spell_answers(rows, vocabulary)
        settle_items(rows)
        check_responses(rows, vocabulary)
    add_response_set(rows, vocabulary)
    return everything, analysed, rows


def _open(trials: pd.DataFrame, settings: AnalysisSettings, vocabulary: Vocabulary) -> Rows:
    """Choose what is scored, and check that the table has the columns for it."""
    if not isinstance(trials, pd.DataFrame):
        raise InputError(
            f"trials must be a trial table, not a {type(trials).__name__}. Give "
            "study.load_trials(), or read_trials(path)."
        )
    if trials.empty:
        raise InputError("The trial table has no trials. Add a row for each.")
    rows = Rows(trials)
    rows.options = implied_options(settings, vocabulary) | rows.options
    if OWN in rows:  # it was scored before, and its factors are crossed anew
        rows["condition"] = rows[OWN]
    has_words = any(rows["target"].texts) and any(rows["response"].texts)
    if "correct" in rows and not has_words and rows.options.get("scoring") in (None, "whole"):
        rows.options["scoring"] = "correct"
    scored_by = ["correct"] if rows.options.get("scoring") == "correct" else ["target", "response"]
    required = ("subject", *([] if rows.factors else ["condition"]), "item", *scored_by)
    if missing := [name for name in required if name not in rows]:
        raise InputError(f"The trial table has no column named {', '.join(missing)}. Add it.")
    rows["target"], rows["response"] = rows["target"], rows["response"]  # even if it has none
    return rows


def _check_marks(rows: Rows) -> None:
    if (unmarked := ~flagged(rows, "correct") & ~says(rows, "correct", False)).any():
        cell = rows["correct"].first(unmarked)
        raise rows.error(
            unmarked,
            "is marked neither right nor wrong.",
            ("false", f"correct={cell}", "Such trials are wrong."),
            ("where", f"correct!={cell}", "Such rows are no trials."),
        )
    crosses = rows["correct"].among("x", "X")
    if crosses.any() and (says(rows, "correct", True) & ~crosses).any():
        raise rows.error(
            crosses,
            "is marked with a cross, and other trials have another mark for right.",
            ("false", "correct=x", "A cross means wrong."),
            ("true", "correct=x", "It means right too."),
        )
