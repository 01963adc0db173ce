"""A study of the 700 GRID clips, built once as far as its stimuli, for the benchmarks to share."""

import os
from pathlib import Path

import numpy as np
from common import DATA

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
