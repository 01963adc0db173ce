"""Machines answer a study's stimuli, from the files and the response set alone."""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.takes import Take, grey_take
from eigenlips.recognition.listener import band_energies
from eigenlips.recognition.observers.folds import set_aside, study_folds, thin_out
from eigenlips.recognition.observers.holdout import Fold, NewObserver, Question, hold_out
from eigenlips.recognition.observers.material import TrainingMaterial
from eigenlips.recognition.observers.senses import Ear, Eye
from eigenlips.recognition.observers.training_items import ExampleSpec, TrainingItem
from eigenlips.recognition.settings import MachineSettings
from eigenlips.response_sets import ResponseSet, all_words
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.videos import Stimulus

Answers = dict[str, dict[str, Sequence[str]]]
"""For each machine's name, the words that it gave for each ``stim_file``."""

_ORIGINAL = Condition()
_MOST_WORDS_SEEN, _MOST_WORDS_HEARD = 6000, 3000  # in one training, which bounds its memory
_MOST_FOR_THREADS = 3000  # examples in all; beyond that, processes repay the time to start them


@dataclass(frozen=True, eq=False)
class Examination:
    """A study's stimuli in folds, which are the same for every machine.

    Attributes
    ----------
    manifest : DataFrame
        As `read_manifest` gives it, with one row for each item in each condition.
    conditions : mapping of str to Condition
        By their names in the manifest. They decide what is trained on. No observer is told one.
    material : TrainingMaterial
        What the observers learn from.
    answers : ResponseSet
    settings : MachineSettings
    seed : int
        The study's.
    """

    manifest: pd.DataFrame
    conditions: Mapping[str, Condition]
    material: TrainingMaterial
    answers: ResponseSet
    settings: MachineSettings
    seed: int

    @cached_property
    def looks(self) -> dict[str, Condition]:
        """For each ``stim_file``, one condition for all whose pictures look like its own."""
        looks = {name: _look(c, self.material.renderer) for name, c in self.conditions.items()}
        return {row.stim_file: looks[row.condition] for row in self.manifest.itertuples()}

    @cached_property
    def sounds(self) -> list[Condition]:
        """Each noise and level of the study, with no picture."""
        heard = (condition for condition in self.conditions.values() if condition.snr is not None)
        return list(dict.fromkeys(condition.but(picture="none") for condition in heard))

    @cached_property
    def folds(self) -> list[Fold[TrainingItem, Question]]:
        """Each question's stimulus is the name of its file."""
        rows = sorted(
            self.manifest.itertuples(),
            key=lambda row: (self.looks[row.stim_file].name, row.condition, row.item),
        )
        questions = [
            Question(row.stim_file, frozenset(json.loads(row.utterances)), row.talker)
            for row in rows
        ]
        pool = self.material.pool
        return study_folds(pool, questions, self.settings, self.answers, seed=self.seed)

    @cached_property
    def renderers(self) -> list[Renderer]:
        """What makes each fold's examples."""
        if self.settings.talkers != "unseen":
            return [self.material.renderer] * len(self.folds)
        refit = partial(self.material.renderer_without, seed=self.seed)
        talkers = [fold.test[0].talker for fold in self.folds]
        return parallel.each(refit, talkers, title="Fitting coders", threads=True)

    def trainings(self, matched: bool) -> list[tuple[int, Condition, list[Question]]]:
        """List each fold's number, a look to train on there, and the questions to answer then.

        Parameters
        ----------
        matched : bool
            Whether a question is also answered after training on its own look, and not only
            after training on originals.

        Returns
        -------
        list of (int, Condition, list of Question)
        """
        trainings = []
        for number, (_, test) in enumerate(self.folds):
            trainings.append((number, _ORIGINAL, list(test)))
            for look in dict.fromkeys(self.looks[question.stimulus] for question in test):
                if matched and look != _ORIGINAL and look.picture != "none":
                    own = [question for question in test if self.looks[question.stimulus] == look]
                    trainings.append((number, look, own))
        return trainings


def answer_with_presets(
    examination: Examination, read: Callable[[str], Stimulus], contours: Mapping[str, Floats32]
) -> Answers:
    """Have each preset answer every stimulus: by eye, by ear, or by the sum of their evidence.

    Each answers after training on original images, as people do. With ``settings.matched``, each
    also answers, as ``NAME-matched``, after training on images that look like the stimulus's.

    Parameters
    ----------
    examination : Examination
    read : callable
        Gives the `Stimulus` of a ``stim_file``.
    contours : mapping of str to ndarray
        The tracked lips of each clip, if ``lucey`` is a preset.

    Returns
    -------
    dict of str to dict
        For each machine's name, its words for each ``stim_file``.
    """
    pictures, sounds = _perceive(examination, read)
    parts = [(list(fold.train), list[TrainingItem]()) for fold in examination.folds]
    if pictures.keys() & sounds.keys():
        rng = stream(examination.seed, "stream weights")
        parts = [set_aside(fold.train, examination.answers, rng) for fold in examination.folds]
    heard = _listen(examination, parts, sounds)
    seen = _watch(examination, parts, pictures, contours)

    choices = examination.answers.choices
    words = np.array(all_words(choices))
    ruled_out = np.where([np.isin(words, allowed) for allowed in choices], 0.0, -np.inf)
    said: Answers = {name: {} for name in seen}
    for name, file in product(seen, examination.looks):
        senses = [evidence[file] for evidence in (seen[name], heard) if file in evidence]
        if not senses:  # a silent still
            senses = [stream(examination.seed, "guess", name, file).random(ruled_out.shape)]
        said[name][file] = words[(ruled_out + sum(senses)).argmax(axis=1)].tolist()
    return said


_Parts = Sequence[tuple[list[TrainingItem], list[TrainingItem]]]
"""For each fold, the items that its models learn from, and the spare ones that weight them."""


_Percept = tuple[Take | None, Floats32 | None]
"""A file's picture, if it moves, and its sound's `band_energies`, if it has one."""


def _perceive(
    examination: Examination, read: Callable[[str], Stimulus]
) -> tuple[dict[str, Take], dict[str, Floats32]]:
    """Return the pictures and the sounds, by their files."""
    alike = defaultdict(list)
    for row in examination.manifest.itertuples():
        alike[row.item, examination.looks[row.stim_file]].append(row.stim_file)
    work = partial(_perceive_alike, read, examination.material.renderer.margin)
    groups = parallel.each(work, alike.values(), title="Reading stimuli", threads=True)
    percepts = {file: percept for group in groups for file, percept in group.items()}
    pictures = {file: seen for file, (seen, _) in percepts.items() if seen is not None}
    sounds = {file: heard for file, (_, heard) in percepts.items() if heard is not None}
    return pictures, sounds


def _perceive_alike(
    read: Callable[[str], Stimulus], margin: float, files: Sequence[str]
) -> dict[str, _Percept]:
    """Read some files. Equal pictures become one object, and lose the margins kept for noise."""
    percepts = {}
    distinct: dict[tuple[object, ...], Take] = {}
    for file in files:
        stimulus = read(file)
        frames, picture, sound = stimulus.frames, None, None
        if frames is not None and (frames != frames[0]).any():
            still = min(round(margin * stimulus.fps), (len(frames) - 1) // 2)
            moving = replace(stimulus, frames=frames[still : len(frames) - still])
            key = frames.tobytes(), frames.shape, stimulus.fps
            picture = distinct.setdefault(key, grey_take(moving))
        if stimulus.sound is not None:
            sound = band_energies(stimulus.sound, stimulus.sample_rate)
        percepts[file] = picture, sound
    return percepts


def _listen(
    examination: Examination, parts: _Parts, sounds: Mapping[str, Floats32]
) -> dict[str, Floats]:
    renderer, conditions = examination.material.renderer, examination.sounds
    folds = []
    file_of: dict[Question, str] = {}
    for (kept, spare), fold in zip(parts, examination.folds, strict=True):
        if asked := _asking(fold.test, sounds):
            items = thin_out(kept, _MOST_WORDS_HEARD, stream(examination.seed, "fewer items"))
            specs = [ExampleSpec(item, each, renderer) for each in conditions for item in items]
            specs += [
                ExampleSpec(item, each, renderer, True) for each in conditions for item in spare
            ]
            folds.append(Fold(specs, list(asked)))
            file_of |= asked
    evidence = _hold_out(Ear, folds, examination, "Listening")
    return {file_of[question]: scores for question, scores in evidence.items()}


def _hold_out(
    sense: NewObserver,
    folds: Sequence[Fold[ExampleSpec, Question]],
    examination: Examination,
    title: str,
) -> dict[Question, Floats]:
    few = sum(len(fold.train) for fold in folds) <= _MOST_FOR_THREADS
    choices = examination.answers.choices
    return hold_out({title: sense}, folds, choices, title=title, threads=few)[title]


def _watch(
    examination: Examination,
    parts: _Parts,
    pictures: Mapping[str, Take],
    contours: Mapping[str, Floats32],
) -> dict[str, dict[str, Floats]]:
    settings = examination.settings
    folds = []
    origin: dict[Question, tuple[Condition, str]] = {}
    for number, look, questions in examination.trainings(settings.matched):
        if asked := _asking(questions, pictures):
            kept, spare = parts[number]
            items = thin_out(kept, _MOST_WORDS_SEEN, stream(examination.seed, "fewer items"))
            silent = replace(examination.renderers[number], mixer=None)  # so there are no margins
            shown = dict.fromkeys(examination.looks[file] for file in asked.values())
            specs = [ExampleSpec(item, look, silent) for item in items]
            specs += [ExampleSpec(item, each, silent, True) for each in shown for item in spare]
            folds.append(Fold(specs, list(asked)))
            origin |= {question: (look, file) for question, file in asked.items()}
    eye = partial(Eye, settings.presets, contours)
    evidence = _hold_out(eye, folds, examination, "Reading lips")
    seen: dict[str, dict[str, Floats]] = {}
    for number, preset in enumerate(settings.presets):
        own = {origin[question]: scores[number] for question, scores in evidence.items()}
        seen |= by_training(preset, own, settings.matched)
    return seen


def by_training(
    name: str, answers: Mapping[tuple[Condition, str], Any], matched: bool
) -> dict[str, dict[str, Any]]:
    """Divide `answers`, by look trained on and file, between a machine and its matched twin."""
    plain = {file: answer for (look, file), answer in answers.items() if look == _ORIGINAL}
    if not matched:
        return {name: plain}
    own_look = {file: answer for (look, file), answer in answers.items() if look != _ORIGINAL}
    return {name: plain, f"{name}-matched": plain | own_look}


def _asking(questions: Sequence[Question], percepts: Mapping[str, object]) -> dict[Question, str]:
    """Ask about what one sense gets from each file, if anything, and keep the files' names."""
    return {
        replace(question, stimulus=percepts[question.stimulus]): question.stimulus
        for question in questions
        if question.stimulus in percepts
    }


def _look(condition: Condition, renderer: Renderer) -> Condition:
    """Return one condition for all those whose images look like these, whatever their items."""
    usual_size = condition.but(resolution=None).size(renderer.resolution)
    return condition.but(
        snr=None,
        split="train",
        resolution=None if condition.resolution == usual_size else condition.resolution,
        fps=None if condition.fps == renderer.fps else condition.fps,
    )
