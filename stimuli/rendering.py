"""From tokens and a condition to a stimulus: its timeline, its picture and its sound."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from eigenlips.coding.codings import Coding
from eigenlips.coding.images import Size, size_name
from eigenlips.coding.views import Footage, View
from eigenlips.conditions import PICTURES, Condition, as_condition
from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item
from eigenlips.stimuli.mouth_widths import MouthWidths
from eigenlips.stimuli.rests import Rest
from eigenlips.stimuli.sound.mixing import Mixer
from eigenlips.stimuli.timeline import Excerpt, frames_of_words, place_excerpts
from eigenlips.stimuli.transforms import transform
from eigenlips.stimuli.transforms.drawing import LipSource
from eigenlips.stimuli.transforms.scene import Frames, Scene
from eigenlips.stimuli.videos import Stimulus


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Rendered(Stimulus):
    """A `Stimulus`, with where its words are and what it was made of. In a notebook, it plays.

    Attributes
    ----------
    frames, fps, sound, sample_rate
        As in `Stimulus`, and exactly as the file holds them. With no picture, the frames are blank.
    word_frames : list of slice
        Where each word is in `frames`, without the holds.
    excerpts : list of (Clip, slice)
        The clips' frames that it was made of.
    """

    frames: Frames
    word_frames: list[slice]
    excerpts: list[tuple[Clip, slice]]

    def _summary(self) -> str:
        words = "1 word" if len(self.word_frames) == 1 else f"{len(self.word_frames)} words"
        text = f"{words} in {super()._summary()}"
        if any(clip.synthetic for clip, _ in self.excerpts):
            text += ", synthetic talker"
        return text


@dataclass(frozen=True)
class Renderer:
    """Makes a study's stimuli. Timing and contrast are decided here, alike for all conditions.

    `eigenlips.study.load_renderer` gives a study's own.

    Attributes
    ----------
    codings : mapping of (str or None, tuple of int) to Coding
        By talker (None if the talkers are pooled) and by width and height.
    resolution : tuple of int
        The width and height of a condition that names none.
    fps : float
        The frames a second of a condition that names none.
    hold : float
        Seconds for which each excerpt's first and last frames stand still.
    whole_length : int or None
        This many tokens of one utterance are shown whole. None if all items are excerpts.
    rests : mapping of str to (Clip, int)
        Each talker's resting frame.
    recut_codings : mapping of (str or None, View) to Coding
        The coders of colour and of faces.
    footage : Footage
        Gives the clips in each view.
    tracked_lips, estimated_lips : callable or None
        Each gives the contours in a run of a clip's frames.
    mouth_widths : MouthWidths or None
        Measures the resting mouth in fixed windows. None if the study has none.
    mixer : Mixer or None
        Makes the sound. None in a silent study.

    Examples
    --------
    >>> study = eigenlips.study.Study("demo")
    >>> utterances = eigenlips.corpus.find_utterances(eigenlips.study.load_clips(study))
    >>> renderer = eigenlips.study.load_renderer(study)
    >>> renderer.render(utterances[0].tokens(), "pca7-test")
    <Rendered: 3 words in ... frames of 32x24 at 25 a second, synthetic talker>
    """

    codings: Mapping[tuple[str | None, Size], Coding]
    resolution: Size
    fps: float
    hold: float
    whole_length: int | None = None
    rests: Mapping[str, Rest] = field(default_factory=dict)
    recut_codings: Mapping[tuple[str | None, View], Coding] = field(default_factory=dict)
    footage: Footage = field(default_factory=Footage)
    tracked_lips: LipSource | None = None
    estimated_lips: LipSource | None = None
    mouth_widths: MouthWidths | None = None
    mixer: Mixer | None = None

    def __repr__(self) -> str:
        timing = f"{self.fps:.4g} frames a second, with holds of {self.hold:g} s"
        return f"<Renderer: {size_name(self.resolution)} at {timing}>"

    @property
    def margin(self) -> float:
        """The further seconds of still picture at each end, which make room for the noise."""
        return math.ceil(self.mixer.margin * self.fps) / self.fps if self.mixer else 0

    def view(self, condition: Condition | str) -> View:
        """Return what a condition's picture is made from.

        Parameters
        ----------
        condition : Condition or str

        Returns
        -------
        View
        """
        condition = as_condition(condition, self.footage.versions)
        version = condition.picture if condition.picture in self.footage.versions else None
        if not version and condition.picture not in PICTURES:
            raise InputError(f"No condition of this study has the picture {condition.picture!r}.")
        return View(condition.size(self.resolution), condition.region, condition.colour, version)

    def coding(self, talker: str, condition: Condition | str) -> Coding:
        """Return the coding of a talker's items in a condition.

        Parameters
        ----------
        talker : str
            A clip's ``talker``. It makes no difference if the talkers are pooled.
        condition : Condition or str
            Only its resolution, region and colour count.

        Returns
        -------
        Coding
        """
        condition = as_condition(condition, self.footage.versions)
        view = self.view(condition)._replace(version=None)
        if view.is_recut:
            found = self.recut_codings.get((None, view)) or self.recut_codings.get((talker, view))
        else:
            found = self.codings.get((None, view.size)) or self.codings.get((talker, view.size))
        if found is None:
            raise InputError(
                f"No coder was fitted at {view.name} for the talker {talker!r}. "
                f"Add {condition.name} to [stimuli] conditions, and run `eigenlips code`."
            )
        return found

    def render(
        self, tokens: Sequence[Token] | Item, condition: Condition | str, *, draw: int = 0
    ) -> Rendered:
        """Make the stimulus that shows some words in a condition.

        Parameters
        ----------
        tokens : sequence of Token, or Item
            The words, in the order in which they are shown.
        condition : Condition or str
            Or its name, such as ``"original"`` or ``"pca7-test-16x12"``. It need not be one of the
            study's, if a coder has that resolution and that many channels. ``-train`` and
            ``-test`` change no pixel: they say which items a study draws, and here the tokens
            are yours to choose.
        draw : int
            Another number gives another stretch of the noise.

        Returns
        -------
        Rendered
        """
        [rendered] = self.render_each(tokens, [condition], draw=draw)
        return rendered

    def render_each(
        self,
        tokens: Sequence[Token] | Item,
        conditions: Iterable[Condition | str],
        *,
        draw: int = 0,
    ) -> Iterator[Rendered]:
        """Do as `render` does in several conditions, and draw a picture that they share just once.

        Parameters
        ----------
        tokens : sequence of Token, or Item
            The words, in the order in which they are shown.
        conditions : iterable of Condition or str
            Or their names.
        draw : int
            As for `render`.

        Yields
        ------
        Rendered
        """
        tokens = _checked_tokens(tokens)
        spans = self._spans(tokens)
        hold = round(self.hold * self.fps) / self.fps
        pictures: dict[Condition, Frames] = {}
        for given in conditions:
            condition = as_condition(given, self.footage.versions)
            fps = condition.fps or self.fps
            excerpts = place_excerpts(spans, fps, hold, self.margin)
            silent = condition.but(snr=None)
            if silent not in pictures:
                pictures[silent] = self._picture(excerpts, silent)
            frames = pictures[silent]
            yield Rendered(
                frames=frames,
                fps=fps,
                word_frames=frames_of_words(tokens, excerpts, fps),
                excerpts=spans,
                **self._sound(excerpts, len(frames) / fps, condition, draw),
            )

    def _picture(self, excerpts: Sequence[Excerpt], condition: Condition) -> Frames:
        parts = []
        for excerpt in excerpts:
            frames = transform(Scene(excerpt.clip, excerpt.span, condition, self))
            parts.append(frames[excerpt.shown])
        return np.concatenate(parts)

    def _sound(
        self, excerpts: Sequence[Excerpt], seconds: float, condition: Condition, draw: int
    ) -> dict[str, Any]:
        if condition.snr is None:
            return {}
        if self.mixer is None:
            raise InputError(
                f"{condition.name} has sound, but the study is silent. Give it a "
                "[[stimuli.cross]] table with an snr."
            )
        placed = [(excerpt.clip, excerpt.span, excerpt.start) for excerpt in excerpts]
        sound = self.mixer.mix(placed, seconds, condition, draw=draw)
        return {"sound": sound, "sample_rate": self.mixer.rate}

    def _spans(self, tokens: Sequence[Token]) -> list[tuple[Clip, slice]]:
        """Return one whole utterance if the tokens are that, and otherwise each token's frames."""
        names = {token.utterance for token in tokens}
        as_said = all(one.word.start <= other.word.start for one, other in pairwise(tokens))
        if len(tokens) == self.whole_length and len(names) == 1 and as_said:
            clip = tokens[0].clip
            for utterance in find_utterances([clip]):
                if utterance.name in names and clip.usable[utterance.span].all():
                    return [(clip, utterance.span)]
        return [(token.clip, token.span) for token in tokens]


def _checked_tokens(tokens: Sequence[Token] | Item) -> Sequence[Token]:
    if isinstance(tokens, Item):
        tokens = tokens.tokens
    fix = "Give a list of them, such as utterance.tokens()."
    if not isinstance(tokens, Sequence):
        raise InputError(f"A stimulus is made of tokens, but got {tokens!r:.80}. {fix}")
    if not tokens:
        raise InputError(f"A stimulus is made of tokens, but got none. {fix}")
    for token in tokens:
        if not isinstance(token, Token):
            raise InputError(f"A stimulus is made of tokens, but one is {token!r:.80}. {fix}")
        if not token.usable:
            raise InputError(
                f"{token.word.text!r} in {token.utterance} has damaged frames. "
                "Take tokens from Utterance.tokens, which leaves such words out."
            )
    return tokens
