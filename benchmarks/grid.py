"""A study of the 700 GRID clips, built once as far as its stimuli, for the benchmarks to share."""

import os
import shutil
from pathlib import Path

import numpy as np
from common import DATA

from eigenlips.corpus import store
from eigenlips.storage.files import fingerprint
from eigenlips.study import Study, init, load_clips, run_step

FOLDER = Path(os.environ.get("EIGENLIPS_GRID_STUDY", Path(__file__).parents[1] / "build" / "grid"))


def grid_study() -> Study:
    """Return the default study of GRID's talker 1, with its stimuli up to date."""
    study = Study(FOLDER) if FOLDER.exists() else init(FOLDER, DATA / "grid" / "s1")
    run_step(study, "stimuli")
    return study


def grid_frames(count: int) -> np.ndarray:
    """Return the first `count` undamaged mouths of that study, as (count, 72, 96) grey levels."""
    clips = load_clips(grid_study())
    return np.concatenate([clip.frames[clip.usable] for clip in clips])[:count]


def many_talkers(scratch: Path, count: int) -> Study:
    """Return a study of GRID's recordings under `count` talkers' names, with no decoding to do.

    Each talker gets the records and clips of `grid_study`, under checksums of its own. So an
    import finds all talkers but the first to be copies, by comparing their pictures.
    """
    grid, folder = grid_study(), scratch / "recordings"
    first = shutil.copytree(DATA / "grid/s1", folder / "talker0")
    for talker in range(1, count):
        shutil.copytree(first, folder / f"talker{talker}", copy_function=os.link)
    study = init(scratch / "study", folder)
    shutil.copytree(grid.clips, study.clips)
    for video in first.glob("*.mp4"):
        record = store.load_record(study.clips, video.stem)
        stored = record["picture"]["checksum"]
        for name in (f"talker{talker}/{video.stem}" for talker in range(count)):
            checksum = record["picture"]["checksum"] = fingerprint(name)[:32]
            for suffix in (".npy", ".track.npy"):
                os.link(study.clips / (stored + suffix), study.clips / (checksum + suffix))
            os.link(store.view_file(study.clips, video.stem), store.view_file(study.clips, name))
            store.save_record(study.clips, name, record)
    return study
