"""A Gaussian low-pass filter, whose cut-off is in cycles a mouth's width."""

from functools import lru_cache

import numpy as np

from eigenlips.coding.images import to_grey
from eigenlips.numerics.arrays import Floats
from eigenlips.stimuli.transforms.scene import Frames, Scene


def blur(frames: Frames, scene: Scene) -> Frames:
    """Halve the amplitude at the cut-off, and leave a sixteenth of it an octave above."""
    cut_off = (scene.condition.blur or np.inf) / scene.mouth_width
    width, height = scene.size
    planes = np.moveaxis(frames, (1, 2), (-2, -1))
    blurred = _low_pass(height, cut_off) @ planes @ _low_pass(width, cut_off)
    return to_grey(np.moveaxis(blurred, (-2, -1), (1, 2)))


@lru_cache(maxsize=64)
def _low_pass(n_pixels: int, cut_off: float) -> Floats:
    """Return the symmetric matrix that filters a row, for a cut-off in cycles a pixel.

    It weighs the row's cosine series, which mirrors the edges and so keeps the brightness. A
    sampled kernel would miss the cut-off where the blur is less than a pixel wide.
    """
    frequencies = np.arange(n_pixels) / (2 * n_pixels)
    cosines = np.cos(2 * np.pi * np.outer(frequencies, np.arange(n_pixels) + 0.5))
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    gains = 0.5 ** np.square(frequencies / cut_off)
    matrix: Floats = cosines.T @ (gains[:, None] * cosines)
    return matrix
