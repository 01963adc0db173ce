"""A lip reader: mouth images in, words out."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self, get_args

import numpy as np

from eigenlips import parallel
from eigenlips.arguments import refuse
from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.hmm.sequences import end_to_end
from eigenlips.recognition.lipreader.augmentation import choose_jitter
from eigenlips.recognition.lipreader.back_end import BackEnd
from eigenlips.recognition.lipreader.filters import FilterCoder
from eigenlips.recognition.lipreader.first_best.hog import HogCoder
from eigenlips.recognition.lipreader.keywords import INSERTION_PENALTY, Keywords, merge_rare_fillers
from eigenlips.recognition.lipreader.segments import Segments
from eigenlips.recognition.lipreader.slots import Slots
from eigenlips.recognition.lipreader.takes import OTHER, SILENCE, Take, check_takes
from eigenlips.recognition.lipreader.talkers import Talkers
from eigenlips.recognition.settings import Preset

if TYPE_CHECKING:  # it loads scikit-learn, which is slow, and which `best` does not need
    from eigenlips.recognition.lucey.features import LuceyFeatures

    Coder = FilterCoder | LuceyFeatures | HogCoder

_ENOUGH_TOKENS = 2000  # fewer are made up for by augmented copies
_COPIES_OF_ONE_TALKER, _COPIES_OF_SEVERAL = 2, 4  # at most
_BATCH, _BATCHES_AT_ONCE = 32, 32  # takes a task, and tasks whose results are held together


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Finds the words in takes, or names words whose times are given.

    `fit` makes one. It reads mouths that are framed as those that it was trained on.

    Attributes
    ----------
    words : tuple of str
        The answers that it can give.
    coder : FilterCoder or LuceyFeatures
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
    coder: Coder
    connected: BackEnd
    isolated: BackEnd | None = None

    def __repr__(self) -> str:
        preset = "best" if isinstance(self.coder, FilterCoder | HogCoder) else "lucey"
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
            With their words' times and their talkers, and for ``"lucey"`` their contours.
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
        check_takes(takes)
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
        most_copies = _COPIES_OF_SEVERAL if _several_talkers(takes) else _COPIES_OF_ONE_TALKER
        n_copies = min(math.ceil(_ENOUGH_TOKENS / len(tokens)), most_copies)

        def fit_back_end(takes: Sequence[Take], *, isolated: bool) -> BackEnd:
            codes = _encode_copies(coder, takes, n_copies if preset == "best" else 1)
            work = partial(BackEnd.fit, takes=takes, preset=preset, isolated=isolated)
            return parallel.each(work, [codes])[0]

        return cls(
            tuple(sorted(answers)),
            coder,
            connected=fit_back_end(takes, isolated=False),
            isolated=fit_back_end(tokens, isolated=True) if isolated else None,
        )

    def knows(self, take: Take) -> bool:
        """Say whether a take looks like those of a talker that it has learned from or met.

        Parameters
        ----------
        take : Take
            A whole one, as for `read`.

        Returns
        -------
        bool
            Always False for the ``lucey`` preset, which does not tell talkers apart.
        """
        check_takes([take])
        talkers = self.connected.normaliser
        [codes] = _encode(self.coder, [take])
        return isinstance(talkers, Talkers) and talkers.knows(codes.mean(axis=0))

    def meet(self, takes: Sequence[Take], *, isolated: bool) -> Self:
        """Adapt to new talkers, by learning how each of them looks on average.

        No label is used, and no one need say who is talking. It helps most if each talker says
        many different words. Only the ``best`` preset adapts.

        Parameters
        ----------
        takes : sequence of Take
            Up to a few thousand. Those of talkers that it knows change nothing.
        isolated : bool
            Whether they are single words for `name`, or whole takes for `read`.

        Returns
        -------
        Recogniser
            A new one.
        """
        check_takes(takes)
        back_end = self.isolated if isolated else self.connected
        if not (takes and back_end and isinstance(back_end.normaliser, Talkers)):
            return self
        looks = np.array([codes.mean(axis=0) for codes in _encode(self.coder, takes)])
        adapted = replace(back_end, normaliser=back_end.normaliser.meet(looks))
        return replace(self, isolated=adapted) if isolated else replace(self, connected=adapted)

    def name(self, takes: Sequence[Take], choices: Slots | None = None) -> list[str]:
        """Name words whose times are given. The ``best`` preset also uses their durations.

        Parameters
        ----------
        takes : sequence of Take
            One word each, as `Take.cut` makes them. The word's text is ignored. A take with no
            words is one word from end to end.
        choices : sequence of collections of str, optional
            For each take, the words that it may be. By default, any of `words`.

        Returns
        -------
        list of str
            A word for each take.
        """
        if self.isolated is None:
            raise InputError("This recogniser only finds words. Fit it with isolated=True.")
        check_takes(takes)
        for take in takes:
            if len(take.words) > 1:
                refuse("Each of takes", "one word, as from Take.cut", take)
        if choices and len(choices) != len(takes):
            refuse("choices", f"a set of words for each of the {len(takes)} takes", choices)
        if not takes:
            return []
        codes = self._codes(takes, self.isolated)
        tokens = Segments.of(codes, takes, [take.words or [take.whole] for take in takes])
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
        check_takes(takes)
        if slots is not None and not slots:
            refuse("slots", "a set of words for each position, or None", slots)
        if not takes:
            return []
        finder = self.connected.finder
        assert finder
        silence = SILENCE if SILENCE in finder.words else None
        if slots is None:
            slots = [set(finder.words) - {SILENCE}]
            grammar = Grammar.loop(slots[0], silence=silence, insertion_penalty=INSERTION_PENALTY)
        else:
            penalty = INSERTION_PENALTY * len(slots) if repeat else None
            grammar = Grammar.slots(slots, silence=silence, repeat_penalty=penalty)

        take_numbers, found = finder.find(self._whole(takes), grammar)

        texts = found.labels.tolist()
        if self.connected.namer is not finder and texts:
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
        check_takes(takes)
        return self.connected.weigh(self._whole(takes), keywords)

    def _whole(self, takes: Sequence[Take]) -> Segments:
        codes = self._codes(takes, self.connected)
        return Segments.of(codes, takes, [[take.whole] for take in takes])

    def _codes(self, takes: Sequence[Take], back_end: BackEnd) -> Floats32:
        """Return the (1, n_frames, n_channels) codes of `takes`, each normalised on its own."""
        codes = _encode(self.coder, takes)
        if normaliser := back_end.normaliser:
            codes = [normaliser.remove(c, take.fps) for c, take in zip(codes, takes, strict=True)]
        return np.concatenate(codes, dtype=np.float32)[np.newaxis]


def _best_words(back_end: BackEnd, segments: Segments, choices: Slots) -> list[str]:
    words = back_end.namer.words
    allowed = np.array([[word in choice for word in words] for choice in map(set, choices)])
    if not allowed.any(axis=1).all():
        raise InputError(
            f"Each set of choices needs a word that the recogniser knows: {' '.join(words[:60])}."
        )
    scores = np.where(allowed, back_end.namer.score(segments), -np.inf)
    return [words[best] for best in scores.argmax(axis=1)]


def _fit_coder(preset: Preset, tokens: Sequence[Take]) -> Coder:
    if preset == "best":
        return FilterCoder.fit(tokens, mirror=_several_talkers(tokens))
    from eigenlips.recognition.lucey.features import LuceyFeatures

    contours = [token.contours for token in tokens if token.contours is not None]
    if len(contours) < len(tokens):
        raise InputError("The lucey preset learns from lip contours. Give each take its own.")
    return LuceyFeatures().fit([np.asarray(token.frames) for token in tokens], contours)


def _several_talkers(takes: Sequence[Take]) -> bool:
    return len({take.talker for take in takes}) > 1


def _encode(coder: Coder, takes: Sequence[Take]) -> list[Floats32]:
    """Return the (n_frames, n_channels) codes of each take."""
    if isinstance(coder, FilterCoder | HogCoder):
        return [coder.encode(take) for take in takes]
    codes: list[Floats32] = []
    for start in range(0, len(takes), _BATCH):
        images = [np.asarray(take.frames) for take in takes[start : start + _BATCH]]
        codes += [own.astype(np.float32) for own in coder.transform(images)]
    return codes


def _encode_copies(coder: Coder, takes: Sequence[Take], n_copies: int) -> Floats32:
    """Return the (n_copies, n_frames, n_channels) codes of training takes, on every core."""
    work = partial(_encode_batch, coder, n_copies, mirror=_several_talkers(takes))
    batches = [(start, takes[start : start + _BATCH]) for start in range(0, len(takes), _BATCH)]
    bounds = end_to_end([sum(len(take.frames) for take in batch) for _, batch in batches])
    n_channels = _encode(coder, [takes[0].cut(Word("", 0, 1))])[0].shape[1]
    codes = np.empty((n_copies, bounds[-1, 1], n_channels), np.float32)
    for first in range(0, len(batches), _BATCHES_AT_ONCE):
        done = parallel.each(work, batches[first : first + _BATCHES_AT_ONCE], threads=True)
        for (start, stop), own in zip(bounds[first:], done, strict=False):
            codes[:, start:stop] = own
        del done  # or it is held while the next are made
    return codes


def _encode_batch(
    coder: Coder, n_copies: int, batch: tuple[int, Sequence[Take]], *, mirror: bool
) -> Floats32:
    first, takes = batch
    copies = [_encode(coder, takes)]
    for copy in range(1, n_copies):
        assert isinstance(coder, FilterCoder)
        jitters = (choose_jitter(first + n, copy, mirror=mirror) for n in range(len(takes)))
        copies.append(list(map(coder.encode, takes, jitters)))
    return np.array([np.concatenate(codes) for codes in copies], np.float32)
