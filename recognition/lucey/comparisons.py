"""Accuracies with intervals, and McNemar's test between feature sets on the same tokens."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from eigenlips.numerics.statistics import holm, wilson

# Each fold trains on the others' test tokens, so the units are not quite independent either. In
# simulated studies of triples, that made an accuracy's variance this many times its estimate.
_SHARED_TRAINING = 1.25


def accuracy_table(answers: pd.DataFrame, unit: str = "item") -> pd.DataFrame:
    """Return each feature set's accuracy, with Wilson's 95% interval.

    Parameters
    ----------
    answers : DataFrame
        As `answer_folds` gives them.
    unit : {"item", "talker"}
        What was sampled. Where the tokens of one tend to be right or wrong together, the interval
        is taken on Korn and Graubard's effective number of tokens.

    Returns
    -------
    DataFrame
        ``features, dimensions, accuracy, ci_low, ci_high, correct, tokens``.
    """
    table = []
    for name, part in answers.groupby("features", sort=False):
        right = part["response"] == part["target"]
        low, high = wilson(right.mean(), _effective_size(right, part[unit]))
        table.append(
            {
                "features": name,
                "dimensions": part["dimensions"].min(),
                "accuracy": right.mean(),
                "ci_low": float(low),
                "ci_high": float(high),
                "correct": right.sum(),
                "tokens": len(right),
            }
        )
    return pd.DataFrame(table)


def mcnemar_table(answers: pd.DataFrame, unit: str = "item") -> pd.DataFrame:
    """Compare every two feature sets by McNemar's exact test, with Holm's correction.

    That test takes the tokens to be independent. Where a unit holds several, a paired t test over
    the units must agree, so `p` is the larger of the two. Its variance is raised by a quarter,
    since the folds share training tokens. A difference's 95% interval is Bonett and Price's
    adjusted Wald interval, taken further wherever that t test's reaches further.

    Parameters
    ----------
    answers : DataFrame
        As `answer_folds` gives them.
    unit : {"item", "talker"}
        What was sampled.

    Returns
    -------
    DataFrame
        ``a, b, only_a, only_b, difference, p, p_holm, ci_low, ci_high``, where ``only_a`` counts
        the tokens that the set ``a`` named correctly and ``b`` did not.
    """
    scored = answers.assign(right=answers["response"] == answers["target"])
    right = scored.pivot(index=[unit, "token"], columns="features", values="right").astype(int)
    table = pd.DataFrame(combinations(answers["features"].unique(), 2), columns=["a", "b"])
    gains = right[table["a"]].to_numpy() - right[table["b"]].to_numpy()  # (tokens, comparisons)
    only_a, only_b = (gains > 0).sum(axis=0), (gains < 0).sum(axis=0)
    p = np.minimum(1, 2 * stats.binom.cdf(np.minimum(only_a, only_b), only_a + only_b, 0.5))
    difference = (only_a - only_b) / len(gains)

    n_adjusted = len(gains) + 2  # as if each set alone had one more token right
    centre, discordant = (only_a - only_b) / n_adjusted, (only_a + only_b + 2) / n_adjusted
    reach = stats.norm.ppf(0.975) * np.sqrt((discordant - centre**2) / n_adjusted)
    low, high = centre - reach, centre + reach

    gains_by_unit = pd.DataFrame(gains, index=right.index).groupby(unit).sum()
    if len(gains_by_unit) < len(gains):
        error = gains_by_unit.sem() * np.sqrt(_SHARED_TRAINING)
        t = gains_by_unit.mean() / error  # NaN if no unit shows a difference
        p = np.fmax(p, 2 * stats.t.sf(t.abs(), len(gains_by_unit) - 1))
        tokens_in_unit = len(gains) / len(gains_by_unit)
        reach = stats.t.ppf(0.975, len(gains_by_unit) - 1) * error / tokens_in_unit
        low, high = np.fmin(low, difference - reach), np.fmax(high, difference + reach)
    return table.assign(
        only_a=only_a,
        only_b=only_b,
        difference=difference,
        p=p,
        p_holm=holm(p),
        ci_low=np.maximum(low, -1),
        ci_high=np.minimum(high, 1),
    )


def _effective_size(right: pd.Series, units: pd.Series) -> float:
    """Return the number of independent tokens that would measure the accuracy as well."""
    errors = right - right.mean()
    variance_by_unit = (errors.groupby(units).sum() ** 2).sum()
    variance_by_token = (errors**2).sum()
    design_effect = 1.0
    if variance_by_unit > variance_by_token:
        design_effect = variance_by_unit / variance_by_token
    t_by_token = stats.t.ppf(0.975, max(1, len(right) - 1))
    t_by_unit = stats.t.ppf(0.975, max(1, units.nunique() - 1))
    return float(len(right) / design_effect * (t_by_token / t_by_unit) ** 2)
