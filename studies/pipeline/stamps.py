"""What a step was last run with, and how the study has changed since."""

import json
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from eigenlips.errors import InputError
from eigenlips.storage import listings
from eigenlips.storage.files import fingerprint, load_json, save_json
from eigenlips.storage.listings import Listing
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.graph import SEEN, STEPS
from eigenlips.study.records.corrections import HOW_TO_CORRECT
from eigenlips.study.settings import Settings
from eigenlips.study.sound_inputs import has_sound

FORMAT_VERSION = 1

Known = dict[str, str | None]
"""`why_outdated`'s answers so far, to save listing files again. They hold until a step runs."""


@dataclass
class Stamp:
    """The record of a step's last run."""

    finished: bool = False
    summary: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    recordings: Listing = field(default_factory=dict)
    read: Listing = field(default_factory=dict)
    made: Listing = field(default_factory=dict)
    method: int = 1
    sound: str = ""
    """Of the stimuli: what `imported_sound` gave."""


_STAMP = TypeAdapter(Stamp)


def load_stamp(study: Study, name: str) -> Stamp:
    """Return a step's stamp. A step whose stamp is missing or damaged counts as not run."""
    try:
        stored = load_json(_path(study, name), "step", FORMAT_VERSION)
        return _STAMP.validate_python(stored.get("stamp"))
    except (FileNotFoundError, InputError, ValidationError):
        return Stamp()


def save_stamp(study: Study, name: str, stamp: Stamp) -> None:
    """Store a step's stamp."""
    save_json(_path(study, name), "step", FORMAT_VERSION, {"stamp": vars(stamp)}, compact=True)


def note_present_times(study: Study, name: str) -> None:
    """Give a stamp the times of a copied study's files, or every command would read them all."""
    stamp = load_stamp(study, name)
    root = study.recordings if name == "import" else study.root
    present = replace(
        stamp,
        recordings=listings.with_present_times(root, stamp.recordings),
        read=listings.with_present_times(study.root, stamp.read),
        made=listings.with_present_times(study.root, stamp.made),
    )
    if present != stamp:
        with suppress(OSError):  # an archived study can only be read
            save_stamp(study, name, present)


def current_settings(study: Study, name: str, known: Known | None = None) -> dict[str, Any]:
    """Return the settings that a step depends on, under names such as ``coder.resolution``."""
    step, known = STEPS[name], {} if known is None else known
    used = {use: "done" if is_current(study, use, known) else "out of date" for use in step.uses}
    return _flat(step.settings(study.settings)) | used


def changed_settings(
    study: Study, name: str, stamp: Stamp, known: Known | None = None
) -> list[str]:
    """Describe each setting that differs from the stamp's."""
    if not stamp.settings:
        return []
    now = current_settings(study, name, known)
    then = stamp.settings if stamp.settings == now else _with_later_settings(name, stamp)
    changes = []
    for key, value in then.items():
        if key not in now or now[key] == value:
            continue
        if key in STEPS[name].uses:
            changes.append(f"{key} is now {now[key]}")
        elif value is None:
            changes.append(f"{key} was left out")
        else:
            changes.append(f"{key} was {json.dumps(value, ensure_ascii=False)}")
    return changes


def _with_later_settings(name: str, stamp: Stamp) -> dict[str, Any]:
    """Return a stamp's settings, with the default for each that has been added since it was made.

    Tables within tables gain settings too, so the stamp's tables are read as ``study.toml`` is.
    """
    tables: dict[str, Any] = defaultdict(dict)
    for key, value in stamp.settings.items():
        table, _, setting = key.partition(".")
        if setting:
            tables[table][setting] = value
    settings = _flat(STEPS[name].settings(Settings(recordings=""))) | stamp.settings
    with suppress(ValidationError):
        read_again = Settings.model_validate({"recordings": "", **tables})
        settings |= _flat(read_again.model_dump(mode="json", include=set(tables)))
    return settings


def forbidden_changes(study: Study, names: Iterable[str] = SEEN) -> list[str]:
    """Describe the settings of these steps that have changed since subjects saw the stimuli."""
    # Stamps that were made anew, after the derivatives were lost, may not be of what was seen.
    if not study.response_files() or not load_stamp(study, "stimuli").settings:
        return []
    steps = set(names) & set(SEEN)
    return sorted({c for n in steps for c in changed_settings(study, n, load_stamp(study, n))})


def is_frozen(study: Study) -> bool:
    """Whether subjects have begun, and the clips and coders are those that made their stimuli.

    If they were lost, they follow the recordings and settings until they give those stimuli again.
    """
    if not study.response_files():
        return False
    places = [study.clip_index, study.coder_index]
    stamped = load_stamp(study, "stimuli").read
    read = {name: file for name, file in stamped.items() if study.root / name in places}
    return bool(read) and not listings.difference(study.root, places, read, new=True)


def changed_recordings(study: Study, stamp: Stamp) -> str | None:
    """Describe a change in the recordings. Where they are absent, as in a booth, there is none."""
    if not study.recordings.exists():
        return None
    return listings.difference(study.recordings, [study.recordings], stamp.recordings, new=True)


def version_folders(study: Study) -> dict[str, Path]:
    """Return the folder of each of ``[stimuli.versions]`` that a condition shows."""
    stimuli = study.settings.stimuli
    shown = {condition.picture for condition in stimuli.crossed}
    folders = {name: folder for name, folder in stimuli.versions.items() if name in shown}
    return {name: (study.root / folder).resolve() for name, folder in folders.items()}


def _changed_versions(study: Study, stamp: Stamp) -> str | None:
    """Do as `changed_recordings` does, for the versions that other programs made of them."""
    folders = version_folders(study).values()
    if not all(folder.exists() for folder in folders):
        return None
    return listings.difference(study.root, folders, stamp.recordings, new=True)


def imported_sound(study: Study) -> str:
    """Return a checksum of the recordings as they were imported, if the stimuli have their sound.

    The clips cannot tell of a change, since a recording with new sound gives the same clip.
    """
    if not has_sound(study):
        return ""
    return fingerprint(listings.checksums(load_stamp(study, "import").recordings))


def passed_over(study: Study) -> str | None:
    """Tell of a change in the recordings or their labels that comes too late for the stimuli."""
    if not is_frozen(study) or not (stamp := load_stamp(study, "import")).finished:
        return None
    change = changed_recordings(study, stamp)
    if not change and study.labels.exists():
        change = listings.difference(study.root, STEPS["import"].reads(study), stamp.read, new=True)
    if not change:
        return None
    return (
        f"The study keeps the recordings and labels as they were, although {change}: subjects "
        f"have begun. {HOW_TO_CORRECT}."
    )


def why_outdated(study: Study, name: str, known: Known | None = None) -> str | None:
    """Say why a step must run, supposing that the steps before it are up to date."""
    change = _change(study, name, known)
    if not change and load_stamp(study, name).method < STEPS[name].method:
        return "this version of eigenlips does it differently"
    return change


def _change(study: Study, name: str, known: Known | None) -> str | None:
    known = {} if known is None else known
    if name not in known:
        known[name] = _compare(study, name, known)
    return known[name]


def _compare(study: Study, name: str, known: Known) -> str | None:
    step, stamp = STEPS[name], load_stamp(study, name)
    if not stamp.finished:
        return "not done"
    if changed := changed_settings(study, name, stamp, known):
        return changed[0]
    frozen = name in SEEN and is_frozen(study)
    # On another computer or version, a step redone for a lost figure might give other clips.
    made = {n: file for n, file in stamp.made.items() if not (frozen and n.startswith("results/"))}
    if lost := listings.difference(study.root, step.makes(study), made, new=False):
        return lost
    if frozen:
        return None
    if name == "import" and (change := changed_recordings(study, stamp)):
        return change
    if name == "stimuli" and (change := _changed_versions(study, stamp)):
        return change
    if name == "stimuli" and stamp.sound != imported_sound(study):
        return "the recordings have changed, and so may their sound"
    if _rests_on_stimuli_alone(study, name):
        read = {n: file for n, file in stamp.read.items() if study.root / n == study.manifest}
        return listings.difference(study.root, [study.manifest], read, new=True)
    return listings.difference(study.root, step.reads(study), stamp.read, new=True)


def is_current(study: Study, name: str, known: Known | None = None) -> bool:
    """Whether the results of a step and those that it needs hold, if by an earlier method."""
    needs = () if _rests_on_stimuli_alone(study, name) else STEPS[name].needs
    return not any(_change(study, step, known) for step in (*needs, name))


def _rests_on_stimuli_alone(study: Study, name: str) -> bool:
    """Whether the step's trials outlast the clips: the stimuli are final, or all that is left."""
    final = bool(study.response_files()) or not study.clip_index.exists()
    return final and "stimuli" in STEPS[name].needs


def _path(study: Study, name: str) -> Path:
    return study.path(f"derivatives/steps/{name}.json")


def _flat(settings: dict[str, Any]) -> dict[str, Any]:
    """Return the settings as JSON gives them back, with a key for each setting of each table."""
    flat: dict[str, Any] = {}
    for key, value in json.loads(json.dumps(settings)).items():
        if isinstance(value, dict):
            flat |= {f"{key}.{setting}": inner for setting, inner in value.items()}
        else:
            flat[key] = value
    return flat
