"""Trying a booth with a study's settings, before a subject sits in it."""

from eigenlips.experiments.psychopy.display_check import try_screen
from eigenlips.experiments.psychopy.prompts import Prompts
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Stopped
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.study.folder import Study

_USUAL_FPS = 25.0


def check_display(
    study: Study | None = None, *, fps: float | None = None, windowed: bool = False
) -> str:
    """Measure the screen, play test clips on it, and return a report.

    With a `study`, its size, frame rates and fonts are tried, but none of its stimuli is shown.
    """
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
