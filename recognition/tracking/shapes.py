"""The shapes that an outer lip can take: a parametric family, and the linear model made of it."""

import functools
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.corpus.windows import as_xy

POINTS = 20
"""Points on a contour, clockwise. Point 0 is the corner on the image's left, and 10 the other."""

RIGHT = POINTS // 2
_MODES = 12
_STATIONS = np.sin(np.linspace(-1, 1, RIGHT + 1)) / np.sin(1)  # closer together near the corners

Contours = NDArray[np.float32]
"""(count, 20, 2) x and y."""


def lip_family(count: int = 2000) -> Contours:
    """Draw outer lips with their corners at (-1, 0) and (1, 0), and y downward.

    Each lip is an arch ``height × (1 − |x|^a)^b``, from pointed to round. The upper one has a
    Cupid's bow. Both bend with a smile, and lean to one side.
    """
    rng = np.random.default_rng(0)  # a fixed grid over the family, not a source of chance

    def between(low: float, high: float) -> NDArray[np.float64]:
        return rng.uniform(low, high, (count, 1))

    x = _STATIONS
    height = between(0.45, 1.5)
    share = between(0.3, 0.58)
    bow = between(0.0, 0.09) * np.exp(-((x / 0.14) ** 2))
    upper = height * share * (1 - np.abs(x) ** between(1.6, 2.4)) ** between(0.65, 1.1) - bow
    lower = height * (1 - share) * (1 - np.abs(x) ** between(1.9, 2.8)) ** between(0.75, 1.15)
    smile = between(-0.1, 0.1) * (1 - x**2)
    lean = between(-0.12, 0.12) * x * (1 - x**2)
    top = smile + lean - upper * (1 + between(-0.15, 0.15) * x)
    bottom = smile + lean + lower * (1 + between(-0.15, 0.15) * x)
    y = np.hstack([top, bottom[:, -2:0:-1]])
    xs = np.broadcast_to(np.hstack([x, x[-2:0:-1]]), y.shape)
    return np.stack([xs, y], axis=-1).astype(np.float32)


def standard_shapes(landmarks: ArrayLike) -> Contours:
    """Bring (count, points, 2) outlines into the frame and the 20 points of `lip_family`.

    Each runs clockwise from the corner on the image's left. The rightmost point is the other.
    """
    shapes = []
    for outline in np.asarray(landmarks, dtype=float) @ [1, 1j]:
        right = int(outline.real.argmax())
        z = 2 * (outline - outline[0]) / (outline[right] - outline[0]) - 1
        top, bottom = (
            _STATIONS + 1j * np.interp(_STATIONS, lip.real, lip.imag)
            for lip in map(np.sort, (z[: right + 1], np.append(z[right:], z[0])))
        )
        shapes.append(np.hstack([top, bottom[-2:0:-1]]))
    return as_xy(np.array(shapes))


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """An active shape model: a contour is ``mean + b @ modes`` (equation 1), with b ~ N(0, I).

    Position, size and tilt are among the modes, so that a fit is one linear problem.

    Attributes
    ----------
    mean : ndarray, shape (20, 2)
    modes : ndarray, shape (n_modes, 20, 2)
        Principal components, each scaled by its standard deviation.
    """

    mean: NDArray[np.float32]
    modes: NDArray[np.float32]

    @classmethod
    def of(cls, shapes: Contours) -> "ShapeModel":
        """Model standard `shapes`, free to move, grow and tilt."""
        flat = shapes.reshape(len(shapes), -1)
        mean = shapes.mean(axis=0)
        turned = mean[:, ::-1] * [-1, 1]
        poses = [np.tile([0.2, 0], POINTS), np.tile([0, 0.25], POINTS), 0.15 * mean, 0.08 * turned]
        moves = np.array([pose.ravel() for pose in poses])
        return cls._principal(mean, np.cov(flat.T) + moves.T @ moves)

    def placed(self, middle: complex, half_width: float) -> "ShapeModel":
        """Return the model in a picture, for a mouth with `middle` between its corners."""
        mean = self.mean * half_width + [middle.real, middle.imag]
        return ShapeModel(mean.astype(np.float32), (self.modes * half_width).astype(np.float32))

    def refined(self, contours: Contours) -> "ShapeModel":
        """Return the model moved to a talker's `contours`, with half its spread theirs."""
        mean = contours.mean(axis=0)
        own = (contours - mean).reshape(len(contours), -1)
        modes = self.modes.reshape(len(self.modes), -1)
        return self._principal(mean, (own.T @ own / len(own) + modes.T @ modes) / 2)

    def draw_towards(self, outlines: NDArray[np.complex128]) -> NDArray[np.complex128]:
        """Return (count, 20) outer lips half way from their own shapes to this standard model's."""
        shapes = standard_shapes(as_xy(outlines))
        heights = shapes[..., 1]
        # The model gives the form. Each outline keeps its own top and bottom.
        form = (self.mean[:, 1] - self.mean[:, 1].min()) / np.ptp(self.mean[:, 1])
        usual = heights.min(axis=1, keepdims=True) + form * np.ptp(heights, axis=1, keepdims=True)
        usual[:, [0, RIGHT]] = 0
        blend = shapes[..., 0] + 1j * (heights + usual) / 2
        left, right = outlines[:, [0]], outlines[:, [RIGHT]]
        return np.asarray(left + (blend + 1) / 2 * (right - left), complex)

    @classmethod
    def _principal(cls, mean: NDArray[np.float32], covariance: NDArray[np.float64]) -> "ShapeModel":
        variances, vectors = np.linalg.eigh(covariance)
        modes = (vectors * np.sqrt(variances.clip(0))).T[: -_MODES - 1 : -1]
        return cls(mean, np.ascontiguousarray(modes.reshape(-1, POINTS, 2), dtype=np.float32))


@functools.cache
def family_model() -> ShapeModel:
    """Return the model of `lip_family`."""
    return ShapeModel.of(lip_family())
