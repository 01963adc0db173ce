"""Mouth windows from a table of another tool's facial landmarks."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.faces.mesh import LEFT_EYE, RIGHT_EYE
from eigenlips.corpus.media.video import Video
from eigenlips.corpus.mouth.views import MOUTH_WIDTH
from eigenlips.corpus.windows import Points, Window
from eigenlips.errors import InputError
from eigenlips.storage.tables import parse_number, read_rows

_MESH = (LEFT_EYE, RIGHT_EYE, (61, 40, 37, 0, 267, 270, 291, 321, 314, 17, 84, 91))
# By the number of points: those of the image's left eye, the other eye, and the lips.
_LAYOUTS: dict[int, tuple[Sequence[int], ...]] = {
    24: ((20, 21), (22, 23), range(20)),
    68: ((36, 39), (42, 45), range(48, 60)),  # iBUG: OpenFace, dlib, face-alignment
    468: _MESH,  # MediaPipe
    478: _MESH,
}
_ALIASES = {
    "mouth_x": "x0",
    "mouth_y": "y0",
    "timestamp": "time",
    **{f"{axis}_{n}": f"{axis}{n}" for axis in "xy" for n in range(max(_LAYOUTS))},
    # OpenFace has x_0 in the picture, and X_0 in space.
    **{f"{axis}_{n}": f"{axis.lower()}{n}_mm" for axis in "XY" for n in range(68)},
}
_HEAD_SMOOTHING, _LIPS_SMOOTHING = 0.2, 1.0  # seconds
_REACH = 0.06  # seconds: a frame further than this from a row has no landmarks


class _Table:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise InputError(f"{path} does not exist. Put the landmarks there, beside the video.")
        self.path = path
        self.names, self.rows = read_rows(path, ("x0", "y0"), aliases=_ALIASES)

    def numbers(self, name: str) -> NDArray[np.float64]:
        if name not in self.names:
            raise InputError(f"{self.path} has no column named {name}. Add it.")
        column = self.names.index(name)
        values = []
        for line, cells in self.rows:
            cell = cells[column]
            values.append(parse_number(cell))
            if math.isnan(values[-1]) and cell.lower() not in ("", "na", "nan"):
                raise InputError(
                    f"{self.path}, line {line}: {name} is {cell!r}. Give a number, or nothing."
                )
        return np.array(values)

    def points(self, numbers: Sequence[int]) -> Points:
        return np.array([self.numbers(f"x{n}") + 1j * self.numbers(f"y{n}") for n in numbers])


def read_landmarks(path: Path, video: Video) -> list[Window | None]:
    """Return the lips' resting centre and the eye distance at each of the video's frames.

    The head's path is smoothed, and the lips keep one place in it, so that neither the other
    tool's jitter nor speech moves the crop.
    """
    table = _Table(path)
    eyes, lips = _features(table)
    times = _times(table, video)
    points = np.concatenate([eyes, lips])
    good = np.isfinite(points).all(axis=0) & points.any(axis=0) & np.isfinite(times)
    if "success" in table.names:
        good &= table.numbers("success") > 0
    if not good.any():
        raise InputError(f"{path} has no row with all the landmarks. Track the video again.")
    if len(np.unique(times[good])) < good.sum():
        raise InputError(f"{path} has two rows for one frame. Keep only the talker's face.")
    if abs(times[good].max() - video.seconds / 2) > video.seconds / 2 + 1:
        raise InputError(
            f"{path} runs to {times[good].max():.1f} s, and its video to {video.seconds:.1f} s. "
            "Give the landmarks of that video, with times in seconds."
        )
    order = np.flatnonzero(good)[times[good].argsort()]
    times, points = times[order], points[:, order]
    if np.median(np.abs(points)) < 2:  # fractions of the frame, as MediaPipe gives them
        points = points.real * video.size[0] + 1j * points.imag * video.size[1]
    eyes, lips = points[: len(eyes)], points[len(eyes) :]

    ticks = np.arange(round(times[-1] * video.fps) + 2) / video.fps
    centres, spans = _smooth_path(eyes, lips, times, ticks, video.fps)
    if not np.abs(spans).min() >= 4:
        raise InputError(
            f"{path} gives no scale. Give both eyes, or points all round the lips, in pixels."
        )
    after = np.searchsorted(times, ticks).clip(0, len(times) - 1)
    away = np.minimum(np.abs(times[after] - ticks), np.abs(times[(after - 1).clip(0)] - ticks))
    rows = zip(centres.tolist(), spans.tolist(), away <= max(_REACH, 0.6 / video.fps), strict=True)
    return [Window(centre, span) if near else None for centre, span, near in rows]


def _features(table: _Table) -> tuple[Points, Points]:
    """Return the (0 or 2, rows) eyes and the (points, rows) lips."""
    count = sum(bool(re.fullmatch(r"x\d+", name)) for name in table.names)
    if count in _LAYOUTS:
        *eyes, lips = (table.points(numbers) for numbers in _LAYOUTS[count])
        return np.array([eye.mean(axis=0) for eye in eyes]), lips
    if count > 40:
        raise InputError(
            f"{table.path} has {count} points, a layout that is not known. Give 68, 468 or 478, "
            "or the columns left_eye_x, left_eye_y, right_eye_x, right_eye_y, mouth_x, mouth_y."
        )
    sides = ("left", "right") if "left_eye_x" in table.names else ()
    named = [table.numbers(f"{s}_eye_x") + 1j * table.numbers(f"{s}_eye_y") for s in sides]
    return np.array(named, complex).reshape(len(sides), len(table.rows)), table.points(range(count))


def _times(table: _Table, video: Video) -> NDArray[np.float64]:
    if "time" in table.names:
        return table.numbers("time")
    if "frame" not in table.names:
        return np.arange(len(table.rows)) / video.frame_rate
    frames = table.numbers("frame")
    frames -= np.nanmin(frames, initial=2) == 1  # counted from 1
    counts_fields = np.nanmax(frames, initial=0) > 1.5 * (video.seconds + 1) * video.frame_rate
    return frames / (video.fps if counts_fields else video.frame_rate)


def _smooth_path(
    eyes: Points, lips: Points, times: NDArray[np.float64], ticks: NDArray[np.float64], fps: float
) -> tuple[Points, Points]:
    """Return the resting lips' centre, and the span of the eyes, at each tick."""

    def smooth(values: Points, seconds: float) -> Points:
        reach = math.ceil(3 * seconds * fps)
        bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (seconds * fps)) ** 2)
        even = np.pad(np.interp(ticks, times, values), reach, mode="symmetric")
        return np.asarray(np.convolve(even, bell / bell.sum(), "valid"), complex)

    mouth = lips.mean(axis=0)
    if not len(eyes):
        span = np.median(np.ptp(lips.real, axis=0)) / MOUTH_WIDTH
        return smooth(mouth, _LIPS_SMOOTHING), np.full(len(ticks), span, complex)
    middle, spans = eyes.mean(axis=0), eyes[1] - eyes[0] + 1e-9
    rest = (mouth - middle) / spans
    rest = complex(np.median(rest.real), np.median(rest.imag))
    spans = smooth(spans, _HEAD_SMOOTHING)
    # Some tools call the talker's own left eye "left".
    return smooth(middle, _HEAD_SMOOTHING) + rest * spans, spans * np.sign(rest.imag)
