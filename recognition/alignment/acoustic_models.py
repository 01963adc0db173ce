"""Word models of a talker's voice, trained from utterances whose word times are unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder, Grammar, Path
from eigenlips.recognition.hmm.sequences import resample
from eigenlips.recognition.hmm.trellis import Floats

SILENCE = " "
"""The name of the pause model, which no word can have."""

_COOLING = np.geomspace(100, 1, 25)  # times the variances, at each pass of the flat start
_FRAMES_A_LETTER = 10
_FRAMES_A_STATE = 3.5
_SHARED_VARIANCE = 300  # frames of smoothing: rare words must not learn their own tokens by heart
_WORD_COST = 20.0
_RARE = 3  # tokens

Token = tuple[str, Floats]


class Example(NamedTuple):
    """One utterance, with some of the pause on each side."""

    features: Floats
    words: tuple[str, ...]
    audible: NDArray[np.bool_]
    """(time,) a first guess at which frames are speech."""


class AcousticModels:
    """Models of some words and of silence, fitted to tokens."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        lengths = defaultdict(list)
        for word, frames in tokens:
            lengths[word].append(len(frames))
        n_states = {w: max(3, round(np.median(n) / _FRAMES_A_STATE)) for w, n in lengths.items()}
        self._models = fit_word_models(
            [frames for _, frames in tokens],
            [word for word, _ in tokens],
            n_states=n_states | {SILENCE: 3},
            n_mixtures=1,
            n_iter=2,
            smoothing=_SHARED_VARIANCE,
        )
        words = set(lengths) - {SILENCE}
        self._loop = Decoder(self._models, Grammar.loop(words, silence=SILENCE, cost=_WORD_COST))

    def force(self, features: Floats, words: Sequence[str]) -> Path | None:
        """Align `words`, with or without pauses. None if they have no models, or cannot fit."""
        if not set(words) <= set(self._models.words):
            return None
        if sum(len(self._models.states(word)) for word in words) > len(features):
            return None
        path = Decoder(self._models, Grammar.slots(words, silence=SILENCE)).decode(features)
        return path._replace(score=path.score - _WORD_COST * len(words))

    def hear(self, features: Floats) -> Path:
        """Decode any words at all. The score is at least `force`'s."""
        return self._loop.decode(features)

    def cut(self, example: Example) -> list[Token]:
        """Return the example's words and pauses, or nothing if they cannot be aligned."""
        path = self.force(example.features, example.words)
        return [(word, example.features[a:b]) for word, a, b in (path.segments if path else ())]


def train_models(
    examples: Sequence[Example], folds: Sequence[int], n_folds: int
) -> tuple[AcousticModels, list[AcousticModels]]:
    """Return models of all the examples, and for each fold a judge that has not heard it.

    Models agree with whatever they were taught, so only a judge can find a wrong transcript. It
    learns from its own fold just the words that are too rare in the others.
    """
    pauses = [(SILENCE, e.features[~e.audible]) for e in examples if not e.audible.all()]
    pauses = pauses or [(SILENCE, examples[0].features[:1])]
    models = AcousticModels([*_cut_by_spelling(examples), *pauses])
    for _ in range(2):
        tokens = [(fold, t) for fold, e in zip(folds, examples, strict=True) for t in models.cut(e)]
        models = AcousticModels([token for _, token in tokens] + pauses[:1])
    judges = []
    for held_out in range(n_folds):
        counts = Counter(word for fold, (word, _) in tokens if fold != held_out)
        kept = [t for fold, t in tokens if fold != held_out or counts[t[0]] < _RARE]
        judges.append(AcousticModels(kept + pauses[:1]))
    return models, judges


def _cut_by_spelling(examples: Sequence[Example]) -> Iterator[Token]:
    """Cut utterances into words with models of their letters, from a flat start.

    Whole-word models keep the errors of the first even split: "soon" loses its "s" to the words
    before it. Letters are shared between words, which pins them down, and starting with broad
    Gaussians (deterministic annealing) lets the boundaries move far. A script that has one sign
    for a word gets several states for each sign.
    """
    pace = sum(e.audible.sum() for e in examples) / sum(len("".join(e.words)) for e in examples)
    parts = max(1, round(pace / _FRAMES_A_LETTER))
    spellings = [[_spell(word, parts) for word in example.words] for example in examples]
    units = [[unit for word in spelling for unit in word] for spelling in spellings]
    speech = [
        resample(example.features[example.audible], max(len(chain), example.audible.sum()))
        for example, chain in zip(examples, units, strict=True)
    ]
    fit = partial(fit_word_models, speech, units, n_states=1, n_mixtures=1, smoothing=1e6)
    models = fit(n_iter=0)
    for heat in _COOLING:
        models = fit(n_iter=1, start=replace(models, variances=models.variances * heat))
    for example, frames, chain, spelling in zip(examples, speech, units, spellings, strict=True):
        segments = Decoder(models, Grammar.slots(chain)).decode(frames).segments
        firsts = np.cumsum([len(word) for word in spelling[:-1]], dtype=int)
        pieces = np.split(frames, [segments[first].start for first in firsts])
        yield from zip(example.words, pieces, strict=True)


def _spell(word: str, parts: int) -> list[str]:
    """Each unit is repeated, so that none can shrink to nothing. A lone letter is a word apart."""
    if len(word) == 1:
        return [f"{word} alone {part}" for part in range(parts) for _ in range(max(3, 6 // parts))]
    return [f"{letter} {part}" for letter in word for part in range(parts) for _ in range(3)]
