"""Studies drawn from stated assumptions, for planning one and for checking the tests."""

from dataclasses import asdict, dataclass
from functools import lru_cache
from typing import Literal

import numpy as np
from scipy.special import expit

from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats

Comparison = Literal["same", "rotated", "different", "machine", "groups"]
"""Two conditions with the same, rotated or different items; people against a machine; or two
groups of subjects on the same items."""

_NORMAL_NODES, _NORMAL_WEIGHTS = np.polynomial.hermite_e.hermegauss(21)
_LOGITS = np.linspace(-12, 12, 241)


@dataclass(frozen=True)
class Assumptions:
    """The mean accuracy, and the standard deviation in logits of each source of variation.

    Attributes
    ----------
    accuracy : float
        The proportion of words right, over both sides of the contrast.
    words : int
        In an item.
    subject, subject_by_condition : float
        How subjects differ: in every condition, and from one to another.
    item, word, item_by_condition : float
        How items differ, the words within one, and an item from one condition to another.
    trial : float
        What is left to a single showing.

    Examples
    --------
    >>> print(Assumptions(accuracy=0.6, words=1))
    accuracy 0.6, words 1, subject 0.5, ...
    """

    accuracy: float = 0.68
    words: int = 3
    subject: float = 0.5
    subject_by_condition: float = 0.25
    item: float = 0.4
    word: float = 0.8
    item_by_condition: float = 0.2
    trial: float = 0.3

    def __post_init__(self) -> None:
        if not 0 < self.accuracy < 1:
            raise InputError(f"An accuracy is a proportion between 0 and 1, not {self.accuracy}.")

    def __str__(self) -> str:
        return ", ".join(f"{name} {value:g}" for name, value in asdict(self).items())

    def logit(self, accuracy: float, *, fixed: bool = False) -> float:
        """Return the mean logit that gives an accuracy, with all this variation about it.

        Parameters
        ----------
        accuracy : float
        fixed : bool
            Whether it is that of one fixed observer, such as a machine, and not of a population.

        Returns
        -------
        float
        """
        variance = self.item**2 + self.word**2 + self.item_by_condition**2 + self.trial**2
        if not fixed:
            variance += self.subject**2 + self.subject_by_condition**2
        return float(np.interp(accuracy, _mean_accuracies(variance), _LOGITS))


@lru_cache
def _mean_accuracies(variance: float) -> Floats:
    """Return the accuracy at each of `_LOGITS`, averaged over normal variation about it."""
    varied = expit(_LOGITS[:, None] + np.sqrt(variance) * _NORMAL_NODES)
    return np.asarray(np.average(varied, axis=1, weights=_NORMAL_WEIGHTS))


def draw_study(
    rng: np.random.Generator,
    comparison: Comparison,
    subjects: int,
    items: int,
    assumptions: Assumptions,
    difference: float = 0.0,
) -> tuple[Sample, Sample]:
    """Draw both sides of a contrast.

    Parameters
    ----------
    rng : Generator
    comparison : {"different", "same", "rotated", "machine", "groups"}
    subjects, items : int
        On each side. Every subject sees that many items.
    assumptions : Assumptions
    difference : float
        The first side's true accuracy less the second's.

    Returns
    -------
    a, b : Sample
    """
    sd = assumptions
    skill = rng.normal(0, sd.subject, 2 * subjects)
    ease = rng.normal(0, sd.item, (2 * items, 1)) + rng.normal(0, sd.word, (2 * items, sd.words))

    def side(is_second: bool) -> Sample:
        is_machine = is_second and comparison == "machine"
        n_subjects = 1 if is_machine else subjects
        subject, item = np.divmod(np.arange(n_subjects * items), items)
        if comparison == "rotated":
            item += items * ((subject + is_second) % 2)
        if is_second and comparison == "different":
            item += items
        if is_second and comparison in ("machine", "groups"):
            subject += subjects

        accuracy = sd.accuracy + (-difference / 2 if is_second else difference / 2)
        logits = np.full(len(item), sd.logit(accuracy, fixed=is_machine))
        skill_here = skill + rng.normal(0, sd.subject_by_condition, 2 * subjects)
        if not is_machine:
            logits += skill_here[subject]
        logits += rng.normal(0, sd.item_by_condition, 2 * items)[item]
        logits += rng.normal(0, sd.trial, len(item))
        chances = expit(logits[:, None] + ease[item])
        right = (rng.random(chances.shape) < chances).sum(axis=1)
        return Sample(subject, item, right, np.full(len(item), sd.words))

    return side(False), side(True)
