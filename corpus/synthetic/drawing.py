"""Drawing the synthetic talker's lower face, from the nostrils to the chin."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.synthetic.articulation import Pose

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

    def draw(self, pose: Pose) -> tuple[Image, Points]:
        """Return an RGB picture of `pose`, and 20 outer-lip points clockwise from the left."""
        half = self.mouth_width / 2 * (1 + 0.13 * pose.spread - 0.12 * max(0, -pose.spread))
        thick = self.lip_thickness * (1 - 0.2 * pose.spread)
        gap = 19 * pose.jaw
        opening = 0.86 - 0.25 * max(0, -pose.spread)
        inside = np.clip(1 - (_ALONG / opening) ** 2, 0, None) ** 0.7
        bow = _BELL**0.8 - 0.22 * np.exp(-((_ALONG / 0.16) ** 2))
        middle = 0.2 * gap - 1.5 * pose.spread * _ALONG**2

        def line(height: Points) -> Points:
            return np.column_stack([_MOUTH[0] + half * _ALONG, _MOUTH[1] + (middle + height)])

        top = line(-(8.5 * thick + 0.4 * gap) * bow)
        roof, floor = line(-0.4 * gap * inside), line(0.6 * gap * inside)
        bottom = line((10.5 * thick * (1 - 0.5 * pose.tuck) + 0.6 * gap) * _BELL**0.7)

        image = self._skin.copy()
        chin = _MOUTH + np.column_stack([80 * _ALONG, (68 + 0.6 * gap) * _BELL**0.55 - 8])
        below = np.column_stack([chin[:, 0], np.full(len(chin), HEIGHT + 1.0)])
        _fill(image, chin, below, _WALL)
        _fill(image, chin[9:-9], below[9:-9], self._tint(0.72, 0.7, 0.7))
        _fill(
            image, bottom, bottom + np.outer(_BELL**2, [0, 5 * thick]), self._tint(0.85, 0.85, 0.85)
        )
        _fill(image, top, roof, self._tint(0.8, 0.54, 0.62))
        _fill(image, floor, bottom, self._tint(0.92, 0.62, 0.72))
        _fill(image, roof - [0, 0.4], floor + np.array([0, 0.4]), (48, 22, 26))
        self._draw_inside(image, roof, floor, pose)
        return image, np.concatenate([top[::3], bottom[-4:0:-3]])

    def _draw_inside(self, image: Image, roof: Points, floor: Points, pose: Pose) -> None:
        def across(reach: float, height: float) -> Points:
            shape = height * np.clip(1 - (_ALONG / reach) ** 4, 0, None)
            return np.column_stack([np.zeros_like(shape), np.minimum(shape, (floor - roof)[:, 1])])

        _fill(image, floor - across(0.45, 9 * pose.tongue), floor, (176, 92, 98))
        _fill(image, floor - across(0.55, 3 * pose.lower_teeth), floor, (186, 180, 166))
        _fill(image, roof, roof + across(0.62, 4.5 * pose.upper_teeth), (226, 221, 206))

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


def _fill(image: Image, upper: Points, lower: Points, colour: tuple[float, ...]) -> None:
    """Paint between two lines, where they are apart."""
    apart = np.flatnonzero(lower[:, 1] - upper[:, 1] > 0.3)
    if apart.size:
        part = slice(max(apart[0] - 1, 0), apart[-1] + 2)
        outline = np.concatenate([upper[part], lower[part][::-1]])
        cv2.fillPoly(image, [np.rint(outline * 16).astype(np.int32)], colour, cv2.LINE_AA, shift=4)
