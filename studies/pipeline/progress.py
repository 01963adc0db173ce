"""What is done, what is out of date, and what comes next."""

from dataclasses import dataclass

from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.graph import BUILD, STEPS
from eigenlips.study.pipeline.stamps import (
    Known,
    forbidden_changes,
    passed_over,
    why_outdated,
)
from eigenlips.study.records.conflicts import find_conflicts
from eigenlips.study.records.responses import visit_progress
from eigenlips.study.records.subjects import Subject, how_to_free


@dataclass(frozen=True, repr=False)
class Status:
    """The state of a study. It shows itself as ``eigenlips status`` does.

    Attributes
    ----------
    steps : dict of str to str
        For each step, ``done``, ``not done``, or ``out of date`` with the reason.
    subjects : list of (str, int, int)
        Each subject, with the trials done and the trials in all at the first visit.
    later_visits : list of (str, int, int, int)
        The same for each later visit, with its session after the id.
    excluded : list of str
        Those of them who are left out of the analysis.
    notes : list of str
        What else the experimenter should know.
    next : str
        What to do next.
    """

    steps: dict[str, str]
    subjects: list[tuple[str, int, int]]
    later_visits: list[tuple[str, int, int, int]]
    excluded: list[str]
    notes: list[str]
    next: str

    def __repr__(self) -> str:
        lines = [f"{name:<10} {state}" for name, state in self.steps.items()]
        lines.append("")
        visits = [(subject, 1, done, total) for subject, done, total in self.subjects]
        for subject, session, done, total in sorted(visits + self.later_visits):
            who = subject if session == 1 else f"{subject}, session {session}"
            line = f"subject {who}: {done} of {total} trials"
            if done == total:
                line += ", finished"
            if subject in self.excluded:
                line += " (excluded)"
            lines.append(line)
        if not self.subjects and not self.later_visits:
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
    visits = visit_progress(study)
    subjects = [(v.id, done, total) for v, done, total in visits if v.session == 1]
    later = [(v.id, v.session, done, total) for v, done, total in visits if v.session > 1]
    excluded = sorted({visit.id for visit, _, _ in visits if visit.excluded})
    unfinished = [visit for visit, done, total in visits if done < total and _can_resume(visit)]
    conflicts = find_conflicts(study)
    notes = [*_notes(study), *map(str, conflicts)]
    next_step = _next(study, steps, unfinished)
    if any(conflict.n_unknown and not conflict.subject.excluded for conflict in conflicts):
        next_step = "keep one of the two events files."
    return Status(steps, subjects, later, excluded, notes, next_step)


def _can_resume(visit: Subject) -> bool:
    plan = visit.plan()
    return not visit.excluded and not (plan and plan.online)


def _notes(study: Study) -> list[str]:
    notes = []
    if not study.recordings.exists():
        notes.append(f"The recordings are not at {study.recordings}. Sittings do not need them.")
    if forbidden_changes(study):
        notes.append(how_to_free(study))
    elif study.response_files():
        notes.append("A subject has answered, so the stimuli can no longer change.")
    if change := passed_over(study):
        notes.append(change)
    return notes


def _next(study: Study, steps: dict[str, str], unfinished: list[Subject]) -> str:
    if forbidden_changes(study):
        return "put the changed settings back in study.toml, or make a new study."
    if unfinished and steps["stimuli"] == "done":
        visit = unfinished[0]
        session = f" --session {visit.session}" if visit.session > 1 else ""
        return f"`eigenlips run STUDY --subject {visit.id}{session}` resumes that sitting."
    if any(steps[name] != "done" for name in BUILD):
        return "`eigenlips build STUDY`."
    return f"run a subject with `eigenlips run STUDY --subject ID`, or read {study.report}"
