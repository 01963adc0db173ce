"""A mouth that does not move."""

import numpy as np

from eigenlips.stimuli.transforms.scene import Frames, Scene


def draw(scene: Scene) -> Frames:
    """Show the talker's resting frame. One of the item's own would tell of its words."""
    return np.broadcast_to(scene.at_rest.recorded, scene.shape)
