"""The plan that a sitting is given, and all that is refused before its window opens."""

import shutil
import time
import uuid
from collections.abc import Iterable

import pandas as pd

from eigenlips.errors import InputError
from eigenlips.experiments.instructions import FIRST_INSTRUCTIONS, default_instructions
from eigenlips.experiments.orders import choose_list, count_lists, list_rows
from eigenlips.experiments.planning import plan_practice, plan_test
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Trial
from eigenlips.storage.files import inside, sha256
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.graph import SEEN
from eigenlips.study.pipeline.stamps import (
    changed_settings,
    forbidden_changes,
    is_current,
    load_stamp,
)
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.seen import read_unedited
from eigenlips.study.records.subjects import Plan, Subject, how_to_free, lookalike, subjects
from eigenlips.study.sound_inputs import has_sound

_SPARE_BYTES = 5_000_000
_BYTES_A_TRIAL = 5_000


def prepare_plan(person: Subject) -> Plan:
    """Return the plan to go on with, if the sitting can go ahead.

    It is the stored one once a test trial has been answered. Until then it follows the study.
    """
    _check_identity(person)
    refuse_conflicts(person.study, person.folder.name)
    plan = person.plan()
    if plan and plan.online:
        raise InputError(
            f"Subject {person} sat online, so a booth cannot go on with that sitting. For a later "
            "visit of the same person, add `--session 2`."
        )
    if not person.has_answered:
        same_sitting = plan.model_dump(include={"sitting_id", "began"}) if plan else {}
        plan = new_plan(person).model_copy(update=same_sitting)
    elif plan is None:
        raise InputError(
            f"Subject {person} has responses, but {person.sidecar} is missing, so the "
            "sitting cannot be resumed. Restore that file, or give a new person a new id."
        )
    elif plan.has_sound and not has_sound(person.study):
        raise InputError(
            f"Subject {person} began with sound, and {person.study.file} no longer has any. Put "
            "its conditions back."
        )
    elif len(person.done(plan)) == plan.n_trials:
        next_session = max(visit.session for visit in person.visits()) + 1
        raise InputError(
            f"Subject {person} has finished all {plan.n_trials} trials already "
            f"({person.events_file}). Give a new person a new id. For a later visit of the same "
            f"person, add `--session {next_session}`."
        )
    check_stimuli(person.study, (*plan.practice, *plan.trials))
    free = shutil.disk_usage(person.study.root).free
    if free < (needed := _SPARE_BYTES + _BYTES_A_TRIAL * plan.n_trials):
        raise InputError(
            f"The disk that holds {person.study.root} is full: it has {free / 1e6:.1f} MB free, "
            f"and a sitting needs {needed / 1e6:.1f} MB. Make room on it."
        )
    return plan


def new_plan(person: Subject) -> Plan:
    """Return the plan that a sitting would be given now. Nothing is stored."""
    study, settings = person.study, person.study.settings
    manifest, practice = stimuli_to_show(study)
    sitting = sitting_settings(study)
    list_number = _list_number(person, count_lists(manifest))
    practice = list_rows(practice, list_number)
    seed, session = settings.seed, person.session
    return Plan(
        sitting_id=uuid.uuid4().hex,
        began=time.time(),
        seed=seed,
        list_number=list_number,
        settings=sitting,
        vocabulary=settings.vocabulary,
        practice=plan_practice(practice, sitting, seed=seed, subject=person.id, session=session),
        trials=plan_test(
            manifest,
            sitting,
            seed=seed,
            subject=person.id,
            list_number=list_number,
            session=session,
            seen=_items_seen(person),
        ),
        has_sound=has_sound(study),
    )


def stimuli_to_show(study: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the rows of the test and of any practice, if a new subject may be shown them."""
    settings = study.settings
    if not study.response_files() and _stale(study):
        raise InputError(
            f"The stimuli of {study.root} are missing, changed, or older than its settings or "
            "recordings. `eigenlips status` says which; run `eigenlips stimuli` on it first."
        )
    manifest = read_unedited(study, study.manifest)
    if unknown := set(" ".join(manifest["target"]).split()) - set(settings.vocabulary.words):
        raise InputError(
            f"The stimuli say {min(unknown)!r}, which is no longer in the vocabulary of "
            f"{study.file}, so a subject could not answer it. Put the vocabulary back."
        )
    if changed := forbidden_changes(study):  # they say what is heard, asked and tracked
        raise InputError(
            f"{study.file} has changed since subjects saw the stimuli: {'; '.join(changed)}. Put "
            f"that back before another sitting. {how_to_free(study)}"
        )
    if not (settings.sitting.practice or settings.sitting.training.blocks):
        return manifest, manifest[:0]
    practice = read_unedited(study, study.practice)
    return manifest, correct(practice, settings.corrections)  # or the feedback would be wrong


def sitting_settings(study: Study) -> SittingSettings:
    """Return ``[sitting]`` as a plan holds it: with its instructions and its filter written out."""
    settings = study.settings
    instructions = settings.sitting.text.instructions
    # A study that began with the first version's words keeps them, so that all are told alike.
    if instructions is None or (instructions == FIRST_INSTRUCTIONS and not _began_so(study)):
        n_words = len(settings.response_set)
        instructions = default_instructions(settings.stimuli.crossed, settings.vocabulary, n_words)
    text = settings.sitting.text.model_copy(update={"instructions": instructions})
    display = settings.sitting.display.showing(settings.stimuli.crossed)
    return settings.sitting.model_copy(update={"excluded": (), "text": text, "display": display})


def settings_in_booth(study: Study, plan: Plan) -> SittingSettings:
    """Return a plan's settings with this booth's monitor and sound device, but the same ear."""
    booth, planned = study.settings.sitting, plan.settings
    display = planned.display.model_copy(update={"screen": booth.display.screen})
    sound = booth.sound.model_copy(update={"ear": planned.sound.ear})
    return planned.model_copy(update={"display": display, "sound": sound})


def check_stimuli(study: Study, trials: Iterable[Trial]) -> None:
    """Refuse stimuli that are not, byte for byte, those that the trials name."""
    for name, checksum in dict.fromkeys((trial.stim_file, trial.sha256) for trial in trials):
        path = inside(study.stimuli, name, named_in=study.root)
        if not path.is_file() or sha256(path) != checksum:
            raise InputError(
                f"The stimulus {path} {'has changed' if path.exists() else 'is missing'}, so the "
                "subject would not see what was planned. Restore the stimuli from a copy of the "
                "study, or run `eigenlips stimuli` on it."
            )


def _check_identity(person: Subject) -> None:
    root = person.study.root
    if (other := lookalike(person.study, person.id)) not in (None, person.id):
        raise InputError(
            f"{root} has a subject {other} already, and {person.id} is too like it. "
            f"Type {other} to resume that subject, or give a new person a new id."
        )
    if person.session > 1 and not person.visits():
        raise InputError(
            f"{root} has no subject {person.id}, so this cannot be session {person.session}. Check "
            "the id, or leave out --session. If the first visit was in another booth, bring it "
            "here with `eigenlips merge`."
        )


def _began_so(study: Study) -> bool:
    plans = (subject.plan() for subject in subjects(study) if subject.has_answered)
    return any(plan and plan.settings.text.instructions == FIRST_INSTRUCTIONS for plan in plans)


def _list_number(person: Subject, n_lists: int) -> int:
    """Return the list that a person has had, or else one of the emptiest."""
    if n_lists == 1:
        return 0
    lists = {
        subject.id: plan.list_number
        for subject in subjects(person.study)
        if (subject.id == person.id or not subject.excluded)
        and (plan := subject.plan())
        and plan.list_number < n_lists
    }
    if person.id in lists:
        return lists[person.id]
    return choose_list(person.id, lists.values(), n_lists)


def _items_seen(person: Subject) -> list[str]:
    """Return the item of each test trial of a person's other visits."""
    return [
        event["item"]
        for visit in person.visits()
        if visit != person and (plan := visit.plan())
        for event in visit.done(plan).values()
    ]


def _stale(study: Study) -> bool:
    if study.clip_index.exists():
        return not is_current(study, "stimuli")
    # A booth's copy without the mouth clips: only the settings can be compared.
    return any(changed_settings(study, name, load_stamp(study, name)) for name in SEEN)
