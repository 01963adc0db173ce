"""Running a subject: what is checked first, what is stored, and how a sitting resumes."""

import logging
import shutil
import time
import uuid
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.experiments.orders import choose_list, count_lists, list_rows, trial_order
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.psychopy.timing import too_slow
from eigenlips.experiments.sitting import Sitting
from eigenlips.experiments.trials import Answer, Playback, Stopped, Trial, Trigger
from eigenlips.files import StrPath, inside, sha256
from eigenlips.seeds import stream
from eigenlips.stimuli.videos import read_stimulus
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline import running as steps
from eigenlips.study.pipeline.graph import SEEN
from eigenlips.study.pipeline.stamps import changed_settings, is_current, load_stamp
from eigenlips.study.records.bids import describe_dataset, write_sidecar
from eigenlips.study.records.conflicts import refuse_conflicts
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.events import (
    append_event,
    make_event,
    read_events,
    sync_folder,
    tidy_events,
)
from eigenlips.study.records.seen import read_unedited
from eigenlips.study.records.subjects import Plan, Subject, check_id, lookalike, subjects
from eigenlips.tables import parse_number

_log = logging.getLogger(__name__)
_SPARE_BYTES = 5_000_000
_BYTES_A_TRIAL = 5_000


def run_sitting(
    study: Study | StrPath, subject: str, *, windowed: bool = False, trigger: Trigger | None = None
) -> str:
    """Run one subject's sitting, or the rest of it.

    Parameters
    ----------
    study : Study or path
        The study, or its folder. Its stimuli must have been made.
    subject : str
        The id, such as ``"01"``. One that has begun is resumed.
    windowed : bool
        Whether to use a window instead of the whole screen.
    trigger : callable, optional
        Called with the name of each event, such as ``"onset"``, and its trial.

    Returns
    -------
    str
        How far the subject came, and how many trials had late frames.
    """
    study = as_study(study)
    person = Subject(study, check_id(str(subject)))
    with person.reserved():
        # All that can be refused or waited for without a window, such as a build, comes first.
        with nullcontext() if person.sidecar.exists() else steps.locked(study):
            plan = _prepare(person)
        monitor = {"screen": study.settings.sitting.display.screen}  # the booth's, not the plan's
        display = plan.settings.display.model_copy(update=monitor)
        with suppress(Stopped), open_screen(display, windowed=windowed) as screen:
            if too_slow(fps := max(trial.fps for trial in plan.trials), screen.refresh):
                raise InputError(
                    f"The screen refreshes {screen.refresh:.0f} times a second, so it cannot show "
                    f"{fps:g} frames a second. Raise its rate in the system's display settings."
                )
            sitting = Sitting(screen, plan.settings, plan.vocabulary, trigger)
            plan = _register(person, screen.describe())
            record = _Record(person, plan)
            sitting.run(record.to_do, plan.trials, record.begin, record.save)
        return _summary(person, plan)


def _new_plan(person: Subject) -> Plan:
    """Return the plan that a new subject would be given now."""
    study, settings = person.study, person.study.settings
    others = [other for other in subjects(study) if other != person]
    if not others and _stale(study):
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
    plans = [plan for other in others if not other.excluded and (plan := other.plan())]
    list_number = choose_list(person.id, [p.list_number for p in plans], count_lists(manifest))
    order = trial_order(
        manifest, settings.sitting, seed=settings.seed, subject=person.id, list_number=list_number
    )
    practice = order[:0]
    if settings.sitting.practice:
        practice = list_rows(read_unedited(study, study.practice), list_number)
        practice = correct(practice, settings.corrections)  # or the feedback would be wrong
        practice = practice.sample(
            frac=1, random_state=stream(settings.seed, "practice", person.id)
        )
    return Plan(
        sitting_id=uuid.uuid4().hex,
        began=time.time(),
        seed=settings.seed,
        list_number=list_number,
        settings=settings.sitting.model_copy(update={"excluded": ()}),
        vocabulary=settings.vocabulary,
        practice=_trials(practice, practice=True),
        trials=_trials(order, practice=False),
    )


def _stale(study: Study) -> bool:
    if study.clip_index.exists():
        return not is_current(study, "stimuli")
    # A booth's copy without the mouth clips: only the settings can be compared.
    return any(changed_settings(study, name, load_stamp(study, name)) for name in SEEN)


def _trials(rows: pd.DataFrame, *, practice: bool) -> tuple[Trial, ...]:
    """Return rows of the manifest as trials, in their order."""
    return tuple(
        Trial(place, practice, r.stim_file, r.sha256, r.condition, r.item, r.target, r.fps)
        for place, r in enumerate(rows.itertuples(), start=1)
    )


def check_stimuli(study: Study, trials: Iterable[Trial]) -> None:
    """Refuse stimuli that are not, byte for byte, those that the trials name."""
    for trial in trials:
        path = inside(study.stimuli, trial.stim_file, named_in=study.root)
        if not path.is_file() or sha256(path) != trial.sha256:
            raise InputError(
                f"The stimulus {path} {'has changed' if path.exists() else 'is missing'}, so the "
                "subject would not see what was planned. Restore the stimuli from a copy of the "
                "study, or run `eigenlips stimuli` on it."
            )


def _prepare(person: Subject) -> Plan:
    """Return the subject's stored plan or a new one, if the sitting can go ahead."""
    if (other := lookalike(person.study, person.id)) not in (None, person.id):
        raise InputError(
            f"{person.study.root} has a subject {other} already, and {person.id} is too like it. "
            f"Type {other} to resume that subject, or give a new person a new id."
        )
    refuse_conflicts(person.study, person.folder.name)
    plan = person.plan()
    if plan is None:
        if person.events_file.exists() and read_events(person.events_file):
            raise InputError(
                f"Subject {person.id} has responses, but {person.sidecar} is missing, so the "
                "sitting cannot be resumed. Restore that file, or give a new person a new id."
            )
        plan = _new_plan(person)
    elif len(person.done(plan)) == len(plan.trials):
        raise InputError(
            f"Subject {person.id} has finished all {len(plan.trials)} trials already "
            f"({person.events_file}). Give a new person a new id."
        )
    check_stimuli(person.study, (*plan.practice, *plan.trials))
    free = shutil.disk_usage(person.study.root).free
    if free < (needed := _SPARE_BYTES + _BYTES_A_TRIAL * len(plan.trials)):
        raise InputError(
            f"The disk that holds {person.study.root} is full: it has {free / 1e6:.1f} MB free, "
            f"and a sitting needs {needed / 1e6:.1f} MB. Make room on it."
        )
    return plan


def _register(person: Subject, booth: dict[str, Any]) -> Plan:
    """Store a new subject's plan, or make a begun one's files ready to be added to."""
    plan = person.plan()
    if plan is None:
        with steps.locked(person.study):
            plan = _prepare(person)  # again: a build or another subject may have come between
            describe_dataset(person.study)
            tidy_events(person.events_file, [])  # from here on, no build replaces the stimuli
            write_sidecar(person, plan, booth)
    else:
        tidy_events(person.events_file, person.done(plan).values())
        if person.study.settings.sitting.model_copy(update={"excluded": ()}) != plan.settings:
            _log.warning("study.toml has changed, but this subject keeps the earlier settings.")
    person.log("start", time=datetime.now(UTC).isoformat(timespec="seconds"), booth=booth)
    for folder in (person.events_file.parent, person.folder, person.study.root):
        sync_folder(folder)
    return plan


class _Record:
    """What is left of a sitting, and the writing down of each trial."""

    def __init__(self, person: Subject, plan: Plan) -> None:
        self._person = person
        done = person.done(plan)
        self._begun = {entry.get("trial") for entry in person.logged("begin")}
        practised = {entry.get("trial") for entry in person.logged("practice")}
        self.to_do = [t for t in plan.practice if not done and t.number not in practised]
        self.to_do += [trial for trial in plan.trials if trial.number not in done]
        # Onsets keep rising, even if the computer's clock was put back between two starts.
        ends = [
            parse_number(e.get("onset", "")) + parse_number(e.get("duration", ""))
            for e in done.values()
        ]
        self._origin = time.perf_counter() - max(0, time.time() - plan.began, *ends)

    def begin(self, trial: Trial) -> NDArray[np.uint8]:
        study = self._person.study
        check_stimuli(study, [trial])
        frames: NDArray[np.uint8] = read_stimulus(study.stimuli / trial.stim_file)[0]
        if not trial.practice:
            self._person.log("begin", trial=trial.number)
        return frames

    def save(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        repeated = not trial.practice and trial.number in self._begun
        event = make_event(trial, playback, answer, origin=self._origin, repeated=repeated)
        if trial.practice:
            self._person.log("practice", **event | {"trial": trial.number})
            return
        try:
            append_event(self._person.events_file, event)
        except OSError as error:
            raise InputError(
                f"Trial {trial.number} could not be saved to {self._person.events_file} "
                f"({error.strerror}). The earlier trials are safe. Make room on the disk, or close "
                "the program that has the file open, and run the same command to resume."
            ) from error


def _summary(person: Subject, plan: Plan) -> str:
    done = person.done(plan) if person.events_file.exists() else {}
    if len(done) == len(plan.trials):
        summary = f"Subject {person.id} has finished all {len(done)} trials."
    else:
        summary = (
            f"Stopped. Subject {person.id} has done {len(done)} of {len(plan.trials)} trials, and "
            "they are saved. The same command resumes the sitting."
        )
    if faults := sum(parse_number(event.get("timing_fault", "")) > 0 for event in done.values()):
        summary += f"\n{faults} had late frames, and are marked. Try `eigenlips check-display`."
    return summary
