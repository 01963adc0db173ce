"""A subject's id and files: the plan of the sitting, its log, and the trials done."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError

from eigenlips.errors import InputError
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Trial
from eigenlips.files import load_json
from eigenlips.settings import Section
from eigenlips.study.folder import Study
from eigenlips.study.records.events import Event, append_synced, read_events
from eigenlips.vocabulary import Vocabulary

SIDECAR = ("sitting", 1)
"""The sidecar's kind and format version."""


class Plan(Section):
    """All that decides a sitting. It is fixed when the subject begins, in the sidecar."""

    sitting_id: str
    """Random: it tells a copy of this sitting from another person's under the same id."""
    began: float
    """Seconds since 1970. Onsets are counted from here."""
    seed: int
    list_number: int
    settings: SittingSettings
    vocabulary: Vocabulary
    practice: tuple[Trial, ...]
    trials: tuple[Trial, ...] = Field(min_length=1)


def id_key(subject: str) -> str:
    """Return what ids that could be taken for one another share: 1, 01 and sub-001 do."""
    return re.sub(r"(?<!\d)0+(?=\d)", "", subject.strip().lower().removeprefix("sub-"))


def check_id(subject: str) -> str:
    """Return the id without any ``sub-``, and refuse one that BIDS does not allow."""
    label = subject.removeprefix("sub-")
    if not re.fullmatch("[A-Za-z0-9]{1,32}", label):
        raise InputError(
            f"{subject!r} cannot be a subject's id. Use up to 32 digits and letters from A to Z, "
            "such as 01, and never a name."
        )
    return label


@dataclass(frozen=True)
class Subject:
    """One person's folder in a study. It need not exist yet."""

    study: Study
    id: str

    @property
    def folder(self) -> Path:
        return self.study.path(f"sub-{self.id}")

    @property
    def events_file(self) -> Path:
        return self._file("events.tsv")

    @property
    def sidecar(self) -> Path:
        return self._file("events.json")

    @property
    def log_file(self) -> Path:
        return self._file("log.jsonl")

    @property
    def excluded(self) -> bool:
        return id_key(self.id) in map(id_key, self.study.settings.sitting.excluded)

    def plan(self) -> Plan | None:
        """Return the stored plan, or None if there is no sidecar."""
        if not self.sidecar.exists():
            return None
        try:
            return Plan.model_validate(load_json(self.sidecar, *SIDECAR).get("eigenlips"))
        except ValidationError as error:
            raise InputError(
                f"{self.sidecar} has been altered, and no longer holds the plan of the sitting. "
                "Restore it from a backup."
            ) from error

    def done(self, plan: Plan) -> dict[int, Event]:
        """Return the lines of the events file by trial number, checked against the plan."""
        planned = {trial.stim_file: trial for trial in plan.trials}
        done: dict[int, Event] = {}
        for line, event in read_events(self.events_file).items():
            trial = planned.get(event["stim_file"])
            if trial is None or trial.number in done:
                fault = "a second time" if trial else "though it is not in this subject's order"
                raise InputError(
                    f"{self.events_file}, line {line}, names {event['stim_file']!r} {fault}. The "
                    "file has been edited: undo that, or restore it from a backup."
                )
            # A spreadsheet turns the item 007 into 7, so these come from the plan.
            facts = {"condition": trial.condition, "item": trial.item}
            done[trial.number] = event | facts | {"trial": str(trial.number)}
        return dict(sorted(done.items()))

    def log(self, what: str, **facts: object) -> None:
        """Add an entry to the log. It begins a new line, whatever became of the one before."""
        append_synced(self.log_file, "\n" + json.dumps({"what": what, **facts}))

    def logged(self, what: str) -> list[Mapping[str, Any]]:
        """Return the log's whole entries of one kind."""
        entries = []
        for line in self.log_file.read_bytes().splitlines() if self.log_file.exists() else ():
            with suppress(ValueError):
                entries.append(json.loads(line))
        return [entry for entry in entries if isinstance(entry, dict) and entry.get("what") == what]

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep other commands from this subject. A kill ends the hold too."""
        from filelock import FileLock, Timeout

        try:
            hold = FileLock(
                self.study.path(f"derivatives/locks/sub-{id_key(self.id)}.lock")
            ).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Subject {self.id} of {self.study.root} is in a sitting now. Stop that one "
                "with Escape first, or use another id."
            ) from None
        with hold:
            yield

    def _file(self, ending: str) -> Path:
        return self.study.path(f"sub-{self.id}/beh/sub-{self.id}_task-digits_{ending}")


def lookalike(study: Study, subject: str) -> str | None:
    """Return the id of a subject's folder that `subject` is, or could be taken for."""
    ids = (folder.name.removeprefix("sub-") for folder in study.root.glob("sub-*"))
    return min((id_ for id_ in ids if id_key(id_) == id_key(subject)), default=None)


def subjects(study: Study) -> list[Subject]:
    """Return everyone who has begun, in the order of their ids."""
    found = []
    for folder in sorted(study.root.glob("sub-*/beh")):
        subject = Subject(study, folder.parent.name.removeprefix("sub-"))
        if subject.events_file.exists() or subject.sidecar.exists():
            found.append(subject)
    for path in set(study.response_files()) - {subject.events_file for subject in found}:
        raise InputError(
            f"{path} is not named as its folder is: sub-ID/beh/sub-ID_task-digits_events.tsv. "
            "Rename it, or move it out of the study."
        )
    return found
