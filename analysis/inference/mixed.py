"""The binomial mixed model that stands beside the quasi-F."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from eigenlips.analysis.inference.estimates import Estimate
from eigenlips.analysis.trials.cells import present
from eigenlips.arrays import Floats
from eigenlips.errors import InputError
from eigenlips.statistics import holm

MAX_CONDITIONS = 50
"""The time of a fit grows with the cube of its random effects: minutes for 200 conditions."""


@dataclass(frozen=True)
class MixedModel:
    """Words right ~ condition, with random effects of subjects and items.

    Attributes
    ----------
    conditions : list of str
    logits : ndarray, shape (n_conditions,)
    covariance : ndarray, shape (n_conditions, n_conditions)
        Of the logits.
    random_sd : dict of str to float
        Each random effect's standard deviation.
    log_likelihood : float
    subjects : int
        How many it was fitted to.
    n_agq : int
        As in lme4: 1 is Laplace's approximation, and 0 finds the logits with the random effects.
    """

    conditions: list[str]
    logits: Floats
    covariance: Floats
    random_sd: dict[str, float]
    log_likelihood: float
    subjects: int
    n_agq: int

    @property
    def formula(self) -> str:
        """The same model for lme4's glmer."""
        fixed = "condition" if len(self.conditions) > 1 else "1"
        random = "".join(f" + (1 | {term})" for term in self.random_sd)
        return f"cbind(right, words - right) ~ {fixed}{random}"

    @property
    def singular(self) -> bool:
        """Whether some random effect's variance is estimated as nothing."""
        return min(self.random_sd.values()) < 1e-3

    def contrast(self, a: str, b: str) -> dict[str, float]:
        """Return the log odds ratio of condition `a` to `b`, tested by t on subjects − 1 df."""
        signs = np.zeros(len(self.conditions))
        signs[self.conditions.index(a)] += 1
        signs[self.conditions.index(b)] -= 1
        error = float(np.sqrt(signs @ self.covariance @ signs))
        estimate = Estimate(float(signs @ self.logits), error, df=self.subjects - 1)
        _, low, high = estimate.interval()
        return {
            "log_odds_ratio": estimate.value,
            "standard_error": error,
            "ci_low": low,
            "ci_high": high,
            "df": estimate.df,
            "p": estimate.p,
        }

    def contrasts(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Test those rows of `pairs` whose ``a`` and ``b`` are in the model."""
        pairs = pairs[pairs["a"].isin(self.conditions) & pairs["b"].isin(self.conditions)]
        table = pd.DataFrame(
            [row | self.contrast(row["a"], row["b"]) for row in pairs.to_dict("records")]
        )
        return table.assign(p_holm=holm(table["p"])) if len(table) else table

    def terms(self) -> pd.DataFrame:
        """Return each condition's logit, and each random effect's standard deviation."""
        fixed = zip(self.conditions, self.logits, np.sqrt(np.diag(self.covariance)), strict=True)
        rows = [("logit", *term) for term in fixed]
        rows += [("random sd", term, sd, np.nan) for term, sd in self.random_sd.items()]
        rows += [("fit", "log likelihood", self.log_likelihood, np.nan)]
        return pd.DataFrame(rows, columns=["kind", "term", "estimate", "standard_error"])


def fit_mixed_model(trials: pd.DataFrame, most: int, rng: np.random.Generator) -> MixedModel:
    """Fit the model to one panel.

    A subject or item that is in several conditions gets a random effect for each (the random slope
    of a factor). A condition that is all right or all wrong has no logit, and is left out.

    Parameters
    ----------
    trials : DataFrame
        The panel's rows of `Scores.trials`.
    most : int
        Of more subjects than this, a random sample is fitted.
    rng : Generator

    Returns
    -------
    MixedModel

    Raises
    ------
    InputError
        If it cannot be fitted. The message is the reason, as a clause.
    """
    sampled = rng.permutation(np.unique(trials["subject_code"]))[:most]
    trials = trials[trials["subject_code"].isin(sampled)]
    sums = trials.groupby("condition")[["right", "words"]].transform("sum")
    trials = trials[(sums["right"] > 0) & (sums["right"] < sums["words"])]
    n_subjects = trials["subject_code"].nunique()
    if min(n_subjects, trials["item_code"].nunique()) < 3:
        raise InputError("it needs three subjects and three items, with some errors")
    conditions = present(trials["condition"])
    if len(conditions) > MAX_CONDITIONS:
        raise InputError(
            f"it takes at most {MAX_CONDITIONS} conditions. Name the contrasts that you want, and "
            "it is fitted to theirs"
        )

    # The formula gets names of ours, since a user's may not be valid in one.
    effects = _random_effects(trials)
    fixed = {f"c{k}": 1.0 * (trials["condition"] == name) for k, name in enumerate(conditions)}
    random = {f"g{k}": levels for k, levels in enumerate(effects.values())}
    formula = " + ".join(["right / words ~ 0", *fixed, *(f"(1 | {name})" for name in random)])
    data = pd.DataFrame({"right": trials["right"], "words": trials["words"], **fixed, **random})
    try:
        with threadpool_limits(1):  # or the last digits depend on the number of cores
            fit = _fit(formula, data)
            covariance = fit.vcov()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"the fit failed ({error})") from error
    if not fit.converged:
        raise InputError("the fit did not converge")
    return MixedModel(
        conditions=conditions,
        logits=fit.beta,
        covariance=covariance,
        random_sd=dict(zip(effects, map(float, fit.theta), strict=True)),
        log_likelihood=float(fit.logLik()),
        subjects=n_subjects,
        n_agq=fit.nAGQ,
    )


def _random_effects(trials: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each trial's level of each random effect that the design can tell apart."""
    effects = {}
    for name in ("subject", "item"):
        effects[name] = trials[f"{name}_code"]
        crossed = trials.groupby([f"{name}_code", "condition"])
        if effects[name].nunique() < crossed.ngroups < trials["words"].sum():
            effects[f"{name}:condition"] = crossed.ngroup()
    return effects


def _fit(formula: str, data: pd.DataFrame) -> Any:
    """Fit by Laplace's approximation, or with lme4's nAGQ = 0 where mixedlm cannot.

    With very easy and very hard items its Laplace step diverges, at times without saying so. The
    fit is therefore taken only if it beats the simpler one, and larger logits would not improve it.
    """
    from mixedlm import families, glmer
    from mixedlm.estimation.joint_glmm import JointGLMMObjective

    with warnings.catch_warnings(action="ignore"):  # singular fits are reported
        simple = glmer(formula, data, families.Binomial(), nAGQ=0)
        laplace = glmer(formula, data, families.Binomial(), start=simple.theta)
    deviance = JointGLMMObjective(laplace.matrices, laplace.family)
    with_larger_logits = deviance(np.concatenate([laplace.theta, 1.01 * laplace.beta]))
    is_best = laplace.deviance - 1e-3 < min(simple.deviance, with_larger_logits)
    trusted = laplace.converged and is_best and np.isfinite(with_larger_logits)
    return laplace if trusted else simple
