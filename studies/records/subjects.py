"""A subject's id and files: the plan of the sitting, its log, and the trials done."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from pydantic import Field, ValidationError

from eigenlips.errors import InputError
from eigenlips.experiments.procedure import Procedure
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Trial
from eigenlips.settings import Section
from eigenlips.storage.files import is_clutter, load_json
from eigenlips.storage.tables import parse_number
from eigenlips.study.folder import Study
from eigenlips.study.records.events import (
    COLUMNS,
    Event,
    append_synced,
    holds_responses,
    read_events,
)
from eigenlips.study.records.strays import HOW_TO_NAME, refuse_strays
from eigenlips.vocabulary import Vocabulary

SIDECAR = ("sitting", 2)
"""The sidecar's kind and format version. Version 1 lacks some fields, which have defaults."""
_MOST_SESSIONS = 999
_LOCKS = "derivatives/locks"


class Plan(Section):
    """All that decides a sitting. It is in the sidecar, and is final from the first test answer."""

    sitting_id: str
    """Random: it tells a copy of this sitting from another person's under the same id."""
    began: float
    """Seconds since 1970. Onsets are counted from here."""
    seed: int
    list_number: int
    settings: SittingSettings
    vocabulary: Vocabulary
    practice: tuple[Trial, ...]
    """The practice, and then any training."""
    trials: tuple[Trial, ...] = Field(min_length=1)
    """The test. A trial on an adaptive track is here once for each level."""
    has_sound: bool = False
    online: bool = False
    """Whether it was sat in the subject's own browser, from which `merge` brought it."""

    @property
    def n_trials(self) -> int:
        """The length of the test."""
        return self.trials[-1].number

    @cached_property
    def columns(self) -> list[str]:
        """The columns of the events file, which has none that this sitting would leave empty."""
        unused = []
        if not any(trial.track for trial in self.trials):
            unused += ["track", "level"]
        if not self.settings.confidence:
            unused += ["confidence"]
        if not self.has_sound:
            unused += ["sound_lag", "sound_dropouts"]
        return [name for name in COLUMNS if name not in unused]

    def procedure(self) -> Procedure:
        """Return the sitting's course, before any answer."""
        trials = (*self.practice, *self.trials)
        return Procedure(trials, self.settings, any_order=self.vocabulary.open)

    def spell(self, given: Sequence[str]) -> tuple[str, ...]:
        """Return an answer's words. Typed ones are read as the analysis will read them."""
        from eigenlips.analysis.trials.answers.words import Speller

        vocabulary, text = self.vocabulary, " ".join(given)
        if vocabulary.open:
            text = Speller(vocabulary.spellings, as_written=vocabulary.is_as_written).spell(text)
        return tuple(text.split())

    def trial_of(self, event: Event) -> Trial:
        """Return the test trial that a line is of, or raise KeyError.

        Its file tells, unless a track has run out of items and shows that file again.
        """
        showings = self._showings[event["stim_file"]]
        if len(showings) == 1:
            return showings[0]
        return {float(t.number): t for t in showings}[parse_number(event.get("trial", ""))]

    @cached_property
    def _showings(self) -> dict[str, list[Trial]]:
        showings: dict[str, list[Trial]] = {}
        for trial in self.trials:
            showings.setdefault(trial.stim_file, []).append(trial)
        return showings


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


def check_session(session: int) -> int:
    """Return the number of a visit, and refuse anything else."""
    if not isinstance(session, Integral) or not 1 <= session <= _MOST_SESSIONS:
        raise InputError(
            f"The session is {session!r}. Number a person's visits from 1 to {_MOST_SESSIONS}."
        )
    return int(session)


@dataclass(frozen=True)
class Subject:
    """One person at one visit, and the files of that sitting. They need not exist yet.

    The first visit is in ``sub-01/beh``, so that it never has to move. The second is in
    ``sub-01/ses-2/beh``.
    """

    study: Study
    id: str
    session: int = 1

    @classmethod
    def at(cls, study: Study, path: Path) -> Self:
        """Return the person and the visit that a path in a subject's folder belongs to."""
        person, below, *_ = *path.relative_to(study.root).parts, ""
        later = re.fullmatch("ses-([0-9]{1,3})", below)
        return cls(study, person.removeprefix("sub-"), int(later[1]) if later else 1)

    def __str__(self) -> str:
        return self.id if self.session == 1 else f"{self.id} (session {self.session})"

    @property
    def folder(self) -> Path:
        """The person's, for all visits."""
        return self.study.path(f"sub-{self.id}")

    @property
    def has_answered(self) -> bool:
        """Whether a test response is stored."""
        return self.events_file.exists() and holds_responses(self.events_file)

    def visits(self) -> list["Subject"]:
        """Return each sitting that this person has begun."""
        return [subject for subject in subjects(self.study) if subject.id == self.id]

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
        done: dict[int, Event] = {}
        for line, event in read_events(self.events_file).items():
            try:
                trial = plan.trial_of(event)
            except KeyError:
                trial = None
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

    def practised(self, plan: Plan) -> list[tuple[Trial, Mapping[str, Any]]]:
        """Return the trials of practice and training that were answered, with their log entries."""
        planned = {(trial.number, trial.stim_file): trial for trial in plan.practice}
        answered = {}
        for entry in self.logged("practice"):
            if trial := planned.get((entry.get("trial", 0), entry.get("stim_file", ""))):
                answered[trial.number] = trial, entry
        return [answered[number] for number in sorted(answered)]

    def log(self, what: str, **facts: object) -> None:
        """Add an entry to the log. It begins a new line, whatever became of the one before."""
        append_synced(self.log_file, "\n" + json.dumps({"what": what, **facts}))

    def log_once(self, entries: Iterable[Mapping[str, Any]]) -> None:
        """Add those of another log's entries that this one lacks."""
        known = set(map(json.dumps, self.log_entries()))
        if lines := [line for line in map(json.dumps, entries) if line not in known]:
            append_synced(self.log_file, "\n" + "\n".join(lines))

    def log_entries(self) -> list[Mapping[str, Any]]:
        """Return the log's whole entries."""
        entries = []
        for line in self.log_file.read_bytes().splitlines() if self.log_file.exists() else ():
            with suppress(ValueError):
                entries.append(json.loads(line))
        return [entry for entry in entries if isinstance(entry, dict)]

    def logged(self, what: str) -> list[Mapping[str, Any]]:
        """Return the log's whole entries of one kind."""
        return [entry for entry in self.log_entries() if entry.get("what") == what]

    @contextmanager
    def reserved(self) -> Iterator[None]:
        """Keep other commands from this subject. A kill ends the hold too."""
        from filelock import FileLock, Timeout

        path = self.study.path(f"{_LOCKS}/sub-{id_key(self.id)}.lock")
        try:
            hold = FileLock(path).acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"Subject {self.id} of {self.study.root} is in a sitting now. Stop that one "
                "with Escape first, or use another id."
            ) from None
        with hold:
            try:
                yield
            finally:
                if not self.folder.exists():  # someone who declines leaves not even an id
                    with suppress(OSError):
                        path.unlink()

    def _file(self, ending: str) -> Path:
        entities = [f"sub-{self.id}"]
        if self.session > 1:
            entities.append(f"ses-{self.session}")
        name = "_".join([*entities, "task-digits", ending])
        return self.study.path("/".join([*entities, "beh", name]))


def lookalike(study: Study, subject: str) -> str | None:
    """Return the id of a subject's folder that `subject` is, or could be taken for."""
    ids = (folder.name.removeprefix("sub-") for folder in study.root.glob("sub-*"))
    return min((id_ for id_ in ids if id_key(id_) == id_key(subject)), default=None)


def subjects(study: Study) -> list[Subject]:
    """Return every sitting that has begun, in the order of the ids and then of the visits."""
    folders = [*study.root.glob("sub-*/beh"), *study.root.glob("sub-*/ses-*/beh")]
    possible = {Subject.at(study, folder) for folder in folders}
    found = [each for each in possible if each.events_file.exists() or each.sidecar.exists()]
    for path in set(study.events_files()) - {subject.events_file for subject in found}:
        raise InputError(
            f"{path} is not named as its folder is: {HOW_TO_NAME}. Rename it, or move it out of "
            "the study."
        )
    refuse_strays(study)
    for subject in found:
        _refuse_misnamed_companions(subject)
    return sorted(found, key=lambda subject: (subject.id, subject.session))


def _refuse_misnamed_companions(subject: Subject) -> None:
    """Stop if a sitting's plan or log is there under another name, and so would seem to be lost."""
    for own in (subject.sidecar, subject.log_file):
        ending = own.name[own.name.index("_task-") :]
        for other in () if own.exists() else own.parent.iterdir():
            if other.name.lower().endswith(ending) and not is_clutter(other.name):
                raise InputError(f"{other} would not be read. Rename it {own.name}.")


def refuse_during_a_sitting(study: Study) -> None:
    """Keep a build from changing the stimuli under someone who is about to answer them."""
    from filelock import FileLock, Timeout

    for path in study.path(_LOCKS).glob("sub-*.lock"):
        try:
            with FileLock(path).acquire(blocking=False):
                pass
        except Timeout:
            raise InputError(
                f"A subject of {study.root} is in a sitting now, so its stimuli cannot change. "
                "Stop the sitting with Escape first. Nothing was changed."
            ) from None


def how_to_free(study: Study) -> str:
    """Say whose responses keep a study's stimuli from changing, and what would free it."""
    folders = sorted({path.relative_to(study.root).parts[0] for path in study.response_files()})
    named = ", ".join(folders[:5]) + (f" and {len(folders) - 5} more" if folders[5:] else "")
    return (
        f"The test responses in {named} keep the stimuli as they are, excluded or not. If those "
        f"were only try-outs, move {'those folders' if folders[1:] else 'that folder'} out of the "
        "study to free it, and try things with `eigenlips run --pilot`."
    )


def check_renaming(
    rename: Mapping[str, str] | None, ids: Iterable[str], source: object
) -> dict[str, str]:
    """Return new ids by the `id_key` of the old ones, which must be among a `source`'s `ids`."""
    new_ids = {id_key(old): check_id(new) for old, new in (rename or {}).items()}
    if unknown := set(new_ids) - set(map(id_key, ids)):
        raise InputError(f"There is no subject {min(unknown)} to rename in {source}. Check the id.")
    return new_ids
