"""Point lights on the tracked lips."""

import numpy as np

from eigenlips.stimuli.transforms.drawing import draw_strokes, find_lips
from eigenlips.stimuli.transforms.scene import Frames, Scene

_OUTER = [0, 3, 5, 7, 10, 13, 15, 17]  # the corners, and three along each lip
_INNER = [3, 5, 7, 13, 15, 17]
_DIAMETER = 0.05  # in mouth widths


def draw(scene: Scene) -> Frames:
    """Draw 14 dots: eight on the lips' outer edge, and six on their inner edge."""
    lips = find_lips(scene.renderer.tracked_lips, scene)
    dots = np.concatenate([lips[:, 0, _OUTER], lips[:, 1, _INNER]], axis=1)
    return draw_strokes(dots[:, :, None], _DIAMETER, scene)
