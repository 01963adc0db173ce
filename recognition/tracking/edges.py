"""Moving the mesh's outer lip on to the picture's edges.

The mesh finds any mouth, but draws lips of much the same thickness on all. Here each point looks
across the contour for its edge, and pulls in proportion to how sure it is. The contour may bend
only in a few smooth ways, and not far, so it cannot jump to the teeth.
"""

from functools import cache

import numpy as np

from eigenlips.corpus.windows import Points
from eigenlips.recognition.tracking.evidence import LOWER, PROBES, Maps, read_maps
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT

_REACHES = (3, 2, 1.5)  # pixels: the standard deviation of each round's search
_SHARPNESS = 6.0  # the log odds that one unit of evidence is worth
_PULL = np.where(PROBES[:, 1] > LOWER, 2.0, 1.0)  # corners have fewer probes than lips
_ALONG = np.sin(np.linspace(-1.3, 1.3, RIGHT + 1)) / np.sin(1.3)
ACROSS = np.concatenate([_ALONG, _ALONG[-2:0:-1]])
"""Roughly where each point of a contour is, from −1 at the left corner to 1 at the right."""

# A lip's colour fades most steeply a little inside its border, and most of all at Cupid's bow.
# Beside the corners, the mesh's upper lip is too round. These are pixels outwards, point by point.
_UPPER_BORDER = [0.2, -0.8, -0.2, 0.1, 1.2, 0.6, 1.2, 0.1, -0.2, -0.8, 0.2]
_LOWER_BORDER = [0.3, 0.7, 0.6, 0.5, 0.5, 0.5, 0.6, 0.7, 0.3]
_BORDER = np.array(_UPPER_BORDER + _LOWER_BORDER)


def fit_edges(maps: Maps, meshed: Points) -> Points:
    """Return the most probable (time, 20) outer lips, given the mesh's and the evidence.

    That is a ridge regression on the ways of bending.
    """
    level = meshed[:, RIGHT] - meshed[:, 0]
    bends = _bends() * (level / (np.abs(level) + 1e-9))[:, None, None]
    point, _, chord_start, chord_end, across = PROBES.T
    contours = meshed
    for reach in _REACHES:
        chords = contours[:, chord_end] - contours[:, chord_start]
        directions = chords / (np.abs(chords) + 1e-9) * np.where(across, -1j, 1)
        steps = np.arange(-int(2 * reach), int(2 * reach) + 1)
        evidence = read_maps(maps, contours[:, point, None] + directions[..., None] * steps)
        odds = np.exp(_SHARPNESS * evidence - 0.5 * (steps / reach) ** 2)
        chances = odds / odds.sum(axis=-1, keepdims=True)
        shifts = chances @ steps
        variances = chances @ steps**2 - shifts**2

        wanted = shifts + ((contours - meshed)[:, point] * directions.conj()).real
        design = (bends[:, :, point] * directions.conj()[:, None]).real
        weighted = design * (_PULL / (variances + 0.5))[:, None]
        system = weighted @ design.swapaxes(1, 2) + np.eye(design.shape[1])
        amounts = np.linalg.solve(system, weighted @ wanted[..., None])
        contours = meshed + (amounts * bends).sum(axis=1)
    return contours


def out_to_border(contours: Points) -> Points:
    """Move contours from the lips' steepest edge to their border."""
    chords = np.roll(contours, -1, axis=1) - np.roll(contours, 1, axis=1)
    return np.asarray(contours - 1j * _BORDER * chords / (np.abs(chords) + 1e-9), complex)


@cache
def _bends() -> Points:
    """Return the (ways, 20) moves of a level mouth's points, a standard deviation each."""
    is_upper, arch = np.arange(POINTS) <= RIGHT, np.clip(1 - ACROSS**2, 0, 1)
    bends = [0.4j * is_upper * np.exp(-((ACROSS / 0.15) ** 2))]  # Cupid's bow
    for lip in (is_upper, ~is_upper):
        thickness, lean, roundness = arch**0.7, arch * ACROSS, arch * (4 * ACROSS**2 - 0.8)
        bends += [2.6j * lip * thickness, 0.9j * lip * lean, 0.6j * lip * roundness]
    for corner in (ACROSS < 0, ACROSS > 0):
        bends += [2.1 * corner * ACROSS**2, 1.5j * corner * np.abs(ACROSS) ** 3]
    return np.array(bends, complex)
