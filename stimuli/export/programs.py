"""A stimulus set for PsychoPy Builder, jsPsych and OpenSesame: MP4 files and their tables."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips.stimuli.export.copies import movie_file, write_movies
from eigenlips.storage.files import write_text
from eigenlips.storage.tables import write_table

WIDTH = 384
"""A multiple of each of the paper's widths, at which their pixels fit H.264's 4×4 blocks."""
FILES = r"conditions(_list[0-9]+)?\.(csv|js)|practice\.csv|movies/[0-9a-f]+\.mp4"
"""A regular expression for the paths of the files that an export can have."""

# PsychoPy reads 007 as 7 and "null" as nothing, and runs a cell in square brackets as Python.
_MISREAD = re.compile(
    r"\[.*|0[\d.,_]+|\d[\d_]*[.,e_][\d.,e_+-]*|n/?a|nan|null|none|inf", re.I | re.S
)


def export_set(
    stimuli: Path,
    manifest: pd.DataFrame,
    practice: pd.DataFrame,
    folder: Path,
    *,
    width: int,
    filter: str = "nearest",
) -> tuple[int, int]:
    """Write a stimulus set as MP4 files of one size, with the tables that list them.

    Parameters
    ----------
    stimuli : Path
        The folder of the lab files.
    manifest, practice : DataFrame
        The stimuli that are tested, and those for practice.
    folder : Path
        Where to write.
    width : int
        The width wanted, in pixels.
    filter : str
        How the frames are enlarged, as for `smoothed`.

    Returns
    -------
    tuple of int
        The movies' width and height: the nearest whole multiple of the finest resolution.
    """
    rows = pd.concat([manifest, practice])
    size = write_movies(stimuli, rows, folder, width=width, filter=filter)

    # A flag named practice would overwrite a Builder loop of that name, so the condition says it.
    tables = {"practice": _trials(practice.assign(condition="practice"))} if len(practice) else {}
    numbers = sorted(set(manifest["list"]) - {""}, key=int)
    for number in numbers or [""]:
        shown = manifest[manifest["list"].isin(["", number])]
        tables[f"conditions_list{number}" if number else "conditions"] = _trials(shown)
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table.map(_as_typed))
    records: dict[str, Any] = {"practice": []}
    records |= {name: table.to_dict("records") for name, table in tables.items()}
    script = ""
    for name, trials in records.items():
        script += f"var eigenlips_{name} = {json.dumps(trials, indent=1)};\n"
    write_text(folder / "conditions.js", script)
    return size


def _trials(manifest: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a trial needs, under names that none of the three reserves."""
    return pd.DataFrame(
        {
            "movie_file": manifest["stim_file"].map(movie_file),
            "movie_seconds": (manifest["frames"] / manifest["fps"]).round(4),
            **{name: manifest[name] for name in ("condition", "item", "target", "stim_file")},
            "synthetic": manifest["synthetic"],
        }
    )


def _as_typed(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _MISREAD.fullmatch(cell) else cell
