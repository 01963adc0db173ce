"""A study's sound in a booth: opening the device, and the level that the booth was measured at."""

import logging
import math
import platform
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter
from typing import Any

from eigenlips.conditions import QUIET
from eigenlips.errors import InputError
from eigenlips.experiments.psychopy.availability import require_psychopy
from eigenlips.experiments.sound.calibration import calibration_sound, loudest_level
from eigenlips.experiments.sound.settings import SoundSettings
from eigenlips.experiments.sound.speaker import Speaker, open_speaker
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.stimuli.sound.levels import noise_level
from eigenlips.stimuli.sound.signals import Samples
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.storage import files
from eigenlips.study.folder import Study, as_study
from eigenlips.study.sound_inputs import has_sound

log = logging.getLogger(__name__)

_KIND, _VERSION = "calibration", 1
_READINGS = (20, 140)  # dB SPL: what a meter can show
_CALIBRATION_SECONDS = 120
_SOURCES = 30  # stimuli whose noise is joined up


def calibrate(study: Study | files.StrPath, read_meter: Callable[[], float]) -> str:
    """Play a study's noise, and store a sound level meter's reading of it for this booth.

    Parameters
    ----------
    study : Study or path
        A study with sound, whose stimuli have been made.
    read_meter : callable
        Called while the noise plays, which it does for two minutes at most. It returns the
        reading, in dB SPL.

    Returns
    -------
    str
        The level of the noise, and of the loudest stimulus.

    Raises
    ------
    InputError
        If that is above ``max_level``. The reading is kept, so that no sitting runs at it.
    """
    study = as_study(study)
    if not has_sound(study):
        raise InputError(f"{study.file} has no condition with an snr, so there is nothing to hear.")
    require_psychopy()  # the sound library is installed only where sittings can run
    sound, rate = study_noise(study, _CALIBRATION_SECONDS)
    with open_speaker(study.settings.sitting.sound, rate) as speaker:
        speaker.load(sound, rate)
        speaker.start(perf_counter() + speaker.lead)
        reading = read_meter()
        speaker.check()
    if not _READINGS[0] <= reading <= _READINGS[1]:
        raise InputError(
            f"{reading:g} is not a meter's reading. Give dB SPL, from {_READINGS[0]} to "
            f"{_READINGS[1]}. Nothing was stored."
        )
    content = {
        "computer": platform.node(),
        "device": speaker.name,
        "time": datetime.now(UTC).isoformat(timespec="seconds"),
        "played_db_fs": noise_level(study.settings.stimuli.crossed),
        "reading_db_spl": reading,
    }
    files.save_json(_path(study, speaker), _KIND, _VERSION, content, sync=True)
    return f"{describe_level(study, speaker)} Leave the volume as it is."


@contextmanager
def open_sound(study: Study, settings: SoundSettings) -> Iterator[Speaker | None]:
    """Open the booth's sound device for a sitting, or yield None if the study is silent.

    A booth that is too loud is refused, and one that was never measured gets a warning.
    """
    if not has_sound(study):
        yield None
        return
    first = read_stimulus(study.stimuli / _files_in_noise(study)[0][0])
    with open_speaker(settings, first.sample_rate) as speaker:
        if levels(study, speaker) is None:
            log.warning(describe_level(study, speaker))
        yield speaker


def describe_sound(study: Study, speaker: Speaker) -> dict[str, Any]:
    """Return the facts about a booth's sound that a sitting's sidecar keeps."""
    return speaker.describe() | {"calibration": levels(study, speaker)}


def describe_level(study: Study, speaker: Speaker) -> str:
    """Say how loud the study is in this booth."""
    if (found := levels(study, speaker)) is None:
        return (
            f"The level of {speaker.name} has not been measured on this computer. Begin at a low "
            f"volume, and run `eigenlips calibrate {study.root}`."
        )
    return (
        f"Level: the noise is {found['noise_db_spl']:g} dB SPL, and the loudest stimulus "
        f"{found['loudest_db_spl']:g}, as measured on {found['time'][:10]}."
    )


def levels(study: Study, speaker: Speaker) -> dict[str, Any] | None:
    """Return the study's levels in this booth, if it was measured. Refuse one that could harm."""
    path = _path(study, speaker)
    if not path.is_file():
        return None
    stored = files.load_json(path, _KIND, _VERSION)
    try:
        full_scale = float(stored["reading_db_spl"]) - float(stored["played_db_fs"])
    except (KeyError, TypeError, ValueError):
        full_scale = math.nan
    if not math.isfinite(full_scale):
        raise InputError(f"{path} is damaged. Run `eigenlips calibrate {study.root}` again.")
    conditions = study.settings.stimuli.crossed
    loudest = round(full_scale + loudest_level(conditions), 1)
    if loudest > (limit := study.settings.sitting.sound.max_level):
        raise InputError(
            f"By {path}, the loudest stimulus is {loudest:g} dB SPL, and max_level under "
            f"[sitting.sound] is {limit:g}. Turn the volume down by {loudest - limit:.1f} dB or "
            f"more, and run `eigenlips calibrate {study.root}` again."
        )
    return {
        "noise_db_spl": round(full_scale + noise_level(conditions), 1),
        "loudest_db_spl": loudest,
        "time": str(stored.get("time")),
    }


def study_noise(study: Study, seconds: float) -> tuple[Samples, int]:
    """Return the study's first noise at its level, and its rate. A booth needs only the stimuli."""
    names, noisy = _files_in_noise(study)
    stimuli = [read_stimulus(study.stimuli / name) for name in names[:_SOURCES]]
    sounds = [stimulus.sound for stimulus in stimuli if stimulus.sound is not None]
    rate, level = stimuli[0].sample_rate, noise_level(study.settings.stimuli.crossed)
    return calibration_sound(sounds, rate, level, seconds, noisy=noisy), rate


def _files_in_noise(study: Study) -> tuple[list[str], bool]:
    """Return the stimuli in the study's first noise and True, or else those in quiet and False."""
    heard = [c for c in study.settings.stimuli.crossed if c.snr is not None]
    noisy = [c for c in heard if c.snr != QUIET]
    wanted = [c.name for c in noisy if c.noise == noisy[0].noise] or [c.name for c in heard]
    manifest = read_manifest(study.manifest)
    names = list(manifest["stim_file"][manifest["condition"].isin(wanted)])
    if not names:
        raise InputError(
            f"The stimuli of {study.root} are older than its settings. Run `eigenlips stimuli`."
        )
    return names, bool(noisy)


def _path(study: Study, speaker: Speaker) -> Path:
    """Return the file of this booth: one computer, with one device, for the ears in use."""
    booth = files.fingerprint(platform.node(), speaker.name, speaker.settings.ear)
    return study.path(f"calibration/booth-{booth[:8]}.json")
