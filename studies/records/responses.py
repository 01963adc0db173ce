"""People's responses as a trial table, and how far each has come."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from eigenlips.errors import InputError
from eigenlips.study.folder import Study
from eigenlips.study.records.events import MISSING, Event, checksum, number, read_events
from eigenlips.study.records.subjects import Subject, id_key, subjects
from eigenlips.tables import TRIAL_COLUMNS, read_rows

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger(__name__)
_TYPES = {
    **dict.fromkeys(TRIAL_COLUMNS, str),
    **{"trial": int, "stim_file": str, "response_time": float},
    **dict.fromkeys(("timing_fault", "repeated", "edited", "finished", "excluded"), bool),
}


def subject_progress(study: Study) -> list[tuple[str, int, int]]:
    """Return each subject's id, trials done and trials in all. Practice is not counted."""
    trials = {subject.id: _trials(subject) for subject in subjects(study)}
    return [(subject, len(done), total) for subject, (done, total) in trials.items()]


def read_responses(study: Study) -> pd.DataFrame:
    """Return every person's trials, without practice, as a trial table.

    Further columns: ``trial``, ``stim_file``, ``response_time``, and the flags ``timing_fault``,
    ``repeated``, ``edited`` (the line was changed after the sitting), ``finished`` (the subject
    did every trial) and ``excluded`` (``[sitting] excluded`` lists the subject).
    """
    import pandas as pd

    everyone = subjects(study)
    for name in study.settings.sitting.excluded:
        if id_key(name) not in {id_key(subject.id) for subject in everyone}:
            _log.warning("[sitting] excluded lists %r, who is no subject of this study.", name)
    rows = [row for subject in everyone for row in _rows(subject)]
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)


def _rows(subject: Subject) -> list[dict[str, object]]:
    done, total = _trials(subject)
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
            "response": "" if event["response"] == MISSING else event["response"],
            "response_time": number("" if trial in edited else event.get("response_time", "")),
            "timing_fault": number(event.get("timing_fault", "")) > 0,
            "repeated": number(event.get("repeated", "")) > 0,
            "edited": trial in edited,
        }
        for trial, event in done.items()
    ]


def _trials(subject: Subject) -> tuple[dict[int, Event], int]:
    """Return a subject's lines by trial number, and the number of trials in the sitting."""
    if plan := subject.plan():
        return subject.done(plan), len(plan.trials)
    # No sidecar: the file came alone, or from another program. The manifest describes its trials.
    names, rows = read_rows(subject.study.manifest, ("stim_file", "condition", "item", "target"))
    manifest = [dict(zip(names, cells, strict=True)) for _, cells in rows]
    known = {row["stim_file"]: row for row in manifest}
    done: dict[int, Event] = {}
    for line, event in read_events(subject.events_file).items():
        if event["stim_file"] not in known:
            raise InputError(
                f"{subject.events_file}, line {line}, names {event['stim_file']!r}, which is not "
                f"in {subject.study.manifest}. Move the subject to the study that it came from."
            )
        facts = {name: known[event["stim_file"]][name] for name in ("condition", "item", "target")}
        done[len(done) + 1] = event | facts
    return done, sum(row.get("list", "") in ("", "0") for row in manifest)
