"""Answers to a study's stimuli that were given elsewhere, for ``analyze STUDY TABLE``."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis import read_trials
from eigenlips.analysis.trials.answers.words import Speller
from eigenlips.analysis.trials.cells import Cells, is_empty
from eigenlips.analysis.trials.names import name_key, stimulus_in
from eigenlips.analysis.trials.rows import NOTES, Rows
from eigenlips.analysis.trials.selection import ADDED
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Integers
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.seen import read_unedited

_FILE_COLUMNS = ("stimulus", "item", "movie_file", "stim_file")  # the last counts most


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
    tested = read_unedited(study, study.manifest)
    practice = read_unedited(study, study.practice) if study.practice.exists() else tested[:0]
    stimuli = pd.concat([tested, practice.assign(condition="practice")], ignore_index=True)
    rows = Rows(trials)
    places = _places(rows, Rows(stimuli))
    found = stimuli.reindex(places)
    _check_stimuli(study, rows, found)
    for name in ("stim_file", "condition", "item", "target"):
        rows[name] = Cells.of(found[name])
    _tell_subjects_apart(rows, Rows(pd.concat(own)))
    trials = correct(rows.frame(categories=False), study.settings.corrections)
    trials = trials.assign(**{ADDED: True})
    trials.attrs[NOTES] = rows.notes
    return trials


def _places(rows: Rows, stimuli: Rows) -> Integers:
    """Return each trial's row of `stimuli`, or -1."""

    def names(table: Rows) -> Iterator[tuple[str, str]]:
        return zip(table["condition"].each(name_key), table["item"].each(name_key), strict=True)

    by_name = {name: place for place, name in enumerate(names(stimuli))}
    shown = Counter(item for _, item in by_name)  # an item that has one condition needs none
    by_name |= {("", item): place for (_, item), place in by_name.items() if shown[item] == 1}
    places = np.array([by_name.get(name, -1) for name in names(rows)], np.int64)
    files = pd.Index(stimuli["stim_file"].each(stimulus_in))
    for column in _FILE_COLUMNS:
        named = rows[column].each(stimulus_in)
        places = np.where(named == "", places, files.get_indexer(named))
    return places


def _check_stimuli(study: Study, rows: Rows, found: pd.DataFrame) -> None:
    """Refuse a row of another study. One that names no stimulus, such as an instruction, passes."""
    is_found = found["stim_file"].notna().to_numpy()
    has_target = ~rows["target"].holds(is_empty)
    is_trial = has_target | ~rows["stim_file"].holds(is_empty) | rows["item"].holds(stimulus_in)
    if "trial_type" not in rows:  # in jsPsych, an instruction has a stimulus too
        is_trial |= ~rows["item"].holds(is_empty)
    is_trial |= ~is_found.any()
    if (unknown := is_trial & ~is_found & ~rows["condition"].among("practice")).any():
        raise rows.error(
            unknown,
            f"names no stimulus of {study.manifest}. Give each row that table's stim_file, or its "
            "condition and item; or leave the row out with --where.",
        )
    vocabulary, corrected = study.settings.vocabulary, study.settings.corrections.targets
    written = rows["target"].each(
        Speller(vocabulary.spellings, as_written=vocabulary.is_as_written).spell
    )
    is_same = (found["target"] == written) | (found["item"].map(corrected) == written)
    if (other := is_found & has_target & ~is_same.to_numpy()).any():
        raise rows.error(
            other,
            f"has another target than {found['target'][other].iloc[0]!r} in {study.manifest}. "
            "If the table is of this study, remove its column target.",
        )


def _tell_subjects_apart(rows: Rows, own: Rows) -> None:
    """Ask whether a subject whose id the study has is the study's subject."""

    def keys(table: Rows) -> Iterator[tuple[str, str]]:
        observers = table["observer"].each(lambda name: name.lower() or "human")
        return zip(observers, table["subject"].each(name_key), strict=True)

    taken = dict(zip(keys(own), own["subject"].each(str), strict=True))
    ours = pd.Series(map(taken.get, keys(rows)))
    theirs = pd.Series(rows["subject"].each(str))
    if not (known := ours.notna().to_numpy()).any():
        return
    if not (answer := rows.options.get("spellings:subject")):
        raise rows.error(
            known,
            "has a subject whose id the study has too. If these trials are in the study already, "
            "leave the table out.",
            ("distinct", "subject", "They are two, and the table's is renamed added-ID."),
            ("same", "subject", "They are further trials of the same subject."),
        )
    rows["subject"] = Cells.of(theirs.mask(known, ours if answer == "same" else "added-" + theirs))
