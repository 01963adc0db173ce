"""From a trial table to the scored trials that count. Every statistic starts here."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.answers.doubts import check_responses
from eigenlips.analysis.trials.answers.spelling import spell_answers, words_of
from eigenlips.analysis.trials.caveats import strange_words
from eigenlips.analysis.trials.cells import Mask, categorize, is_numeral, take
from eigenlips.analysis.trials.chance import with_response_set
from eigenlips.analysis.trials.factors import OWN, cross_factors, with_our_factors
from eigenlips.analysis.trials.flags import flag, says
from eigenlips.analysis.trials.names import settle_items, settle_names, with_groups
from eigenlips.analysis.trials.options import (
    NOTES,
    Options,
    describe_row,
    existing_column,
    implied_options,
    question,
)
from eigenlips.analysis.trials.scored import Scores, scoring_of
from eigenlips.analysis.trials.scoring import count_words
from eigenlips.analysis.trials.selection import note_repeats, only_trials
from eigenlips.analysis.trials.subjects import count_subjects, describe_subjects
from eigenlips.errors import InputError
from eigenlips.tables import TRIAL_COLUMNS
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
        Its ``groups`` and ``drop_timing_faults`` apply.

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
    notes: list[str] = []
    _, _, table = _select_and_score(trials, settings or AnalysisSettings(), vocabulary, notes)
    for note in notes:
        log.warning(note)
    return table


def prepare(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    vocabulary: Vocabulary | None = None,
) -> Prepared:
    """Score a trial table as `score_trials` does, and describe its subjects.

    Parameters
    ----------
    trials, settings, vocabulary
        As for `score_trials`.

    Returns
    -------
    Prepared
    """
    settings, notes = settings or AnalysisSettings(), list[str]()
    everything, analysed, table = _select_and_score(trials, settings, vocabulary, notes)
    scores = Scores.of(table)
    unanswered = np.zeros(len(everything), bool)
    if scores.scoring != "correct":
        unanswered[analysed] = table["response"] == ""
    subjects = count_subjects(everything, analysed, unanswered)
    notes += describe_subjects(subjects, settings)
    note_repeats(table, notes)
    if scores.scoring == "position":
        notes += strange_words(scores, vocabulary or _DIGITS)
    return Prepared(table, subjects, scores, notes)


def _select_and_score(
    trials: pd.DataFrame,
    settings: AnalysisSettings,
    vocabulary: Vocabulary | None,
    notes: list[str],
) -> tuple[pd.DataFrame, Mask, pd.DataFrame]:
    """Return every trial, which of them count, and those with their scores."""
    vocabulary = vocabulary or _DIGITS
    notes += trials.attrs.get(NOTES, ())
    if settings.group_by:
        trials = trials.assign(group=trials[existing_column(trials, settings.group_by, "group_by")])
    table, options = _with_trial_columns(trials, implied_options(settings, vocabulary))
    table = only_trials(table, options, vocabulary, notes)
    table = settle_names(table, options)
    table = with_groups(table, settings.groups, notes)
    table = with_our_factors(table)
    if options.factors:
        table = cross_factors(table, options, notes)

    excluded = flag(table, "excluded")
    if excluded.any():
        notes.append(f"Trials marked as excluded ({excluded.sum():,}) are left out.")
    analysed = ~excluded
    if settings.drop_timing_faults:
        analysed &= ~flag(table, "timing_fault")
    if not analysed.any():
        raise InputError("Every trial is excluded, so nothing is left to analyse. Include some.")

    score = _score_marks if options["scoring"] == "correct" else _score_words
    scored = score(take(table, analysed), options, vocabulary)
    return table, analysed, with_response_set(scored, vocabulary).reset_index(drop=True)


def _with_trial_columns(
    trials: pd.DataFrame, implied: dict[str, str]
) -> tuple[pd.DataFrame, Options]:
    """Return the table with its own columns first, as categories of text, and its options."""
    if OWN in trials:  # the table was scored before, and its factors are crossed anew
        trials = trials.assign(condition=trials[OWN]).drop(columns=OWN)
    text = {name: categorize(trials[name]) for name in (*TRIAL_COLUMNS, "group") if name in trials}
    options = Options(implied | Options.of(trials).chosen)
    has_words = all(name in text and any(text[name].categories) for name in ("target", "response"))
    if "correct" in trials and not has_words and options["scoring"] in (None, "whole"):
        options = Options(options.chosen | {"scoring": "correct"})
    scored_by = ["correct"] if options["scoring"] == "correct" else ["target", "response"]
    required = ("subject", "item", *scored_by, *([] if options.factors else ["condition"]))
    if missing := [name for name in required if name not in trials]:
        raise InputError(f"The trial table has no column named {', '.join(missing)}. Add it.")

    columns = {name: text.get(name) for name in TRIAL_COLUMNS}
    for name in columns.keys() - text.keys():
        default = "human" if name == "observer" else ""
        columns[name] = pd.Categorical.from_codes(np.zeros(len(trials), int), [default])
    further = {name: text.get(name, trials[name].array) for name in trials if name not in columns}
    return pd.DataFrame(columns | further, index=trials.index, copy=False), options


def _score_words(table: pd.DataFrame, options: Options, vocabulary: Vocabulary) -> pd.DataFrame:
    spelled = settle_items(spell_answers(table, options, vocabulary), options)
    check_responses(table, spelled, options, vocabulary)
    if any(is_numeral(word) and len(word) > 1 for word in words_of(spelled["target"])):
        options = Options(options.chosen | {"numerals": "whole"})  # to read back with no vocabulary
    right, words = count_words(spelled, scoring_of(options))
    return options.record(spelled.assign(words_right=right, words=words))


def _score_marks(table: pd.DataFrame, options: Options, _: Vocabulary) -> pd.DataFrame:
    right = flag(table, "correct")
    if (unmarked := ~right & ~says(table, "correct", False)).any():
        cell = categorize(table["correct"])[unmarked][0]
        raise question(
            f"{describe_row(table, unmarked)} is marked neither right nor wrong.",
            [
                ("false", f"correct={cell}", "Such trials are wrong."),
                ("where", f"correct!={cell}", "Such rows are no trials."),
            ],
        )
    table = settle_items(table, options)
    return options.record(table.assign(words_right=right.astype(np.int64), words=1))
