"""Bringing the browser's results into the study, as subjects who are marked online."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.experiments.online.results import OnlineSitting, Response, read_results
from eigenlips.experiments.online.script import trials_by_clip
from eigenlips.experiments.trials import Answer
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline import running as steps
from eigenlips.study.records.bids import describe_dataset, write_sidecar
from eigenlips.study.records.corrections import correct
from eigenlips.study.records.events import Event, add_events, make_event
from eigenlips.study.records.participants import (
    CONSENT,
    HEADPHONE_CHECK,
    read_participants,
    write_participants,
)
from eigenlips.study.records.private import exported_settings, ids_file, read_ids, write_ids
from eigenlips.study.records.seen import read_unedited
from eigenlips.study.records.subjects import (
    Plan,
    Subject,
    check_renaming,
    id_key,
    lookalike,
    subjects,
)
from eigenlips.study.sound_inputs import has_sound


def merge_online(
    study: Study | StrPath, *results: StrPath, rename: Mapping[str, str] | None = None
) -> str:
    """Add every subject and trial that the browser's results have, and the study lacks.

    It can be repeated, with the same results or with more. No stored response is changed.

    Parameters
    ----------
    study : Study or path
        The study that the page was exported from.
    *results : path
        JATOS's export of the result data, DataPipe's files, or the files that subjects saved:
        each a text or JSON file, a zip archive, or a folder of those.
    rename : dict of str to str, optional
        Ids for sittings that have not been merged yet. One that is named here is merged even if it
        is a person's second.

    Returns
    -------
    str
        A line for each sitting: how far it came, or why it was left out.
    """
    study = as_study(study)
    if not results:
        raise InputError('Name the results to merge, as in merge_online("results.zip").')
    sittings = read_results([as_path("Each of results", each) for each in results])
    new_ids = check_renaming(rename, map(_own_id, sittings), "the results")
    with steps.locked(study):
        plans = _plans(study, sittings)
        people = _subjects(study, sittings, new_ids)
        left_out = _left_out(study, plans, people)
        accepted = {subject: each for subject, each in people.items() if subject not in left_out}
        outcomes = {subject: f"left out: {reason}" for subject, reason in left_out.items()}
        for subject, sitting in accepted.items():
            outcomes[subject] = _progress(subject, plans[sitting.sitting_id], sitting)

        # The ids come first: if this is cut short, they still tell whose the subjects are.
        describe_dataset(study)
        rows = {
            subject.id: sitting.recruitment.model_dump() | {"outcome": outcomes[subject]}
            for subject, sitting in people.items()
            if sitting.recruitment.id
        }
        write_ids(study, rows)
        _add_participants(study, accepted)
        n_new = sum(_store(s, plans[each.sitting_id], each) for s, each in accepted.items())
    return _summary(study, people, outcomes, n_new)


def _summary(
    study: Study,
    people: Mapping[Subject, OnlineSitting],
    outcomes: Mapping[Subject, str],
    n_new: int,
) -> str:
    has_ids = any(sitting.recruitment.id for sitting in people.values())
    lines = [f"subject {subject}: {outcomes[subject]}" for subject in people]
    lines.append(f"Trials added: {n_new}." if n_new else "There was nothing new.")
    if has_ids:
        lines.append(f"The ids that subjects came with are in {ids_file(study)}. Keep it private.")
    unknown = [subject.id for subject, each in people.items() if not each.recruitment.id]
    if unknown and (has_ids or study.settings.online.completion_link):
        lines.append(
            f"These came with no {study.settings.online.id_parameter} in their link, so they "
            f"cannot be matched to a payment: {', '.join(unknown)}. Check the link that is handed "
            "out, and [online] id_parameter."
        )
    return "\n".join(lines)


def _own_id(sitting: OnlineSitting) -> str:
    """Return an id that is the same in any copy of the study, whatever is merged first."""
    return f"web{sitting.sitting_id[:8]}"


def _plans(study: Study, sittings: Sequence[OnlineSitting]) -> dict[str, Plan]:
    """Return the plan of each sitting that was of this study's stimuli, by its id."""
    settings = study.settings
    manifest, practice = read_unedited(study, study.manifest), read_unedited(study, study.practice)
    tested, practised = trials_by_clip(manifest), trials_by_clip(practice)
    practised |= trials_by_clip(correct(practice, settings.corrections))  # as in the feedback
    plans = {}
    for sitting in sittings:
        if trials := sitting.order.trials(tested, practised):
            plans[sitting.sitting_id] = Plan(
                sitting_id=sitting.sitting_id,
                began=sitting.began,
                seed=settings.seed,
                list_number=sitting.order.list,
                settings=sitting.settings,
                vocabulary=settings.vocabulary,
                practice=tuple(trial for trial in trials if trial.practice),
                trials=tuple(trial for trial in trials if not trial.practice),
                has_sound=has_sound(study),
                online=True,
            )
    if not plans:
        raise InputError(
            f"These results cannot be merged into {study.root}: "
            f"{_other_stimuli(study, sittings[-1])}. Nothing was merged."
        )
    return plans


def _other_stimuli(study: Study, sitting: OnlineSitting) -> str:
    kept = exported_settings(study, sitting.stimuli)
    if not kept.exists():
        return (
            "the stimuli were another study's; merge into the one that the page was exported from"
        )
    return (
        "the stimuli have changed since the page was exported; to get them back, build the study, "
        f"or a copy of it with no subjects, with {kept} as its study.toml"
    )


def _subjects(
    study: Study, sittings: Sequence[OnlineSitting], new_ids: Mapping[str, str]
) -> dict[Subject, OnlineSitting]:
    """Return each sitting under the subject that it is in the study, or would be."""
    stored = {plan.sitting_id: each for each in subjects(study) if (plan := each.plan())}
    people: dict[Subject, OnlineSitting] = {}
    for sitting in sittings:
        subject = stored.get(sitting.sitting_id)
        if subject is None:
            own = _own_id(sitting)
            subject = Subject(study, new_ids.get(id_key(own), own))
            if lookalike(study, subject.id) or id_key(subject.id) in {id_key(p.id) for p in people}:
                raise InputError(
                    f"{study.root} has another subject {subject.id}. Give the online one a free id "
                    f"with `--rename {own}=NEW`. Nothing was merged."
                )
        people[subject] = sitting
    return people


def _left_out(
    study: Study, plans: Mapping[str, Plan], people: Mapping[Subject, OnlineSitting]
) -> dict[Subject, str]:
    """Return the sittings that are not to become subjects, with the reason for each."""
    firsts: dict[str, str] = {}  # subjects, by the id that each came with
    for id_, row in read_ids(study).items():
        if Subject(study, id_).sidecar.exists():
            firsts.setdefault(row["id"], id_)
    reasons = {}
    for subject, sitting in people.items():
        if sitting.sitting_id not in plans:
            reasons[subject] = _other_stimuli(study, sitting)
        elif subject.sidecar.exists():
            continue
        elif not sitting.n_done:
            failed = sitting.headphones == "failed"
            reasons[subject] = "failed the headphone check" if failed else "no test trial yet"
        elif sitting.recruitment.id:
            first = firsts.setdefault(sitting.recruitment.id, subject.id)
            if first != subject.id and subject.id == _own_id(sitting):
                reasons[subject] = f"a second sitting of the person who is {first}"
    return reasons


def _progress(subject: Subject, plan: Plan, sitting: OnlineSitting) -> str:
    """Say how far the subject will have come, once the sitting is stored."""
    n_done = len({*_done(subject, plan), *_events(plan, sitting, practice=False)})
    return f"{n_done} of {plan.n_trials} trials" + (", finished" if n_done == plan.n_trials else "")


def _add_participants(study: Study, sittings: Mapping[Subject, OnlineSitting]) -> None:
    """Fill the empty cells of ``participants.tsv``, so that the user's corrections stay."""
    kept, answers = read_participants(study), {}
    for subject, sitting in sittings.items():
        cells = {CONSENT: "yes"}
        if sitting.headphones:
            cells[HEADPHONE_CHECK] = sitting.headphones
        for question in sitting.settings.questions:
            cells[question.name] = " ".join(sitting.answers.get(question.name, "").split())
        known = kept.get(id_key(subject.id), {})
        answers[subject.id] = {name: known.get(name) or cell for name, cell in cells.items()}
    write_participants(study, answers)


def _store(subject: Subject, plan: Plan, sitting: OnlineSitting) -> int:
    """Write what the subject's files lack, and return how many test trials that is."""
    if not subject.sidecar.exists():
        write_sidecar(subject, plan, sitting.booth.model_dump(mode="json"))
    done = _done(subject, plan)
    further = {n: e for n, e in _events(plan, sitting, practice=False).items() if n not in done}
    if further:
        add_events(subject.events_file, plan.columns, done, further)

    entries = [
        {"what": "practice", **event, "trial": number}
        for number, event in _events(plan, sitting, practice=True).items()
    ]
    for entry in sitting.log:
        if not isinstance(entry, Response):
            time = datetime.fromtimestamp(entry.time, UTC).isoformat(timespec="milliseconds")
            entries.append(entry.model_dump(mode="json") | {"time": time})
    subject.log_once(entries)
    return len(further)


def _done(subject: Subject, plan: Plan) -> dict[int, Event]:
    return subject.done(plan) if subject.events_file.exists() else {}


def _events(plan: Plan, sitting: OnlineSitting, *, practice: bool) -> dict[int, Event]:
    """Return the lines of the practice or of the test, by their trials' numbers."""
    trials = (*plan.practice, *plan.trials)
    events = {}
    for place, response in sorted(sitting.responses.items()):
        trial = trials[place]
        if trial.practice == practice:
            times = response.first_key_time, response.response_time
            events[trial.number] = make_event(
                trial,
                response.playback(trial.fps),
                Answer(plan.spell(response.words), *times, response.confidence),
                origin=plan.began,
                repeated=response.repeated,
            )
    return events
