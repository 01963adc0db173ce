"""What is done, what is out of date, and what comes next."""

from dataclasses import dataclass

from eigenlips.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.graph import BUILD, STEPS
from eigenlips.study.pipeline.stamps import (
    Known,
    forbidden_changes,
    passed_over,
    why_outdated,
)
from eigenlips.study.records.conflicts import find_conflicts
from eigenlips.study.records.responses import subject_progress
from eigenlips.study.records.subjects import Subject


@dataclass(frozen=True, repr=False)
class Status:
    """The state of a study. It shows itself as ``eigenlips status`` does.

    Attributes
    ----------
    steps : dict of str to str
        For each step, ``done``, ``not done``, or ``out of date`` with the reason.
    subjects : list of (str, int, int)
        Each subject, with the trials done and the trials in all.
    excluded : list of str
        Those of them who are left out of the analysis.
    notes : list of str
        What else the experimenter should know.
    next : str
        What to do next.
    """

    steps: dict[str, str]
    subjects: list[tuple[str, int, int]]
    excluded: list[str]
    notes: list[str]
    next: str

    def __repr__(self) -> str:
        lines = [f"{name:<10} {state}" for name, state in self.steps.items()]
        lines.append("")
        for subject, done, total in self.subjects:
            line = f"subject {subject}: {done} of {total} trials"
            if done == total:
                line += ", finished"
            if subject in self.excluded:
                line += " (excluded)"
            lines.append(line)
        if not self.subjects:
            lines.append("No subject has begun.")
        return "\n".join([*lines, "", *self.notes, f"Next: {self.next}"])


def status(study: Study | StrPath) -> Status:
    """Look at a study, changing nothing.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.

    Returns
    -------
    Status
        What is done, what is out of date and why, and what comes next.

    Examples
    --------
    >>> status("demo").steps["stimuli"]
    'done'
    """
    study = as_study(study)
    steps: dict[str, str] = {}
    known: Known = {}
    for name, step in STEPS.items():
        reason = why_outdated(study, name, known)
        waiting = [need for need in step.needs if steps[need] != "done"]
        if reason is None and waiting:
            reason = f"it follows {waiting[0]}"
        if reason is None:
            steps[name] = "done"
        else:
            steps[name] = reason if reason == "not done" else f"out of date: {reason}"
    subjects = subject_progress(study)
    excluded = [subject for subject, _, _ in subjects if Subject(study, subject).excluded]
    unfinished = [id_ for id_, done, total in subjects if done < total and id_ not in excluded]
    conflicts = find_conflicts(study)
    notes = [*_notes(study), *map(str, conflicts)]
    if any(conflict.n_unknown and not conflict.subject.excluded for conflict in conflicts):
        return Status(steps, subjects, excluded, notes, "keep one of the two events files.")
    return Status(steps, subjects, excluded, notes, _next(study, steps, unfinished))


def _notes(study: Study) -> list[str]:
    notes = []
    if not study.recordings.exists():
        notes.append(f"The recordings are not at {study.recordings}. Sittings do not need them.")
    if study.response_files():
        notes.append("A subject has begun, so the stimuli can no longer change.")
    if change := passed_over(study):
        notes.append(change)
    return notes


def _next(study: Study, steps: dict[str, str], unfinished: list[str]) -> str:
    if forbidden_changes(study):
        return "put the changed settings back in study.toml, or make a new study."
    if unfinished and steps["stimuli"] == "done":
        return f"`eigenlips run STUDY --subject {unfinished[0]}` resumes that sitting."
    if any(steps[name] != "done" for name in BUILD):
        return "`eigenlips build STUDY`."
    return f"run a subject with `eigenlips run STUDY --subject ID`, or read {study.report}"
