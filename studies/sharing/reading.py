"""``eigenlips analyze`` on a folder that ``share`` wrote."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips.analysis import Background, analyze, write_results
from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, inside, load_json
from eigenlips.storage.tables import parse_number, read_table
from eigenlips.study.destinations import check_destination
from eigenlips.study.records.events import MISSING
from eigenlips.study.settings import explaining_faults, read_toml
from eigenlips.study.sharing import layout
from eigenlips.study.steps.results import summarise


def analyze_shared(folder: StrPath, output: StrPath | None = None) -> str:
    """Write the tables, figures and report of a study that someone has shared.

    Parameters
    ----------
    folder : path
        As `share_study` wrote it.
    output : path, optional
        The folder to write. By default it is ``results``, in the shared folder.

    Returns
    -------
    str
        A line on what was analysed.
    """
    folder = as_path("folder", folder)
    if not layout.is_shared(folder):
        raise InputError(f"{folder} is no shared study: it has no {layout.BACKGROUND}.")
    output = as_path("output", output or folder / "results")
    check_destination(output)
    file = folder / layout.SETTINGS
    with explaining_faults(file):
        settings = layout.SharedSettings.model_validate(read_toml(file))
    trials = _read_trials(folder)
    results = analyze(
        trials,
        settings.analysis,
        vocabulary=settings.vocabulary,
        seed=settings.seed,
        background=_read_background(folder, trials),
    )
    write_results(results, output)
    return summarise(results)


def _read_trials(folder: Path) -> pd.DataFrame:
    """Return the very table that the study's own analysis was given."""
    columns = _read_dictionary(folder / layout.DICTIONARY)
    people = sorted(folder.glob(layout.subject_table("*", "*")), key=_person_and_visit)
    others = [folder / name for name in layout.STAND_INS.values() if (folder / name).exists()]
    if not people and not others:
        raise InputError(f"{folder} has lost its tables of trials. Fetch it again.")
    tables = [read_table(path, list(columns)) for path in (*people, *others)]
    trials = pd.concat(tables, ignore_index=True).replace(MISSING, "")
    for name, kind in columns.items():
        if kind != "string":
            numbers = trials[name].map(parse_number).astype(float)
            trials[name] = numbers.round().astype("Int64") if kind == "integer" else numbers
    return trials.rename(columns={layout.CLIP: "stim_file"})


def _person_and_visit(table: Path) -> tuple[str, int, str]:
    person, visit, _, _ = table.parts[-4:]
    return person, len(visit), visit  # so that ses-10 comes after ses-9


def _read_dictionary(path: Path) -> dict[str, str]:
    """Return each column's BIDS format."""
    try:
        entries = json.loads(path.read_bytes()).items()
        return {name: entry["Format"] for name, entry in entries if "Format" in entry}
    except (ValueError, AttributeError, TypeError):
        raise InputError(f"{path} is damaged. Fetch it again.") from None


def _read_background(folder: Path, trials: pd.DataFrame) -> Background:
    stored = load_json(folder / layout.BACKGROUND, *layout.BACKGROUND_FORMAT)["background"]
    content: dict[str, Any] = {
        name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()
    }
    if content["variance"] is not None:
        content["variance"] = pd.DataFrame(content["variance"])
    stimuli, shown = folder / "stimuli", trials.drop_duplicates(["condition", "item"])
    clips = {}
    if stimuli.is_dir():
        for row in shown.itertuples():
            clips[row.condition, row.item] = inside(stimuli, row.stim_file, named_in=folder)
    return Background(**content, clips=clips)
