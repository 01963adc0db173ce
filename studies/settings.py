"""``study.toml``: what it may hold, and how it is read."""

import difflib
import tomllib
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError
from pydantic_core import ErrorDetails

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.coding.settings import CoderSettings
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.experiments.settings import SittingSettings
from eigenlips.files import read_text
from eigenlips.recognition.settings import MachineSettings
from eigenlips.settings import Section
from eigenlips.stimuli.settings import StimulusSettings
from eigenlips.vocabulary import Vocabulary


class Settings(Section):
    """An eigenlips study. Edit a value, then run `eigenlips build` on this folder."""

    format_version: Literal[1] = 1
    """The version of this file's format. Leave it as it is."""
    recordings: str
    """The folder of videos and their labels: a full path, or one from this file's folder."""
    seed: int = 1
    """Decides the training set, the items and each subject's order."""
    vocabulary: Vocabulary = Field(default_factory=Vocabulary)
    mouth: MouthSettings = Field(default_factory=MouthSettings)
    coder: CoderSettings = Field(default_factory=CoderSettings)
    stimuli: StimulusSettings = Field(default_factory=StimulusSettings)
    sitting: SittingSettings = Field(default_factory=SittingSettings)
    machine: MachineSettings = Field(default_factory=MachineSettings)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)


def read_settings(path: Path) -> Settings:
    """Read and check a ``study.toml``."""
    try:
        content = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. Text needs straight quotes round it, and a "
            "Windows path needs 'single' ones."
        ) from error
    return check_settings(content, path)


def check_settings(content: dict[str, Any], path: Path) -> Settings:
    """Check settings that are meant for the file `path`, and name every fault in them."""
    try:
        return Settings.model_validate(content)
    except ValidationError as error:
        faults = dict.fromkeys(map(_explain, error.errors()))
        raise InputError(f"{path}: " + "\n".join(faults)) from None


def _explain(fault: ErrorDetails) -> str:
    where = [part for part in fault["loc"] if isinstance(part, str)]
    key = ".".join(where)
    if fault["type"] == "extra_forbidden":
        known = _keys(Settings)
        near = [k for k in known if k.rpartition(".")[2] == where[-1].lower()]
        near = near or difflib.get_close_matches(key.lower(), known, n=1)
        fix = f"Did you mean {' or '.join(near)}?" if near else "Remove it."
        return f"there is no setting {key}. {fix}"
    if fault["type"] == "missing":
        return f"{key} is missing. Add it."
    if key == "format_version":
        return f"format version {fault['input']} is not one that this eigenlips reads. Upgrade it."
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}."
    if fault["type"] == "tuple_type":
        inner = isinstance(fault["loc"][-1], int)
        shape = "lists, such as [[24, 18]]" if inner else "its values, in square brackets"
        return f"{key} must be a list of {shape}."
    return f"{key} is {fault['input']!r}, but {fault['msg'].replace('Input', 'it', 1)}."


def _keys(section: type[Section], prefix: str = "") -> list[str]:
    keys = []
    for name, field in section.model_fields.items():
        keys.append(prefix + name)
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            keys += _keys(field.annotation, f"{prefix}{name}.")
    return keys
