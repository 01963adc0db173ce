"""No picture, for sound alone."""

import numpy as np

from eigenlips.stimuli.transforms.scene import Frames, Scene


def draw(scene: Scene) -> Frames:
    """Show an empty field that is as bright as the other pictures."""
    return np.full(scene.shape, scene.background, np.uint8)
