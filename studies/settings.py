"""``study.toml``: what it may hold, and how it is read."""

import difflib
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator
from pydantic_core import ErrorDetails

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.coding.settings import CoderSettings
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.experiments.online.settings import OnlineSettings
from eigenlips.experiments.settings import SittingSettings
from eigenlips.recognition.settings import MachineSettings
from eigenlips.response_sets import ResponseSet
from eigenlips.settings import Section
from eigenlips.stimuli.settings import StimulusSettings
from eigenlips.storage.files import read_text
from eigenlips.storage.tables import read_rows
from eigenlips.vocabulary import Vocabulary, fold


class Corrections(Section):
    """Wrong labels that come to light once subjects have seen their items. Every observer is
    scored anew, and the report says so. Until a subject has begun, mend the label file instead."""

    targets: dict[str, str] = Field(default_factory=dict, examples=[{"take7": "three one seven"}])
    """What was really said in an item, by its name in the item column of stimuli/manifest.csv."""
    dropped: tuple[str, ...] = ()
    """Items to leave out of the analysis for every observer, such as ["take9"]."""
    answers: dict[str, str] = Field(default_factory=dict, examples=[{"blew": "blue"}])
    """Typed words that are to count as a word of the vocabulary: homophones and misspellings."""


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
    stimuli: StimulusSettings = Field(default_factory=StimulusSettings, validate_default=True)
    sitting: SittingSettings = Field(default_factory=SittingSettings)
    online: OnlineSettings = Field(default_factory=OnlineSettings)
    machine: MachineSettings = Field(default_factory=MachineSettings)
    analysis: AnalysisSettings = Field(default_factory=AnalysisSettings)
    corrections: Corrections = Field(default_factory=Corrections)

    @field_validator("stimuli")
    @classmethod
    def _slots_give_the_length(
        cls, stimuli: StimulusSettings, info: ValidationInfo
    ) -> StimulusSettings:
        vocabulary = info.data.get("vocabulary")
        if vocabulary is None or not vocabulary.slots:
            return stimuli
        length = len(vocabulary.slots)
        if stimuli.items == "words" and length > 1:
            raise ValueError('items = "words" cannot fill several slots; set items = "auto"')
        if stimuli.words_per_item not in (length, StimulusSettings().words_per_item):
            raise ValueError(
                f"words_per_item is {stimuli.words_per_item}, but [vocabulary.slots] has {length} "
                "slots, and an item has a word from each; remove words_per_item"
            )
        return stimuli.model_copy(update={"words_per_item": length})

    @field_validator("corrections")
    @classmethod
    def _in_the_vocabulary(cls, corrections: Corrections, info: ValidationInfo) -> Corrections:
        vocabulary = info.data.get("vocabulary")
        if vocabulary is None:  # it has a fault of its own
            return corrections
        targets = {}
        for item, target in corrections.targets.items():
            words = [vocabulary.spell(word) for word in target.split()]
            if unknown := [word for word in words if word not in vocabulary.words]:
                raise ValueError(
                    f"{unknown[0]!r} is not in the vocabulary, so no subject could answer it; "
                    f"put spaces between the words, or list {item!r} under dropped"
                )
            targets[item] = " ".join(words)
        answers = {}
        for typed, word in corrections.answers.items():
            if vocabulary.spell(word) not in vocabulary.words:
                raise ValueError(f"answers has {word!r}, which is not in the vocabulary")
            if vocabulary.spell(typed) in vocabulary.words or len(typed.split()) != 1:
                raise ValueError(f"answers has {typed!r}; give one word that the vocabulary lacks")
            answers[vocabulary.key(typed)] = vocabulary.spell(word)
        return corrections.model_copy(update={"targets": targets, "answers": answers})

    @model_validator(mode="after")
    def _conditions_suit_the_other_tables(self) -> Self:
        self.coder.check_conditions(self.stimuli.crossed)
        self.sitting.adaptive.check_conditions(self.stimuli.crossed)
        return self

    @property
    def response_set(self) -> ResponseSet:
        """The words that are allowed at each position of an answer."""
        return self.vocabulary.response_set(self.stimuli.length)


def read_toml(path: Path) -> dict[str, Any]:
    """Read a file of settings, without checking them."""
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        fix = _toml_fix(str(error), text)
        raise InputError(f"{path} is not valid TOML: {error}. {fix}") from error


def _toml_fix(error: str, text: str) -> str:
    """Return the likeliest fix for what `tomllib` said of a text."""
    place = re.search(r"at line (\d+)", error)
    line = text.split("\n")[int(place[1]) - 1] if place else ""
    if error.startswith("Cannot declare"):
        return (
            "A [table] may be opened only once, so put these settings under the first one. Each "
            "table of a list has [[double brackets]]."
        )
    if error.startswith(("Cannot overwrite", "Cannot mutate")):
        return "That is set twice. Keep one of the two."
    if error.startswith("Unclosed array"):
        return "A list there or just above lacks a comma, or its closing ]."
    if re.search(r"=\s*(True|False|TRUE|FALSE)\b", line):
        return "Write true and false in small letters."
    if re.search(r"=\s*-?(\d+,|\.)\d", line):
        return "Write a number with a point, and a digit before it, as in 0.5."
    return "Text needs straight quotes round it, and a Windows path needs 'single' ones."


def read_settings(path: Path) -> Settings:
    """Read and check a ``study.toml``."""
    content = read_toml(path)
    settings = check_settings(content, path)
    if settings.vocabulary.is_as_written and _was_made_with_folded_words(settings, path.parent):
        content["vocabulary"]["words"] = list(map(fold, settings.vocabulary.words))
        return check_settings(content, path)
    return settings


def _was_made_with_folded_words(settings: Settings, root: Path) -> bool:
    """Whether the stimuli are of version 0.1, which read aSa as asa, or subjects have seen such."""
    words = settings.vocabulary.words
    changed = {word for word in words if fold(word) != word}
    if settings.vocabulary.as_written or settings.vocabulary.slots:
        return False
    if len(set(map(fold, words))) < len(words):  # which that version refused
        return False
    try:
        names, rows = read_rows(root / "stimuli" / "manifest.csv", ["target"])
    except (OSError, InputError):
        return False
    said = {word for _, cells in rows for word in cells[names.index("target")].split()}
    is_settled = "picture" not in names or any(root.glob("sub-*"))
    return is_settled and said.isdisjoint(changed) and not said.isdisjoint(map(fold, changed))


def check_settings(content: dict[str, Any], path: Path) -> Settings:
    """Check settings that are meant for the file `path`, and name every fault in them."""
    with explaining_faults(path):
        return Settings.model_validate(content)


@contextmanager
def explaining_faults(path: Path) -> Iterator[None]:
    """Turn the faults that are found in the settings of a file into one plain message."""
    try:
        yield
    except ValidationError as error:
        faults = dict.fromkeys(map(_explain, error.errors()))
        raise InputError(f"{path}: " + "\n".join(faults)) from None


def changed(settings: Settings, changes: Mapping[str, Any], path: Path) -> Settings:
    """Return `settings` with some keys, or some keys of its tables, changed and checked."""
    return check_settings(_merged(settings, changes), path)


def _merged(section: Section, changes: Mapping[str, Any]) -> dict[str, Any]:
    content = section.model_dump()
    for key, value in changes.items():
        table = getattr(section, key, None)
        if isinstance(table, Section) and isinstance(value, Mapping):
            content[key] = _merged(table, value)
        else:
            content[key] = value
    return content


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
    if key == "format_version" and isinstance(fault["input"], int):
        return f"format version {fault['input']} is not one that this eigenlips reads. Upgrade it."
    if fault["type"] == "value_error":
        return f"{key}: {fault['ctx']['error']}." if key else f"{fault['ctx']['error']}."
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
