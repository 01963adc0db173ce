"""Copies of the stimuli that a browser can play."""

import io
import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from eigenlips import parallel
from eigenlips.errors import InputError
from eigenlips.presentation.pages import data_uri
from eigenlips.storage.files import sha256

FOLDER = "clips"
_MOST_INSIDE = 2_000_000  # bytes of clips
_BLANK_FPS = 2


def addresses(stimuli: Sequence[Path | None], staged: Path, earlier: Path) -> list[str]:
    """Return the address of a playable copy of each stimulus.

    The copies are files in `FOLDER`, named for their content so that a later analysis need not
    encode them again. The first ones get data addresses, so that the page can play them alone.

    Parameters
    ----------
    stimuli : sequence of Path or None
        Their files.
    staged : Path
        The page's folder, while it is being written.
    earlier : Path
        The folder of any earlier results.

    Returns
    -------
    list of str
        Empty for a stimulus that is not at hand.
    """
    at_hand = [path for path in dict.fromkeys(stimuli) if path and path.is_file()]
    names = parallel.each(partial(_copy, staged, earlier), at_hand, threads=True)
    found: dict[Path | None, str] = {}
    room = _MOST_INSIDE
    for stimulus, name in zip(at_hand, names, strict=True):
        if name:
            room -= (staged / name).stat().st_size
            is_inside = room >= 0
            found[stimulus] = (
                data_uri((staged / name).read_bytes(), "video/webm") if is_inside else name
            )
    return [found.get(stimulus, "") for stimulus in stimuli]


def poster(stimulus: Path) -> str:
    """Return the data address of a stimulus's middle frame, which stands for it on paper."""
    from eigenlips.stimuli import read_stimulus

    frames, picture = read_stimulus(stimulus).frames, io.BytesIO()
    frames = _blank(1) if frames is None else frames
    Image.fromarray(frames[len(frames) // 2]).save(picture, "PNG")
    return data_uri(picture.getvalue(), "image/png")


def _copy(staged: Path, earlier: Path, stimulus: Path) -> str:
    """Put a stimulus's copy in the `staged` folder, and return its name there, if it has one."""
    name = f"{FOLDER}/{sha256(stimulus)[:16]}.webm"
    (staged / FOLDER).mkdir(exist_ok=True)
    if (earlier / name).is_file():
        shutil.copyfile(earlier / name, staged / name)
    elif video := _encoded(stimulus):
        (staged / name).write_bytes(video)
    else:
        return ""
    return name


def _encoded(path: Path) -> bytes:
    """Return a stimulus as a small WebM file, or nothing if it is damaged."""
    from eigenlips.corpus.media.writing import WEBM, write_video
    from eigenlips.stimuli import read_stimulus

    try:
        stimulus = read_stimulus(path)
    except InputError:
        return b""
    frames, fps = stimulus.frames, stimulus.fps
    if frames is None:
        frames, fps = _blank(math.ceil(stimulus.seconds * _BLANK_FPS)), _BLANK_FPS
    height, width = frames.shape[1:3]
    size = (2 * width, 2 * height) if width % 2 or height % 2 else (width, height)  # 4:2:0 is even
    quick = replace(WEBM, sound_options={"b": "40k", "compression_level": "0"}, sample_rate=16_000)
    video, sound, rate = io.BytesIO(), stimulus.sound, stimulus.sample_rate
    write_video(video, frames, fps, quick, size=size, sound=sound, sample_rate=rate)
    return video.getvalue()


def _blank(n_frames: int) -> NDArray[np.uint8]:
    """Return the grey picture behind which a sound alone plays."""
    return np.full((n_frames, 24, 32), 128, np.uint8)
