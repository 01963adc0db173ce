"""The outer lip in a run of mouth windows, and how sure that is."""

from dataclasses import dataclass, field
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset as Preset
from eigenlips.recognition.tracking.evidence import (
    WINDOW,
    Windows,
    find_evidence,
    measure_confidence,
)
from eigenlips.recognition.tracking.flow import fit_by_flow
from eigenlips.recognition.tracking.shapes import Contours, ShapeModel, family_model

RUN = 100
"""The most frames of a recording that are held, and adapted to, together."""

MIN_CONFIDENCE = 0.3
"""Below this, a frame is taken to show no mouth."""


class Lips(NamedTuple):
    """What the tracker found in each frame."""

    contours: Contours
    """(time, 20, 2), NaN where there is no mouth."""
    confidence: NDArray[np.float32]
    """(time,) from 0 to 1."""


@dataclass(frozen=True)
class LipTracker:
    """A way of fitting contours: this package's (``best``) or the paper's (``lucey``)."""

    preset: Preset = "best"
    model: ShapeModel = field(default_factory=family_model)

    def __post_init__(self) -> None:
        if self.preset not in get_args(Preset):
            raise InputError(f"preset must be 'best' or 'lucey', not {self.preset!r}.")

    def track(self, windows: Windows) -> Lips:
        """Track (time, 72, 96, 3) RGB mouth windows: a still, or a few seconds of one talker."""
        if windows.shape[1:] != (*WINDOW[::-1], 3) or windows.dtype != np.uint8 or not len(windows):
            raise InputError(
                f"windows must be uint8 (time, 72, 96, 3), not {windows.dtype} {windows.shape}."
            )
        maps = find_evidence(windows)
        if self.preset == "lucey":
            contours = fit_by_flow(windows, self.model)
        else:
            from eigenlips.recognition.tracking.search import fit_lips

            contours = fit_lips(maps, self.model)
        confidence = measure_confidence(maps, contours)
        contours[confidence < MIN_CONFIDENCE] = np.nan
        return Lips(contours, confidence)
