"""Stream weights: how far a sense's scores can be trusted, and in which kind of stimulus.

A weight turns a sense's scores into log probabilities that are right as often as they claim to be.
Those of two senses whose errors are independent then simply add.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.arrays import Floats, Floats32, Integers
from eigenlips.conditions import Condition
from eigenlips.recognition.lipreader.lda import fit_lda

_WEIGHTS = np.geomspace(1e-3, 10, 61)
_SHRINKAGE = 0.05


def fit_weight(scores: Floats, truth: Integers) -> float:
    """Find the factor under which a softmax of the scores best predicts the right words.

    As in Platt scaling, the targets leave a little doubt, so that the weight stays finite when
    every word was right.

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
    >>> round(2 * weight, 1)
    1.1
    """
    scores = scores - scores.max(axis=1, keepdims=True)
    right = scores[np.arange(len(truth)), truth]
    scores, right = scores[np.isfinite(right)], right[np.isfinite(right)]
    doubt = 1 / (len(right) + 2)
    target = (1 - doubt) * right + doubt * scores.mean(axis=1, where=np.isfinite(scores))
    losses = [np.sum(np.log(np.exp(w * scores).sum(axis=1)) - w * target) for w in _WEIGHTS]
    return float(_WEIGHTS[np.argmin(losses)])


@dataclass(frozen=True, eq=False)
class ConditionGuesser:
    """Tells from a stimulus's statistics which condition it is most like, since no one says.

    Attributes
    ----------
    conditions : list of Condition
    projection : ndarray, shape (n_statistics, n_discriminants)
    centres : ndarray, shape (n_conditions, n_discriminants)
    """

    conditions: list[Condition]
    projection: Floats32
    centres: Floats

    @classmethod
    def fit(cls, statistics: Sequence[Floats32], conditions: Sequence[Condition]) -> Self:
        """Learn from the `statistics` of some examples, and the condition of each."""
        number = {condition: n for n, condition in enumerate(dict.fromkeys(conditions))}
        rows, classes = np.array(statistics), np.array([number[each] for each in conditions])
        centred = rows - rows.mean(axis=0)
        projection = fit_lda([(centred, classes)], len(number), len(number), _SHRINKAGE)
        centres = np.array([rows[classes == n].mean(axis=0) for n in number.values()])
        return cls(list(number), projection, centres @ projection)

    def guess(self, statistics: Floats32) -> Condition:
        """Return the condition whose examples lie nearest to these `statistics`."""
        distances = np.linalg.norm(self.centres - statistics @ self.projection, axis=1)
        return self.conditions[int(distances.argmin())]
