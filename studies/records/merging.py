"""Bringing home the subjects who were run on a copy of the study, in another booth."""

import logging
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.stimuli.manifest import read_manifest
from eigenlips.storage.files import StrPath, inside, is_clutter, scratch_folder, sha256
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline import running as steps
from eigenlips.study.records.calibrations import merge_calibrations
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.events import (
    Event,
    add_events,
    checksum,
    copy_synced,
    sync_folder,
)
from eigenlips.study.records.participants import (
    CONSENT,
    HEADPHONE_CHECK,
    ParticipantRow,
    participants_file,
    read_participants,
    write_participants,
)
from eigenlips.study.records.private import merge_private
from eigenlips.study.records.subjects import (
    Subject,
    check_id,
    check_renaming,
    id_key,
    lookalike,
    subjects,
)
from eigenlips.vocabulary import fold

_log = logging.getLogger(__name__)


def merge_studies(
    study: Study | StrPath, booth: Study | StrPath, *, rename: Mapping[str, str] | None = None
) -> str:
    """Add to `study` every subject and trial that only its copy `booth` has.

    Nothing is added unless everything can be. The copy's online ids and sound levels come too.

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
        A line for each of the booth's sittings.
    """
    study, booth = as_study(study), as_study(booth)
    incoming = subjects(booth)
    refuse_conflicts(booth)
    new_ids = check_renaming(rename, (subject.id for subject in incoming), booth.root)
    with steps.locked(study), ExitStack() as holds:
        here = {_sitting(subject): subject for subject in subjects(study)}
        twins = {theirs: here.get(_sitting(theirs)) for theirs in incoming}
        ids = _match_people(study, twins, new_ids)
        for id_ in ids.values():
            holds.enter_context(Subject(study, id_).reserved())
        merges: list[Callable[[], str]] = []
        ahead: set[str] = set()  # those of whom the booth has more trials
        for theirs, twin in twins.items():
            ours = Subject(study, ids[theirs.id], theirs.session)
            _check_same_stimuli(theirs, study)
            if twin:
                further = _further_trials(twin, theirs)
                merges.append(partial(_extend, twin, theirs, further))
                if further:
                    ahead.add(theirs.id)
            elif ours in here.values():
                raise InputError(
                    f"Subject {ours} was begun apart in {study.root} and in {booth.root}. Move "
                    f"the folder of the sitting that you do not want, {ours.events_file.parent} or "
                    f"{theirs.events_file.parent}, out of its study. Nothing was merged."
                )
            else:
                merges.append(partial(_add, ours, theirs))
                ahead.add(theirs.id)
            if theirs.excluded and not ours.excluded:
                _log.warning(
                    "%s excludes subject %s, and %s does not.", booth.file, theirs.id, study.file
                )
        participants = _participants(study, booth, ids)
        merge_calibrations(study, booth)
        merge_private(study, booth, ids, ahead)
        write_participants(study, participants)
        return "\n".join(merge() for merge in merges) or f"{booth.root} has no subjects."


def _match_people(
    study: Study, twins: Mapping[Subject, Subject | None], new_ids: Mapping[str, str]
) -> dict[str, str]:
    """Return the id here of each of the booth's people. One sitting in common makes one person."""
    ids = {theirs.id: twin.id for theirs, twin in twins.items() if twin}
    for theirs in twins:
        if theirs.id not in ids:
            id_ = new_ids.get(id_key(theirs.id)) or check_id(theirs.id)
            if lookalike(study, id_) or id_key(id_) in map(id_key, ids.values()):
                raise InputError(
                    f"{theirs.folder} is another sitting than that of subject {id_} in "
                    f"{study.root}. If they are two people, give this one a free id with "
                    f"`--rename {theirs.id}=NEW`. Nothing was merged."
                )
            ids[theirs.id] = id_
    return ids


def _participants(study: Study, booth: Study, ids: Mapping[str, str]) -> dict[str, ParticipantRow]:
    """Return the cells of the booth's ``participants.tsv`` to take, by each person's id here.

    Of someone who is here already, only empty cells are filled. A newcomer may have a row too,
    which the lab wrote beforehand, or a try-out left.
    """
    ours, theirs = read_participants(study), read_participants(booth)
    asked = {CONSENT, HEADPHONE_CHECK, *(each.name for each in booth.settings.sitting.questions)}
    taken = {}
    for their_id, id_ in ids.items():
        here, there = ours.get(id_key(id_), {}), theirs.get(id_key(their_id), {})
        taken[id_] = {name: cell for name, cell in there.items() if cell and not here.get(name)}
        if lookalike(study, id_):
            continue
        for name, cell in there.items():
            if name in asked:
                taken[id_][name] = cell
            elif cell and here.get(name) and fold(cell) != fold(here[name]):
                raise InputError(
                    f"The {name} of subject {id_} is {here[name]!r} in {participants_file(study)}, "
                    f"but {cell!r} for sub-{their_id} in {participants_file(booth)}. Correct the "
                    "wrong one. Nothing was merged."
                )
    return taken


def _sitting(subject: Subject) -> str:
    plan = subject.plan()
    return plan.sitting_id if plan else f"{subject} {sha256(subject.events_file)}"


def _check_same_stimuli(theirs: Subject, study: Study) -> None:
    if plan := theirs.plan():
        theirs.done(plan)  # refuses a damaged file before it is copied
        seen = {(trial.stim_file, trial.sha256) for trial in plan.trials}
    else:
        seen = _stimuli(theirs.study)
    if theirs.has_answered and not seen <= _stimuli(study):
        raise InputError(
            f"{theirs.folder} was run on other stimuli than those of {study.root}, so they are two "
            "studies. Analyse them apart. Nothing was merged."
        )


def _stimuli(study: Study) -> set[tuple[str, str]]:
    manifest = read_manifest(study.manifest)
    return set(zip(manifest["stim_file"], manifest["sha256"], strict=True))


def _further_trials(ours: Subject, theirs: Subject) -> dict[int, Event]:
    """Return the trials that only their copy of a sitting has."""
    our_plan, their_plan = ours.plan(), theirs.plan()
    if our_plan is None or their_plan is None:
        return {}
    mine, other = ours.done(our_plan), theirs.done(their_plan)
    for trial in sorted(mine.keys() & other.keys()):
        if checksum(mine[trial]) != checksum(other[trial]):
            raise InputError(
                f"{ours.events_file} and {theirs.events_file} differ at trial {trial}: the "
                "sitting was resumed in both booths, or one file was edited. Move the subject's "
                "folder out of the study whose copy you do not want. Nothing was merged."
            )
    return {trial: event for trial, event in other.items() if trial not in mine}


def _add(ours: Subject, theirs: Subject) -> str:
    target = _own_folder(ours)
    if target.exists():  # it holds a later visit, or other data
        _copy_missing(theirs, target, ours.id)
    else:
        with scratch_folder(ours.study.root) as stage:
            _copy_missing(theirs, stage / "sitting", ours.id)
            target.parent.mkdir(parents=True, exist_ok=True)
            (stage / "sitting").rename(target)
    sync_folder(target.parent)
    return f"subject {theirs}: added" + ("" if ours.id == theirs.id else f" as {ours.id}")


def _extend(ours: Subject, theirs: Subject, events: Mapping[int, Event]) -> str:
    _copy_missing(theirs, _own_folder(ours), ours.id)
    ours.log_once(theirs.log_entries())
    if events and not ours.has_answered:  # so only their plan is final
        copy_synced(theirs.sidecar, ours.sidecar)
    if not events or not (plan := ours.plan()):
        return f"subject {ours}: nothing new"
    add_events(ours.events_file, plan.columns, ours.done(plan), events)
    return f"subject {ours}: {len(events)} more trials"


def _own_folder(subject: Subject) -> Path:
    """Return the folder that is merged with a sitting. The first takes the person's other data."""
    return subject.folder if subject.session == 1 else subject.events_file.parent


def _copy_missing(theirs: Subject, folder: Path, new_id: str) -> None:
    own = _own_folder(theirs)
    others = {_own_folder(visit) for visit in theirs.visits() if visit.session > theirs.session}
    for path in sorted(own.rglob("*")):
        if is_clutter(path.name) or others.intersection(path.parents):
            continue
        relative = path.relative_to(own)
        source = inside(own, str(relative), named_in=own)
        renamed = relative.with_name(path.name.replace(f"sub-{theirs.id}_", f"sub-{new_id}_", 1))
        target = inside(folder, str(renamed), named_in=folder)
        if source.is_file() and not target.exists():
            copy_synced(source, target)
