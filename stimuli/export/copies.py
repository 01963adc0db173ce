"""Enlarged copies of stimuli, for programs that cannot play the lab's files: movies and GIF."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from eigenlips import parallel
from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.corpus.media.writing import MP4, Encoding, enlarge, write_dubs
from eigenlips.errors import InputError
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.storage.files import atomic, sha256

Panel = tuple[NDArray[np.uint8], float]
"""A stimulus's grey or colour frames, and its frames a second."""

_NARROW_BAND = 16_000  # samples a second
_GIF_FASTEST = 50  # frames a second: browsers slow down any GIF that is faster
_GIF_COLUMNS, _GIF_GAP, _GIF_CAPTION = 4, 6, 26


def enlarged_size(size: tuple[int, int], width: int) -> tuple[int, int]:
    """Return the whole multiple of `size` nearest to `width` with the even sides of H.264."""
    step = 2 if size[0] % 2 or size[1] % 2 else 1
    zoom = step * max(1, round(width / size[0] / step))
    return zoom * size[0], zoom * size[1]


def smoothed(
    frames: Iterable[NDArray[np.uint8]], size: tuple[int, int], filter: str
) -> Iterable[NDArray[np.uint8]]:
    """Enlarge frames by one of Pillow's filters. ``"nearest"`` is left to whatever draws them."""
    if filter in ("nearest", "auto"):  # with no conditions to decide by, "auto" is "nearest"
        return frames
    resampling = Image.Resampling[filter.upper()]
    return (np.asarray(Image.fromarray(frame).resize(size, resampling)) for frame in frames)


def movie_file(stim_file: str, encoding: Encoding = MP4) -> str:
    """Return where a stimulus's copy is, from an export's folder."""
    return f"movies/{Path(stim_file).stem}.{encoding.container}"


def write_movies(
    stimuli: Path,
    rows: pd.DataFrame,
    folder: Path,
    *,
    width: int,
    encodings: Sequence[Encoding] = (MP4,),
    filter: str = "nearest",
) -> tuple[int, int]:
    """Copy stimuli as movies of one size. Those of a synthetic talker say so.

    Parameters
    ----------
    stimuli : Path
        The folder of the lab files.
    rows : DataFrame
        The stimuli's rows of a manifest.
    folder : Path
        The export's.
    width : int
        The width wanted, in pixels.
    encodings : sequence of Encoding
        Each stimulus gets a copy in each.
    filter : str
        How the frames are enlarged, as for `smoothed`.

    Returns
    -------
    tuple of int
        The movies' width and height: the nearest whole multiple of the finest resolution.
    """
    for row in rows.itertuples():
        path = stimuli / row.stim_file
        if not path.is_file() or sha256(path) != row.sha256:
            raise InputError(f"{path} is missing or has changed. Run `eigenlips stimuli` first.")
    finest = rows.iloc[rows["width"].argmax()]
    size = enlarged_size((int(finest["width"]), int(finest["height"])), width)
    items = [
        (list(files["stim_file"]), bool(files["synthetic"].any()))
        for _, files in rows.groupby("item")
    ]
    copy = partial(_copy, stimuli, folder, size, encodings, filter)
    parallel.each(copy, items, title="Exporting", threads=True)
    return size


def _copy(
    stimuli: Path,
    folder: Path,
    size: tuple[int, int],
    encodings: Sequence[Encoding],
    filter: str,
    item: tuple[list[str], bool],
) -> None:
    """Copy the files of one item. A picture that comes with several sounds is encoded once."""
    names, synthetic = item
    by_picture = defaultdict(list)
    for name in names:
        stimulus = read_stimulus(stimuli / name)
        frames = np.empty(0, np.uint8) if stimulus.frames is None else stimulus.frames
        picture = frames.shape, frames.tobytes(), stimulus.fps
        by_picture[picture].append((name, stimulus.sound, stimulus.sample_rate))
    for (shape, pixels, fps), files in by_picture.items():
        images = list(smoothed(np.frombuffer(pixels, np.uint8).reshape(shape), size, filter))
        sample_rate = max(rate for _, _, rate in files)
        for encoding in encodings:
            write_dubs(
                [(folder / movie_file(name, encoding), sound) for name, sound, _ in files],
                images,
                fps,
                _suited(encoding, sample_rate),
                size=size,
                sample_rate=sample_rate,
                comment=SYNTHETIC if synthetic else "",
            )


def _suited(encoding: Encoding, sample_rate: int) -> Encoding:
    """Give AAC no more bits than a narrow band can use, or it is slow to place them."""
    if encoding != MP4 or sample_rate > _NARROW_BAND:
        return encoding
    return replace(MP4, sound_options={**MP4.sound_options, "b": "144k"})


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
    with atomic(path) as hidden:
        images[0].save(
            hidden, save_all=True, append_images=images[1:], duration=milliseconds, loop=0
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
