"""Enlarged copies of stimuli, for programs that cannot play the lab's files: MP4 and GIF."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.corpus.media.writing import MP4, enlarge, write_video
from eigenlips.stimuli.videos import Stimulus
from eigenlips.storage.files import atomic

Panel = tuple[NDArray[np.uint8], float]
"""A stimulus's grey or colour frames, and its frames a second."""

_GIF_FASTEST = 50  # frames a second: browsers slow down any GIF that is faster
_GIF_COLUMNS, _GIF_GAP, _GIF_CAPTION = 4, 6, 26


def enlarged_size(size: tuple[int, int], width: int) -> tuple[int, int]:
    """Return the whole multiple of `size` nearest to `width` with the even sides of H.264."""
    step = 2 if size[0] % 2 or size[1] % 2 else 1
    zoom = step * max(1, round(width / size[0] / step))
    return zoom * size[0], zoom * size[1]


def write_mp4(
    path: Path, stimulus: Stimulus, size: tuple[int, int], *, synthetic: bool = False
) -> None:
    """Write a stimulus at `size`, as H.264 and AAC, saying so if its talker is `synthetic`."""
    write_video(
        path,
        () if stimulus.frames is None else stimulus.frames,
        stimulus.fps,
        MP4,
        size=size,
        sound=stimulus.sound,
        sample_rate=stimulus.sample_rate,
        comment=SYNTHETIC if synthetic else "",
    )


def write_gif(
    path: Path, panels: Mapping[str, Panel], size: tuple[int, int], note: str = ""
) -> None:
    """Write `panels` side by side, each at `size` above its caption, with a `note` below them."""
    sheet, corners = _captioned_sheet(list(panels), size, note)
    if any(frames.ndim == 4 for frames, _ in panels.values()):
        sheet = sheet.convert("RGB")
    rate = min(_GIF_FASTEST, max(fps for _, fps in panels.values()))
    seconds = max(len(frames) / fps for frames, fps in panels.values())
    n_images = max(1, round(rate * seconds))
    images = []
    for instant in (np.arange(n_images) + 0.5) / rate:
        for (frames, fps), corner in zip(panels.values(), corners, strict=True):
            frame = frames[min(int(instant * fps), len(frames) - 1)]
            sheet.paste(Image.fromarray(enlarge(frame, size)), corner)
        images.append(sheet.copy())
    # A GIF counts in hundredths of a second. Rounding the instants keeps the total right.
    hundredths = np.rint(np.arange(n_images + 1) * 100 / rate)
    milliseconds = (10 * np.diff(hundredths)).tolist()
    with atomic(path) as partial:
        images[0].save(
            partial, save_all=True, append_images=images[1:], duration=milliseconds, loop=0
        )


def _captioned_sheet(
    captions: list[str], size: tuple[int, int], note: str
) -> tuple[Image.Image, list[tuple[int, int]]]:
    """Return a white sheet with its texts, and the top left corner of each caption's panel."""
    width, height = size
    n_rows = math.ceil(len(captions) / _GIF_COLUMNS)
    n_columns = math.ceil(len(captions) / n_rows)
    across, down = width + _GIF_GAP, height + _GIF_CAPTION
    note_height = _GIF_CAPTION if note else 0
    sheet = Image.new("L", (n_columns * across - _GIF_GAP, n_rows * down + note_height), 255)

    pen = ImageDraw.Draw(sheet)
    corners = []
    for number, caption in enumerate(captions):
        row, column = divmod(number, n_columns)
        left, top = column * across, row * down
        middle = (left + width / 2, top + height + _GIF_CAPTION / 2)
        pen.text(middle, caption, fill=0, font=ImageFont.load_default(14), anchor="mm")
        corners.append((left, top))
    middle = (sheet.width / 2, n_rows * down + _GIF_CAPTION / 2)
    pen.text(middle, note, fill=90, font=ImageFont.load_default(13), anchor="mm")
    return sheet, corners
