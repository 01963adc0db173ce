"""The outer and inner edges of the tracked lips, as lines."""

from eigenlips.stimuli.transforms.drawing import draw_strokes, find_lips
from eigenlips.stimuli.transforms.scene import Frames, Scene

THICKNESS = 0.025
"""In mouth widths."""


def draw(scene: Scene) -> Frames:
    """Draw the contours that the tracker found."""
    return draw_strokes(find_lips(scene.renderer.tracked_lips, scene), THICKNESS, scene)
