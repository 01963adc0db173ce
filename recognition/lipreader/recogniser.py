"""A lip reader: mouth images in, words out."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import cycle
from typing import TYPE_CHECKING, Self, get_args

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.clips import Word
from eigenlips.errors import InputError
from eigenlips.recognition.hmm.decoding import Grammar
from eigenlips.recognition.hmm.trellis import Floats
from eigenlips.recognition.lipreader.descriptors import Descriptors
from eigenlips.recognition.lipreader.reader import Reader
from eigenlips.recognition.lipreader.takes import OTHER, SILENCE, Singles, Stretches, Take
from eigenlips.recognition.settings import Preset

if TYPE_CHECKING:
    from eigenlips.recognition.lucey.features import LuceyFeatures

Slots = Sequence[Collection[str]]

_VIEWS, _ISOLATED_VIEWS = 4, 8
_MOST_FRAMES = 400_000  # in all views: a large corpus has variety enough, and gets fewer views
_BATCH = 32  # takes in memory at once
_DECOYS, _DECOY_TOKENS = 100, 3
_WORD_COST = 8.0  # log-likelihood that one more word must gain


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Finds the words in takes, or names words whose times are given."""

    words: tuple[str, ...]
    """The answers that it can give."""
    coder: Descriptors | LuceyFeatures
    connected: Reader
    isolated: Reader | None = None

    @classmethod
    def fit(
        cls,
        takes: Sequence[Take],
        preset: Preset = "best",
        *,
        words: Collection[str] | None = None,
        isolated: bool = True,
    ) -> Self:
        """Learn `words`, or all the words in `takes`. Without `isolated` it cannot `name`.

        Other words are learned as decoys, so that finding words passes over them.
        """
        if preset not in get_args(Preset):
            raise InputError(f"preset must be best or lucey, but is {preset!r}.")
        counts = Counter(word.text for take in takes for word in take.words)
        known = sorted(set(counts) - {OTHER} if words is None else set(counts) & set(words))
        if not known:
            raise InputError("The takes hold no word to learn. Give each take its words.")
        decoys = {word for word, n in counts.most_common(_DECOYS) if n >= _DECOY_TOKENS}
        takes = [_relabel(take, {*known, *decoys}) for take in takes]
        alone = [take.cut(word) for take in takes for word in take.words]
        (coder,) = parallel.each(partial(_fit_coder, preset), [alone])  # on one thread, as all is
        work = [partial(_fit_reader, coder, takes, isolated=False)]
        work += [partial(_fit_reader, coder, alone, isolated=True)] * isolated
        readers = parallel.each(operator.call, work, title="Training" * isolated, threads=True)
        return cls(tuple(known), coder, *readers)

    def name(self, takes: Sequence[Take], choices: Slots | None = None) -> list[str]:
        """Name the one word of each take, which `Take.cut` made, from its `choices` if given."""
        if self.isolated is None:
            raise InputError("This recogniser only finds words. Fit it with isolated=True.")
        stretches = Stretches.of(_encode(self.coder, takes), takes, [t.words for t in takes])
        scores = self.isolated.score(stretches)
        return _choose(self.isolated, scores, choices or [self.words] * len(takes))

    def read(
        self, takes: Sequence[Take], slots: Slots | None = None, *, repeat: bool = False
    ) -> list[list[Word]]:
        """Find the words in each take: any number, or one from each of the `slots` in turn.

        With `repeat`, a take may go through the slots more than once.
        """
        reader, models = self.connected, self.connected.models
        silence = SILENCE if SILENCE in models.words else None
        if slots is None:
            slots = [set(models.words) - {SILENCE}]
            grammar = Grammar.loop(slots[0], silence=silence, cost=_WORD_COST)
        else:
            cost = _WORD_COST * len(slots) if repeat else None
            grammar = Grammar.slots(slots, silence=silence, repeat_cost=cost)
        codes = _encode(self.coder, takes, centred=True)
        whole = Stretches.of(codes, takes, [[take.whole] for take in takes])
        which, found = reader.find(whole, grammar, len(slots) * int(models.n_states.max()))
        texts = found.labels.tolist()
        if reader.rescorer and texts:  # each take holds a whole number of turns through the slots
            choices = [slot for slot, _ in zip(cycle(slots), texts)]
            texts = _choose(reader, reader.score(found), choices)
        times = (np.array([found.starts, found.ends]) - found.limits[:, 0]) / found.rates
        said: list[list[Word]] = [[] for _ in takes]
        for number, text, (start, end) in zip(which, texts, times.T.tolist(), strict=True):
            if text in self.words:
                said[number].append(Word(text, start, end))
        return said


def _relabel(take: Take, modelled: Collection[str]) -> Take:
    words = (word if word.text in modelled else replace(word, text=OTHER) for word in take.words)
    return replace(take, words=tuple(words))


def _choose(reader: Reader, scores: Floats, choices: Slots) -> list[str]:
    words = reader.models.words
    allowed = [[word in choice for word in words] for choice in map(set, choices)]
    return [words[best] for best in np.where(allowed, scores, -np.inf).argmax(axis=1)]


def _fit_coder(preset: Preset, takes: Sequence[Take]) -> Descriptors | LuceyFeatures:
    if preset == "best":
        return Descriptors.fit(takes)
    from eigenlips.recognition.lucey.features import LuceyFeatures

    contours = [take.contours for take in takes if take.contours is not None]
    if len(contours) < len(takes):
        raise InputError("The lucey preset learns from lip contours. Give each take its own.")
    return LuceyFeatures().fit([np.asarray(take.frames) for take in takes], contours)


def _fit_reader(
    coder: Descriptors | LuceyFeatures, takes: Sequence[Take], *, isolated: bool
) -> Reader:
    room = _MOST_FRAMES // sum(len(take.frames) for take in takes)
    n_views = min(_ISOLATED_VIEWS if isolated else _VIEWS, max(2, room))
    codes = _encode(coder, takes, n_views, centred=not isolated)
    words = [take.words if isolated else [*take.words, *take.silences()] for take in takes]
    stretches = Stretches.of(codes, takes, words)
    if isinstance(coder, Descriptors):
        return Reader.fit_best(stretches, isolated=isolated)
    return Reader.fit_lucey(stretches)


def _encode(
    coder: Descriptors | LuceyFeatures,
    takes: Sequence[Take],
    n_views: int = 1,
    centred: bool = False,
) -> Singles:
    if isinstance(coder, Descriptors):
        return coder.encode(takes, n_views, centred=centred)
    batches = (takes[start : start + _BATCH] for start in range(0, len(takes), _BATCH))
    codes = (coder.transform([np.asarray(take.frames) for take in batch]) for batch in batches)
    return np.concatenate([code for batch in codes for code in batch], dtype=np.float32)[None]
