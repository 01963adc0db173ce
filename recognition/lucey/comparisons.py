"""Accuracies with intervals, and McNemar's test between feature sets on the same tokens."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint


def accuracy_table(answers: pd.DataFrame, unit: str = "item") -> pd.DataFrame:
    """Return each feature set's accuracy in `cross_validate`'s `answers`, with a 95% interval.

    The interval is Wilson's. Where the tokens of one `unit` (an utterance, or a talker) tend to
    be right or wrong together, it is taken on Korn and Graubard's effective number of tokens.
    """
    table = []
    for name, part in answers.groupby("features", sort=False):
        right = part["response"] == part["target"]
        n = _effective_size(right, part[unit])
        low, high = proportion_confint(right.mean() * n, n, method="wilson")
        table.append(
            {
                "features": name,
                "dimensions": part["dimensions"].min(),
                "accuracy": right.mean(),
                "ci_low": min(low, right.mean()),  # rounding can put a bound just inside 0 or 1
                "ci_high": max(high, right.mean()),
                "correct": right.sum(),
                "tokens": len(right),
            }
        )
    return pd.DataFrame(table)


def mcnemar_table(answers: pd.DataFrame) -> pd.DataFrame:
    """Compare every two feature sets by McNemar's exact test, with Holm's correction.

    `only_a` and `only_b` count the tokens that just that set named correctly.
    """
    right = answers.assign(right=answers["response"] == answers["target"]).pivot(
        index="token", columns="features", values="right"
    )
    table = pd.DataFrame(
        [
            (a, b, (right[a] & ~right[b]).sum(), (right[b] & ~right[a]).sum())
            for a, b in combinations(answers["features"].unique(), 2)
        ],
        columns=["a", "b", "only_a", "only_b"],
    )
    counts = table[["only_a", "only_b"]]
    table["difference"] = (table["only_a"] - table["only_b"]) / len(right)
    table["p"] = np.minimum(1, 2 * stats.binom.cdf(counts.min(axis=1), counts.sum(axis=1), 0.5))
    table["p_holm"] = multipletests(table["p"], method="holm")[1]
    return table


def _effective_size(right: pd.Series, units: pd.Series) -> float:
    errors = right - right.mean()
    together, apart = (errors.groupby(units).sum() ** 2).sum(), (errors**2).sum()
    design_effect = together / apart if together > apart else 1.0
    quantiles = stats.t.ppf(0.975, np.maximum(1, [len(right) - 1, units.nunique() - 1]))
    return float(len(right) / design_effect * (quantiles[0] / quantiles[1]) ** 2)
