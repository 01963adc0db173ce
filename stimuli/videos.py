"""The lab's files: lossless grey video (FFV1 in Matroska), the same bytes for the same frames."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.files import StrPath

SUFFIX = ".mkv"
MOST_PIXELS = 1 << 30
"""In one stimulus, over all its frames."""


def frame_rate(fps: float) -> Fraction:
    """Return `fps` as a container stores it."""
    return Fraction(fps).limit_denominator(1001)


def encode_stimulus(frames: NDArray[np.uint8], fps: float) -> bytes:
    """Return the file that holds (time, height, width) `frames` exactly."""
    file = io.BytesIO()
    with av.open(file, "w", "matroska", container_options={"fflags": "+bitexact"}) as container:
        video = container.add_stream("ffv1", frame_rate(fps), {"flags": "+bitexact"})
        video.height, video.width = frames.shape[1:]
        video.pix_fmt = "gray"
        video.codec_context.color_range = ColorRange.JPEG
        video.codec_context.thread_count = 1
        video.codec_context.gop_size = len(frames)
        for image in frames:
            container.mux(video.encode(av.VideoFrame.from_ndarray(image, "gray")))
        container.mux(video.encode())
    return file.getvalue()


def read_stimulus(path: StrPath) -> tuple[NDArray[np.uint8], float]:
    """Return a lab file's (time, height, width) grey levels, and its frames a second."""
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
            if len(frames) < (container.duration or 0) / av.time_base * fps - 0.5:
                raise ValueError("it is cut short")
        return np.stack(frames), fps
    except (av.FFmpegError, IndexError, ValueError) as error:
        raise InputError(f"{path} is damaged, or is not a stimulus ({error}). {fix}") from error
