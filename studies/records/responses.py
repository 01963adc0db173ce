"""People's responses as a trial table, and how far each has come."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.corrections import HOW_TO_CORRECT, check_corrections, correct
from eigenlips.study.records.events import MISSING, Event, checksum, read_events
from eigenlips.study.records.subjects import Subject, id_key, subjects
from eigenlips.tables import TRIAL_COLUMNS, parse_number, read_rows

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)
_TYPES = {
    **dict.fromkeys(TRIAL_COLUMNS, str),
    **{"trial": int, "stim_file": str, "response_time": float},
    **dict.fromkeys(("timing_fault", "repeated", "edited", "finished", "excluded"), bool),
}


def subject_progress(study: Study | StrPath) -> list[tuple[str, int, int]]:
    """Say how far each subject has come.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.

    Returns
    -------
    list of (str, int, int)
        Each subject's id, trials done and trials in all. Practice is not counted.
    """
    progress = []
    for subject in subjects(as_study(study)):
        done, total = _trials(subject)
        progress.append((subject.id, len(done), total))
    return progress


def read_responses(study: Study | StrPath) -> pd.DataFrame:
    """Read every person's trials, without practice, and with the study's ``[corrections]``.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.

    Returns
    -------
    DataFrame
        A trial table, with the further columns ``trial``, ``stim_file`` and ``response_time``,
        and the flags ``timing_fault``, ``repeated``, ``edited`` (the line was changed after the
        sitting), ``finished`` (the subject did every trial) and ``excluded``
        (``[sitting] excluded`` lists the subject).
    """
    import pandas as pd

    study = as_study(study)
    everyone = subjects(study)
    refuse_conflicts(study)
    check_corrections(study)
    for name in study.settings.sitting.excluded:
        if id_key(name) not in {id_key(subject.id) for subject in everyone}:
            _log.warning("[sitting] excluded lists %r, who is no subject of this study.", name)
    rows = [row for subject in everyone for row in _rows(subject)]
    trials = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    return correct(trials, study.settings.corrections).reset_index(drop=True)


def _rows(subject: Subject) -> list[dict[str, object]]:
    done, total = _trials(subject)
    targets = _targets(subject)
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
    facts = {
        "subject": subject.id,
        "observer": "human",
        "finished": len(done) >= total,
        "excluded": subject.excluded,
    }
    return [
        {
            **event,
            **facts,
            "trial": trial,
            "target": targets[event["stim_file"]],
            "response": "" if event["response"] == MISSING else event["response"],
            "response_time": parse_number(
                "" if trial in edited else event.get("response_time", "")
            ),
            "timing_fault": parse_number(event.get("timing_fault", "")) > 0,
            "repeated": parse_number(event.get("repeated", "")) > 0,
            "edited": trial in edited,
        }
        for trial, event in done.items()
    ]


def _trials(subject: Subject) -> tuple[dict[int, Event], int]:
    """Return a subject's lines by trial number, and the number of trials in the sitting."""
    if plan := subject.plan():
        return subject.done(plan), len(plan.trials)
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


def _targets(subject: Subject) -> dict[str, str]:
    """Return the target of each stimulus file, as it was when the subject began."""
    if plan := subject.plan():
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
