"""Mouth clips and the words in them: what every later stage works on."""

import html
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import SupportsIndex, overload

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.timing import frame_span
from eigenlips.corpus.settings import MouthSettings
from eigenlips.storage.files import load_npy

PAUSE = 1.0
"""Seconds of silence that end an utterance."""

LONGEST = 15.0
"""Seconds beyond which a run of words is taken for several utterances."""

MARGIN = 0.2
"""Seconds kept before and after a whole utterance: the lips move before the voice starts."""

_LEAST_PAUSE = 0.1
_WORDS_QUOTED = 8  # in a repr
_ROWS_SHOWN = 8  # of a list, in a notebook


@dataclass(frozen=True)
class Word:
    """A word, and when it was said.

    Attributes
    ----------
    text : str
        As the vocabulary spells it, if it is one of the vocabulary's.
    start, end : float
        Seconds. In a clip they are on the picture's clock, whose time 0 is the first frame.
    """

    text: str
    start: float
    end: float


@dataclass(frozen=True, eq=False)
class Clip:
    """The steady, centred mouth of one recording. Its pixels stay on disk until asked for.

    `import_recordings` makes clips. In a notebook, a clip plays itself.

    Attributes
    ----------
    name : str
        The recording's path inside its folder, with ``/`` and without the suffix.
    talker : str
        The first folder of that path, or ``""``.
    source : Path
        The recording itself.
    store : Path
        The ``.npy`` file of the frames.
    fps : float
        Frames a second.
    usable : ndarray of bool, shape (n_frames,)
        False where the frame is damaged or shows no mouth.
    to_source : ndarray, shape (n_frames, 2, 3)
        Affine maps from a crop's x and y to those of `read_video`'s frame.
    words : tuple of Word
        Every labelled word in time order, in the vocabulary or not, without silences.
    synthetic : bool
        Whether the talker is drawn rather than filmed.
    mouth : MouthSettings
        The settings with which it was cropped.
    copy_of : str, optional
        The name of the clip that this one repeats, as a copy or another encoding of the same take.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> clip = eigenlips.corpus.import_recordings("talker", "clips").clips[0]
    >>> clip
    <Clip 'triple001' (synthetic): ... frames at 25 a second, '...'>
    >>> clip.frames.shape[1:]
    (72, 96)
    >>> clip.span(0.2, 0.5)
    slice(5, 13, None)
    """

    name: str
    talker: str
    source: Path
    store: Path
    fps: float
    usable: NDArray[np.bool_]
    to_source: NDArray[np.float32]
    words: tuple[Word, ...] = ()
    synthetic: bool = False
    mouth: MouthSettings = field(default_factory=MouthSettings)
    copy_of: str | None = None

    @property
    def frames(self) -> NDArray[np.uint8]:
        """Grey levels, shape (n_frames, height, width), mapped from disk. Copy what you keep."""
        return load_npy(self.store, mapped=True)

    def span(self, start: float, end: float) -> slice:
        """Return the frames that overlap an interval, and no others.

        Parameters
        ----------
        start, end : float
            Seconds from the first frame.

        Returns
        -------
        slice
            For `frames`, `usable` and `to_source`.
        """
        return frame_span(start, end, self.fps, len(self.usable))

    def __repr__(self) -> str:
        length = f"{len(self.usable)} frames at {self.fps:.4g} a second"
        return f"<Clip {self.name!r}{_marked(self)}: {length}, {_quoted(self.words)}>"

    def _repr_html_(self) -> str:
        return _playing(self, self.frames, self.fps)


class Clips(list[Clip]):
    """A list of clips that prints as a summary, and as a short table in a notebook."""

    @overload
    def __getitem__(self, index: SupportsIndex) -> Clip: ...

    @overload
    def __getitem__(self, index: slice) -> "Clips": ...

    def __getitem__(self, index: SupportsIndex | slice) -> "Clip | Clips":
        if isinstance(index, slice):
            return Clips(super().__getitem__(index))
        return super().__getitem__(index)

    def __repr__(self) -> str:
        talkers = _counted(len({clip.talker for clip in self}), "talker")
        if any(clip.synthetic for clip in self):
            talkers += " (synthetic)" if all(c.synthetic for c in self) else " (some synthetic)"
        words = _counted(sum(len(clip.words) for clip in self), "word")
        minutes = sum(len(clip.usable) / clip.fps for clip in self) / 60
        return f"<{_counted(len(self), 'clip')} of {talkers}, {words}, {minutes:.1f} min>"

    def _repr_html_(self) -> str:
        rows = ["<tr><th>Clip</th><th>Seconds</th><th>Words</th></tr>"]
        for clip in self[:_ROWS_SHOWN]:
            cells = clip.name, f"{len(clip.usable) / clip.fps:.1f}", _quoted(clip.words)
            rows.append(f"<tr>{''.join(f'<td>{html.escape(cell)}</td>' for cell in cells)}</tr>")
        if len(self) > _ROWS_SHOWN:
            rows.append(f'<tr><td colspan="3">and {len(self) - _ROWS_SHOWN} more</td></tr>')
        return f"<table><caption>{repr(self).strip('<>')}</caption>{''.join(rows)}</table>"


@dataclass(frozen=True)
class Token:
    """One saying of a word. `Utterance.tokens` gives them. In a notebook, a token plays itself.

    Attributes
    ----------
    clip : Clip
    word : Word
    utterance : str
        The name of the utterance that holds it. Training and test sets never share one.
    """

    clip: Clip
    word: Word
    utterance: str

    @property
    def span(self) -> slice:
        """The clip's frames that overlap the word."""
        return self.clip.span(self.word.start, self.word.end)

    @property
    def frames(self) -> NDArray[np.uint8]:
        """The word's own frames, shape (n_frames, height, width)."""
        return np.array(self.clip.frames[self.span])

    @property
    def usable(self) -> bool:
        """Whether the word has frames, and none of them is damaged."""
        usable = self.clip.usable[self.span]
        return bool(usable.size and usable.all())

    def __repr__(self) -> str:
        place = f"{self.utterance!r}{_marked(self.clip)}"
        return f"<Token {self.word.text!r} in {place}, {_times([self.word])}>"

    def _repr_html_(self) -> str:
        return _playing(self, self.frames, self.clip.fps)


@dataclass(frozen=True)
class Utterance:
    """A run of words between pauses: a sentence, or a digit triple.

    `find_utterances` gives them. In a notebook, an utterance plays itself.

    Attributes
    ----------
    name : str
        The clip's name, with ``#2`` and so on added where a clip holds several.
    clip : Clip
    words : tuple of Word
    """

    name: str
    clip: Clip
    words: tuple[Word, ...]

    @property
    def span(self) -> slice:
        """The clip's frames that overlap the words, and as much of `MARGIN` as is undamaged."""
        start, end = self.words[0].start, self.words[-1].end
        spoken = self.clip.span(start, end)
        with_margins = self.clip.span(start - MARGIN, end + MARGIN)
        damaged = with_margins.start + np.flatnonzero(~self.clip.usable[with_margins])
        before, after = damaged[damaged < spoken.start], damaged[damaged >= spoken.stop]
        first = before[-1] + 1 if len(before) else with_margins.start
        stop = after[0] if len(after) else with_margins.stop
        return slice(int(first), int(stop))

    @property
    def undamaged_frames(self) -> NDArray[np.uint8]:
        """The usable frames of `span`, shape (n_frames, height, width)."""
        span = self.span
        return self.clip.frames[span][self.clip.usable[span]]

    def tokens(self, vocabulary: Collection[str] | None = None) -> list[Token]:
        """Return the tokens that have no damaged frame.

        Parameters
        ----------
        vocabulary : collection of str, optional
            Only these words. The default is all.

        Returns
        -------
        list of Token
        """
        wanted = [word for word in self.words if vocabulary is None or word.text in vocabulary]
        tokens = [Token(self.clip, word, self.name) for word in wanted]
        return [token for token in tokens if token.usable]

    def __repr__(self) -> str:
        name = f"{self.name!r}{_marked(self.clip)}"
        return f"<Utterance {name}: {_quoted(self.words)}, {_times(self.words)}>"

    def _repr_html_(self) -> str:
        return _playing(self, self.clip.frames[self.span], self.clip.fps)


def find_copies(clips: Iterable[Clip]) -> dict[str, str]:
    """Find the clips that repeat another's pixels and words, or whose `copy_of` is among them.

    Parameters
    ----------
    clips : iterable of Clip

    Returns
    -------
    dict of str to str
        The name of each copy, with that of its original. Of equal clips, the original is the one
        with the shortest name.
    """
    clips = list(clips)
    names = {clip.name for clip in clips}
    first: dict[tuple[Path, tuple[Word, ...]], Clip] = {}
    copies = {}
    for clip in sorted(clips, key=lambda clip: (len(clip.name), clip.name)):
        if clip.copy_of is not None and clip.copy_of in names:
            copies[clip.name] = clip.copy_of
            continue
        original = first.setdefault((clip.store, clip.words), clip)
        if clip.source != original.source:
            copies[clip.name] = original.name
    return copies


def find_utterances(clips: Iterable[Clip], *, pause: float = PAUSE) -> list[Utterance]:
    """Split each clip's words at its pauses.

    A run of over 15 seconds is split at shorter pauses, since a brisk talker's whole take would
    be one utterance. Copies of a recording count once, or one token could be both trained and
    tested on.

    Parameters
    ----------
    clips : iterable of Clip
    pause : float
        The seconds between two words that end an utterance.

    Returns
    -------
    list of Utterance

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=2)
    >>> clips = eigenlips.corpus.import_recordings("talker", "clips").clips
    >>> [len(utterance.tokens()) for utterance in find_utterances(clips)]
    [3, 3]
    """
    clips = list(clips)
    copies = find_copies(clips)
    utterances = []
    for clip in clips:
        if clip.name in copies:
            continue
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
        if run[-1].end - run[0].start > LONGEST and pause / 2 > _LEAST_PAUSE:
            parts += _split(run, pause / 2)
        else:
            parts.append(run)
    return parts


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def _marked(clip: Clip) -> str:
    return " (synthetic)" if clip.synthetic else ""


def _quoted(words: Sequence[Word]) -> str:
    if not words:
        return "no words"
    if len(words) > _WORDS_QUOTED:
        return f"{len(words)} words"
    return repr(" ".join(word.text for word in words))


def _times(words: Sequence[Word]) -> str:
    return f"{words[0].start:.2f} to {words[-1].end:.2f} s"


def _playing(shown: object, frames: NDArray[np.uint8], fps: float) -> str:
    from eigenlips.corpus.media.notebook import video_html

    return video_html(frames, fps, repr(shown).strip("<>") + ".")
