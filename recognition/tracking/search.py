"""The default fit: an active shape model, started from many places, that climbs the evidence."""

import math
from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from eigenlips.jit import kernel
from eigenlips.recognition.tracking.evidence import LOWER, PROBES, WINDOW, Maps, read_probes
from eigenlips.recognition.tracking.shapes import RIGHT, Contours, ShapeModel

Floats = NDArray[np.float64]
Indices = NDArray[np.int64]

_CENTRE = complex(WINDOW[0] - 1, WINDOW[1] - 1) / 2
_PLACES = (  # where the search for the mouth starts: offsets from the centre, and half-widths
    *product((-12j, -6j, 0j, 6j, 12j), (20, 26, 33)),
    *product((-10 - 8j, 10 - 8j, -10 + 0j, 10 + 0j), (24,)),
    (-2j, 16),
)
_SEARCH_EVERY = 15  # frames
_IS_CORNER = PROBES[:, 1] > LOWER
_PULL = np.where(_IS_CORNER, 2.0, 1.0)  # of each probe on a fit
_VOTE = np.where(_IS_CORNER, 3.0, 1.0)  # and on the choice between fits
_SHARPNESS = 6.0  # the log odds that one unit of evidence is worth


def fit_lips(maps: Maps, model: ShapeModel) -> Contours:
    """Fit the standard `model` to frames of one talker, and refine it on them.

    No frame starts from the one before it, so an error cannot be handed on.
    """
    frames = np.arange(maps.shape[1], dtype=np.int64)
    typical = _find_mouth(maps, model)
    middle = (typical[0] + typical[RIGHT]) / 2
    model = model.placed(complex(*middle), math.dist(typical[0], middle))
    opened = typical + (typical - middle) * [0, 0.5] + [0, 2]
    starts = np.array([typical, opened, model.mean])
    contours = _best(*_climb(maps, frames, starts, [model] * 3, (4, 3, 2, 1.5)))
    if len(frames) > 3:
        model = model.refined(contours)
    return _best(*_climb(maps, frames, contours[:, None], [model], (2, 1.5, 1)))


def _find_mouth(maps: Maps, model: ShapeModel) -> NDArray[np.float32]:
    """Search the whole window in a few frames, and return the median of the best contours."""
    count = 1 + maps.shape[1] // _SEARCH_EVERY
    frames = (2 * np.arange(count, dtype=np.int64) + 1) * maps.shape[1] // (2 * count)
    models = [model.placed(_CENTRE + offset, half_width) for offset, half_width in _PLACES]
    starts = np.array([placed.mean for placed in models])
    contours, scores = _climb(maps, frames, starts, models, (4, 4, 3, 3, 2, 2, 1.5, 1))
    off_centre = np.abs(contours.mean(axis=2) @ [1, 1j] - _CENTRE)
    typical: NDArray[np.float32] = np.median(_best(contours, scores - off_centre**2 / 50), axis=0)
    return typical


def _climb(
    maps: Maps,
    frames: Indices,
    starts: Contours,
    models: Sequence[ShapeModel],
    reaches: Sequence[float],
) -> tuple[Contours, Floats]:
    """Fit each model from its start in each frame. Return (frames, models) contours and scores."""
    means = np.array([model.mean for model in models])
    modes = np.array([model.modes for model in models])
    contours = np.empty((len(frames), *means.shape), np.float32)
    contours[:] = starts
    weights = np.zeros((len(frames), *modes.shape[:2]))
    _search(maps, frames, means, modes, np.array(reaches, float), PROBES, _PULL, contours, weights)
    return contours, read_probes(maps, frames, contours) @ _VOTE - 0.2 * (weights**2).sum(axis=-1)


def _best(contours: Contours, scores: Floats) -> Contours:
    best: Contours = contours[np.arange(len(contours)), scores.argmax(axis=1)]
    return best


@kernel
def _search(
    maps: Maps,
    frames: Indices,
    means: Contours,
    modes: Contours,
    reaches: Floats,
    probes: Indices,
    pull: Floats,
    contours: Contours,
    weights: Floats,
) -> None:
    """Move `contours` in place, a round for each of the `reaches`, and set their `weights`.

    Each probe finds where its edge probably is, and how surely. The most probable shape given
    all of them is a ridge regression on the modes.
    """
    size = modes.shape[1]
    system = np.empty((size, size + 1))
    row = np.empty(size + 1)
    for n in range(len(frames)):
        for m in range(len(means)):
            contour, mean, mode = contours[n, m], means[m], modes[m]
            for reach in reaches:
                for i in range(size):
                    for j in range(size + 1):
                        system[i, j] = i == j
                for p in range(len(probes)):
                    point, a, b = probes[p, 0], probes[p, 2], probes[p, 3]
                    dx, dy = contour[b, 0] - contour[a, 0], contour[b, 1] - contour[a, 1]
                    if probes[p, 4]:
                        dx, dy = dy, -dx
                    length = math.sqrt(dx * dx + dy * dy) + 1e-6
                    dx, dy = dx / length, dy / length
                    x, y = contour[point, 0], contour[point, 1]
                    shift, spread = _look(maps[probes[p, 1], frames[n]], x, y, dx, dy, reach)
                    for i in range(size):
                        row[i] = mode[i, point, 0] * dx + mode[i, point, 1] * dy
                    row[size] = shift + (x - mean[point, 0]) * dx + (y - mean[point, 1]) * dy
                    for i in range(size):
                        weight = row[i] * pull[p] / (spread + 0.5)
                        for j in range(size + 1):
                            system[i, j] += weight * row[j]
                _solve(system, weights[n, m])
                for point in range(len(contour)):
                    for axis in range(2):
                        value = mean[point, axis]
                        for i in range(size):
                            value += weights[n, m, i] * mode[i, point, axis]
                        contour[point, axis] = value


@kernel
def _look(
    image: Maps, x: float, y: float, dx: float, dy: float, reach: float
) -> tuple[float, float]:
    """Return the mean and variance of the distance from (x, y) to an edge along (dx, dy)."""
    total, first, second = 1e-30, 0.0, 0.0
    for step in range(-int(2 * reach), int(2 * reach) + 1):
        u = min(max(x + step * dx, 0.0), image.shape[1] - 1.001)
        v = min(max(y + step * dy, 0.0), image.shape[0] - 1.001)
        i, j = int(v), int(u)
        top = image[i, j] + (u - j) * (image[i, j + 1] - image[i, j])
        bottom = image[i + 1, j] + (u - j) * (image[i + 1, j + 1] - image[i + 1, j])
        evidence = top + (v - i) * (bottom - top)
        odds = math.exp(_SHARPNESS * evidence - 0.5 * (step / reach) ** 2)
        total += odds
        first += odds * step
        second += odds * step * step
    return first / total, second / total - (first / total) ** 2


@kernel
def _solve(system: Floats, solution: Floats) -> None:
    """Solve a positive definite system whose last column is its right-hand side.

    numba's own solver takes several seconds to compile.
    """
    size = len(solution)
    for i in range(size):
        for k in range(i + 1, size):
            factor = system[k, i] / system[i, i]
            for j in range(size + 1):
                system[k, j] -= factor * system[i, j]
    for i in range(size - 1, -1, -1):
        value = system[i, size]
        for j in range(i + 1, size):
            value -= system[i, j] * solution[j]
        solution[i] = value / system[i, i]
