"""A study's speech and noises, for the steps that need sound."""

from collections.abc import Iterable, Sequence

import pandas as pd

from eigenlips.corpus.clips import Utterance
from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item
from eigenlips.stimuli.sound.mixing import Mixer
from eigenlips.stimuli.sound.speech import Speech, gather_speech
from eigenlips.storage import listings
from eigenlips.storage.tables import write_table
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import load_stamp
from eigenlips.study.sound_inputs import MADE_NOISES, has_sound, noise_files

_MOST_TOLD = 10  # recordings that a message names


def load_speech(study: Study, utterances: Sequence[Utterance]) -> Speech | None:
    """Return the sound of all the study's utterances, or None if the study is silent."""
    if not has_sound(study):
        return None
    for name, path in noise_files(study).items():
        if not path.is_file():
            raise InputError(
                f"{study.file} names the noise {name!r}, but there is no file {path}. Put a sound "
                f"file there, or choose {' or '.join(map(repr, MADE_NOISES))}."
            )
    imported = load_stamp(study, "import").recordings
    sources = {utterance.clip.name: utterance.clip.source for utterance in utterances}
    # The sound belongs with the clips, so it is of the recordings as they were imported.
    known = listings.checksums(imported or listings.take(study.recordings, sources.values(), {}))
    checksums = {
        name: known.get(source.relative_to(study.recordings).as_posix(), "")
        for name, source in sources.items()
    }
    speech = gather_speech(utterances, study.path("derivatives/sound"), checksums)
    if speech.left_out and not speech.levels:
        raise InputError(
            f"{study.file} asks for sound with snr, but no recording has any that can be used."
            + tell_left_out(speech)
        )
    return speech


def make_mixer(study: Study, speech: Speech, items: Iterable[Item]) -> Mixer:
    """Return what makes the sound of the study's `items`, in noises made of other utterances."""
    in_items = {token.utterance for item in items for token in item.tokens}
    conditions = study.settings.stimuli.crossed
    return Mixer.of(speech, conditions, in_items, noise_files(study), seed=study.settings.seed)


def tell_left_out(speech: Speech | None) -> str:
    """Return lines to add to a message, which name the recordings whose sound cannot be used."""
    if speech is None or not speech.left_out:
        return ""
    faults = list(dict.fromkeys(speech.left_out.values()))
    lines = [f"Left out for their sound: {len(speech.left_out)} of the utterances."]
    lines += faults[:_MOST_TOLD]
    if len(faults) > _MOST_TOLD:
        lines.append(f"And {len(faults) - _MOST_TOLD} more.")
    return "\n" + "\n".join(lines)


def list_left_out(study: Study, speech: Speech | None) -> None:
    """Write all the utterances whose sound cannot be used beside the manifest, if there are any."""
    path = study.stimuli / "left-out.csv"
    if speech and speech.left_out:
        write_table(path, pd.DataFrame(speech.left_out.items(), columns=["utterance", "reason"]))
    else:
        path.unlink(missing_ok=True)
