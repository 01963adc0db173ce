"""Word models of a talker's voice, trained from utterances whose word times are unknown."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Floats
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.decoding import Decoder, Hypothesis
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.hmm.sequences import resample

SILENCE = " "
"""The name of the pause model, which no word can have."""

_TEMPERATURES = np.geomspace(100, 1, 25)  # times the variances, at each pass of the flat start
_FRAMES_A_UNIT = 10
_FRAMES_A_STATE = 3.5
_SMOOTHING = 300  # frames: rare words must not learn their own tokens by heart
_INSERTION_PENALTY = 20.0
_REALIGNMENTS = 2
_RARE = 3  # tokens


class SpokenLine(NamedTuple):
    """An utterance, with some of the pause on each side, and what the list says of it.

    Attributes
    ----------
    features : ndarray, shape (n_frames, n_features)
        Cepstra and their deltas.
    words : tuple of str
        What is said, with no times.
    audible : ndarray of bool, shape (n_frames,)
        A first guess at which frames are speech.
    """

    features: Floats
    words: tuple[str, ...]
    audible: NDArray[np.bool_]


class SpokenWord(NamedTuple):
    """The sound of one word, or of one pause.

    Attributes
    ----------
    word : str
        The word, or `SILENCE`.
    features : ndarray, shape (n_frames, n_features)
        Cepstra and their deltas.
    """

    word: str
    features: Floats


class AcousticModels:
    """HMMs of some words and of silence.

    Parameters
    ----------
    spoken : sequence of SpokenWord
        What to fit them to, with at least one pause.
    """

    def __init__(self, spoken: Sequence[SpokenWord]) -> None:
        lengths = defaultdict(list)
        for word, features in spoken:
            lengths[word].append(len(features))
        n_states = {
            word: max(3, round(np.median(lengths[word]) / _FRAMES_A_STATE)) for word in lengths
        }
        self._models = fit_word_models(
            [each.features for each in spoken],
            [each.word for each in spoken],
            n_states=n_states | {SILENCE: 3},
            n_mixtures=1,
            n_iter=2,
            smoothing=_SMOOTHING,
        )
        words = set(lengths) - {SILENCE}
        any_words = Grammar.loop(words, silence=SILENCE, insertion_penalty=_INSERTION_PENALTY)
        self._decoder = Decoder(self._models, any_words)

    def align(self, features: Floats, words: Sequence[str]) -> Hypothesis | None:
        """Align `words`, with or without pauses. None if they have no models, or cannot fit."""
        if not set(words) <= set(self._models.words):
            return None
        if sum(len(self._models.states(word)) for word in words) > len(features):
            return None
        forced = Decoder(self._models, Grammar.slots(words, silence=SILENCE)).decode(features)
        return forced._replace(score=forced.score - _INSERTION_PENALTY * len(words))

    def recognise(self, features: Floats) -> Hypothesis:
        """Decode any words at all. The score is at least that of `align`."""
        return self._decoder.decode(features)

    def cut(self, line: SpokenLine) -> list[SpokenWord]:
        """Return a line's words and pauses, or nothing if they cannot be aligned."""
        forced = self.align(line.features, line.words)
        if forced is None:
            return []
        return [
            SpokenWord(word, line.features[start:stop]) for word, start, stop in forced.segments
        ]


def train_models(
    lines: Sequence[SpokenLine], folds: Sequence[int], n_folds: int
) -> tuple[AcousticModels, list[AcousticModels]]:
    """Train word models from a flat start, and cross-validation models to check the list with.

    Models agree with whatever they were taught, so only those that have not heard a line can find
    that it is listed wrongly.

    Parameters
    ----------
    lines : sequence of SpokenLine
        The training utterances.
    folds : sequence of int
        The fold of each.
    n_folds : int
        How many folds there are.

    Returns
    -------
    models : AcousticModels
        Trained on every line.
    held_out_models : list of AcousticModels
        For each fold, models that learn from it only the words that are too rare in the others.
    """
    with_pauses = [line for line in lines if not line.audible.all()]
    pauses = [SpokenWord(SILENCE, line.features[~line.audible]) for line in with_pauses]
    if not pauses:  # silence must have a model all the same
        pauses = [SpokenWord(SILENCE, lines[0].features[:1])]
    models = AcousticModels([*_cut_by_spelling(lines), *pauses])
    for _ in range(_REALIGNMENTS):
        cut = [
            (fold, spoken)
            for fold, line in zip(folds, lines, strict=True)
            for spoken in models.cut(line)
        ]
        models = AcousticModels([*(spoken for _, spoken in cut), pauses[0]])

    held_out_models = []
    for held_out in range(n_folds):
        counts = Counter(spoken.word for fold, spoken in cut if fold != held_out)
        kept = [spoken for fold, spoken in cut if fold != held_out or counts[spoken.word] < _RARE]
        held_out_models.append(AcousticModels([*kept, pauses[0]]))
    return models, held_out_models


def _cut_by_spelling(lines: Sequence[SpokenLine]) -> Iterator[SpokenWord]:
    """Cut utterances into words with models of their letters, from a flat start.

    Whole-word models keep the errors of the first even split: "soon" loses its "s" to the words
    before it. Letters are shared between words, which pins them down, and starting with broad
    Gaussians (deterministic annealing) lets the boundaries move far. A script that has one sign
    for a word gets several units for each sign.
    """
    n_frames = sum(line.audible.sum() for line in lines)
    n_letters = sum(len(word) for line in lines for word in line.words)
    units_a_letter = max(1, round(n_frames / n_letters / _FRAMES_A_UNIT))
    spellings = [[_spell(word, units_a_letter) for word in line.words] for line in lines]
    transcripts = [[unit for word in spelling for unit in word] for spelling in spellings]
    speech = [
        resample(line.features[line.audible], max(len(units), line.audible.sum()))
        for line, units in zip(lines, transcripts, strict=True)
    ]

    # So much smoothing gives every unit the same variance.
    fit = partial(fit_word_models, speech, transcripts, n_states=1, n_mixtures=1, smoothing=1e6)
    models = fit(n_iter=0)
    for temperature in _TEMPERATURES:
        models = fit(n_iter=1, start=replace(models, variances=models.variances * temperature))

    for line, features, units, spelling in zip(lines, speech, transcripts, spellings, strict=True):
        segments = Decoder(models, Grammar.slots(units)).decode(features).segments
        first_units = np.cumsum([len(word) for word in spelling[:-1]], dtype=int)
        boundaries = [segments[unit].start for unit in first_units]
        yield from map(SpokenWord, line.words, np.split(features, boundaries))


def _spell(word: str, units_a_letter: int) -> list[str]:
    """Name a word's units. Each is repeated, so that none can shrink to nothing."""
    letters, repeats = list(word), 3
    if len(word) == 1:  # a letter's name does not sound like the letter in a word
        letters, repeats = [f"{word} alone"], max(3, 6 // units_a_letter)
    units = [f"{letter} {part}" for letter in letters for part in range(units_a_letter)]
    return [unit for unit in units for _ in range(repeats)]
