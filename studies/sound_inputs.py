"""Whether a study has sound, and the files that its sound depends on."""

from pathlib import Path

from eigenlips.conditions import SPEECH_SHAPED
from eigenlips.storage.files import inside
from eigenlips.study.folder import Study

MADE_NOISES = (SPEECH_SHAPED, "babble")
"""The noises that a study makes of its own speech."""


def has_sound(study: Study) -> bool:
    """Whether any of the study's conditions has an SNR."""
    return any(condition.snr is not None for condition in study.settings.stimuli.crossed)


def noise_files(study: Study) -> dict[str, Path]:
    """Return where each of the noises that is a file should be, by its name in the conditions."""
    names = dict.fromkeys(condition.noise for condition in study.settings.stimuli.crossed)
    return {
        name: inside(study.root, name, named_in=study.file)
        for name in names
        if name not in MADE_NOISES
    }
