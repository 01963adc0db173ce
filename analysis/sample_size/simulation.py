"""Studies drawn from stated assumptions, for planning one and for checking the tests."""

from dataclasses import asdict, dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from eigenlips.analysis.inference.quasi_f import Floats, Sample
from eigenlips.errors import InputError

Comparison = Literal["same", "rotated", "different", "machine", "groups"]
"""Two conditions with the same, rotated or different items; people against a machine; or two
groups of subjects on the same items."""


@dataclass(frozen=True)
class Assumptions:
    """The mean accuracy, and the standard deviation in logits of each source of variation."""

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
        """Return the mean logit at which the population, or one `fixed` observer, scores so."""
        variance = self.item**2 + self.word**2 + self.item_by_condition**2 + self.trial**2
        variance += 0 if fixed else self.subject**2 + self.subject_by_condition**2
        nodes, weights = _NORMAL
        means = expit(_LOGITS[:, None] + np.sqrt(variance) * nodes) @ weights / weights.sum()
        return float(np.interp(accuracy, means, _LOGITS))


_NORMAL = np.polynomial.hermite_e.hermegauss(21)
_LOGITS = np.linspace(-12, 12, 241)


def draw_study(
    rng: np.random.Generator,
    design: Comparison,
    subjects: int,
    items: int,
    assumptions: Assumptions,
    difference: float = 0.0,
) -> tuple[Sample, Sample]:
    """Draw both sides of a contrast, in each of which every subject sees `items` items."""
    sd = assumptions
    subject_effects = rng.normal(0, sd.subject, 2 * subjects)
    word_effects = rng.normal(0, sd.item, (2 * items, 1)) + rng.normal(
        0, sd.word, (2 * items, sd.words)
    )

    def side(k: int) -> Sample:
        machine = design == "machine" and k == 1
        subject, item = np.divmod(np.arange((1 if machine else subjects) * items), items)
        item += items * {"different": k, "rotated": (subject + k) % 2}.get(design, 0)
        subject += subjects * (k == 1 and design in ("machine", "groups"))
        by_subject = subject_effects + rng.normal(0, sd.subject_by_condition, 2 * subjects)
        logits: Floats = (
            sd.logit(sd.accuracy + difference * (0.5 - k), fixed=machine)
            + (0 if machine else by_subject[subject])
            + rng.normal(0, sd.item_by_condition, 2 * items)[item]
            + rng.normal(0, sd.trial, len(item))
        )[:, None] + word_effects[item]
        right = (rng.random(logits.shape) < expit(logits)).sum(1)
        return Sample(subject, item, right, np.full(len(item), sd.words))

    return side(0), side(1)
