"""Simulated observers' sittings on a study's own stimulus files."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.arrays import Floats
from eigenlips.corpus import find_utterances
from eigenlips.errors import InputError
from eigenlips.experiments.observers import simulate_sittings
from eigenlips.files import inside
from eigenlips.recognition.observers.readout import weigh_stimuli
from eigenlips.stimuli import read_manifest, read_stimulus
from eigenlips.study.folder import Study
from eigenlips.study.steps.importing import load_clips
from eigenlips.study.steps.stimuli import load_renderer
from eigenlips.tables import write_table

_BATCH = 50  # observers a task


def simulate_study(study: Study, subjects: int = 10) -> str:
    """Replace the simulated trials with those of `subjects` observers. People's are untouched."""
    if subjects < 1:
        raise InputError(f"subjects must be 1 or more, but is {subjects}.")
    manifest = read_manifest(study.manifest)
    settings = study.settings
    work = partial(
        simulate_sittings,
        manifest=manifest,
        evidence=_evidence(study, manifest),
        words=settings.vocabulary.words,
        settings=settings.sitting,
        seed=settings.seed,
    )
    batches = [range(subjects)[start : start + _BATCH] for start in range(0, subjects, _BATCH)]
    table = pd.concat(parallel.each(work, batches, title="Simulating observers"))
    write_table(study.simulated_trials, table)
    return f"{subjects} simulated observers answered {len(table)} trials."


def _evidence(study: Study, manifest: pd.DataFrame) -> dict[str, Floats]:
    def read_frames(file: str) -> NDArray[np.uint8]:
        frames, _ = read_stimulus(inside(study.stimuli, file, named_in=study.manifest))
        return frames

    words, seed = study.settings.vocabulary.words, study.settings.seed
    tokens = [token for said in find_utterances(load_clips(study)) for token in said.tokens(words)]
    return weigh_stimuli(manifest, read_frames, tokens, load_renderer(study), words, seed=seed)
