"""Trying a booth with a study's settings, before a subject sits in it."""

from eigenlips.experiments.psychopy.display_check import try_screen, try_sound
from eigenlips.experiments.psychopy.prompts import Prompts
from eigenlips.experiments.psychopy.screen import Screen, open_screen
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.sound.speaker import list_devices, open_speaker
from eigenlips.experiments.trials import Stopped
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.sittings.loudness import describe_level
from eigenlips.study.sittings.noise import study_noise
from eigenlips.study.sound_inputs import has_sound

_USUAL_FPS = 25.0
_NOISE_SECONDS = 1.5


def check_display(
    study: Study | StrPath | None = None, *, fps: float | None = None, windowed: bool = False
) -> str:
    """Measure the screen, play test clips on it, and return a report.

    Parameters
    ----------
    study : Study or path, optional
        A study whose size of clip, frame rates and fonts are tried. None of its stimuli is shown.
        If it has sound, its noise is played with more clips.
    fps : float, optional
        The frame rate to try, in place of the study's. Without either, it is 25.
    windowed : bool, default False
        Whether to use a window instead of the whole screen.

    Returns
    -------
    str
        The refresh rate, whether it suits each frame rate, and the late and dropped frames.
        With sound: the device, the sound's timing, and the booth's level.
    """
    study = None if study is None else as_study(study)
    settings = study.settings.sitting if study else SittingSettings()
    rates = [fps or _USUAL_FPS]
    if study and not fps and study.manifest.exists():
        rates = sorted(set(read_manifest(study.manifest)["fps"]))
    try:
        with open_screen(settings.display, windowed=windowed) as screen:
            if study:
                Prompts(screen, settings, study.settings.vocabulary)  # refuses a missing font
            report = try_screen(screen, rates)
            if study and has_sound(study):
                report += "\n" + _check_sound(study, screen)
            return report
    except Stopped:
        return "Stopped before the check was done."


def _check_sound(study: Study, screen: Screen) -> str:
    sound, rate = study_noise(study, _NOISE_SECONDS)
    with open_speaker(study.settings.sitting.sound, rate) as speaker:
        level = describe_level(study, speaker)  # refuses a booth that is too loud
        timing = try_sound(screen, speaker, sound, rate)
    return f"{timing}\n{level}\nThis computer's devices: {'; '.join(list_devices())}."
