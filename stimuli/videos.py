"""The lab's files: lossless grey video (FFV1 in Matroska), the same bytes for the same frames."""

import io
from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.writing import LOSSLESS, write_video
from eigenlips.errors import InputError
from eigenlips.files import StrPath

SUFFIX = ".mkv"
MOST_PIXELS = 1 << 30
"""In one stimulus, over all its frames."""


def encode_stimulus(frames: NDArray[np.uint8], fps: float) -> bytes:
    """Return the content of the file that holds a stimulus exactly.

    Parameters
    ----------
    frames : ndarray of uint8, shape (n_frames, height, width)
        Grey levels.
    fps : float
        Frames a second.

    Returns
    -------
    bytes
        To be saved with the suffix ``.mkv``.
    """
    file = io.BytesIO()
    write_video(file, frames, fps, LOSSLESS)
    return file.getvalue()


def read_stimulus(path: StrPath) -> tuple[NDArray[np.uint8], float]:
    """Read a stimulus's file.

    Parameters
    ----------
    path : str or path
        A ``.mkv`` file in a study's ``stimuli/``.

    Returns
    -------
    frames : ndarray of uint8, shape (n_frames, height, width)
        The very grey levels that the coder made.
    fps : float
        Frames a second.

    Examples
    --------
    >>> _ = Path("grey.mkv").write_bytes(encode_stimulus(np.zeros((9, 24, 32), np.uint8), 25))
    >>> frames, fps = read_stimulus("grey.mkv")
    >>> frames.shape, fps
    ((9, 24, 32), 25.0)
    """
    fix = "Run `eigenlips stimuli` on its study to restore it."
    if not Path(path).is_file():
        raise InputError(f"The stimulus {path} is missing. {fix}")
    frames: list[NDArray[np.uint8]] = []
    try:
        # Naming the format keeps a playlist in disguise from opening other files.
        with Path(path).open("rb") as file, av.open(file, "r", "matroska") as container:
            video = container.streams.video[0]
            video.codec_context.thread_count = 1
            fps = float(video.guessed_rate or 0)
            for frame in container.decode(video):
                if (len(frames) + 1) * frame.width * frame.height > MOST_PIXELS:
                    raise ValueError(f"more than {MOST_PIXELS:,} pixels")
                frames.append(frame.to_ndarray(format="gray").astype(np.uint8))
            seconds = (container.duration or 0) / av.time_base
            if len(frames) < seconds * fps - 0.5:
                raise ValueError("it is cut short")
        return np.stack(frames), fps
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a stimulus ({error}). {fix}") from error
