"""What a sitting is given for each trial, and what it gives back."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Trial:
    """One showing of one stimulus."""

    number: int
    """From 1, counted apart for practice."""
    practice: bool
    stim_file: str
    sha256: str
    condition: str
    item: str
    target: str
    fps: float


@dataclass(frozen=True)
class Playback:
    """When a clip's frames reached the screen, by `time.perf_counter`."""

    flips: tuple[float, ...]
    """One for each frame, and one more for the blank that ends the last."""
    late: int
    """Flips that missed their refresh."""
    dropped: int
    """Those among them that were a whole frame late, or more."""


@dataclass(frozen=True)
class Answer:
    """What the subject gave, with times in seconds from the end of the clip."""

    words: tuple[str, ...]
    first_key_time: float
    response_time: float


Trigger = Callable[[str, Trial], object]
"""Called with "fixation", "onset", "offset" or "response", as soon as that has happened."""
