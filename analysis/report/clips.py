"""Copies of the stimuli that a browser can play."""

import io
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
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
_FEW = 40  # clips, which are encoded sooner than a process starts
_AT_ONCE = 200  # clips, which take one worker about as long as the figures take to draw


@contextmanager
def copying(stimuli: Iterable[Path], staged: Path, earlier: Path) -> Iterator[dict[Path, str]]:
    """Make a playable copy of each stimulus, on the workers while the block does other things.

    The copies are files in `FOLDER`, named for their content so that a later analysis need not
    encode them again. The first ones get data addresses, so that the page can play them alone.

    Parameters
    ----------
    stimuli : iterable of Path
        Their files.
    staged : Path
        The page's folder, while it is being written.
    earlier : Path
        The folder of any earlier results.

    Yields
    ------
    dict of Path to str
        Once the block ends, it has the address of each stimulus that is at hand and undamaged.
    """
    names = {path: f"{FOLDER}/{sha256(path)[:16]}.webm" for path in stimuli if path.is_file()}
    new = [path for path, name in names.items() if not (earlier / name).is_file()]
    batches = [new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)]
    addresses: dict[Path, str] = {}
    with parallel.meanwhile(_all_encoded, batches, threads=len(new) < _FEW) as encoded:
        yield addresses
        videos = dict(zip(new, chain.from_iterable(encoded), strict=True))

    room = _MOST_INSIDE
    for path, name in names.items():
        if video := videos[path] if path in videos else (earlier / name).read_bytes():
            (staged / FOLDER).mkdir(exist_ok=True)
            (staged / name).write_bytes(video)
            room -= len(video)
            addresses[path] = data_uri(video, "video/webm") if room >= 0 else name


def poster(stimulus: Path) -> str:
    """Return the data address of a stimulus's middle frame, which stands for it on paper."""
    from eigenlips.stimuli import read_stimulus

    frames, picture = read_stimulus(stimulus).frames, io.BytesIO()
    frames = _blank(1) if frames is None else frames
    Image.fromarray(frames[len(frames) // 2]).save(picture, "PNG")
    return data_uri(picture.getvalue(), "image/png")


def _all_encoded(paths: list[Path]) -> list[bytes]:
    return list(map(_encoded, paths))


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
