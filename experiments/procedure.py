"""The course of a sitting, with no display: which trial comes next, and what is said before it."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from eigenlips.experiments.rules import RULES, Rule
from eigenlips.experiments.settings import SittingSettings, fill
from eigenlips.experiments.trials import Trial

TRACK_COLUMNS = ("track", "level", "track_factor", "track_levels", "track_target", "track_score")
"""What a trial table says of a trial on an adaptive track."""


class Procedure:
    """Gives a sitting's next trial from the answers so far.

    Iterate over it, and `record` each answer. To resume, record the stored answers in their
    order first.

    Parameters
    ----------
    trials : iterable of Trial
        From `plan_test`, after any from `plan_practice`.
    settings : SittingSettings
        The ``[sitting]`` table.
    any_order : bool
        Whether a word is right anywhere in the answer, as it is in an open set.

    Attributes
    ----------
    n_trials : int
        The length of the test.
    answered : list of (Trial, tuple of str)
        Each trial that has been recorded, with its answer.

    Examples
    --------
    >>> manifest = eigenlips.Study("demo").load_manifest()
    >>> settings = SittingSettings()
    >>> trials = eigenlips.experiments.plan_test(manifest, settings, seed=1, subject="01")
    >>> procedure = Procedure(trials, settings)
    >>> for trial in procedure:
    ...     procedure.record(trial, ["one", "two", "three"])
    >>> len(procedure.answered) == procedure.n_trials == len(manifest)
    True
    """

    def __init__(
        self, trials: Iterable[Trial], settings: SittingSettings, *, any_order: bool = False
    ) -> None:
        self._settings = settings
        self._any_order = any_order
        # By whether it is practice, and by number: a trial, or a track's levels to choose from.
        self._waiting: dict[tuple[bool, int], list[Trial]] = defaultdict(list)
        for trial in trials:
            self._waiting[trial.practice, trial.number].append(trial)
        self._levels = track_levels(trial for turn in self._waiting.values() for trial in turn)
        self._rules: dict[tuple[bool, str], Rule] = {}
        test = [turn[0] for turn in self._waiting.values() if not turn[0].practice]
        self._rests = rests([trial.track or trial.condition for trial in test], settings)
        self.n_trials = len(test)
        self.answered: list[tuple[Trial, tuple[str, ...]]] = []

    def __iter__(self) -> Iterator[Trial]:
        return iter(self.next_trial, None)

    def next_trial(self) -> Trial | None:
        """Give the trial that is due. It stays due until its answer is recorded.

        Returns
        -------
        Trial or None
            None when the sitting is finished.
        """
        for turn in self._waiting.values():
            return turn[self._rule(turn[0]).next_place()] if turn[0].track else turn[0]
        return None

    def record(self, trial: Trial, words: Sequence[str]) -> None:
        """Take in an answer. The first in the test ends any practice that is left.

        Parameters
        ----------
        trial : Trial
            The trial that was given.
        words : sequence of str
            The answer, in the vocabulary's spelling.
        """
        turn = self._waiting.pop((trial.practice, trial.number))
        self.answered.append((trial, tuple(words)))
        if not trial.practice:
            for key in [key for key in self._waiting if key[0]]:
                del self._waiting[key]
        if trial.track:
            marks = trial.marks(words, any_order=self._any_order)
            if self._settings.adaptive.score == "answer":
                marks = [all(marks)]
            self._rule(trial).update(turn.index(trial), marks)

    def announcement(self, trial: Trial, previous: Trial | None) -> tuple[str, str] | None:
        """Give the text that comes before a trial, if any does.

        Parameters
        ----------
        trial : Trial
            The trial that is due.
        previous : Trial or None
            The one before it. None if the instructions have just been shown.

        Returns
        -------
        (str, str) or None
            The event, which is ``"instructions"`` or ``"rest"``, and the text.
        """
        text = self._settings.text
        if trial.training_block:
            if previous and previous.training_block == trial.training_block:
                return None
            n_blocks = self._settings.training.blocks
            return "instructions", fill(text.training, done=trial.training_block, total=n_blocks)
        if previous is None:
            return ("instructions", text.practice) if trial.practice else None
        if previous.practice:
            return None if trial.practice else ("instructions", text.start)
        if previous.number in self._rests:
            return "rest", fill(text.rest, done=previous.number, total=self.n_trials)
        return None

    def rows(self) -> list[dict[str, object]]:
        """Give the test trials that have been answered, as rows of a trial table.

        Returns
        -------
        list of dict
            With ``trial``, ``condition``, ``item``, ``stim_file``, ``target`` and ``response``,
            and on a track the `TRACK_COLUMNS`.
        """
        return [
            {
                "trial": trial.number,
                "condition": trial.condition,
                "item": trial.item,
                "stim_file": trial.stim_file,
                "target": trial.target,
                "response": " ".join(words),
                **track_cells(trial, self._levels, self._settings),
            }
            for trial, words in self.answered
            if not trial.practice
        ]

    def _rule(self, trial: Trial) -> Rule:
        """Return the rule of a trial's track. Practice leaves the test's tracks at their start."""
        key = trial.practice, trial.track
        if key not in self._rules:
            levels, adaptive = self._levels[trial.track], self._settings.adaptive
            start = levels[-1] if adaptive.start is None else adaptive.start
            nearest = min(levels, key=lambda level: abs(level - start))
            self._rules[key] = RULES[adaptive.rule](len(levels), levels.index(nearest), adaptive)
        return self._rules[key]


def rests(conditions: Sequence[str], settings: SittingSettings) -> set[int]:
    """Return the numbers of finished trials after which there is a rest."""
    after = set()
    last = 0
    for done in range(1, len(conditions)):
        new_block = settings.blocked and conditions[done] != conditions[done - 1]
        if new_block or done - last == settings.rest_every:
            after.add(done)
            last = done
    return after


def track_levels(trials: Iterable[Trial]) -> dict[str, list[float]]:
    """Return the levels of each track of a plan, from the hardest to the easiest."""
    levels: dict[str, list[float]] = defaultdict(list)
    for trial in trials:
        if trial.level is not None and trial.level not in levels[trial.track]:
            levels[trial.track].append(trial.level)
    return levels


def track_cells(
    trial: Trial, levels: Mapping[str, list[float]], settings: SittingSettings
) -> dict[str, object]:
    """Return a trial's cells under `TRACK_COLUMNS`, or none if it is on no track."""
    if not trial.track:
        return {}
    adaptive = settings.adaptive
    return {
        "track": trial.track,
        "level": trial.level,
        "track_factor": adaptive.factor,
        "track_levels": json.dumps(levels[trial.track]),
        "track_target": adaptive.target,
        "track_score": adaptive.score,
    }
