"""Mouth clips and the words in them: what every later stage works on."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.timing import frame_span
from eigenlips.corpus.settings import MouthSettings

PAUSE = 1.0
"""Seconds of silence that end an utterance."""

LONGEST = 15.0
"""Seconds beyond which a run of words is taken for several utterances."""

_LEAST_PAUSE = 0.1


@dataclass(frozen=True)
class Word:
    """A word, with its times in seconds on the picture's clock."""

    text: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Clip:
    """The steady, centred mouth of one recording. Its pixels stay on disk until asked for."""

    name: str
    """The recording's path inside its folder, with ``/`` and without the suffix."""
    talker: str
    source: Path
    """The recording itself."""
    store: Path
    """The ``.npy`` file of the frames."""
    fps: float
    usable: NDArray[np.bool_]
    """(time,) False where the frame is damaged or shows no mouth."""
    to_source: NDArray[np.float32]
    """(time, 2, 3) affine maps from a crop's x and y to those of `read_video`'s frame."""
    words: tuple[Word, ...] = ()
    """Every labelled word in time order, in the vocabulary or not, without silences."""
    synthetic: bool = False
    """Whether the talker is drawn rather than filmed."""
    mouth: MouthSettings = field(default_factory=MouthSettings)
    """The settings with which it was cropped."""

    @property
    def frames(self) -> NDArray[np.uint8]:
        """(time, height, width) grey levels, mapped from disk. Copy the slice that you keep."""
        frames: NDArray[np.uint8] = np.load(self.store, mmap_mode="r", allow_pickle=False)
        return frames

    def span(self, start: float, end: float) -> slice:
        """Return the frames that overlap the times from `start` to `end`, and no others."""
        return frame_span(start, end, self.fps, len(self.usable))


@dataclass(frozen=True)
class Token:
    """One saying of a word."""

    clip: Clip
    word: Word
    utterance: str
    """The name of the utterance that holds it. Training and test sets never share one."""

    @property
    def span(self) -> slice:
        """The clip's frames that overlap the word."""
        return self.clip.span(self.word.start, self.word.end)

    @property
    def frames(self) -> NDArray[np.uint8]:
        """(time, height, width) the word's own frames."""
        return np.array(self.clip.frames[self.span])

    @property
    def usable(self) -> bool:
        """Whether the word has frames, and all of them are sound."""
        usable = self.clip.usable[self.span]
        return bool(usable.size and usable.all())


@dataclass(frozen=True)
class Utterance:
    """A run of words between pauses: a sentence, or a digit triple."""

    name: str
    """The clip's name, with ``#2`` and so on added where a clip holds several."""
    clip: Clip
    words: tuple[Word, ...]

    def tokens(self, vocabulary: Collection[str] | None = None) -> list[Token]:
        """Return the usable tokens of the `vocabulary`'s words, or of all words."""
        tokens = (Token(self.clip, word, self.name) for word in self.words)
        return [t for t in tokens if (vocabulary is None or t.word.text in vocabulary) and t.usable]


def find_copies(clips: Iterable[Clip]) -> dict[str, str]:
    """Return the name of each clip that repeats another's pixels and words, with that other's."""
    first: dict[tuple[Path, tuple[Word, ...]], Clip] = {}
    copies = {}
    for clip in sorted(clips, key=lambda clip: (len(clip.name), clip.name)):
        original = first.setdefault((clip.store, clip.words), clip)
        if clip.source != original.source:
            copies[clip.name] = original.name
    return copies


def find_utterances(clips: Iterable[Clip], *, pause: float = PAUSE) -> list[Utterance]:
    """Split each clip's words wherever `pause` seconds or more lie between two of them.

    A run of over `LONGEST` seconds is split at shorter pauses, since a brisk talker's whole take
    would be one utterance. Copies of a recording count once, or one token could be both
    trained and tested on.
    """
    clips = list(clips)
    copies = find_copies(clips)
    utterances = []
    for clip in (clip for clip in clips if clip.name not in copies):
        runs = _split(clip.words, pause)
        for number, run in enumerate(runs, start=1):
            name = clip.name if len(runs) == 1 else f"{clip.name}#{number}"
            utterances.append(Utterance(name, clip, tuple(run)))
    return utterances


def _split(words: Iterable[Word], pause: float) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for word in words:
        if not runs or word.start - runs[-1][-1].end >= pause:
            runs.append([])
        runs[-1].append(word)
    parts = []
    for run in runs:
        too_long = run[-1].end - run[0].start > LONGEST and pause / 2 > _LEAST_PAUSE
        parts += _split(run, pause / 2) if too_long else [run]
    return parts
