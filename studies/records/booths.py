"""Trying a booth with a study's settings, before a subject sits in it."""

from eigenlips.experiments.psychopy.display_check import try_screen
from eigenlips.experiments.psychopy.prompts import Prompts
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Stopped
from eigenlips.files import StrPath
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.study.folder import Study, as_study

_USUAL_FPS = 25.0


def check_display(
    study: Study | StrPath | None = None, *, fps: float | None = None, windowed: bool = False
) -> str:
    """Measure the screen, play test clips on it, and return a report.

    Parameters
    ----------
    study : Study or path, optional
        A study whose size of clip, frame rates and fonts are tried. None of its stimuli is shown.
    fps : float, optional
        The frame rate to try, in place of the study's. Without either, it is 25.
    windowed : bool, default False
        Whether to use a window instead of the whole screen.

    Returns
    -------
    str
        The refresh rate, whether it suits each frame rate, and the late and dropped frames.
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
            return try_screen(screen, rates)
    except Stopped:
        return "Stopped before the check was done."
