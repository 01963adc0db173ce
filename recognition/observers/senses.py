"""The machine's eye and ear: observers whose answer is weighted evidence for every word.

Each finds the words' boundaries itself, so the two need not be in step, and each is trained once
however many conditions of the other it is paired with. Neither is told a stimulus's condition.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Word
from eigenlips.corpus.media.timing import frame_span
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lipreader.keywords import Keywords, merge_rare_fillers
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import Take, grey_take
from eigenlips.recognition.listener import Listener, Mixture, log_spectra
from eigenlips.recognition.observers.holdout import Choices
from eigenlips.recognition.observers.training_items import Example, Lesson, TrainingItem
from eigenlips.recognition.observers.weights import ConditionGuesser, fit_weight
from eigenlips.recognition.settings import Preset
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.sound.signals import rms

_BATCH = 128  # takes
_N_RANKS = 30  # of a picture's movement
_N_WIDE_BANDS = 5
_N_DRAWS = 3  # stretches of noise for each training item
_LOWEST_TRAINED = -10.0  # dB: models that learn in worse noise learn mostly the noise
_NOISE_ALONE = -100.0  # dB

Heard = tuple[tuple[Word, ...], list[Mixture]]
"""A training item's words, and its speech with each stretch of one noise."""


class Eye:
    """A lip reader, as an observer.

    Parameters
    ----------
    preset : {"best", "lucey"}
        Which recogniser.
    contours : mapping of str to ndarray
        The tracked lips of each clip, which ``lucey`` learns from.
    """

    def __init__(self, preset: Preset, contours: Mapping[str, Floats32]) -> None:
        self.preset = preset
        self.contours = contours if preset == "lucey" else {}

    def fit(self, lessons: Sequence[Lesson]) -> None:
        """Train on the lessons that are not spare."""
        self.spare_ = [lesson for lesson in lessons if lesson.spare]
        examples = [lesson.render(self.contours) for lesson in lessons if not lesson.spare]
        words = {word for example in examples for word in example.answer}
        self.sentences_ = _texts(merge_rare_fillers([e.words for e in examples], words))
        takes = [_labelled_take(example) for example in examples]
        self.recogniser_ = Recogniser.fit(takes, self.preset, words=words, isolated=False)

    def respond_all(self, stimuli: Sequence[Take], choices: Choices) -> list[Floats]:
        """Return the (n_positions, n_words) evidence in each picture."""
        keywords = Keywords.learn(self.sentences_, choices)
        distinct = list(dict.fromkeys(stimuli))
        scores = dict(zip(distinct, self._weigh(distinct, keywords), strict=True))
        if self.spare_:
            weight_of = self._fit_weights(keywords)
            scores = {take: weight_of(take) * own for take, own in scores.items()}
        return [scores[take] for take in stimuli]

    def _weigh(self, takes: Sequence[Take], keywords: Keywords) -> list[Floats]:
        batches = (takes[start : start + _BATCH] for start in range(0, len(takes), _BATCH))
        return [scores for batch in batches for scores in self.recogniser_.weigh(batch, keywords)]

    def _fit_weights(self, keywords: Keywords) -> Callable[[Take], float]:
        weights, statistics = {}, {}
        for look, lessons in _by_condition(self.spare_).items():
            takes = [grey_take(lesson.render().stimulus) for lesson in lessons]
            weights[look] = _weight(self._weigh(takes, keywords), lessons, keywords)
            statistics[look] = [_picture_statistics(take) for take in takes]
        guesser = ConditionGuesser.fit(statistics)
        return lambda take: weights[guesser.guess(_picture_statistics(take))]


class Ear:
    """A `Listener` for each noise and level of a study, as one observer.

    Parameters
    ----------
    hear : callable
        `hear_item`, given its renderer. Folds can share its results.
    """

    def __init__(self, hear: Callable[[TrainingItem, str | None], Heard]) -> None:
        self.hear = hear

    def fit(self, lessons: Sequence[Lesson]) -> None:
        """Train on the lessons that are not spare, each condition's apart."""
        self.spare_ = [lesson for lesson in lessons if lesson.spare]
        self.listeners_, statistics = {}, {}
        trained: dict[Condition, Listener] = {}
        for condition, own in _by_condition([each for each in lessons if not each.spare]).items():
            sounds, transcripts = self._sounds(own, condition)
            statistics[condition] = [_sound_statistics(sound) for sound in sounds]
            words = {word for lesson in own for word in lesson.item.words}
            transcripts = merge_rare_fillers(transcripts, words)
            self.sentences_ = _texts(transcripts)
            audible = condition.but(snr=max(condition.snr or 0, _LOWEST_TRAINED))
            if audible not in trained:
                spectra = [log_spectra(sound) for sound in self._sounds(own, audible)[0]]
                trained[audible] = Listener.fit(spectra, transcripts)
            self.listeners_[condition] = trained[audible]
        self.guesser_ = ConditionGuesser.fit(statistics)

    def respond_all(self, stimuli: Sequence[Floats32], choices: Choices) -> list[Floats]:
        """Return the (n_positions, n_words) evidence in each of some `band_energies`."""
        keywords = Keywords.learn(self.sentences_, choices)
        weights = dict.fromkeys(self.listeners_, 1.0)
        for condition, lessons in _by_condition(self.spare_).items():
            sounds, _ = self._sounds(lessons, condition)
            scores = self.listeners_[condition].weigh(list(map(log_spectra, sounds)), keywords)
            repeated = [lesson for lesson in lessons for _ in range(len(sounds) // len(lessons))]
            weights[condition] = _weight(scores, repeated, keywords)

        guesses = [self.guesser_.guess(_sound_statistics(sound)) for sound in stimuli]
        evidence: dict[int, Floats] = {}
        for condition, listener in self.listeners_.items():
            numbers = [number for number, guess in enumerate(guesses) if guess == condition]
            scores = listener.weigh([log_spectra(stimuli[number]) for number in numbers], keywords)
            evidence |= {n: weights[condition] * s for n, s in zip(numbers, scores, strict=True)}
        return [evidence[number] for number in range(len(stimuli))]

    def _sounds(
        self, lessons: Sequence[Lesson], condition: Condition
    ) -> tuple[list[Floats32], list[tuple[Word, ...]]]:
        sounds, transcripts = [], []
        assert condition.snr is not None
        noise = condition.noise if condition.takes("noise") else None
        for lesson in lessons:
            words, mixtures = self.hear(lesson.item, noise)
            sounds += [mixture.at(condition.snr) for mixture in mixtures]
            transcripts += [words] * len(mixtures)
        return sounds, transcripts


def hear_item(renderer: Renderer, item: TrainingItem, noise: str | None) -> Heard:
    """Analyse a training item in a noise, or in quiet if that is None, as the study mixes them."""
    sound_alone = Condition(picture="none", snr=np.inf)
    example = Lesson(item, sound_alone, renderer).render()
    speech, rate = example.stimulus.sound, example.stimulus.sample_rate
    assert speech is not None
    if noise is None:
        return example.words, Mixture.of(speech, [speech], rate)
    masked = Lesson(item, replace(sound_alone, snr=_NOISE_ALONE, noise=noise), renderer)
    noises = [np.asarray(masked.render(draw=1 + n).stimulus.sound) for n in range(_N_DRAWS)]
    said = [speech[round(word.start * rate) : round(word.end * rate)] for word in example.words]
    gain = rms(noises[0]) / rms(np.concatenate(said))
    return example.words, Mixture.of(gain * speech, noises, rate)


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


def _by_condition(lessons: Sequence[Lesson]) -> dict[Condition, list[Lesson]]:
    groups = defaultdict(list)
    for lesson in lessons:
        groups[lesson.condition].append(lesson)
    return groups


def _weight(scores: Sequence[Floats], lessons: Sequence[Lesson], keywords: Keywords) -> float:
    truth = [keywords.words.index(word) for lesson in lessons for word in lesson.item.words]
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
