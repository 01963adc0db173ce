"""The course of a sitting: instructions, practice, trials and rests."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from time import perf_counter

import numpy as np
from numpy.typing import NDArray

from eigenlips.experiments.procedure import rests
from eigenlips.experiments.psychopy.playback import play_clip
from eigenlips.experiments.psychopy.prompts import Prompts
from eigenlips.experiments.psychopy.screen import Screen, Sprite
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Answer, Playback, Stopped, Trial, Trigger
from eigenlips.vocabulary import Vocabulary


class Sitting:
    """One subject at an open `screen`."""

    def __init__(
        self,
        screen: Screen,
        settings: SittingSettings,
        vocabulary: Vocabulary,
        trigger: Trigger | None = None,
    ) -> None:
        self._screen = screen
        self._settings = settings
        self._prompts = Prompts(screen, settings, vocabulary)
        self._trigger: Trigger = trigger or (lambda event, trial: None)

    def run(
        self,
        to_do: Sequence[Trial],
        order: Sequence[Trial],
        begin: Callable[[Trial], NDArray[np.uint8]],
        save: Callable[[Trial, Playback, Answer], None],
    ) -> None:
        """Run the trials `to_do`, practice first, and raise `Stopped` on Escape.

        `order` is the whole test, done or not. `begin` returns a trial's frames, and `save` is
        given its outcome before anything else happens.
        """
        text = self._settings.text
        rest_after = rests([trial.condition for trial in order], self._settings)
        self._message("instructions", text.instructions)
        previous: Trial | None = None
        for trial in to_do:
            if previous is None:
                if trial.practice:
                    self._message("instructions", text.practice)
            elif previous.practice:
                if not trial.practice:
                    self._message("instructions", text.start)
            elif previous.number in rest_after:
                self._message("rest", _fill(text.rest, done=previous.number, total=len(order)))
            playback = self._present(trial, begin)
            answer = self._prompts.ask(len(trial.target.split()), since=playback.flips[-1])
            try:
                self._trigger("response", trial)
            finally:
                save(trial, playback, answer)
            if trial.practice:
                self._feedback(trial, answer)
            previous = trial
        with suppress(Stopped):
            self._message("end", text.end, seconds=self._settings.feedback_seconds)

    def _present(self, trial: Trial, begin: Callable[[Trial], NDArray[np.uint8]]) -> Playback:
        """Show a trial's blank, fixation mark and clip. The clip loads during the blank."""
        blank_shown = self._screen.show()
        frames = self._screen.load_clip(begin(trial))
        fixation = self._prompts.text(self._settings.text.fixation, zoom=1.5)
        self._hold(until=blank_shown + self._settings.pause_seconds)
        fixation_shown = self._screen.show(fixation)
        self._trigger("fixation", trial)
        self._hold(fixation, until=fixation_shown + self._settings.fixation_seconds)
        playback = play_clip(self._screen, frames, trial.fps, lambda: self._trigger("onset", trial))
        self._trigger("offset", trial)
        return playback

    def _feedback(self, trial: Trial, answer: Answer) -> None:
        target = tuple(trial.target.split())
        text = self._settings.text
        message = _fill(
            text.right if answer.words == target else text.wrong,
            target=self._prompts.spell(target),
            response=self._prompts.spell(answer.words),
        )
        self._message("feedback", message, trial, self._settings.feedback_seconds)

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


def _fill(text: str, **values: object) -> str:
    for name, value in values.items():
        text = text.replace(f"{{{name}}}", str(value))
    return text
