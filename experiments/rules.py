"""The rules that move an adaptive track. A level is known by its place, and 0 is the hardest."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Protocol

from eigenlips.experiments.settings import AdaptiveSettings

_FLOOR, _LAPSE = 0.05, 0.02
_OPENING_MISSES = 3
"""Until this many, a track on 80% seeks the middle of the curve. Answers tell most there, and one
early lapse does not strand the track at easy levels."""


class Rule(Protocol):
    """Follows one track. It is made from the number of levels, the first place and the settings."""

    def next_place(self) -> int:
        """Return the place of the level to give next."""

    def update(self, place: int, marks: list[bool]) -> None:
        """Take in a trial: its level's place, and whether the answer or each word was right."""


class UpDown:
    """The weighted up-down rule (Kaernbach 1991), whose moves cancel out at the target score.

    The longer move is one level. So for 50%, it is one down and one up. For 80%, a right answer
    moves a quarter of a level, and the nearest level is given. Until the third score below the
    target, a score that reaches it moves a whole level.
    """

    def __init__(self, n_levels: int, start: int, settings: AdaptiveSettings) -> None:
        self._easiest = n_levels - 1
        self._target = settings.target
        self._position = float(start)
        self._n_missed = 0

    def next_place(self) -> int:
        return math.floor(self._position + 0.5)

    def update(self, place: int, marks: list[bool]) -> None:
        shortfall = self._target - sum(marks) / len(marks)
        self._n_missed += shortfall > 0
        move = shortfall / max(self._target, 1 - self._target)
        if shortfall <= 0 and self._n_missed < _OPENING_MISSES:
            move = -1
        position = round(self._position + move, 6)  # or four quarters might not make a level
        self._position = min(max(position, 0), self._easiest)


class Bayesian:
    """Gives the level nearest to the threshold, by the posterior of QUEST+ (Watson 2017).

    The library's own choice, of the level that tells the most, stays near the curve's middle. An
    80% point was then extrapolated, and came out too easy.
    """

    def __init__(self, n_levels: int, start: int, settings: AdaptiveSettings) -> None:
        from questplus import QuestPlus

        self._start = start
        self._n_missed = 0
        self._easiest = n_levels - 1
        self._z_of_target = NormalDist().inv_cdf((settings.target - _FLOOR) / (1 - _FLOOR - _LAPSE))
        self._quest = QuestPlus(
            stim_domain={"intensity": list(range(n_levels))},
            param_domain={
                "mean": [quarters / 4 for quarters in range(-4, 4 * n_levels + 1)],
                "sd": [0.75, 1.25, 2.0],
                "lower_asymptote": [_FLOOR],
                "lapse_rate": [_LAPSE],
            },
            outcome_domain={"response": ["right", "wrong"]},
            func="norm_cdf",
            stim_scale="linear",
        )

    def next_place(self) -> int:
        if not self._quest.resp_history:
            return self._start
        curve = self._quest.param_estimate
        threshold: float = curve["mean"]
        if self._n_missed >= _OPENING_MISSES:
            threshold += curve["sd"] * self._z_of_target
        return min(max(round(threshold), 0), self._easiest)

    def update(self, place: int, marks: list[bool]) -> None:
        self._n_missed += not all(marks)
        for right in marks:
            outcome = {"response": "right" if right else "wrong"}
            self._quest.update(stim={"intensity": place}, outcome=outcome)


RULES: dict[str, Callable[[int, int, AdaptiveSettings], Rule]] = {
    "up-down": UpDown,
    "bayesian": Bayesian,
}
