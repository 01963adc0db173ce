"""A study's sound in a booth: opening the device, and the level that the booth was measured at."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from eigenlips.errors import InputError
from eigenlips.experiments.psychopy.availability import require_psychopy
from eigenlips.experiments.sound.calibration import loudest_level
from eigenlips.experiments.sound.settings import SoundSettings
from eigenlips.experiments.sound.speaker import Speaker, open_speaker
from eigenlips.stimuli.sound.levels import noise_level
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.records.calibrations import (
    calibration_file,
    read_calibration,
    write_calibration,
)
from eigenlips.study.sittings.noise import sample_rate, study_noise
from eigenlips.study.sound_inputs import has_sound

log = logging.getLogger(__name__)

_READINGS = (20, 140)  # dB SPL: what a meter can show
_CALIBRATION_SECONDS = 120


def calibrate(study: Study | StrPath, read_meter: Callable[[], float]) -> str:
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
    path = calibration_file(study, speaker.name, speaker.settings.ear)
    played = noise_level(study.settings.stimuli.crossed)
    write_calibration(path, speaker.name, played=played, reading=reading)
    return f"{describe_level(study, speaker)} Leave the volume as it is."


@contextmanager
def open_sound(study: Study, settings: SoundSettings) -> Iterator[Speaker | None]:
    """Open the booth's sound device for a sitting, or yield None if the study is silent.

    A booth that is too loud is refused, and one that was never measured gets a warning.
    """
    if not has_sound(study):
        yield None
        return
    with open_speaker(settings, sample_rate(study)) as speaker:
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
            f"The level of this computer's sound ({speaker.name}) has not been measured. Begin at "
            "a low volume, and run `eigenlips calibrate STUDY`."
        )
    return (
        f"Level: the noise is {found['noise_db_spl']:g} dB SPL, and the loudest stimulus "
        f"{found['loudest_db_spl']:g}, as measured on {found['time'][:10]}."
    )


def levels(study: Study, speaker: Speaker) -> dict[str, Any] | None:
    """Return the study's levels in this booth, if it was measured. Refuse one that could harm."""
    path = calibration_file(study, speaker.name, speaker.settings.ear)
    if not path.is_file():
        return None
    stored = read_calibration(path)
    conditions = study.settings.stimuli.crossed
    loudest = round(stored.full_scale + loudest_level(conditions), 1)
    if loudest > (limit := study.settings.sitting.sound.max_level):
        raise InputError(
            f"By {path}, the loudest stimulus is {loudest:g} dB SPL, and max_level under "
            f"[sitting.sound] is {limit:g}. Turn the volume down by {loudest - limit:.1f} dB or "
            "more, and run `eigenlips calibrate STUDY` again."
        )
    return {
        "noise_db_spl": round(stored.full_scale + noise_level(conditions), 1),
        "loudest_db_spl": loudest,
        "time": stored.time,
    }
