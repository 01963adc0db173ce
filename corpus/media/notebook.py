"""Frames as a small looping video in a notebook's cell."""

import html
import io
import math

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.writing import WEBM, write_video
from eigenlips.pages import data_uri

MOST_SECONDS = 10
"""Of a longer clip only the opening is shown, since the notebook's file holds the video."""

_WIDTH = 192  # pixels, or a little more


def video_html(frames: NDArray[np.uint8], fps: float, caption: str) -> str:
    """Return HTML that plays frames and needs no other file.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, height, width) or (n_frames, height, width, 3)
    fps : float
        Frames a second.
    caption : str
        Plain text to go under the video.

    Returns
    -------
    str
    """
    shown = frames[: math.ceil(MOST_SECONDS * fps)]
    if len(shown) < len(frames):
        caption += f" The first {MOST_SECONDS} s are shown."
    video = ""
    if len(shown):
        height, width = shown.shape[1:3]
        zoom = 2 * math.ceil(_WIDTH / width / 2)  # even, as the encoding needs
        file = io.BytesIO()
        write_video(file, shown, fps, WEBM, size=(zoom * width, zoom * height))
        address = data_uri(file.getvalue(), "video/webm")
        video = f'<video src="{address}" controls autoplay loop muted></video>'
    return f"<figure>{video}<figcaption>{html.escape(caption)}</figcaption></figure>"
