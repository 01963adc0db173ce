"""A grid of points over part of a face, and the few filters that the feature finders use."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.windows import Window

Map = NDArray[np.float32]


class Patch:
    """Samples of a `width` by `height` area round a window's centre, in that window's widths."""

    def __init__(self, width: float, height: float, density: int) -> None:
        self.density = density
        self.size = (round(width * density), round(height * density))
        self.x, self.y = ((np.arange(n) - (n - 1) / 2) / density for n in self.size)

    def logs(self, image: NDArray[np.uint8], window: Window) -> Map:
        """Return the log levels, in which a contrast is the same on dark skin and on light."""
        area = Window(window.centre, window.across * self.size[0] / self.density)
        return np.log(area.crop(image, self.size).astype(np.float32) + 16)

    def blur(self, values: Map, x: float, y: float) -> Map:
        """Smooth with a Gaussian of these standard deviations."""
        blurred = cv2.GaussianBlur(values, (0, 0), x * self.density, sigmaY=y * self.density)
        return np.asarray(blurred, np.float32)

    def peak(self, values: Map, near: complex, x: float, y: float) -> complex:
        """Return the highest point, with distance from `near` discounted by a Gaussian."""
        weighted = values * _bell(self.x, near.real, x) * _bell(self.y, near.imag, y)[:, None]
        row, column = divmod(int(weighted.argmax()), self.size[0])
        return complex(self.x[column], self.y[row])

    def climb(self, mass: Map, point: complex, x: float, y: float) -> complex:
        """Move from `point` to the centre of the `mass` near it, by mean shift."""
        for _ in range(6):
            across, down = _bell(self.x, point.real, x), _bell(self.y, point.imag, y)
            columns, rows = down @ mass * across + 1e-12, mass @ across * down + 1e-12
            point = complex(columns @ self.x / columns.sum(), rows @ self.y / rows.sum())
        return point

    def around(self, values: Map, point: complex, width: float, height: float) -> Map:
        """Return the `width` by `height` part that is centred on `point`."""
        size = (round(width * self.density), round(height * self.density))
        pixel = (point - complex(self.x[0], self.y[0])) * self.density
        return np.asarray(cv2.getRectSubPix(values, size, (pixel.real, pixel.imag)), np.float32)

    def along(self, values: Map, level: float, y: float) -> NDArray[np.float64]:
        """Return the profile of a horizontal band at the height `level`."""
        down = _bell(self.y, level, y)
        return np.asarray(down @ values / down.sum())


def _bell(points: NDArray[np.floating], centre: float, spread: float) -> NDArray[np.float64]:
    return np.asarray(np.exp(-0.5 * ((points - centre) / spread) ** 2))
