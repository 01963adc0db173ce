"""The machine's eye and ear: observers whose answer is weighted evidence for every word.

Each finds the words' boundaries itself, so the two need not be in step, and each is trained once
however many conditions of the other it is paired with. Neither is told a stimulus's condition.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Word
from eigenlips.corpus.media.timing import frame_span
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lipreader.keywords import Keywords, merge_rare_fillers
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import Take, grey_take
from eigenlips.recognition.listener import Listener, log_spectra
from eigenlips.recognition.observers.holdout import Choices
from eigenlips.recognition.observers.training_items import Example, ExampleSpec, TrainingItem
from eigenlips.recognition.observers.training_sounds import Heard, hear_in_noise
from eigenlips.recognition.observers.weights import ConditionGuesser, fit_weight
from eigenlips.recognition.settings import Preset

_BATCH = 128  # takes
_N_RANKS = 30  # of a picture's movement
_N_WIDE_BANDS = 5
_LOWEST_TRAINED = -10.0  # dB: models that learn in worse noise learn mostly the noise
_MOST_DESCRIBED = 600  # sounds of each condition, from which to tell it from the others


class Eye:
    """The presets' lip readers, as one observer, so that each example is rendered once.

    Parameters
    ----------
    presets : sequence of {"best", "lucey"}
        Which recognisers. Each learns and answers on its own.
    contours : mapping of str to ndarray
        The tracked lips of each clip, which ``lucey`` learns from.
    """

    def __init__(self, presets: Sequence[Preset], contours: Mapping[str, Floats32]) -> None:
        self.presets = presets
        self.contours = contours

    def fit(self, specs: Sequence[ExampleSpec]) -> None:
        """Train on the examples that are not spare."""
        self.spare_ = [spec for spec in specs if spec.spare]
        taught = [spec for spec in specs if not spec.spare]
        examples = [spec.render(self.contours) for spec in taught]
        words = {word for example in examples for word in example.answer}
        self.sentences_ = _texts(merge_rare_fillers([e.words for e in examples], words))
        takes = [
            replace(_labelled_take(example), talker=spec.item.talker)
            for spec, example in zip(taught, examples, strict=True)
        ]
        self.recognisers_ = [
            Recogniser.fit(takes, preset, words=words, isolated=False) for preset in self.presets
        ]

    def respond_all(self, stimuli: Sequence[Take], choices: Choices) -> list[Floats]:
        """Return the (n_presets, n_positions, n_words) evidence in each picture."""
        keywords = Keywords.learn(self.sentences_, choices)
        distinct = list(dict.fromkeys(stimuli))
        scores = dict(zip(distinct, self._weigh(distinct, keywords), strict=True))
        if self.spare_:
            weights_of = self._fit_weights(keywords)
            scores = {take: weights_of(take)[:, None, None] * own for take, own in scores.items()}
        return [scores[take] for take in stimuli]

    def _weigh(self, takes: Sequence[Take], keywords: Keywords) -> Floats:
        """Return the (n_takes, n_presets, n_positions, n_words) scores."""
        scores = []
        for start in range(0, len(takes), _BATCH):
            batch = takes[start : start + _BATCH]
            by_preset = [recogniser.weigh(batch, keywords) for recogniser in self.recognisers_]
            scores.append(np.stack(by_preset, axis=1))
        return np.concatenate(scores)

    def _fit_weights(self, keywords: Keywords) -> Callable[[Take], Floats]:
        """Return what gives a picture's weight for each preset."""
        weights, statistics = {}, {}
        for look, specs in _by_condition(self.spare_).items():
            takes = [grey_take(spec.render().stimulus) for spec in specs]
            items = [spec.item for spec in specs]
            by_preset = self._weigh(takes, keywords).swapaxes(0, 1)
            weights[look] = np.array([_weight(list(own), items, keywords) for own in by_preset])
            statistics[look] = [_picture_statistics(take) for take in takes]
        guesser = ConditionGuesser.fit(statistics)
        return lambda take: weights[guesser.guess(_picture_statistics(take))]


class Ear:
    """A `Listener` for each noise and level of a study, as one observer."""

    def fit(self, specs: Sequence[ExampleSpec]) -> None:
        """Train on the examples that are not spare, each condition's apart."""
        self.spare_ = [spec for spec in specs if spec.spare]
        self.listeners_, statistics = {}, {}
        trained: dict[Condition, Listener] = {}
        words = {word for spec in specs for word in spec.item.words}
        for condition, heard in _hear([spec for spec in specs if not spec.spare]):
            assert condition.snr is not None
            sample = heard[:: math.ceil(len(heard) / _MOST_DESCRIBED)]
            sounds = (each.mixture.at(condition.snr) for each in sample)
            statistics[condition] = list(map(_sound_statistics, sounds))
            snr = max(condition.snr, _LOWEST_TRAINED)
            if (audible := condition.but(snr=snr)) not in trained:
                transcripts = merge_rare_fillers([each.words for each in heard], words)
                self.sentences_ = _texts(transcripts)
                spectra = [log_spectra(each.mixture.at(snr)) for each in heard]
                trained[audible] = Listener.fit(spectra, transcripts)
            self.listeners_[condition] = trained[audible]
        self.guesser_ = ConditionGuesser.fit(statistics)

    def respond_all(self, stimuli: Sequence[Floats32], choices: Choices) -> list[Floats]:
        """Return the (n_positions, n_words) evidence in each of some `band_energies`."""
        keywords = Keywords.learn(self.sentences_, choices)
        weights = dict.fromkeys(self.listeners_, 1.0)
        for condition, heard in _hear(self.spare_):
            assert condition.snr is not None
            spectra = [log_spectra(each.mixture.at(condition.snr)) for each in heard]
            scores = self.listeners_[condition].weigh(spectra, keywords)
            weights[condition] = _weight(scores, [each.item for each in heard], keywords)

        guesses = [self.guesser_.guess(_sound_statistics(sound)) for sound in stimuli]
        evidence: dict[int, Floats] = {}
        for condition, listener in self.listeners_.items():
            numbers = [number for number, guess in enumerate(guesses) if guess == condition]
            scores = listener.weigh([log_spectra(stimuli[number]) for number in numbers], keywords)
            evidence |= {n: weights[condition] * s for n, s in zip(numbers, scores, strict=True)}
        return [evidence[number] for number in range(len(stimuli))]


def _hear(specs: Sequence[ExampleSpec]) -> Iterator[tuple[Condition, list[Heard]]]:
    """Yield each condition with its examples' sounds. The levels of one noise have the same."""
    by_noise = defaultdict(list)
    groups = _by_condition(specs)
    for condition in groups:
        by_noise[condition.noise if condition.takes("noise") else None].append(condition)
    for noise, conditions in by_noise.items():
        heard = hear_in_noise(groups[conditions[0]], noise)
        yield from ((condition, heard) for condition in conditions)


def _labelled_take(example: Example) -> Take:
    """Give each word the whole of every frame that shows it."""
    take = grey_take(example.stimulus)
    words = []
    for word in example.words:
        span = frame_span(word.start, word.end, take.fps, len(take.frames))
        words.append(Word(word.text, span.start / take.fps, span.stop / take.fps))
    return replace(take, words=tuple(words), contours=example.contours)


def _texts(transcripts: Sequence[Sequence[Word]]) -> list[list[str]]:
    return [[word.text for word in words] for words in transcripts]


def _by_condition(specs: Sequence[ExampleSpec]) -> dict[Condition, list[ExampleSpec]]:
    groups = defaultdict(list)
    for spec in specs:
        groups[spec.condition].append(spec)
    return groups


def _weight(scores: Sequence[Floats], items: Sequence[TrainingItem], keywords: Keywords) -> float:
    truth = [keywords.words.index(word) for item in items for word in item.words]
    return fit_weight(np.vstack(scores), np.array(truth))


def _picture_statistics(take: Take) -> Floats:
    """Describe a picture's size, rate and sharpness, and in how many ways it moves."""
    frames = np.asarray(take.frames, np.float32)
    movement = (frames - frames.mean(axis=0)).reshape(len(frames), -1)
    variances = np.linalg.eigvalsh(movement @ movement.T / movement.size)[::-1]
    variances = np.pad(variances, (0, _N_RANKS))[:_N_RANKS].clip(0)
    sharpness = [np.mean(np.diff(frames, order, axis=1) ** 2) for order in (1, 2)]
    values = np.array([*variances, *sharpness, *frames.shape[1:], take.fps])
    return np.asarray(np.log(values + 0.01))


def _sound_statistics(energies: Floats32) -> Floats:
    """Describe the level and the unsteadiness of a few wide bands.

    A study's noise has one level, so what a file has beyond that is its speech.
    """
    spectra = log_spectra(energies)
    wide = spectra.reshape(len(spectra), _N_WIDE_BANDS, -1).mean(axis=2)
    return np.concatenate([wide.mean(axis=0), np.log(wide.std(axis=0) + 0.01)], dtype=float)
