"""Stream weights: how far a sense's scores can be trusted, and in which kind of stimulus.

Scores are scaled into log probabilities that are right as often as they claim to be. Those of two
senses whose errors are independent then simply add.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.conditions import Condition
from eigenlips.numerics.arrays import Floats, Integers

_WEIGHTS = np.geomspace(1e-3, 10, 61)
_LEAST_DEVIATION, _FREEDOM = 1e-3, 8


def fit_weight(scores: Floats, truth: Integers) -> float:
    """Find the weight of a sense's scores.

    It is the factor under which their softmax best predicts the right words, times the share that
    they get right. Without that share, a sense near chance now and then overturns a good one.
    As in Platt scaling, the targets leave a little to the runner-up, so that the weight stays
    finite when every word was right.

    Parameters
    ----------
    scores : ndarray, shape (n_tokens, n_words)
        Of tokens that the sense was not trained on. Minus infinity rules a word out.
    truth : ndarray, shape (n_tokens,)
        The number of each token's word.

    Returns
    -------
    float

    Examples
    --------
    Three times in four the higher score is right, so its lead of 2 should come to log 3:

    >>> weight = fit_weight(np.tile([2.0, 0], (4000, 1)), np.tile([0, 0, 0, 1], 1000))
    >>> round(2 * weight / 0.75, 1)
    1.1
    """
    accuracy = (np.sum(scores.argmax(axis=1) == truth) + 1) / (len(truth) + 2)
    scores = scores - scores.max(axis=1, keepdims=True)
    right = scores[np.arange(len(truth)), truth]
    runner_up = np.sort(scores, axis=1)[:, -2]
    known = np.isfinite(right + runner_up)
    doubt = 1 / (known.sum() + 2)
    scores, target = scores[known], (1 - doubt) * right[known] + doubt * runner_up[known]
    losses = [np.sum(np.log(np.exp(w * scores).sum(axis=1)) - w * target) for w in _WEIGHTS]
    return float(accuracy * _WEIGHTS[np.argmin(losses)])


@dataclass(frozen=True, eq=False)
class ConditionGuesser:
    """Tells from a stimulus's statistics which condition it is most like, since no one says.

    Attributes
    ----------
    conditions : list of Condition
    means, deviations : ndarray, shape (n_conditions, n_statistics)
        Each condition has its own spread, which is far wider in quiet than in loud noise.
    """

    conditions: list[Condition]
    means: Floats
    deviations: Floats

    @classmethod
    def fit(cls, statistics: Mapping[Condition, Sequence[Floats]]) -> Self:
        """Learn from the `statistics` of some examples of each condition."""
        means = np.array([np.mean(rows, axis=0) for rows in statistics.values()])
        deviations = np.array([np.std(rows, axis=0) for rows in statistics.values()])
        return cls(list(statistics), means, deviations + _LEAST_DEVIATION)

    def guess(self, statistics: Floats) -> Condition:
        """Return the likeliest condition, under Student's t, so that no one statistic vetoes it."""
        squares = ((statistics - self.means) / self.deviations) ** 2
        costs = np.log(self.deviations) + (_FREEDOM + 1) / 2 * np.log1p(squares / _FREEDOM)
        return self.conditions[int(costs.sum(axis=1).argmin())]
