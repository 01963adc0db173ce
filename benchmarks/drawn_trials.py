"""Trial tables with known truth, for the benchmarks of the statistics.

Standard deviations in logits: 0.5 subject, 0.25 subject × condition, 0.4 item, 0.8 word within
item, 0.2 item × condition and 0.3 trial. Each spoken word has its own favourite wrong answer.
"""

from functools import cache

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit

from eigenlips.vocabulary import DIGITS

BROOKE_2 = ("original", "pca5-train", "pca15-train", "pca25-train", "pca5-test", "pca25-test")
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(31)
_WORDS = np.array(DIGITS, dtype=object)


@cache
def _logit(accuracy: float, variance: float) -> float:
    def miss(logit: float) -> float:
        return np.average(expit(logit + variance**0.5 * _NODES), weights=_WEIGHTS) - accuracy

    return brentq(miss, -10, 10)


def draw_trials(
    rng: np.random.Generator,
    accuracy: dict[str, float],
    *,
    subjects: int = 10,
    items: int = 25,
    design: str = "different",
    machines: int = 0,
) -> pd.DataFrame:
    """Draw a study whose people and machines all have this true `accuracy` in each condition."""
    n, everyone = len(accuracy), subjects + machines
    who, condition, item = np.indices((everyone, n, items)).reshape(3, -1)
    item = (
        item + items * {"same": 0, "different": condition, "rotated": (who + condition) % n}[design]
    )
    person = who < subjects
    said = rng.integers(10, size=(n * items, 3))
    means = np.array([[_logit(p, v) for v in (0.93, 1.2425)] for p in accuracy.values()])
    own = rng.normal(0, 0.5, (everyone, 1)) + rng.normal(0, 0.25, (everyone, n))
    words = rng.normal(0, 0.4, (n * items, 1)) + rng.normal(0, 0.8, said.shape)
    logits = (
        means[condition, 1 * person]
        + person * own[who, condition]
        + rng.normal(0, 0.2, (everyone + 1, n * items, n))[~person * (who + 1), item, condition]
        + rng.normal(0, 0.3, len(who))
    )[:, None] + words[item]
    favourite = rng.integers(1, 10, said.shape)[item]
    slip = np.where(rng.random(logits.shape) < 0.5, favourite, rng.integers(1, 10, logits.shape))
    heard = (said[item] + slip * (rng.random(logits.shape) > expit(logits))) % 10
    return pd.DataFrame(
        {
            "subject": np.where(person, "s", "m") + who.astype(str),
            "observer": np.where(person, "human", "machine"),
            "condition": np.array(list(accuracy))[condition],
            "item": item.astype(str),
            "target": list(map(" ".join, _WORDS[said[item]])),
            "response": list(map(" ".join, _WORDS[heard])),
        }
    )


def unbalance(trials: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """Have two people in five stop anywhere after a tenth of the way, and lose 5% of the rest."""
    who, names = pd.factorize(trials["subject"])
    done = np.where(rng.random(len(names)) < 0.4, rng.uniform(0.1, 1, len(names)), 0.95)
    return trials[(rng.random(len(trials)) < done[who]) | (trials["observer"] == "machine")]
