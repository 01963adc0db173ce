"""A lip reader: mouth images in, words out."""

from __future__ import annotations

import operator
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, get_args

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.lipreader.back_end import BackEnd
from eigenlips.recognition.lipreader.hog_coder import HogCoder
from eigenlips.recognition.lipreader.keywords import INSERTION_PENALTY, Keywords, merge_rare_fillers
from eigenlips.recognition.lipreader.segments import Segments
from eigenlips.recognition.lipreader.slots import Slots
from eigenlips.recognition.lipreader.takes import OTHER, SILENCE, Take
from eigenlips.recognition.settings import Preset

if TYPE_CHECKING:  # it loads scikit-learn, which is slow, and which `best` does not need
    from eigenlips.recognition.lucey.features import LuceyFeatures

_CONNECTED_COPIES, _ISOLATED_COPIES = 4, 8  # of each take, for augmentation
_MOST_FRAMES = 400_000  # in all copies: a large corpus has variety enough, and gets fewer
_BATCH = 32  # takes in memory at once


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Finds the words in takes, or names words whose times are given.

    `fit` makes one. It reads the talkers, framing and light that it was trained on.

    Attributes
    ----------
    words : tuple of str
        The answers that it can give.
    coder : HogCoder or LuceyFeatures
        The front end, which gives each frame its code.
    connected : BackEnd
        The models with which `read` finds words.
    isolated : BackEnd, optional
        The models with which `name` names them.

    Examples
    --------
    >>> clips = eigenlips.study.load_clips(eigenlips.study.Study("demo"))
    >>> *train, test = [Take.of(clip, clip.words) for clip in clips]
    >>> recogniser = Recogniser.fit(train)
    >>> recogniser
    <Recogniser: best, 10 words>
    >>> [found] = recogniser.read([Take(test.frames, test.fps)], [recogniser.words] * 3)
    >>> len(found)
    3
    >>> recogniser.name([test.cut(test.words[0])]) == [test.words[0].text]
    True
    """

    words: tuple[str, ...]
    coder: HogCoder | LuceyFeatures
    connected: BackEnd
    isolated: BackEnd | None = None

    def __repr__(self) -> str:
        preset = "best" if isinstance(self.coder, HogCoder) else "lucey"
        return f"<Recogniser: {preset}, {len(self.words)} words>"

    @classmethod
    def fit(
        cls,
        takes: Sequence[Take],
        preset: Preset = "best",
        *,
        words: Collection[str] | None = None,
        isolated: bool = True,
    ) -> Self:
        """Train a recogniser. The same takes give the same one, with any number of workers.

        Parameters
        ----------
        takes : sequence of Take
            With their words' times, and for ``"lucey"`` their contours.
        preset : {"best", "lucey"}
            The more accurate system, or the paper's.
        words : collection of str, optional
            The words to answer with; by default, all. Others get filler models, so that finding
            words passes over them.
        isolated : bool
            Whether to train for `name` too, which doubles the work.

        Returns
        -------
        Recogniser
        """
        if preset not in get_args(Preset):
            raise InputError(f"preset must be best or lucey, but is {preset!r}.")
        spoken = {word.text for take in takes for word in take.words}
        answers = spoken - {OTHER} if words is None else spoken & set(words)
        if not answers:
            raise InputError("The takes hold no word to learn. Give each take its words.")
        transcripts = merge_rare_fillers([take.words for take in takes], answers)
        takes = [replace(take, words=said) for take, said in zip(takes, transcripts, strict=True)]
        tokens = [take.cut(word) for take in takes for word in take.words]

        # `each` keeps linear algebra to one thread, so that the cores do not change the result.
        [coder] = parallel.each(partial(_fit_coder, preset), [tokens])
        work = [partial(_fit_back_end, coder, takes, isolated=False)]
        if isolated:
            work.append(partial(_fit_back_end, coder, tokens, isolated=True))
        title = "Training" if isolated else None
        back_ends = parallel.each(operator.call, work, title=title, threads=True)
        return cls(tuple(sorted(answers)), coder, *back_ends)

    def name(self, takes: Sequence[Take], choices: Slots | None = None) -> list[str]:
        """Name words whose times are given. The ``best`` preset also uses their durations.

        Parameters
        ----------
        takes : sequence of Take
            One word each, as `Take.cut` makes them. The word's text is ignored.
        choices : sequence of collections of str, optional
            For each take, the words that it may be. By default, any of `words`.

        Returns
        -------
        list of str
            A word for each take.
        """
        if self.isolated is None:
            raise InputError("This recogniser only finds words. Fit it with isolated=True.")
        codes = _encode(self.coder, takes)
        tokens = Segments.of(codes, takes, [take.words for take in takes])
        return _best_words(self.isolated, tokens, choices or [self.words] * len(takes))

    def read(
        self, takes: Sequence[Take], slots: Slots | None = None, *, repeat: bool = False
    ) -> list[list[Word]]:
        """Find the words in takes, and their times.

        Parameters
        ----------
        takes : sequence of Take
            Only their frames and rates are used.
        slots : sequence of collections of str, optional
            The words that may come at each position of a sentence. By default, a take may hold
            any number of any words.
        repeat : bool
            Whether a take may hold more than one sentence.

        Returns
        -------
        list of list of Word
            The words of each take, in order.
        """
        models = self.connected.models
        silence = SILENCE if SILENCE in models.words else None
        if slots is None:
            slots = [set(models.words) - {SILENCE}]
            grammar = Grammar.loop(slots[0], silence=silence, insertion_penalty=INSERTION_PENALTY)
        else:
            penalty = INSERTION_PENALTY * len(slots) if repeat else None
            grammar = Grammar.slots(slots, silence=silence, repeat_penalty=penalty)

        fewest_steps = len(slots) * int(models.n_states.max())
        take_numbers, found = self.connected.find(self._whole(takes), grammar, fewest_steps)

        texts = found.labels.tolist()
        if self.connected.rescorer and texts:
            # The search's boundaries stay, and each word is chosen again. Every take holds whole
            # sentences, so counting through them all gives each word's slot.
            choices = [slots[number % len(slots)] for number in range(len(found))]
            texts = _best_words(self.connected, found, choices)

        take_starts = found.take_bounds[:, 0]
        starts = ((found.starts - take_starts) / found.fps).tolist()
        ends = ((found.ends - take_starts) / found.fps).tolist()
        said: list[list[Word]] = [[] for _ in takes]
        for number, text, start, end in zip(take_numbers, texts, starts, ends, strict=True):
            if text in self.words:
                said[number].append(Word(text, start, end))
        return said

    def weigh(self, takes: Sequence[Take], keywords: Keywords) -> Floats:
        """Score every word that may be at each position of some takes, with no times given.

        Parameters
        ----------
        takes : sequence of Take
            Only their frames and rates are used.
        keywords : Keywords
            What may be said.

        Returns
        -------
        ndarray, shape (n_takes, n_positions, n_words)
            As `Keywords.weigh` gives them. The highest is the word that `read` would give.
        """
        return self.connected.weigh(self._whole(takes), keywords)

    def _whole(self, takes: Sequence[Take]) -> Segments:
        codes = _encode(self.coder, takes, normalise_mean=True)
        return Segments.of(codes, takes, [[take.whole] for take in takes])


def _best_words(back_end: BackEnd, segments: Segments, choices: Slots) -> list[str]:
    words = back_end.models.words
    allowed = np.array([[word in choice for word in words] for choice in map(set, choices)])
    if not allowed.any(axis=1).all():
        raise InputError(
            f"Each set of choices needs a word that the recogniser knows: {' '.join(words[:60])}."
        )
    scores = np.where(allowed, back_end.score(segments), -np.inf)
    return [words[best] for best in scores.argmax(axis=1)]


def _fit_coder(preset: Preset, tokens: Sequence[Take]) -> HogCoder | LuceyFeatures:
    if preset == "best":
        return HogCoder.fit(tokens)
    from eigenlips.recognition.lucey.features import LuceyFeatures

    contours = [token.contours for token in tokens if token.contours is not None]
    if len(contours) < len(tokens):
        raise InputError("The lucey preset learns from lip contours. Give each take its own.")
    return LuceyFeatures().fit([np.asarray(token.frames) for token in tokens], contours)


def _fit_back_end(
    coder: HogCoder | LuceyFeatures, takes: Sequence[Take], *, isolated: bool
) -> BackEnd:
    wanted = _ISOLATED_COPIES if isolated else _CONNECTED_COPIES
    affordable = max(2, _MOST_FRAMES // sum(len(take.frames) for take in takes))
    codes = _encode(coder, takes, min(wanted, affordable), normalise_mean=not isolated)
    words = [take.words if isolated else [*take.words, *take.silences()] for take in takes]
    segments = Segments.of(codes, takes, words)
    if isinstance(coder, HogCoder):
        return BackEnd.fit_best(segments, isolated=isolated)
    return BackEnd.fit_lucey(segments)


def _encode(
    coder: HogCoder | LuceyFeatures,
    takes: Sequence[Take],
    n_copies: int = 1,
    *,
    normalise_mean: bool = False,
) -> Floats32:
    """Return (copies, frames, channels). The paper has no augmentation or mean normalisation."""
    if isinstance(coder, HogCoder):
        return coder.encode(takes, n_copies, normalise_mean=normalise_mean)
    codes = []
    for start in range(0, len(takes), _BATCH):
        codes += coder.transform(
            [np.asarray(take.frames) for take in takes[start : start + _BATCH]]
        )
    return np.concatenate(codes, dtype=np.float32)[np.newaxis]
