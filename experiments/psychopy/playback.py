"""Playing one clip in the window."""

import gc
from collections.abc import Callable, Sequence
from functools import partial

from eigenlips.experiments.psychopy import timing
from eigenlips.experiments.psychopy.screen import Screen, Sprite
from eigenlips.experiments.trials import Playback


def play_clip(
    screen: Screen,
    frames: Sequence[Sprite],
    fps: float,
    on_start: Callable[[], object] = lambda: None,
) -> Playback:
    """Show loaded frames and then a blank. Keys pressed meanwhile do nothing, but for Escape."""

    def flip(frame: Sprite) -> float:
        shown = screen.show(frame, playing=True)
        screen.inputs.forget()
        return shown

    flips: list[timing.Flip] = [partial(flip, frame) for frame in frames]
    flips.append(screen.show)  # the blank
    gc.disable()  # a collection can take longer than a frame
    try:
        playback = timing.play(flips, fps, screen.refresh, on_start)
    finally:
        gc.enable()
    screen.inputs.forget()
    return playback
