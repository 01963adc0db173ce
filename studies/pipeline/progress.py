"""What is done, what is out of date, and what comes next."""

from dataclasses import dataclass

from eigenlips.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.graph import BUILD, STEPS
from eigenlips.study.pipeline.stamps import (
    Known,
    changed_recordings,
    forbidden_changes,
    load_stamp,
    why_outdated,
)
from eigenlips.study.records.responses import subject_progress
from eigenlips.study.records.subjects import Subject


@dataclass(frozen=True)
class Status:
    """The state of a study. ``print`` shows it as `eigenlips status` does."""

    steps: dict[str, str]
    """``done``, ``not done``, or ``out of date`` with the reason."""
    subjects: list[tuple[str, int, int]]
    """Each subject, with the trials done and the trials in all."""
    excluded: list[str]
    notes: list[str]
    next: str

    def __str__(self) -> str:
        lines = [f"{name:<10} {state}" for name, state in self.steps.items()]
        lines += ["", *([] if self.subjects else ["No subject has begun."])]
        lines += [
            f"subject {subject}: {done} of {total} trials{', finished' if done == total else ''}"
            + (" (excluded)" if subject in self.excluded else "")
            for subject, done, total in self.subjects
        ]
        return "\n".join([*lines, "", *self.notes, f"Next: {self.next}"])


def status(study: Study | StrPath) -> Status:
    """Look at a study, changing nothing."""
    study = as_study(study)
    steps: dict[str, str] = {}
    known: Known = {}
    for name, step in STEPS.items():
        reason = why_outdated(study, name, known)
        waiting = [need for need in step.needs if steps[need] != "done"]
        if reason is None and waiting:
            reason = f"it follows {waiting[0]}"
        steps[name] = {None: "done", "not done": "not done"}.get(reason, f"out of date: {reason}")
    subjects = subject_progress(study)
    excluded = [subject for subject, _, _ in subjects if Subject(study, subject).excluded]
    unfinished = [id_ for id_, done, total in subjects if done < total and id_ not in excluded]
    return Status(steps, subjects, excluded, _notes(study), _next(study, steps, unfinished))


def _notes(study: Study) -> list[str]:
    notes = []
    if not study.recordings.exists():
        notes.append(f"The recordings are not at {study.recordings}. Sittings do not need them.")
    if study.response_files():
        notes.append("A subject has begun, so the stimuli can no longer change.")
        stamp = load_stamp(study, "import")
        if stamp.finished and (change := changed_recordings(study, stamp)):
            notes.append(f"The study keeps the recordings as they were, although {change}.")
    return notes


def _next(study: Study, steps: dict[str, str], unfinished: list[str]) -> str:
    if forbidden_changes(study):
        return "put the changed settings back in study.toml, or make a new study."
    if unfinished and steps["stimuli"] == "done":
        return f"`eigenlips run STUDY --subject {unfinished[0]}` resumes that sitting."
    if any(steps[name] != "done" for name in BUILD):
        return "`eigenlips build STUDY`."
    return f"run a subject with `eigenlips run STUDY --subject ID`, or read {study.report}"
