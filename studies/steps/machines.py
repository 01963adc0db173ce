"""The `recognize` step: machines answer the stimuli, from the files alone."""

from dataclasses import replace
from functools import partial
from statistics import fmean

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.recognition.observers.machines import Answers, Examination, answer_with_presets
from eigenlips.recognition.observers.material import TrainingMaterial
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.storage.tables import TRIAL_COLUMNS, write_table
from eigenlips.study.coder_index import load_coders
from eigenlips.study.folder import Study
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.lips import track_for_machines
from eigenlips.study.steps.stimuli import conditions_of, make_renderer, read_file


def recognize_study(study: Study) -> str:
    """Have each preset answer every stimulus, write their trial table, and sum it up."""
    examination = examine(study)
    contours = track_for_machines(study, examination.material.pool)
    try:
        answers = answer_with_presets(examination, partial(read_file, study), contours)
    except InputError as error:
        raise InputError(f"{study.file}: {error}") from None
    trials = trial_table(examination, answers)
    write_table(study.machine_trials, trials)
    return summarise_scores(trials)


def examine(study: Study) -> Examination:
    """Return a study's stimuli, which must be up to date, with all that machines learn from."""
    settings = study.settings
    manifest = read_manifest(study.manifest).drop_duplicates(["condition", "item"])
    conditions = conditions_of(study, manifest)
    pool, coders = gather_pool(study), load_coders(study)
    renderer = make_renderer(study, pool, coders)
    if renderer.mixer:
        without_sound = renderer.mixer.speech.left_out
        pool = replace(pool, pieces=pool.pieces | {name: [] for name in without_sound})
    material = TrainingMaterial(pool, renderer, settings.coder, coders.train)
    return Examination(
        manifest, conditions, material, settings.response_set, settings.machine, settings.seed
    )


def trial_table(examination: Examination, answers: Answers) -> pd.DataFrame:
    """Return the machines' trials, with each one's name as the ``subject``."""
    manifest = examination.manifest.sort_values(["condition", "item"])
    tables = []
    for name, said in answers.items():
        responses = [" ".join(said[file]) for file in manifest["stim_file"]]
        tables.append(manifest.assign(subject=name, observer="machine", response=responses))
    return pd.concat(tables)[[*TRIAL_COLUMNS, "stim_file", "talker", "synthetic"]]


def summarise_scores(trials: pd.DataFrame) -> str:
    """Return a line with each machine's score."""
    scores = []
    for subject, own in trials.groupby("subject"):
        right = [
            word in response.split()[position : position + 1]
            for target, response in zip(own["target"], own["response"], strict=True)
            for position, word in enumerate(target.split())
        ]
        scores.append(f"{subject} {fmean(right):.1%}")
    n_stimuli = trials["stim_file"].nunique()
    talker = " of a synthetic talker" if trials["synthetic"].any() else ""
    return f"Machines answered {n_stimuli} stimuli{talker}. Words right: {', '.join(scores)}."
