"""People's responses as a trial table, and how far each has come."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

from eigenlips.conditions import FACTORS
from eigenlips.errors import InputError
from eigenlips.experiments.procedure import TRACK_COLUMNS, track_cells, track_levels
from eigenlips.storage.files import StrPath
from eigenlips.storage.tables import TRIAL_COLUMNS, parse_number, read_rows
from eigenlips.study.folder import Study, as_study
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.corrections import HOW_TO_CORRECT, check_corrections, correct
from eigenlips.study.records.events import Event, answered_words, checksum, read_events
from eigenlips.study.records.participants import CONSENT, read_participants
from eigenlips.study.records.subjects import Plan, Subject, id_key, subjects
from eigenlips.vocabulary import fold

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)
_TYPES = {
    **dict.fromkeys(TRIAL_COLUMNS, str),
    **{"session": int, "trial": int, "stim_file": str, "response_time": float},
    **dict.fromkeys(("timing_fault", "repeated", "edited", "finished", "excluded"), bool),
}
_WHERE_USED = ("online", "confidence", *TRACK_COLUMNS, "practice", "training_block")
_TAKEN = {*_TYPES, *_WHERE_USED, *FACTORS}
_TAKEN |= {"talker", "synthetic", "correct", "chance", "slots", "n_choices", "clip"}
"""Names that a column of ``participants.tsv`` cannot keep in a trial table."""


def subject_progress(study: Study | StrPath, *, session: int = 1) -> list[tuple[str, int, int]]:
    """Say how far each subject has come.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    session : int
        At which visit.

    Returns
    -------
    list of (str, int, int)
        Each subject's id, trials done and trials in all. Practice is not counted.
    """
    visits = visit_progress(as_study(study))
    return [(visit.id, done, total) for visit, done, total in visits if visit.session == session]


def visit_progress(study: Study) -> list[tuple[Subject, int, int]]:
    """Return every sitting that has begun, with its trials done and its trials in all."""
    progress = []
    for subject in subjects(study):
        done, total = _trials(subject, subject.plan())
        progress.append((subject, len(done), total))
    return progress


def read_responses(study: Study | StrPath, *, practice: bool = False) -> pd.DataFrame:
    """Read every person's trials, with the study's ``[corrections]``.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    practice : bool
        Whether to read the trials of practice and training, in place of the test's. They have the
        columns ``practice`` and ``training_block``, which is 0 before the training.

    Returns
    -------
    DataFrame
        A trial table, with the further columns ``session``, ``trial``, ``stim_file`` and
        ``response_time``, and the flags ``timing_fault``, ``repeated``, ``edited`` (the line was
        changed after the sitting), ``finished`` (the subject did every trial of that session) and
        ``excluded`` (``[sitting] excluded`` lists the subject). Where the study has them, there
        are the flag ``online``, ``confidence``, the columns of adaptive tracks, and those of
        ``participants.tsv``.
    """
    import pandas as pd

    study = as_study(study)
    everyone = subjects(study)
    refuse_conflicts(study)
    check_corrections(study)
    for name in study.settings.sitting.excluded:
        if id_key(name) not in {id_key(subject.id) for subject in everyone}:
            _log.warning("[sitting] excluded lists %r, who is no subject of this study.", name)
    read = _practice_rows if practice else _test_rows
    rows = [row for subject in everyone for row in read(subject)]
    used = [name for name in _WHERE_USED if any(name in row for row in rows)]
    trials = pd.DataFrame(rows, columns=[*_TYPES, *used]).astype(_TYPES)
    if "online" in trials:
        trials["online"] = trials["online"].notna()
    trials = _with_participants(trials, study)
    return correct(trials, study.settings.corrections).reset_index(drop=True)


def _with_participants(trials: pd.DataFrame, study: Study) -> pd.DataFrame:
    from eigenlips.analysis.trials.flags import flag_of

    people = read_participants(study)
    keys = trials["subject"].map(id_key)
    if people and (unlisted := sorted(set(trials["subject"][~keys.isin(people)]))):
        _log.warning("participants.tsv has no row for subject %s.", ", ".join(unlisted))
    columns = {}
    for name in next(iter(people.values()), {}):
        spellings: dict[str, str] = {}  # so that Deaf and deaf are one group
        cells = {k: spellings.setdefault(fold(row[name]), row[name]) for k, row in people.items()}
        if name != CONSENT:
            is_taken = name in _TAKEN or flag_of(name) == "practice"
            columns[f"participant_{name}" if is_taken else name] = keys.map(cells).fillna("")
    return trials.assign(**columns)


def _test_rows(subject: Subject) -> list[dict[str, object]]:
    plan = subject.plan()
    done, total = _trials(subject, plan)
    targets = _targets(subject, plan)
    for trial, event in done.items():
        _check_target(subject, trial, event, targets[event["stim_file"]])
    edited = [n for n, e in done.items() if "checksum" in e and e["checksum"] != checksum(e)]
    if edited:
        _log.warning(
            "%s was edited after the sitting, at trial %s. Those responses are taken as they now "
            "stand, without their response times.",
            subject.events_file,
            ", ".join(map(str, edited)),
        )
    if removed := sorted(set(range(1, max(done, default=0))) - set(done)):
        _log.warning(
            "%s has lost trial %s, so the subject counts as unfinished.",
            subject.events_file,
            ", ".join(map(str, removed)),
        )
    levels = track_levels(plan.trials if plan else ())
    person = _person(subject, plan) | {"finished": len(done) >= total}
    rows = []
    for trial, event in done.items():
        row = person | _answer(event) | {"trial": trial, "target": targets[event["stim_file"]]}
        if trial in edited:
            row |= {"edited": True, "response_time": math.nan}
        if plan:
            row |= track_cells(plan.trial_of(event), levels, plan.settings)
        rows.append(row)
    return rows


def _practice_rows(subject: Subject) -> list[dict[str, object]]:
    plan = subject.plan()
    if plan is None:
        return []
    levels = track_levels(plan.practice)
    person = _person(subject, plan) | {"finished": len(subject.done(plan)) == plan.n_trials}
    return [
        person
        | _answer(entry)
        | {"trial": trial.number, "target": trial.target}
        | {"practice": True, "training_block": trial.training_block}
        | track_cells(trial, levels, plan.settings)
        for trial, entry in subject.practised(plan)
    ]


def _person(subject: Subject, plan: Plan | None) -> dict[str, object]:
    cells = {
        "subject": subject.id,
        "session": subject.session,
        "observer": "human",
        "excluded": subject.excluded,
    }
    return cells | {"online": True} if plan and plan.online else cells


def _answer(event: Mapping[str, str]) -> dict[str, object]:
    """Return the cells of a trial table that a line gives."""
    cells: dict[str, object] = {name: event[name] for name in ("condition", "item", "stim_file")}
    if "confidence" in event:
        cells["confidence"] = parse_number(event["confidence"])
    return cells | {
        "response": " ".join(answered_words(event)),
        "response_time": parse_number(event.get("response_time", "")),
        "timing_fault": parse_number(event.get("timing_fault", "")) > 0,
        "repeated": parse_number(event.get("repeated", "")) > 0,
        "edited": False,
    }


def _trials(subject: Subject, plan: Plan | None) -> tuple[dict[int, Event], int]:
    """Return a subject's lines by trial number, and the number of trials in the sitting."""
    if plan:
        return subject.done(plan), plan.n_trials
    if subject.has_answered and subject.study.settings.sitting.adaptive.factor:
        raise InputError(
            f"{subject.sidecar} is missing, and adaptive trials cannot be read without it. Restore "
            "it from a backup, or move that subject's folder out of the study."
        )
    # No sidecar: the file came alone, or from another program. The manifest describes its trials.
    manifest = _manifest(subject.study)
    known = {row["stim_file"]: row for row in manifest}
    done: dict[int, Event] = {}
    for line, event in read_events(subject.events_file).items():
        if event["stim_file"] not in known:
            raise InputError(
                f"{subject.events_file}, line {line}, names {event['stim_file']!r}, which is not "
                f"in {subject.study.manifest}. Move the subject to the study that it came from."
            )
        facts = {name: known[event["stim_file"]][name] for name in ("condition", "item")}
        done[len(done) + 1] = event | facts
    return done, sum(row.get("list", "") in ("", "0") for row in manifest)


def _targets(subject: Subject, plan: Plan | None) -> dict[str, str]:
    """Return the target of each stimulus file, as it was when the subject began."""
    if plan:
        return {trial.stim_file: trial.target for trial in plan.trials}
    return {row["stim_file"]: row["target"] for row in _manifest(subject.study)}


def _check_target(subject: Subject, trial: int, event: Event, planned: str) -> None:
    """Refuse a target that was changed in one subject's file, where it would rescore no other."""
    settings, item, written = subject.study.settings, event["item"], event["target"]
    corrections = settings.corrections
    if written == planned or subject.excluded or item in corrections.dropped:
        return
    spelt = " ".join(map(settings.vocabulary.spell, written.split()))
    same_number = parse_number(written) == parse_number(planned)  # a spreadsheet's 7 for 07
    if spelt not in (planned, corrections.targets.get(item)) and not same_number:
        raise InputError(
            f"{subject.events_file} gives trial {trial} the target {written!r}, but its item was "
            f"labelled {planned!r}. Put that back. {HOW_TO_CORRECT}, which rescores everyone: "
            f'targets = {{"{item}" = "{written}"}}'
        )


def _manifest(study: Study) -> list[dict[str, str]]:
    names, rows = read_rows(study.manifest, ("stim_file", "condition", "item", "target"))
    return [dict(zip(names, cells, strict=True)) for _, cells in rows]
