"""The outline that direct estimation finds from the eigenlips, with no tracker (Lucey)."""

from eigenlips.stimuli.transforms.drawing import draw_strokes, find_lips
from eigenlips.stimuli.transforms.outline import THICKNESS
from eigenlips.stimuli.transforms.scene import Frames, Scene


def draw(scene: Scene) -> Frames:
    """Draw the estimated contours just as an outline draws the tracked ones."""
    return draw_strokes(find_lips(scene.renderer.estimated_lips, scene), THICKNESS, scene)
