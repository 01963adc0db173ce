"""A stimulus set for PsychoPy Builder, jsPsych and OpenSesame: MP4 files and their tables."""

import json
import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from eigenlips import parallel
from eigenlips.errors import InputError
from eigenlips.files import inside, load_json, save_json, sha256, write_text
from eigenlips.stimuli.export.copies import enlarged_size, write_mp4
from eigenlips.stimuli.manifest import name_pattern
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.tables import write_table

WIDTH = 384
"""A multiple of each of the paper's widths, at which their pixels fit H.264's 4×4 blocks."""

# PsychoPy reads 007 as 7 and "null" as nothing, and runs a cell in square brackets as Python.
_MISREAD = re.compile(
    r"\[.*|0[\d.,_]+|\d[\d_]*[.,e_][\d.,e_+-]*|n/?a|nan|null|none|inf", re.I | re.S
)


def export_set(
    stimuli: Path, manifest: pd.DataFrame, practice: pd.DataFrame, folder: Path, *, width: int
) -> tuple[int, int]:
    """Copy the lab files in `stimuli` to `folder`, all at one size near `width`, and return it.

    `folder` must be new, empty, or an earlier export, which is replaced.
    """
    rows = pd.concat([manifest, practice])
    for row in rows.itertuples():
        path = stimuli / row.stim_file
        if not path.is_file() or sha256(path) != row.sha256:
            raise InputError(f"{path} is missing or has changed. Run `eigenlips stimuli` first.")
    _claim(folder)
    finest = rows.iloc[rows["width"].argmax()]
    size = enlarged_size((int(finest["width"]), int(finest["height"])), width)
    files = sorted(zip(rows["stim_file"], rows["synthetic"], strict=True))
    parallel.each(partial(_copy, stimuli, folder, size), files, title="Exporting", threads=True)

    tables = {"practice": _trials(practice)} if len(practice) else {}
    numbers = sorted(set(manifest["list"]) - {""}, key=int)
    for number in numbers or [""]:
        shown = manifest[manifest["list"].isin(["", number])]
        tables[f"conditions_list{number}" if number else "conditions"] = _trials(shown)
    for name, table in tables.items():
        write_table(folder / f"{name}.csv", table.map(_as_typed))
    script = [
        f"var eigenlips_{name} = {json.dumps(table.to_dict('records'), indent=1)};\n"
        for name, table in tables.items()
    ]
    write_text(folder / "conditions.js", "".join(script))
    return size


def _claim(folder: Path) -> None:
    """Clear out an earlier export, and never a folder of the user's own."""
    marker = folder / "export.json"
    inside(folder, "movies", named_in=marker)
    if marker.is_file():
        load_json(marker, "export", 1)
        for pattern in (
            "conditions.js",
            "conditions*.csv",
            "practice.csv",
            f"movies/{name_pattern('.mp4')}",
        ):
            for path in folder.glob(pattern):
                path.unlink()
    elif folder.is_file() or any(folder.glob("[!.]*")):
        raise InputError(f"{folder} holds files that are not an export's. Choose a new folder.")
    save_json(marker, "export", 1, {})


def _movie(stim_file: str) -> str:
    return f"movies/{Path(stim_file).stem}.mp4"


def _copy(stimuli: Path, folder: Path, size: tuple[int, int], file: tuple[str, bool]) -> None:
    name, synthetic = file
    frames, fps = read_stimulus(stimuli / name)
    write_mp4(folder / _movie(name), frames, fps, size, synthetic=synthetic)


def _trials(manifest: pd.DataFrame) -> pd.DataFrame:
    """Return the columns that a trial needs, under names that none of the three reserves."""
    return pd.DataFrame(
        {
            "movie_file": manifest["stim_file"].map(_movie),
            "movie_seconds": (manifest["frames"] / manifest["fps"]).round(4),
            **{name: manifest[name] for name in ("condition", "item", "target", "stim_file")},
            "synthetic": manifest["synthetic"],
        }
    )


def _as_typed(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _MISREAD.fullmatch(cell) else cell
