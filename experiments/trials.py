"""What a sitting is given for each trial, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from eigenlips.experiments.sound.speaker import SoundTiming


@dataclass(frozen=True)
class Trial:
    """One showing of one stimulus, as a trigger is given it.

    Attributes
    ----------
    number : int
        Its place in the sitting, from 1. Practice and training are counted apart from the test.
    practice : bool
        Whether it is a trial of practice or training, which has feedback and is not analysed.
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
    training_block : int
        Its block of training, from 1. It is 0 in practice and in the test.
    track : str
        The adaptive track that it is on, such as ``"pca5-test"``. Empty if it is on none.
    level : float or None
        Its value of the track's factor.
    """

    number: int
    practice: bool
    stim_file: str
    sha256: str
    condition: str
    item: str
    target: str
    fps: float
    training_block: int = 0
    track: str = ""
    level: float | None = None

    def marks(self, words: Sequence[str], *, any_order: bool = False) -> list[bool]:
        """Score an answer.

        Parameters
        ----------
        words : sequence of str
            The answer, in the vocabulary's spelling.
        any_order : bool
            Whether a word counts anywhere in the answer, as in an open set, or only in its place.

        Returns
        -------
        list of bool
            Whether each word of the target was given.
        """
        target = self.target.split()
        if any_order:
            return [words.count(said) > target[:n].count(said) for n, said in enumerate(target)]
        return [said == given for said, given in zip_longest(target, words[: len(target)])]


@dataclass(frozen=True)
class Playback:
    """When a clip's frames reached the screen.

    Attributes
    ----------
    flips : tuple of float
        By `time.perf_counter`: one for each frame, and one more for the blank that ends the last.
        A frame that a browser skipped has NaN.
    late : int
        How many flips missed their refresh.
    dropped : int
        How many of those were a whole frame late, or more.
    sound : SoundTiming or None
        What became of its sound, if it had any.
    """

    flips: tuple[float, ...]
    late: int
    dropped: int
    sound: "SoundTiming | None" = None

    @property
    def is_faulty(self) -> bool:
        """Whether a frame was late, or the sound was out of step or dropped out."""
        return self.late > 0 or (self.sound is not None and self.sound.is_faulty)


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
    confidence : int or None
        The rating, from 1 for the least sure, if one was given.
    """

    words: tuple[str, ...]
    first_key_time: float
    response_time: float
    confidence: int | None = None


Trigger = Callable[[str, Trial | None], object]
"""Called as soon as something has happened: with "fixation", "onset", "offset", "response",
"confidence", "feedback" or "replay" and the trial, and with "information", "consent", "question",
"instructions", "rest" or "end" and None."""


class Stopped(Exception):
    """Escape was pressed, or the window was closed."""
