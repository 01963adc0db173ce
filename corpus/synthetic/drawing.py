"""Drawing the synthetic talker's lower face, from the nostrils to the chin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

WIDTH, HEIGHT = 176, 144
_MOUTH = np.array([88.0, 64.0])
_WALL = (70, 90, 112)
_ALONG = -np.cos(np.linspace(0, np.pi, 31))  # from the left corner to the right one
_BELL = 1 - _ALONG**2

Points = NDArray[np.float64]
Image = NDArray[Any]


@dataclass(frozen=True)
class Face:
    """One talker's looks."""

    skin: tuple[float, float, float]
    mouth_width: float
    lip_thickness: float

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Face":
        """Return a face of any skin tone."""
        red, green, blue = np.array([218, 170, 144]) * rng.uniform(0.6, 1.0) ** np.array(
            [1, 1.2, 1.3]
        )
        return cls((red, green, blue), rng.uniform(60, 68), rng.uniform(0.9, 1.15))

    def draw(self, poses: Points) -> tuple[Image, Points]:
        """Draw some poses.

        Parameters
        ----------
        poses : ndarray, shape (n_frames, 6)
            Each frame's `Pose`.

        Returns
        -------
        images : ndarray of uint8, shape (n_frames, HEIGHT, WIDTH, 3)
            RGB.
        contours : ndarray, shape (n_frames, 20, 2)
            The outer lip, clockwise from the left.
        """
        jaw, spread, upper_teeth, lower_teeth, tongue, tuck = poses.T[:, :, None]
        rounding = np.maximum(0, -spread)
        half = self.mouth_width / 2 * (1 + 0.13 * spread - 0.12 * rounding)
        thick = self.lip_thickness * (1 - 0.2 * spread)
        gap = 19 * jaw
        opening = 0.86 - 0.25 * rounding
        inside = np.clip(1 - (_ALONG / opening) ** 2, 0, None) ** 0.7
        bow = _BELL**0.8 - 0.22 * np.exp(-((_ALONG / 0.16) ** 2))
        middle = 0.2 * gap - 1.5 * spread * _ALONG**2

        # Each line is the y of 31 points in each frame.
        def line(height: Points) -> Points:
            return np.asarray(_MOUTH[1] + (middle + height))

        x = _MOUTH[0] + half * _ALONG
        top = line(-(8.5 * thick + 0.4 * gap) * bow)
        roof, floor = line(-0.4 * gap * inside), line(0.6 * gap * inside)
        bottom = line((10.5 * thick * (1 - 0.5 * tuck) + 0.6 * gap) * _BELL**0.7)

        def across(reach: float, height: Points) -> Points:
            shape = height * np.clip(1 - (_ALONG / reach) ** 4, 0, None)
            return np.asarray(np.minimum(shape, floor - roof))

        images = np.repeat(self._skin[None], len(poses), axis=0)
        self._draw_chin(images, gap)
        _fill(images, x, bottom, bottom + 5 * thick * _BELL**2, self._tint(0.85, 0.85, 0.85))
        _fill(images, x, top, roof, self._tint(0.8, 0.54, 0.62))
        _fill(images, x, floor, bottom, self._tint(0.92, 0.62, 0.72))
        _fill(images, x, roof - 0.4, floor + 0.4, (48, 22, 26))
        _fill(images, x, floor - across(0.45, 9 * tongue), floor, (176, 92, 98))
        _fill(images, x, floor - across(0.55, 3 * lower_teeth), floor, (186, 180, 166))
        _fill(images, x, roof, roof + across(0.62, 4.5 * upper_teeth), (226, 221, 206))
        upper_lip, lower_lip = _points(x, top), _points(x, bottom)
        return images, np.concatenate([upper_lip[:, ::3], lower_lip[:, -4:0:-3]], axis=1)

    def _draw_chin(self, images: Image, gap: Points) -> None:
        """Paint the wall below the jaw, and the neck before it."""
        x = _MOUTH[0] + 80 * _ALONG
        chin = _MOUTH[1] + ((68 + 0.6 * gap) * _BELL**0.55 - 8)
        below = np.full_like(chin, HEIGHT + 1)
        _fill(images, x, chin, below, _WALL)
        _fill(images, x[9:-9], chin[:, 9:-9], below[:, 9:-9], self._tint(0.72, 0.7, 0.7))

    def _tint(self, *gains: float) -> tuple[float, ...]:
        return tuple(level * gain for level, gain in zip(self.skin, gains, strict=True))

    @cached_property
    def _skin(self) -> Image:
        """The parts that do not move: cheeks, nose, pores and the wall behind."""
        y, x = np.mgrid[:HEIGHT, :WIDTH] - _MOUTH[::-1, None, None]

        def spot(at_x: float, at_y: float, wide: float, tall: float) -> Points:
            return np.asarray(np.exp(-(((abs(x) - at_x) / wide) ** 2 + ((y - at_y) / tall) ** 2)))

        pores = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 0.06, x.shape), (0, 0), 1.2)
        shade = 1 - 0.25 * (x / 80) ** 2 + pores + 0.08 * spot(0, -56, 12, 12)
        shade -= 0.65 * spot(11, -42, 6, 3.2) + 0.14 * spot(0, -36, 20, 4)
        shade -= (
            0.18 * spot(23, -48, 3, 9) + 0.07 * spot(0, -22, 3.5, 9) + 0.1 * spot(44, -16, 4, 20)
        )
        face = np.clip(80 - np.abs(x), 0, 1)[..., None]
        colour = face * shade[..., None] * self.skin + (1 - face) * np.array(_WALL)
        return np.asarray(np.clip(colour, 0, 255), np.uint8)


def _points(x: Points, y: Points) -> Points:
    return np.stack(np.broadcast_arrays(x, y), axis=-1)


def _fill(
    images: Image, x: Points, upper: Points, lower: Points, colour: tuple[float, ...]
) -> None:
    """Paint between two lines in each image, where they are apart."""
    apart = lower - upper > 0.3
    starts = np.maximum(apart.argmax(axis=1) - 1, 0).tolist()
    stops = (apart.shape[1] + 1 - apart[:, ::-1].argmax(axis=1)).tolist()
    above, below = (np.rint(_points(x, y) * 16).astype(np.int32) for y in (upper, lower))
    for frame in np.flatnonzero(apart.any(axis=1)).tolist():
        part = slice(starts[frame], stops[frame])
        outline = np.concatenate([above[frame, part], below[frame, part][::-1]])
        cv2.fillPoly(images[frame], [outline], colour, cv2.LINE_AA, shift=4)
