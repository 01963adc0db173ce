"""The picture rebuilt from its first channels, of which some may be omitted or exaggerated."""

from eigenlips.coding.images import to_grey
from eigenlips.stimuli.transforms.scene import Frames, Scene


def draw(scene: Scene) -> Frames:
    """Code each frame, change its channels as the condition says, and rebuild it."""
    condition = scene.condition
    coding = scene.renderer.coding(scene.clip.talker, condition)
    eigenlips = coding.eigenlips.first(condition.channels or 0)
    codes = eigenlips.encode(scene.recorded)
    if condition.sets("gain"):
        rest = eigenlips.encode(scene.at_rest.recorded)
        codes = rest + condition.gain * (codes - rest)
    if condition.omit:
        first, last = condition.omit
        codes[:, first - 1 : last] = 0  # every channel's mean over the training images
    return to_grey(eigenlips.decode(codes))
