"""Enlarged copies of stimuli, for programs that cannot play the lab's files: MP4 and GIF."""

import math
from collections.abc import Mapping
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.files import atomic
from eigenlips.stimuli.videos import frame_rate

Frames = NDArray[np.uint8]

# Browsers and slide programs expect 4:2:0 video whose luma runs from 16 to 235.
_LUMA = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)
# Enlarged pixels are flat blocks: 4×4 prediction pays, and the slower presets' searches do not.
_X264 = {"preset": "ultrafast", "qp": "20", "x264-params": "cabac=1:partitions=i4x4:merange=4"}
_BT709 = 1

_GIF_FASTEST = 50  # frames a second: browsers slow down any GIF that is faster
_GIF_COLUMNS, _GIF_GAP, _GIF_CAPTION = 4, 6, 26


def enlarged_size(size: tuple[int, int], width: int) -> tuple[int, int]:
    """Return the whole multiple of `size` nearest to `width` with the even sides of H.264."""
    step = 2 if size[0] % 2 or size[1] % 2 else 1
    zoom = step * max(1, round(width / size[0] / step))
    return zoom * size[0], zoom * size[1]


def enlarge(images: Frames, size: tuple[int, int]) -> Frames:
    """Return (..., height, width) `images` at `size`, each pixel a sharp block."""
    for axis, new in ((-1, size[0]), (-2, size[1])):
        old = images.shape[axis]
        images = images.take((2 * np.arange(new) + 1) * old // (2 * new), axis=axis)
    return images


def write_mp4(
    path: Path, frames: Frames, fps: float, size: tuple[int, int], *, synthetic: bool = False
) -> None:
    """Write `frames`, enlarged to `size`, as H.264 that any browser plays."""
    width, height = size
    planes = np.full((height * 3 // 2, width), 128, np.uint8)
    options = {"movflags": "+faststart", "fflags": "+bitexact"}
    with atomic(path) as partial, av.open(partial, "w", container_options=options) as container:
        if synthetic:
            container.metadata["comment"] = SYNTHETIC
        video = container.add_stream("libx264", frame_rate(fps), _X264)
        video.width, video.height, video.pix_fmt = width, height, "yuv420p"
        codec = video.codec_context
        codec.color_range, codec.colorspace, codec.color_primaries = ColorRange.MPEG, _BT709, _BT709
        codec.thread_count = 1
        for luma in enlarge(_LUMA[frames], (width, frames.shape[1])):
            planes[:height] = enlarge(luma, size)
            container.mux(video.encode(av.VideoFrame.from_numpy_buffer(planes, "yuv420p")))
        container.mux(video.encode())


def write_gif(
    path: Path, panels: Mapping[str, tuple[Frames, float]], size: tuple[int, int], note: str = ""
) -> None:
    """Write captioned (frames, frames a second) `panels` side by side, each at `size`."""
    rows = math.ceil(len(panels) / _GIF_COLUMNS)
    columns = math.ceil(len(panels) / rows)
    across, down = size[0] + _GIF_GAP, size[1] + _GIF_CAPTION
    corners = [(n % columns * across, n // columns * down) for n in range(len(panels))]
    sheet = Image.new(
        "L", (columns * across - _GIF_GAP, rows * down + _GIF_CAPTION * bool(note)), 255
    )
    pen = ImageDraw.Draw(sheet)
    for caption, (x, y) in zip(panels, corners, strict=True):
        middle = (x + size[0] / 2, y + size[1] + _GIF_CAPTION / 2)
        pen.text(middle, caption, 0, ImageFont.load_default(14), "mm")
    pen.text(
        (sheet.width / 2, rows * down + _GIF_CAPTION / 2),
        note,
        90,
        ImageFont.load_default(13),
        "mm",
    )

    rate = min(_GIF_FASTEST, max(fps for _, fps in panels.values()))
    count = max(1, round(rate * max(len(frames) / fps for frames, fps in panels.values())))
    pictures = []
    for instant in (np.arange(count) + 0.5) / rate:
        for (frames, fps), corner in zip(panels.values(), corners, strict=True):
            image = frames[min(int(instant * fps), len(frames) - 1)]
            sheet.paste(Image.fromarray(enlarge(image, size)), corner)
        pictures.append(sheet.copy())
    # A GIF counts in hundredths of a second. Rounding the instants keeps the total right.
    durations = (10 * np.diff(np.rint(np.arange(count + 1) * 100 / rate))).tolist()
    with atomic(path) as partial:
        pictures[0].save(
            partial, save_all=True, append_images=pictures[1:], duration=durations, loop=0
        )
