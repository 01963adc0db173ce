"""A study's noise by itself, for a meter, a sound check or a volume control."""

from eigenlips.conditions import QUIET
from eigenlips.errors import InputError
from eigenlips.experiments.sound.calibration import calibration_sound
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.stimuli.sound.levels import noise_level
from eigenlips.stimuli.sound.signals import Samples
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.study.folder import Study

_SOURCES = 30  # stimuli whose noise is joined up


def study_noise(study: Study, seconds: float) -> tuple[Samples, int]:
    """Return the study's first noise at its level, and its rate. A booth needs only the stimuli."""
    names, noisy = _files_in_noise(study)
    stimuli = [read_stimulus(study.stimuli / name) for name in names[:_SOURCES]]
    sounds = [stimulus.sound for stimulus in stimuli if stimulus.sound is not None]
    rate, level = stimuli[0].sample_rate, noise_level(study.settings.stimuli.crossed)
    return calibration_sound(sounds, rate, level, seconds, noisy=noisy), rate


def sample_rate(study: Study) -> int:
    """Return the samples a second that all of the study's sounds have."""
    names, _ = _files_in_noise(study)
    return read_stimulus(study.stimuli / names[0]).sample_rate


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
