"""The recording, reduced and stretched as the coder's images are (Brooke & Scott, section 3.3)."""

from eigenlips.stimuli.transforms.scene import Frames, Scene


def draw(scene: Scene) -> Frames:
    """Show the frames with no further change."""
    return scene.recorded
