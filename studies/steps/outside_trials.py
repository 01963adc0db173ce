"""Answers to a study's stimuli that were given elsewhere, for ``analyze STUDY TABLE``."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis import read_trials
from eigenlips.analysis.trials.answers.words import Speller
from eigenlips.analysis.trials.cells import text_of
from eigenlips.analysis.trials.flags import is_empty
from eigenlips.analysis.trials.names import STIMULUS_FILE, name_key
from eigenlips.analysis.trials.options import Options, RowError, describe_row, question
from eigenlips.arrays import Integers
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.study.folder import Study
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.seen import read_unedited

ADDED = "added_trial"
"""The flag of such trials in ``trials.csv``."""

_FACTS = ["stim_file", "condition", "item", "target"]
_FILE_COLUMNS = ("stim_file", "movie_file", "item", "stimulus")


def read_outside_trials(
    study: Study, tables: Sequence[StrPath], own: Sequence[pd.DataFrame], options: dict[str, Any]
) -> pd.DataFrame:
    """Read tables whose rows each name a stimulus: by its file, or by its condition and item.

    Parameters
    ----------
    study : Study
    tables : sequence of paths
    own : sequence of DataFrame
        The study's own trials, whose subjects the tables must not name by accident.
    options : dict
        Those of `read_trials`.

    Returns
    -------
    DataFrame
        With the manifest's condition, item and target, and the study's corrections.
    """
    trials = read_trials(*tables, optional=("condition", "item", "target"), **options)
    if "response" not in trials:
        raise InputError(
            f"{tables[0]} has only right or wrong, and the study's trials have words. Add the "
            "column response, or analyse the table alone."
        )
    trials = trials.assign(**{name: "" for name in _FACTS if name not in trials})
    practice = read_unedited(study, study.practice) if study.practice.exists() else None
    tested = read_unedited(study, study.manifest)
    stimuli = pd.concat([tested, practice], ignore_index=True)[_FACTS]

    place = _places(trials, stimuli)
    _check_stimuli(study, trials, stimuli, place)
    found = stimuli.reindex(place).set_axis(trials.index).fillna("")
    found.loc[place >= len(tested), "condition"] = "practice"
    trials = trials.assign(**{name: found[name].to_numpy() for name in _FACTS})
    trials[ADDED] = True
    return correct(_own_subjects(trials, own), study.settings.corrections)


def _places(trials: pd.DataFrame, stimuli: pd.DataFrame) -> Integers:
    """Return each trial's row of `stimuli`, or -1."""

    def names(table: pd.DataFrame) -> list[tuple[str, str]]:
        columns = (map(name_key, text_of(table[name])) for name in ("condition", "item"))
        return list(zip(*columns, strict=True))

    rows = {name: row for row, name in reversed(list(enumerate(names(stimuli))))}
    place = pd.Series([rows.get(name, -1) for name in names(trials)])
    files = pd.Index(stimuli["stim_file"].str.extract(STIMULUS_FILE)[0])
    for column in trials.columns.intersection(_FILE_COLUMNS):
        named = text_of(trials[column]).astype(str).str.extract(STIMULUS_FILE)[0]
        place = place.where(named.isna().to_numpy(), files.get_indexer(named))
    return np.asarray(place)


def _check_stimuli(
    study: Study, trials: pd.DataFrame, stimuli: pd.DataFrame, place: Integers
) -> None:
    """Refuse a row of another study. One that names no stimulus, such as an instruction, passes."""
    given = {name: ~text_of(trials[name]).map(is_empty).to_numpy(bool) for name in _FACTS}
    is_practice = text_of(trials["condition"]).to_numpy() == "practice"
    is_trial = given["stim_file"] | given["target"] | (given["condition"] & given["item"])
    unknown = (place < 0) & ~is_practice & (is_trial | (place < 0).all())
    if unknown.any():
        raise RowError(
            f"{describe_row(trials, unknown)} names no stimulus of {study.manifest}. Give each row "
            "that table's stim_file, or its condition and item; or leave the row out with --where."
        )
    vocabulary = study.settings.vocabulary
    spell = Speller(vocabulary.spellings, as_written=vocabulary.is_as_written).spell
    labelled = stimuli["target"].reindex(place).to_numpy()
    corrected = stimuli["item"].map(study.settings.corrections.targets).reindex(place).to_numpy()
    written = text_of(trials["target"]).map(spell).to_numpy()
    other = (place >= 0) & given["target"] & (written != labelled) & (written != corrected)
    if other.any():
        raise RowError(
            f"{describe_row(trials, other)} has another target than {study.manifest}, which has "
            f"{labelled[other][0]!r}. If the table is of this study, remove its column target."
        )


def _own_subjects(trials: pd.DataFrame, own: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Ask whether a subject whose id the study has is the study's subject."""

    def keys(table: pd.DataFrame) -> list[tuple[str, str]]:
        people = zip(text_of(table["observer"]), text_of(table["subject"]), strict=True)
        return [(observer.lower() or "human", name_key(subject)) for observer, subject in people]

    taken = {
        key: name for table in own for key, name in zip(keys(table), table["subject"], strict=True)
    }
    names = pd.Series([taken.get(key) for key in keys(trials)], trials.index)
    known = names.notna().to_numpy()
    answer = Options.of(trials).spellings("subject")
    if not known.any():
        return trials
    if answer is None:
        raise question(
            f"{describe_row(trials, known)} has a subject whose id the study has too. If these "
            "trials are in the study already, leave the table out.",
            [
                ("distinct", "subject", "They are two, and the table's is renamed added-ID."),
                ("same", "subject", "They are further trials of the same subject."),
            ],
        )
    subjects = text_of(trials["subject"]).astype(str)
    renamed = names if answer == "same" else "added-" + subjects
    return trials.assign(subject=subjects.where(~known, renamed.to_numpy()).to_numpy())
