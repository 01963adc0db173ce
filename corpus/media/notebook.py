"""Frames as a small looping video in a notebook's cell."""

import html
import io
import math

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.writing import WEBM, write_video
from eigenlips.presentation.pages import data_uri

MOST_SECONDS = 10
"""Of a longer clip only the opening is shown, since the notebook's file holds the video."""

_WIDTH = 192  # pixels, or a little more


def video_html(
    frames: NDArray[np.uint8] | None,
    fps: float,
    caption: str,
    sound: NDArray[np.float32] | None = None,
    sample_rate: int = 0,
) -> str:
    """Return HTML that plays frames, sound or both, and needs no other file.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, height, width) or (n_frames, height, width, 3), or None
    fps : float
        Frames a second.
    caption : str
        Plain text to go under the video.
    sound : ndarray, shape (n_samples,), optional
        With sound, the video waits to be started.
    sample_rate : int
        The samples a second of `sound`.

    Returns
    -------
    str
    """
    n_frames, n_samples = math.ceil(MOST_SECONDS * fps), MOST_SECONDS * sample_rate
    shown = [] if frames is None else list(frames[:n_frames])
    heard = None if sound is None else sound[:n_samples]
    if (frames is not None and len(frames) > n_frames) or (
        sound is not None and len(sound) > n_samples
    ):
        caption += f" The first {MOST_SECONDS} s are shown."
    size = None
    if shown:
        height, width = shown[0].shape[:2]
        zoom = 2 * math.ceil(_WIDTH / width / 2)  # even, as the encoding needs
        size = zoom * width, zoom * height
    player = ""
    if size or heard is not None:
        file = io.BytesIO()
        write_video(file, shown, fps, WEBM, size=size, sound=heard, sample_rate=sample_rate)
        address = data_uri(file.getvalue(), "video/webm")
        tag = "video" if size else "audio"
        manner = "controls autoplay loop muted" if sound is None else "controls"
        player = f'<{tag} src="{address}" {manner}></{tag}>'
    return f"<figure>{player}<figcaption>{html.escape(caption)}</figcaption></figure>"
