"""Writing down a sitting as it goes, and taking it up again from what was written."""

import time
from collections.abc import Mapping
from typing import Any

from eigenlips.errors import InputError
from eigenlips.experiments.trials import Answer, Playback, Trial
from eigenlips.stimuli.videos import Stimulus, read_stimulus
from eigenlips.storage.tables import parse_number
from eigenlips.study.folder import Study
from eigenlips.study.records.events import Event, answered_words, append_event, make_event
from eigenlips.study.records.subjects import Plan, Subject
from eigenlips.study.sittings.plans import check_stimuli


class SubjectRecord:
    """A subject's files during a sitting.

    Attributes
    ----------
    procedure : Procedure
        It has been given every stored answer again, so its next trial is the one that was due.
    """

    def __init__(self, person: Subject, plan: Plan) -> None:
        self._person = person
        self._plan = plan
        self._begun = person.logged("begin")
        done = person.done(plan)
        self.procedure = plan.procedure()
        if not done:
            for trial, event in person.practised(plan):
                self.procedure.record(trial, answered_words(event))
        for event in done.values():
            self.procedure.record(plan.trial_of(event), answered_words(event))
        held = self._save_held_answer()
        # Onsets keep rising, even if the computer's clock was put back between two starts.
        ends = [
            parse_number(event.get("onset", "")) + parse_number(event.get("duration", ""))
            for event in (*done.values(), held)
        ]
        self._origin = time.perf_counter() - max(0, time.time() - plan.began, *ends)

    def begin(self, trial: Trial) -> Stimulus:
        """Return a trial's stimulus, and note that it is being shown."""
        stimulus = _load(self._person.study, trial)
        if not trial.practice:
            self._person.log("begin", trial=trial.number, stim_file=trial.stim_file)
        return stimulus

    def hold(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Log a test answer, from where it is saved if a kill comes before its rating."""
        if not trial.practice:
            self._person.log("held", **self._event(trial, playback, answer))

    def save(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Put a test trial in the events file, and any other in the log."""
        event = self._event(trial, playback, answer)
        if trial.practice:
            self._person.log("practice", **event | {"trial": trial.number})
        else:
            self._append(event)

    def _event(self, trial: Trial, playback: Playback, answer: Answer) -> Event:
        repeated = not trial.practice and any(
            entry.get("trial") == trial.number and entry.get("stim_file") in (trial.stim_file, None)
            for entry in self._begun
        )
        return make_event(trial, playback, answer, origin=self._origin, repeated=repeated)

    def _save_held_answer(self) -> Mapping[str, Any]:
        """Save and return the answer to the trial that is due, if the log holds one."""
        due = self.procedure.next_trial()
        for entry in self._person.logged("held"):
            shown = entry.get("trial"), entry.get("stim_file")
            if due and shown == (str(due.number), due.stim_file):
                self._append(dict(entry))
                self.procedure.record(due, answered_words(entry))
                return entry
        return {}

    def _append(self, event: Event) -> None:
        path = self._person.events_file
        try:
            append_event(path, self._plan.columns, event)
        except OSError as error:
            raise InputError(
                f"Trial {event['trial']} could not be saved to {path} ({error.strerror}). The "
                "earlier trials are safe. Make room on the disk, or close the program that has "
                "the file open, and run the same command to resume."
            ) from error


class PilotRecord:
    """What a pilot keeps, which is in memory alone.

    Attributes
    ----------
    n_faults : int
        The test trials that had a timing fault.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self.n_faults = 0

    def begin(self, trial: Trial) -> Stimulus:
        """Return a trial's stimulus."""
        return _load(self._study, trial)

    def hold(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Keep nothing."""

    def save(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Count a timing fault."""
        if playback.is_faulty and not trial.practice:
            self.n_faults += 1


def _load(study: Study, trial: Trial) -> Stimulus:
    check_stimuli(study, [trial])
    return read_stimulus(study.stimuli / trial.stim_file)
