"""A whole study on the synthetic talker, through the same steps as a real one."""

import operator
from collections.abc import Callable
from functools import partial

from eigenlips import parallel
from eigenlips.arguments import as_path
from eigenlips.corpus import write_synthetic_talker
from eigenlips.errors import InputError
from eigenlips.recognition.observers.rehearsal import rehearse
from eigenlips.storage.files import StrPath, is_clutter
from eigenlips.study.creating import init
from eigenlips.study.designs import DESIGNS
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.running import Report, log, run_step
from eigenlips.study.pipeline.stamps import why_outdated
from eigenlips.study.sound_inputs import has_sound
from eigenlips.study.steps.coders import gather_pool
from eigenlips.study.steps.lips import track_for_machines

_RECORDINGS = "sourcedata/synthetic-talker"
_UTTERANCES = 160
_OBSERVERS = 10
_GRID_NOISE = DESIGNS["grid-noise"]
_IN_NOISE = {
    # There are too few triples for each condition to have its own.
    "stimuli": _GRID_NOISE["stimuli"] | {"assignment": "same", "items_per_condition": 16},
    "machine": _GRID_NOISE["machine"],
    "analysis": {"mixed_model_subjects": 0},  # to keep the demo short
}


def demo(
    folder: StrPath = "eigenlips-demo", *, noise: bool = False, report: Report = log.info
) -> Study:
    """Draw a talker, and run Brooke & Scott's second experiment on simulated observers.

    Parameters
    ----------
    folder : path
        New or empty, or an earlier demo's, which is brought up to date.
    noise : bool, default False
        Whether to run the conditions of the design ``grid-noise`` instead, on the talker's voice.
    report : callable
        Gets a line for each step, as `print` does. By default they are logged.

    Returns
    -------
    Study
    """
    root = as_path("folder", folder)
    recordings = root / _RECORDINGS
    occupied = root.exists() and any(not is_clutter(entry.name) for entry in root.iterdir())
    if occupied and not recordings.is_dir():
        raise InputError(f"{root} holds other files, and nothing was changed. Name a new folder.")
    if not (root / "study.toml").exists():
        write_synthetic_talker(recordings, _UTTERANCES)
        report(f"talker: Drew {_UTTERANCES} synthetic digit triples.")
        init(root, recordings, **(_IN_NOISE if noise else {}))
    study = Study(root)
    if noise and not has_sound(study):
        raise InputError(f"{root} holds a silent demo, and nothing was changed. Name a new folder.")
    if why_outdated(study, "import"):
        report(f"import: {run_step(study, 'import', report=report)}")
    # The steps up to the simulation keep one core busy, so others do the machines' first work.
    ahead: list[Callable[[], None]] = []
    if parallel.cores() > 1 and why_outdated(study, "recognize"):
        ahead = [rehearse, partial(_track, study)]
    with parallel.meanwhile(operator.call, ahead) as ready:
        report(f"simulate: {run_step(study, 'simulate', report=report, subjects=_OBSERVERS)}")
        list(ready)
    for name in ("recognize", "analyze"):
        report(f"{name}: {run_step(study, name, report=report)}")
    return study


def _track(study: Study) -> None:
    track_for_machines(study, gather_pool(study))
