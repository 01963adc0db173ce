"""Bringing home the subjects who were run on a copy of the study, in another booth."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.files import StrPath, inside, is_clutter, scratch_folder, sha256
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline import running as steps
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.events import (
    Event,
    append_event,
    append_synced,
    checksum,
    copy_synced,
    sync_folder,
    tidy_events,
)
from eigenlips.study.records.subjects import Subject, check_id, id_key, lookalike, subjects

_log = logging.getLogger(__name__)


def merge_studies(
    study: Study | StrPath, booth: Study | StrPath, *, rename: Mapping[str, str] | None = None
) -> str:
    """Add to `study` every subject and trial that only its copy `booth` has.

    Nothing is added unless everything can be.

    Parameters
    ----------
    study : Study or path
        The study that gets the subjects.
    booth : Study or path
        A copy of it in which subjects were run. It is only read.
    rename : dict of str to str, optional
        New ids for the booth's subjects, for when two people were given one id.

    Returns
    -------
    str
        A line for each of the booth's subjects.
    """
    study, booth = as_study(study), as_study(booth)
    new_ids = {id_key(old): check_id(new) for old, new in (rename or {}).items()}
    incoming = subjects(booth)
    refuse_conflicts(booth)
    for unknown in set(new_ids) - {id_key(subject.id) for subject in incoming}:
        raise InputError(f"{booth.root} has no subject {unknown} to rename. Check the id.")
    with steps.locked(study), ExitStack() as holds:
        here = {_sitting(subject): subject for subject in subjects(study)}
        merges: dict[str, Callable[[], str]] = {}
        for theirs in incoming:
            twin = here.get(_sitting(theirs))
            ours = twin or Subject(study, new_ids.get(id_key(theirs.id)) or check_id(theirs.id))
            if id_key(ours.id) in merges or (not twin and lookalike(study, ours.id)):
                raise InputError(
                    f"{theirs.folder} is another sitting than that of subject {ours.id} in "
                    f"{study.root}. If they are two people, give this one a free id with "
                    f"`--rename {theirs.id}=NEW`. Nothing was merged."
                )
            holds.enter_context(ours.reserved())
            _check_same_stimuli(theirs, study)
            merges[id_key(ours.id)] = (
                partial(_extend, ours, theirs, _further_trials(ours, theirs))
                if twin
                else partial(_add, ours, theirs)
            )
            if theirs.excluded and not ours.excluded:
                _log.warning(
                    "%s excludes subject %s, and %s does not.", booth.file, theirs.id, study.file
                )
        return "\n".join(merge() for merge in merges.values()) or f"{booth.root} has no subjects."


def _sitting(subject: Subject) -> str:
    plan = subject.plan()
    return plan.sitting_id if plan else f"{subject.id} {sha256(subject.events_file)}"


def _check_same_stimuli(theirs: Subject, study: Study) -> None:
    if plan := theirs.plan():
        theirs.done(plan)  # refuses a damaged file before it is copied
        seen = {(trial.stim_file, trial.sha256) for trial in plan.trials}
    else:
        seen = _stimuli(theirs.study)
    if not seen <= _stimuli(study):
        raise InputError(
            f"{theirs.folder} was run on other stimuli than those of {study.root}, so they are two "
            "studies. Analyse them apart. Nothing was merged."
        )


def _stimuli(study: Study) -> set[tuple[str, str]]:
    manifest = read_manifest(study.manifest)
    return set(zip(manifest["stim_file"], manifest["sha256"], strict=True))


def _further_trials(ours: Subject, theirs: Subject) -> list[Event]:
    """Return the trials that only their copy of a sitting has."""
    plan = ours.plan()
    if plan is None:
        return []
    mine, other = ours.done(plan), theirs.done(plan)
    for trial in sorted(mine.keys() & other.keys()):
        if checksum(mine[trial]) != checksum(other[trial]):
            raise InputError(
                f"{ours.events_file} and {theirs.events_file} differ at trial {trial}: the "
                "sitting was resumed in both booths, or one file was edited. Move the subject's "
                "folder out of the study whose copy you do not want. Nothing was merged."
            )
    return [event for trial, event in other.items() if trial not in mine]


def _add(ours: Subject, theirs: Subject) -> str:
    with scratch_folder(ours.study.root) as stage:
        folder = stage / "subject"
        _copy_missing(theirs, folder, ours.id)
        folder.rename(ours.folder)
    sync_folder(ours.study.root)
    return f"subject {theirs.id}: added" + ("" if ours.id == theirs.id else f" as {ours.id}")


def _extend(ours: Subject, theirs: Subject, events: list[Event]) -> str:
    _copy_missing(theirs, ours.folder, ours.id)
    if theirs.log_file.exists():
        known = set(ours.log_file.read_bytes().splitlines())
        for line in theirs.log_file.read_bytes().splitlines():
            if line not in known:
                append_synced(ours.log_file, "\n" + line.decode(errors="replace"))
    if not events or not (plan := ours.plan()):
        return f"subject {ours.id}: nothing new"
    tidy_events(ours.events_file, ours.done(plan).values())
    for event in events:
        append_event(ours.events_file, event)
    return f"subject {ours.id}: {len(events)} more trials"


def _copy_missing(theirs: Subject, folder: Path, new_id: str) -> None:
    for path in sorted(theirs.folder.rglob("*")):
        if is_clutter(path.name):
            continue
        relative = path.relative_to(theirs.folder)
        source = inside(theirs.folder, str(relative), named_in=theirs.folder)
        renamed = relative.with_name(path.name.replace(f"sub-{theirs.id}_", f"sub-{new_id}_", 1))
        target = inside(folder, str(renamed), named_in=folder)
        if source.is_file() and not target.exists():
            copy_synced(source, target)
