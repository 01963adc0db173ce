"""The kinds of statement that a report can make.

On data without its effect, each may appear in at most one report in twenty. A new kind needs a
test, and a study without its effect and one with it in ``benchmarks/analysis/scenarios.py``.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Self

MOST_POINTS = 6
"""Under one finding. The tables have the rest."""


class Claim(StrEnum):
    """A kind of statement about the lead observer."""

    MAIN_EFFECT = "accuracy depends on a factor"
    INTERACTION = "factors interact"
    TIMES_DIFFER = "response times differ"
    CONDITIONS_DIFFER = "two conditions differ"
    CONDITIONS_EQUIVALENT = "two conditions are equivalent"
    OBSERVERS_DIFFER = "a machine differs from people"
    OBSERVERS_EQUIVALENT = "a machine is equivalent to people"
    GROUPS_DIFFER = "two groups differ"
    GROUPS_EQUIVALENT = "two groups are equivalent"
    RISES = "accuracy rises with a factor"
    FALLS = "accuracy falls with a factor"
    STILL_RISING = "it still rises at the highest value"
    KNEE = "the curve has a knee"
    BELOW_GOAL = "a count is below 95% of the original"
    ABOVE_GOAL = "a count is above 95% of the original"
    VISUAL_BENEFIT = "the picture helps or hinders"
    NOT_INDEPENDENT = "the senses are not independent"
    THRESHOLDS_DIFFER = "two thresholds differ"
    VISITS_DIFFER = "results change between visits"
    CONFIDENCE = "confidence follows being right"
    SHARED_ERRORS = "observers err on the same words"
    INFORMATION = "responses carry information"
    FEATURES = "responses carry a feature"
    VISEMES = "some words look alike"
    MATRICES_DIFFER = "two confusion matrices differ"


@dataclass
class Finding:
    """A sentence that can stand alone, and the numbers behind it.

    Attributes
    ----------
    headline : str
    points : list of str
    claims : set of Claim
        The kinds of statement that they make, which is how false ones are counted.
    question : str
        What the headline answers, if it belongs at the top of the report.
    figure : str
        The name of the figure that shows the answer.
    """

    headline: str
    points: list[str] = field(default_factory=list)
    claims: set[Claim] = field(default_factory=set)
    question: str = ""
    figure: str = ""

    def add(self, point: str, *claims: Claim) -> None:
        """Add a sentence under the headline, with the `claims` that it makes."""
        self.points.append(point)
        self.claims.update(claims)

    def answering(self, question: str, figure: str = "") -> Self:
        """Return this finding, as the answer to a `question`."""
        self.question, self.figure = question, figure
        return self
