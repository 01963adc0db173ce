"""The chain of transforms that turns a run of recorded frames into what a condition shows.

A picture is a file here with a function ``draw(scene)``, and its name in
`eigenlips.conditions.PICTURES`. A filter is a function of frames and their scene, and a line in
`FILTERS`. Either gives one frame for each recorded frame, and the timeline does the rest.
"""

from importlib import import_module

from eigenlips.conditions import PICTURES
from eigenlips.stimuli.transforms.blur import blur
from eigenlips.stimuli.transforms.scene import Frames, Scene

FILTERS = {"blur": blur}
"""By the factor that turns each on, in the order in which they follow the picture."""


def transform(scene: Scene) -> Frames:
    """Draw a scene's picture, and pass it through the filters that its condition sets."""
    picture = scene.condition.picture
    if picture not in PICTURES:  # a version, which another program has transformed already
        picture = "original"
    frames: Frames = import_module(f"{__name__}.{picture}").draw(scene)
    for factor, apply in FILTERS.items():
        if scene.condition.sets(factor):
            frames = apply(frames, scene)
    if frames.shape != scene.shape or frames.dtype != "uint8":
        raise TypeError(
            f"The transforms of {scene.condition.name} must give uint8 frames of shape "
            f"{scene.shape}, but gave {frames.dtype} of shape {frames.shape}."
        )
    return frames
