"""Simulated observers' sittings on a study's own stimulus files."""

from functools import partial

import pandas as pd

from eigenlips import parallel
from eigenlips.corpus import find_utterances
from eigenlips.experiments.observers import perceive, simulate_sittings
from eigenlips.recognition.observers.readout import weigh_stimuli
from eigenlips.stimuli import read_manifest
from eigenlips.storage.tables import write_table
from eigenlips.study.folder import Study
from eigenlips.study.steps.importing import load_clips
from eigenlips.study.steps.stimuli import conditions_of, load_renderer, read_file

_BATCH = 50  # observers a task


def simulate_study(study: Study, subjects: int = 10) -> str:
    """Replace the simulated trials with those of `subjects` observers. People's are untouched."""
    manifest = read_manifest(study.manifest)
    settings = study.settings
    conditions = conditions_of(study, manifest)
    words, seed = settings.vocabulary.words, settings.seed
    tokens = [token for said in find_utterances(load_clips(study)) for token in said.tokens(words)]
    read, renderer = partial(read_file, study), load_renderer(study)
    seen = weigh_stimuli(manifest, conditions, read, tokens, renderer, words, seed=seed)
    work = partial(
        simulate_sittings,
        manifest=manifest,
        percepts=perceive(manifest, conditions, seen, words, seed=seed),
        words=words,
        answers=settings.response_set,
        settings=settings.sitting,
        seed=seed,
    )
    batches = [range(subjects)[start : start + _BATCH] for start in range(0, subjects, _BATCH)]
    table = pd.concat(parallel.each(work, batches, title="Simulating observers"))
    write_table(study.simulated_trials, table)
    return f"{subjects} simulated observers answered {len(table)} trials."
