"""The `recognize` step: machines answer the stimuli, from the files' pixels alone."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd

from eigenlips import parallel
from eigenlips.arrays import Floats32
from eigenlips.errors import InputError
from eigenlips.files import inside
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.recognition.observers.holdout import NewObserver
from eigenlips.recognition.observers.machines import PresetObserver, answer_manifest
from eigenlips.recognition.observers.material import TrainingMaterial
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.study.folder import Study
from eigenlips.study.steps.coders import gather_pool, load_coders
from eigenlips.study.steps.importing import check_sources
from eigenlips.study.steps.stimuli import make_renderer
from eigenlips.tables import write_table


def recognize_study(study: Study) -> str:
    """Have each preset answer every stimulus, write their trial table, and sum it up."""
    presets = study.settings.machine.presets
    observers: dict[str, NewObserver] = {name: partial(PresetObserver, name) for name in presets}
    trials = machine_trials(study, observers, contours="lucey" in presets)
    write_table(study.machine_trials, trials)
    return _summary(trials)


def machine_trials(
    study: Study, observers: Mapping[str, NewObserver], *, contours: bool = False
) -> pd.DataFrame:
    """Have any observers answer a study's stimuli, under its ``[machine]`` settings.

    Parameters
    ----------
    study : Study
        With its stimuli up to date. No trial table is written.
    observers : mapping of str to callable
        For each name, what makes an `Observer`. Its examples and stimuli are each a `Take`.
    contours : bool
        Whether the examples are to have tracked lips.

    Returns
    -------
    DataFrame
        A trial table.
    """
    settings = study.settings
    manifest = read_manifest(study.manifest).drop_duplicates(["condition", "item"])
    files = manifest["stim_file"].tolist()
    takes = parallel.each(partial(_read_take, study), files, threads=True)
    stimuli = dict(zip(files, takes, strict=True))

    pool, coders = gather_pool(study), load_coders(study)
    material = TrainingMaterial(
        pool,
        settings.stimuli.length,
        make_renderer(study, pool, coders),
        coder_settings=settings.coder,
        coder_training=coders.train,
        contours=_track(study, pool) if contours else {},
    )
    try:
        return answer_manifest(
            observers, manifest, stimuli, material, settings.machine, seed=settings.seed
        )
    except InputError as error:
        raise InputError(f"{study.file}: {error}") from None


def _read_take(study: Study, file: str) -> Take:
    frames, fps = read_stimulus(inside(study.stimuli, file, named_in=study.manifest))
    frames.flags.writeable = False  # every observer gets this same array
    return Take(frames, fps)


def _track(study: Study, pool: Pool) -> dict[str, Floats32]:
    from eigenlips.recognition.tracking.clips import track_clips  # OpenCV loads slowly

    tokens = [token for pieces in pool.pieces.values() for piece in pieces for token in piece]
    clips = dict.fromkeys(token.clip for token in tokens)
    check_sources(study, clips)
    return track_clips(clips, study.contours, tokens=tokens)


def _summary(trials: pd.DataFrame) -> str:
    scores = []
    for subject, own in trials.groupby("subject"):
        said, meant = " ".join(own["response"]).split(), " ".join(own["target"]).split()
        scores.append(f"{subject} {np.mean(np.array(said) == np.array(meant)):.1%}")
    n_stimuli = trials["stim_file"].nunique()
    talker = " of a synthetic talker" if trials["synthetic"].any() else ""
    return f"Machines answered {n_stimuli} stimuli{talker}. Words right: {', '.join(scores)}."
