"""What a transform is given: a run of a clip's frames, a condition, and all that was fitted."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.images import Size
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.mouth.views import MOUTH_WIDTH

if TYPE_CHECKING:
    from eigenlips.stimuli.rendering import Renderer

Frames = NDArray[np.uint8]
"""Grey levels, shape (n_frames, height, width), or RGB, shape (n_frames, height, width, 3)."""

_FACE_WIDTH = 3.6  # of the square that `cut_frames` fits into a picture


@dataclass(frozen=True)
class Scene:
    """A run of recorded frames that is to be shown in a condition.

    Attributes
    ----------
    clip : Clip
    span : slice
        The clip's frames.
    condition : Condition
    renderer : Renderer
        Holds the study's coders, and its other sources of pictures.
    """

    clip: Clip
    span: slice
    condition: Condition
    renderer: Renderer

    @property
    def size(self) -> Size:
        """The width and height to draw at."""
        return self.condition.size(self.renderer.resolution)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of the frames to draw: one for each recorded frame."""
        return (self.span.stop - self.span.start, *self.renderer.view(self.condition).shape)

    @property
    def scale(self) -> float:
        """How many pixels are drawn for each of the clip's, across the mouth's window."""
        clip_width, clip_height = self.clip.mouth.size
        return float(max(self.size[0] / clip_width, self.size[1] / clip_height))

    @property
    def mouth_width(self) -> float:
        """That of the resting mouth, in the pixels that are drawn.

        The eyes give a face or a moving window its scale. In a fixed window the lips are measured.
        """
        if self.condition.region == "face":
            return min(self.size) * MOUTH_WIDTH / _FACE_WIDTH
        if (measure := self.renderer.mouth_widths) and (measured := measure(self.clip)):
            return self.scale * measured
        window = self.scale * self.clip.mouth.size[0]
        return float(window * MOUTH_WIDTH / self.clip.mouth.width)

    @property
    def recorded(self) -> Frames:
        """The frames as an original shows them, in this size, region and colour."""
        renderer, view = self.renderer, self.renderer.view(self.condition)
        grey_range = renderer.coding(self.clip.talker, Condition()).reduction.grey_range
        return renderer.footage.images(self.clip, self.span, view, grey_range)

    @property
    def at_rest(self) -> Scene:
        """The scene of one frame in which the talker is silent, the same for all their items."""
        clip, frame = self.renderer.rests[self.clip.talker]
        return replace(self, clip=clip, span=slice(frame, frame + 1))

    @property
    def background(self) -> int:
        """The grey level of an empty field that is as bright as the talker's original mouth."""
        return round(float(replace(self.at_rest, condition=Condition()).recorded.mean()))
