"""Running a subject or a pilot: opening the booth, and registering someone who agrees."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from statistics import fmean
from typing import Any

from eigenlips.errors import InputError
from eigenlips.experiments.procedure import Procedure
from eigenlips.experiments.psychopy.screen import open_screen
from eigenlips.experiments.psychopy.timing import too_slow
from eigenlips.experiments.sitting import Sitting
from eigenlips.experiments.sound.speaker import SoundLostError
from eigenlips.experiments.trials import Stopped, Trigger
from eigenlips.storage.files import StrPath
from eigenlips.storage.tables import parse_number
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline import running as steps
from eigenlips.study.records.bids import describe_dataset, write_sidecar
from eigenlips.study.records.events import sync_folder, tidy_events
from eigenlips.study.records.participants import CONSENT, read_participants, write_participants
from eigenlips.study.records.subjects import Plan, Subject, check_id, check_session, id_key
from eigenlips.study.sittings.loudness import describe_sound, open_sound
from eigenlips.study.sittings.plans import (
    check_stimuli,
    new_plan,
    prepare_plan,
    settings_in_booth,
    sitting_settings,
)
from eigenlips.study.sittings.recording import PilotRecord, SubjectRecord

_log = logging.getLogger(__name__)
_TRY_THE_DISPLAY = "Try `eigenlips check-display`."


def run_sitting(
    study: Study | StrPath,
    subject: str,
    *,
    session: int = 1,
    windowed: bool = False,
    trigger: Trigger | None = None,
) -> str:
    """Run one subject's sitting, or the rest of it.

    Parameters
    ----------
    study : Study or path
        The study, or its folder. Its stimuli must have been made.
    subject : str
        The id, such as ``"01"``. One that has begun is resumed.
    session : int
        Which of the person's visits this is, from 1.
    windowed : bool
        Whether to use a window instead of the whole screen.
    trigger : callable, optional
        Called with the name of each event, such as ``"onset"``, and its trial.

    Returns
    -------
    str
        How far the subject came, and how many trials had timing faults.
    """
    study = as_study(study)
    person = Subject(study, check_id(str(subject)), check_session(session))
    with ExitStack() as holds:
        # All that can be refused or waited for without a window, such as a build, comes first.
        with nullcontext() if person.has_answered else steps.locked(study):
            holds.enter_context(person.reserved())
            plan = prepare_plan(person)
        _mention_a_skipped_visit(person)
        known = None if person.has_answered else _known_answers(person)
        try:
            with suppress(Stopped), _open_booth(study, plan, windowed, trigger) as (sitting, booth):
                answers = {} if person.has_answered else _interview(sitting, plan, known)
                if answers is None:
                    return "Consent was declined, and nothing was stored."
                plan = _register(person, plan, booth, answers)
                record = SubjectRecord(person, plan)
                sitting.run(record.procedure, record)
        except SoundLostError as error:
            raise InputError(f"{error} {_summary(person)}") from error
        return _summary(person)


def run_pilot(
    study: Study | StrPath,
    subject: str = "pilot",
    *,
    session: int = 1,
    windowed: bool = False,
    trigger: Trigger | None = None,
) -> str:
    """Run a whole sitting that stores nothing, and so leaves the study free to change.

    Parameters
    ----------
    study : Study or path
        The study, or its folder. Its stimuli must have been made.
    subject : str
        The id whose order of trials is tried.
    session, windowed, trigger
        As for `run_sitting`.

    Returns
    -------
    str
        The share of words right in each condition or track, and the timing faults.
    """
    study = as_study(study)
    plan = new_plan(Subject(study, check_id(str(subject)), check_session(session)))
    check_stimuli(study, (*plan.practice, *plan.trials))
    procedure, record = plan.procedure(), PilotRecord(study)
    with suppress(Stopped), _open_booth(study, plan, windowed, trigger) as (sitting, _):
        if _interview(sitting, plan, known=None) is not None:
            sitting.run(procedure, record)
    return _pilot_summary(plan, procedure, record.n_faults)


@contextmanager
def _open_booth(
    study: Study, plan: Plan, windowed: bool, trigger: Trigger | None
) -> Iterator[tuple[Sitting, dict[str, Any]]]:
    """Open the sound device and the window. Yield the sitting, and the facts about both."""
    settings = settings_in_booth(study, plan)
    with (
        open_sound(study, settings.sound) as speaker,
        open_screen(settings.display, windowed=windowed) as screen,
    ):
        if too_slow(fps := max(trial.fps for trial in plan.trials), screen.refresh):
            raise InputError(
                f"The screen refreshes {screen.refresh:.0f} times a second, so it cannot show "
                f"{fps:g} frames a second. Raise its rate in the system's display settings."
            )
        booth = screen.describe()
        if speaker:
            booth["sound"] = describe_sound(study, speaker)
        yield Sitting(screen, speaker, plan.settings, plan.vocabulary, plan.spell, trigger), booth


def _mention_a_skipped_visit(person: Subject) -> None:
    """Warn of what may be a slip in ``--session``. It may also be meant, so the sitting goes on."""
    if person.session == 1 or person.has_answered:
        return
    before = Subject(person.study, person.id, person.session - 1)
    plan = before.plan()
    if plan is None or len(before.done(plan)) < plan.n_trials:
        _log.warning(
            f"Subject {person.id} has not finished session {before.session} here. If session "
            f"{person.session} is not what you meant, press Escape."
        )


def _known_answers(person: Subject) -> dict[str, str] | None:
    """Return a person's cells of ``participants.tsv``, or None for a newcomer."""
    cells = read_participants(person.study).get(id_key(person.id), {})
    return cells if person.visits() else None  # a row may be of a try-out that was moved away


def _interview(
    sitting: Sitting, plan: Plan, known: Mapping[str, str] | None
) -> dict[str, str] | None:
    """Ask a newcomer everything, and anyone else what is not `known`. None if they decline."""
    answers = {}
    if plan.settings.consent.information and (known or {}).get(CONSENT) != "yes":
        if not sitting.ask_consent():
            return None
        answers[CONSENT] = "yes"
    questions = plan.settings.questions
    if known is not None:
        questions = tuple(q for q in questions if not q.optional and not known.get(q.name))
    return answers | sitting.ask_questions(questions)


def _register(person: Subject, plan: Plan, booth: dict[str, Any], answers: dict[str, str]) -> Plan:
    """Store a new sitting's plan, or make a begun one's files ready to be added to."""
    study = person.study
    if person.has_answered:
        tidy_events(person.events_file, plan.columns, person.done(plan).values())
        if sitting_settings(study) != settings_in_booth(study, plan):
            _log.warning("study.toml has changed, but this subject keeps the earlier settings.")
    else:
        with steps.locked(study):
            plan = prepare_plan(person)  # again: another subject may have taken its list
            describe_dataset(study)
            write_participants(study, {person.id: answers})
            tidy_events(person.events_file, plan.columns, [])
            write_sidecar(person, plan, booth)
    person.log("start", time=datetime.now(UTC).isoformat(timespec="seconds"), booth=booth)
    for folder in person.events_file.parents:
        if folder.is_relative_to(study.root):
            sync_folder(folder)
    return plan


def _summary(person: Subject) -> str:
    plan = person.plan()
    if plan is None:
        return "Stopped before the instructions, and nothing was stored."
    done = person.done(plan)
    if len(done) == plan.n_trials:
        summary = f"Subject {person} has finished all {len(done)} trials."
    else:
        summary = (
            f"Stopped. Subject {person} has done {len(done)} of {plan.n_trials} trials, and "
            "they are saved. The same command resumes the sitting."
        )
    if not done and person.visits() == [person]:
        summary += (
            "\nThe id is taken, with its consent and practice. If this was a try-out, move "
            f"{person.folder} out of the study, and next time use --pilot."
        )
    if faults := sum(parse_number(event.get("timing_fault", "")) > 0 for event in done.values()):
        summary += f"\n{faults} had timing faults, and are marked. {_TRY_THE_DISPLAY}"
    return summary


def _pilot_summary(plan: Plan, procedure: Procedure, n_faults: int) -> str:
    marks: dict[str, list[bool]] = defaultdict(list)
    last_levels = {}
    tested = [(trial, words) for trial, words in procedure.answered if not trial.practice]
    for trial, words in tested:
        marks[trial.track or trial.condition] += trial.marks(words, any_order=plan.vocabulary.open)
        last_levels[trial.track] = trial.level
    lines = [f"The pilot did {len(tested)} of {procedure.n_trials} trials. Nothing was stored."]
    for name in sorted(marks):
        ending = f", ending at {last_levels[name]:g}" if name in last_levels else ""
        lines.append(f"  {name}: {fmean(marks[name]):.0%} of words right{ending}")
    if n_faults:
        lines.append(f"{n_faults} had timing faults. {_TRY_THE_DISPLAY}")
    return "\n".join(lines)
