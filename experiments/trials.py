"""What a sitting is given for each trial, and what it gives back."""

import runpy
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from eigenlips.errors import InputError


@dataclass(frozen=True)
class Trial:
    """One showing of one stimulus, as a trigger is given it.

    Attributes
    ----------
    number : int
        Its place in the sitting, from 1. Practice is counted apart.
    practice : bool
        Whether it is a practice trial, which has feedback and is not analysed.
    stim_file : str
        The stimulus's file, from the study's ``stimuli`` folder.
    sha256 : str
        That file's checksum when the sitting was planned.
    condition : str
        The condition's name, such as ``"pca15-test"``.
    item : str
        The item's id in the manifest.
    target : str
        The words that are said, separated by spaces.
    fps : float
        The stimulus's frames a second.
    """

    number: int
    practice: bool
    stim_file: str
    sha256: str
    condition: str
    item: str
    target: str
    fps: float


@dataclass(frozen=True)
class Playback:
    """When a clip's frames reached the screen.

    Attributes
    ----------
    flips : tuple of float
        By `time.perf_counter`: one for each frame, and one more for the blank that ends the last.
    late : int
        How many flips missed their refresh.
    dropped : int
        How many of those were a whole frame late, or more.
    """

    flips: tuple[float, ...]
    late: int
    dropped: int


@dataclass(frozen=True)
class Answer:
    """What the subject gave on one trial.

    Attributes
    ----------
    words : tuple of str
        In the order given.
    first_key_time : float
        Seconds from the end of the clip to the first word.
    response_time : float
        Seconds from the end of the clip to Enter.
    """

    words: tuple[str, ...]
    first_key_time: float
    response_time: float


Trigger = Callable[[str, Trial | None], object]
"""Called as soon as something has happened: with "fixation", "onset", "offset", "response" or
"feedback" and the trial, and with "instructions", "rest" or "end" and None."""


class Stopped(Exception):
    """Escape was pressed, or the window was closed."""


def load_trigger(path: Path) -> Trigger:
    """Run the user's Python file, and return its function ``trigger``."""
    with _blaming(path):
        trigger: Trigger | None = runpy.run_path(str(path)).get("trigger")
    if not callable(trigger):
        raise InputError(f"{path} has no function trigger(event, trial). Define one in it.")
    return _blaming(path)(trigger)


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {frame.lineno}," for frame in frames if frame.filename == str(path)]
        raise InputError(
            f"The trigger {path}{''.join(lines[-1:])} failed with {error!r}. Mend it, and run the "
            "same command. Every answer so far is saved."
        ) from error
