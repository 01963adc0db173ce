"""A sitting in the window: it shows what a `Procedure` gives, and hands on the answers."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import perf_counter
from typing import Protocol

from eigenlips.experiments.answers.pages import (
    Page,
    answer_page,
    confidence_page,
    consent_page,
    question_page,
    spell_out,
)
from eigenlips.experiments.procedure import Procedure
from eigenlips.experiments.psychopy.playback import play_clip
from eigenlips.experiments.psychopy.prompts import Prompts
from eigenlips.experiments.psychopy.screen import Screen, Sprite
from eigenlips.experiments.psychopy.timing import count_down
from eigenlips.experiments.settings import Question, SittingSettings, fill
from eigenlips.experiments.sound.speaker import Speaker
from eigenlips.experiments.trials import Answer, Playback, Stopped, Trial, Trigger
from eigenlips.stimuli.videos import Stimulus
from eigenlips.vocabulary import Vocabulary


class Record(Protocol):
    """Where a sitting's stimuli come from, and where its answers go."""

    def begin(self, trial: Trial) -> Stimulus:
        """Return the stimulus of a trial that is about to be shown."""

    def hold(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Keep an answer safe while its confidence is rated."""

    def save(self, trial: Trial, playback: Playback, answer: Answer) -> None:
        """Take a trial's outcome, before anything else happens."""


class Sitting:
    """One person at an open `screen`. Every method raises `Stopped` on Escape.

    `spell` turns what was given into the words that are stored and scored.
    """

    def __init__(
        self,
        screen: Screen,
        speaker: Speaker | None,
        settings: SittingSettings,
        vocabulary: Vocabulary,
        spell: Callable[[Sequence[str]], tuple[str, ...]],
        trigger: Trigger | None = None,
    ) -> None:
        self._screen = screen
        self._speaker = speaker
        self._settings = settings
        self._vocabulary = vocabulary
        self._spell = spell
        self._prompts = Prompts(screen, settings, vocabulary)
        self._trigger: Trigger = trigger or (lambda event, trial: None)

    def ask_consent(self) -> bool:
        """Show the information, and return whether the person agrees to take part."""
        consent = self._settings.consent
        for text in consent.information:
            self._message("information", f"{text}\n\n{consent.go_on}")
        if self._ask("consent", consent_page(self._settings)) == consent.agree:
            return True
        self._farewell(consent.declined)
        return False

    def ask_questions(self, questions: Sequence[Question]) -> dict[str, str]:
        """Return the answer to each question by its name. One that was skipped is empty."""
        text = self._settings.text
        return {q.name: self._ask("question", question_page(q, text)) for q in questions}

    def run(self, procedure: Procedure, record: Record) -> None:
        """Give the instructions, and then every trial that is left."""
        self._message("instructions", self._settings.text.instructions or "")
        previous = None
        for trial in procedure:
            if announcement := procedure.announcement(trial, previous):
                self._message(*announcement)
            procedure.record(trial, self._give(trial, record))
            previous = trial
        self._farewell(self._settings.text.end)

    def _give(self, trial: Trial, record: Record) -> tuple[str, ...]:
        """Run one trial, and return the words of its answer."""
        page = answer_page(self._vocabulary, len(trial.target.split()), self._settings)
        self._prompts.prepare(page)
        blank_shown = self._screen.show()
        stimulus = record.begin(trial)
        playback = self._present(stimulus, blank_shown, lambda event: self._trigger(event, trial))
        answer = self._prompts.ask(page, since=playback.flips[-1])
        answer = replace(answer, words=self._spell(answer.words))
        try:
            if self._settings.confidence:
                record.hold(trial, playback, answer)
            self._trigger("response", trial)
            if self._settings.confidence:
                answer = replace(answer, confidence=self._rate(trial))
        finally:
            record.save(trial, playback, answer)
        if trial.practice:
            self._feedback(trial, answer, stimulus)
        return answer.words

    def _present(
        self, stimulus: Stimulus, blank_shown: float, mark: Callable[[str], object]
    ) -> Playback:
        """Load a stimulus during the blank, then show the fixation mark and play it."""
        assert stimulus.frames is not None  # sound alone has a blank picture
        frames = self._screen.load_clip(stimulus.frames)
        speaker = None
        if self._speaker and stimulus.sound is not None:
            speaker = self._speaker
            speaker.load(stimulus.sound, stimulus.sample_rate)
        fixation = self._prompts.text(self._settings.text.fixation, zoom=1.5)
        self._hold(until=blank_shown + self._settings.pause_seconds)

        fixation_shown = self._screen.show(fixation)
        mark("fixation")
        lead = speaker.lead if speaker else 0
        self._hold(fixation, until=fixation_shown + self._settings.fixation_seconds - lead)
        if speaker:
            flip = partial(self._screen.show, fixation)
            count_down(flip, self._screen.refresh, lead, speaker.start)
        playback = play_clip(self._screen, frames, stimulus.fps, partial(mark, "onset"))
        if speaker:
            playback = replace(playback, sound=speaker.finish(playback.flips[0]))
        mark("offset")
        return playback

    def _rate(self, trial: Trial) -> int:
        self._trigger("confidence", trial)
        [rating] = self._prompts.ask(confidence_page(self._settings)).words
        return self._settings.confidence.index(rating) + 1

    def _feedback(self, trial: Trial, answer: Answer, stimulus: Stimulus) -> None:
        """Tell the right answer, and in training play the stimulus again."""
        text, target = self._settings.text, tuple(trial.target.split())
        right = all(trial.marks(answer.words, any_order=self._vocabulary.open))
        message = fill(
            text.right if right else text.wrong,
            target=spell_out(target, self._vocabulary),
            response=spell_out(answer.words, self._vocabulary),
        )
        replay = self._settings.training.replay if trial.training_block else "never"
        again = replay == "always" or (replay == "wrong" and not right)
        if again:
            message += f"\n\n{text.replay}"
        self._message("feedback", message, trial, self._settings.feedback_seconds)
        if again:
            self._trigger("replay", trial)
            self._present(stimulus, self._screen.show(), mark=lambda event: None)

    def _ask(self, event: str, page: Page) -> str:
        self._screen.inputs.forget()
        self._trigger(event, None)
        return " ".join(self._prompts.ask(page).words)

    def _farewell(self, text: str) -> None:
        with suppress(Stopped):
            self._message("end", text, seconds=self._settings.feedback_seconds)

    def _hold(self, *sprites: Sprite, until: float) -> None:
        while perf_counter() < until:
            self._prompts.wait(*sprites, until=until)

    def _message(
        self, event: str, text: str, trial: Trial | None = None, seconds: float = math.inf
    ) -> None:
        """Show a text until Space is pressed, or for `seconds`."""
        sprite = self._prompts.text(text)
        until = self._screen.show(sprite) + seconds
        self._screen.inputs.forget()
        self._trigger(event, trial)
        while perf_counter() < until:
            press = self._prompts.wait(sprite, until=until)
            if press and press.name == "space":
                return
