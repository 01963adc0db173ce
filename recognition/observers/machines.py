"""Machines answer a study's stimuli, from the files' pixels and the response set alone."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from eigenlips import parallel
from eigenlips.conditions import Condition
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.recognition.observers.folds import study_folds
from eigenlips.recognition.observers.holdout import Choices, Fold, NewObserver, Question, hold_out
from eigenlips.recognition.observers.material import TrainingMaterial
from eigenlips.recognition.observers.training_items import TrainingItem
from eigenlips.recognition.settings import MachineSettings, Preset
from eigenlips.stimuli.rendering import Renderer
from eigenlips.tables import TRIAL_COLUMNS

_ORIGINAL = Condition()


class PresetObserver:
    """One of eigenlips's own recognisers, as an observer. It finds the words' boundaries itself.

    Parameters
    ----------
    preset : {"best", "lucey"}
        Which recogniser.
    """

    def __init__(self, preset: Preset) -> None:
        self.preset = preset

    def fit(self, examples: Sequence[Take]) -> None:
        """Train on labelled takes."""
        self.recogniser_ = Recogniser.fit(examples, self.preset, isolated=False)

    def respond_all(self, stimuli: Sequence[Take], choices: Choices) -> list[list[str]]:
        """Return a word for each position of each stimulus, from the `choices` that it knows."""
        slots = [set(self.recogniser_.words).intersection(words) for words in choices]
        return [[word.text for word in found] for found in self.recogniser_.read(stimuli, slots)]


def answer_manifest(
    observers: Mapping[str, NewObserver],
    manifest: pd.DataFrame,
    stimuli: Mapping[str, Take],
    material: TrainingMaterial,
    settings: MachineSettings,
    *,
    seed: int,
) -> pd.DataFrame:
    """Have each observer answer every stimulus of a study, all in the same folds.

    Each answers after training on original images, as people do. With ``settings.matched``, each
    also answers, as ``NAME-matched``, after training on images that look like the stimulus's.

    Parameters
    ----------
    observers : mapping of str to callable
        For each name, what makes an `Observer`.
    manifest : DataFrame
        As `read_manifest` gives it, with one row for each item in each condition.
    stimuli : mapping of str to Take
        The frames and rate of each ``stim_file``.
    material : TrainingMaterial
        What the observers learn from.
    settings : MachineSettings
        Its ``matched``, ``folds`` and ``talkers`` are used.
    seed : int
        The study's.

    Returns
    -------
    DataFrame
        A trial table, with each observer's name as the ``subject``.
    """
    looks = {name: _look(name, material.renderer) for name in manifest["condition"].unique()}
    manifest = manifest.assign(look=[looks[name].name for name in manifest["condition"]])
    manifest = manifest.sort_values(["look", "condition", "item"], ignore_index=True)
    look_of = {}
    for row in manifest.itertuples():
        utterances = frozenset(json.loads(row.utterances))
        look_of[Question(stimuli[row.stim_file], utterances, row.talker)] = looks[row.condition]
    questions = list(look_of)
    folds = study_folds(material.pool, questions, settings, length=material.length, seed=seed)
    unseen = {}
    if settings.talkers == "unseen":
        talkers = manifest["talker"].unique().tolist()
        refit = partial(material.renderer_without, seed=seed)
        renderers = parallel.each(refit, talkers, title="Fitting coders", threads=True)
        unseen = dict(zip(talkers, renderers, strict=True))

    def answers_after_training_on(look: Condition) -> dict[str, dict[Question, list[str]]]:
        asked = folds if look == _ORIGINAL else _asking_only(folds, look_of, look)
        choices = [material.pool.words] * material.length
        title = f"Training on {look.name.replace('-train', '')}"
        return hold_out(observers, material.render(asked, look, unseen), choices, title=title)

    trained_on = [_ORIGINAL, *look_of.values()] if settings.matched else [_ORIGINAL]
    answers = {look: answers_after_training_on(look) for look in dict.fromkeys(trained_on)}

    said = {}
    for name in observers:
        said[name] = [answers[_ORIGINAL][name][question] for question in questions]
        if settings.matched:
            said[f"{name}-matched"] = [answers[look_of[q]][name][q] for q in questions]
    tables = [
        manifest.assign(subject=subject, observer="machine", response=list(map(" ".join, words)))
        for subject, words in said.items()
    ]
    return pd.concat(tables)[[*TRIAL_COLUMNS, "stim_file", "talker", "synthetic"]]


def _look(name: str, renderer: Renderer) -> Condition:
    """Return one condition for all those whose images look like these, whatever their items."""
    condition = Condition.parse(name) or _ORIGINAL
    return replace(
        condition,
        split="train" if condition.channels else None,
        resolution=None if condition.resolution == renderer.resolution else condition.resolution,
        fps=None if condition.fps == renderer.fps else condition.fps,
    )


def _asking_only(
    folds: Sequence[Fold[TrainingItem, Question]],
    look_of: Mapping[Question, Condition],
    look: Condition,
) -> list[Fold[TrainingItem, Question]]:
    """Keep the questions of one look, and the folds that have any."""
    narrowed = [Fold(train, [q for q in test if look_of[q] == look]) for train, test in folds]
    return [fold for fold in narrowed if fold.test]
