"""A lip reader: mouth images in, words out."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from eigenlips.corpus.clips import Word
from eigenlips.recognition.decoding import Grammar
from eigenlips.recognition.descriptors import Descriptors
from eigenlips.recognition.reader import Reader
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.takes import SILENCE, Singles, Stretches, Take

if TYPE_CHECKING:
    from eigenlips.recognition.lucey import LuceyFeatures


@dataclass(frozen=True, eq=False)
class Recogniser:
    """Finds words in takes."""

    words: tuple[str, ...]
    coder: Descriptors | LuceyFeatures
    connected: Reader

    @classmethod
    def fit(cls, takes: Sequence[Take], preset: Preset = "best") -> Self:
        """Learn the words of `takes`."""
        coder = Descriptors.fit(takes) if preset == "best" else _fit_lucey(takes)
        codes = _encode(coder, takes, 3)
        stretches = Stretches.of(codes, takes, [[*t.words, *t.silences()] for t in takes])
        fit = Reader.fit_best if preset == "best" else Reader.fit_lucey
        words = sorted({word.text for take in takes for word in take.words})
        return cls(tuple(words), coder, fit(stretches))

    def read(self, takes: Sequence[Take], slots: Sequence[Collection[str]]) -> list[list[Word]]:
        """Find one word from each of the `slots` in each take."""
        models = self.connected.models
        grammar = Grammar.slots(slots, silence=SILENCE if SILENCE in models.words else None)
        whole = Stretches.of(_encode(self.coder, takes), takes, [[t.whole] for t in takes])
        found = self.connected.find(whole, grammar, len(slots) * int(models.n_states.max()))
        return [[word for word in words if word.text != SILENCE] for words in found]


def _fit_lucey(takes: Sequence[Take]) -> LuceyFeatures:
    from eigenlips.recognition.lucey import LuceyFeatures

    return LuceyFeatures().fit([t.frames for t in takes], [t.contours for t in takes])


def _encode(coder: Descriptors | LuceyFeatures, takes: Sequence[Take], n_views: int = 1) -> Singles:
    if isinstance(coder, Descriptors):
        return coder.encode(takes, n_views)
    return np.concatenate(coder.transform([t.frames for t in takes]), dtype=np.float32)[None]
