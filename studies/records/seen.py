"""Making sure that the manifest still lists the stimuli as they were made, and as they were seen.

A table that a spreadsheet has only sorted or saved again passes.
"""

import math
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.experiments.orders import list_rows
from eigenlips.stimuli.manifest import edited_rows, name_pattern, read_manifest
from eigenlips.storage.files import sha256
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import load_stamp
from eigenlips.study.records.corrections import HOW_TO_CORRECT
from eigenlips.study.records.subjects import subjects


def is_as_written(study: Study, table: Path) -> bool:
    """Whether the manifest or the practice table has the very bytes that `stimuli` last wrote."""
    written = load_stamp(study, "stimuli").made.get(table.relative_to(study.root).as_posix())
    return written is not None and table.is_file() and sha256(table) == written[2]


def read_unedited(study: Study, table: Path) -> pd.DataFrame:
    """Read the study's manifest or its practice table, and refuse one that has been edited."""
    rows = read_manifest(table)
    if is_as_written(study, table):
        return rows
    edit = _changed_row(rows) or _unlike_a_sitting(study, table, rows) or _lost_row(study)
    if edit:
        raise InputError(
            f"{table} has been edited: {edit}. Restore it from a copy of the study, or with "
            f"`eigenlips stimuli`. {HOW_TO_CORRECT}."
        )
    return rows


def _changed_row(rows: pd.DataFrame) -> str | None:
    edited = edited_rows(rows)
    if edited.empty:
        return None
    return f"the row of {edited['stim_file'].iloc[0]} is not as it was written"


def _unlike_a_sitting(study: Study, table: Path, rows: pd.DataFrame) -> str | None:
    """Compare with the subjects' plans, which tell of lost rows even in a copy with no stamps."""
    rates = dict(zip(rows["stim_file"], rows["fps"], strict=True))
    for subject in subjects(study):
        plan = subject.plan() if subject.has_answered and not subject.excluded else None
        if plan is None:
            continue
        trials = plan.trials if table == study.manifest else plan.practice
        if not any(trial.stim_file in rates for trial in trials):
            continue  # no practice, or a subject of another study, whom the analysis refuses
        for trial in trials:
            if not math.isclose(rates.get(trial.stim_file, 0), trial.fps, rel_tol=1e-6):
                return f"{trial.stim_file} is not listed as it was for subject {subject}"
        if table == study.manifest:
            lists = {int(number or plan.list_number) for number in rows["list"]}
            sizes = {len(list_rows(rows, number)) for number in lists}
            if not plan.settings.adaptive.factor and sizes != {len(trials)}:
                return f"it no longer gives every subject {len(trials)} trials"
    return None


def _lost_row(study: Study) -> str | None:
    if not (study.manifest.exists() and study.practice.exists()):
        return None
    made = {Path(name).name for name in load_stamp(study, "stimuli").made}
    listed = {*read_manifest(study.manifest)["stim_file"]}
    listed |= {*read_manifest(study.practice)["stim_file"]}
    lost = [name for name in made - listed if fnmatchcase(name, name_pattern())]
    return f"the row of {min(lost)} is gone" if lost else None
