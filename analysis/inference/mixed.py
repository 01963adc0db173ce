"""The binomial mixed model that stands beside the quasi-F."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtr
from threadpoolctl import threadpool_limits

from eigenlips.analysis.inference.planned import holm
from eigenlips.analysis.inference.quasi_f import Floats, critical
from eigenlips.analysis.trials.scored import present
from eigenlips.errors import InputError


@dataclass(frozen=True)
class MixedModel:
    """Words right ~ condition, with random effects of subjects and items."""

    conditions: list[str]
    logits: Floats
    covariance: Floats
    random_sd: dict[str, float]
    log_likelihood: float
    subjects: int
    n_agq: int
    """As in lme4: 1 is Laplace's approximation, and 0 finds the logits with the random effects."""

    @property
    def formula(self) -> str:
        """The same model for lme4's glmer."""
        terms = "".join(f" + (1 | {term})" for term in self.random_sd)
        return (
            f"cbind(right, words - right) ~ {'condition' if len(self.conditions) > 1 else 1}{terms}"
        )

    @property
    def singular(self) -> bool:
        """Whether some random effect's variance is estimated as nothing."""
        return min(self.random_sd.values()) < 1e-3

    def contrast(self, a: str, b: str) -> dict[str, float]:
        """Return the log odds ratio of `a` to `b`, tested by t on subjects − 1 df."""
        signs = np.array([(name == a) - (name == b) for name in self.conditions])
        estimate, error = signs @ self.logits, np.sqrt(signs @ self.covariance @ signs)
        df = self.subjects - 1
        return {
            "log_odds_ratio": estimate,
            "standard_error": error,
            "ci_low": estimate - critical(df) * error,
            "ci_high": estimate + critical(df) * error,
            "df": df,
            "p": 2 * stdtr(df, -abs(estimate) / error),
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
    """Fit one panel's rows of `Scores.trials`, or those of a sample of `most` of its subjects.

    A subject or item that is in several conditions gets a random effect for each (the random slope
    of a factor). A condition that is all right or all wrong has no logit, and is left out.
    """
    trials = trials[trials["s"].isin(rng.permutation(np.unique(trials["s"]))[:most])]
    sums = trials.groupby("condition")[["right", "words"]].transform("sum")
    trials = trials[(sums["right"] > 0) & (sums["right"] < sums["words"])]
    if min(trials["s"].nunique(), trials["i"].nunique()) < 3:
        raise InputError("it needs three subjects and three items, with some errors")

    conditions = present(trials["condition"])
    effects = {}
    for name, column in (("subject", "s"), ("item", "i")):
        effects[name], crossed = trials[column], trials.groupby([column, "condition"])
        if trials[column].nunique() < crossed.ngroups < trials["words"].sum():
            effects[f"{name}:condition"] = crossed.ngroup()
    fixed = {f"c{k}": 1.0 * (trials["condition"] == name) for k, name in enumerate(conditions)}
    random = {f"g{k}": levels for k, levels in enumerate(effects.values())}
    formula = " + ".join(["right / words ~ 0", *fixed, *(f"(1 | {name})" for name in random)])
    try:
        with threadpool_limits(1):  # or the last digits depend on the number of cores
            fit = _fit(formula, trials[["right", "words"]].assign(**fixed, **random))
            covariance = fit.vcov()
    except (ValueError, RuntimeError) as error:
        raise InputError(f"the fit failed ({error})") from error
    if not fit.converged:
        raise InputError("the fit did not converge")
    return MixedModel(
        conditions,
        fit.beta,
        covariance,
        dict(zip(effects, map(float, fit.theta), strict=True)),
        float(fit.logLik()),
        trials["s"].nunique(),
        fit.nAGQ,
    )


def _fit(formula: str, data: pd.DataFrame) -> Any:
    """Fit by Laplace's approximation, or with lme4's nAGQ = 0 where mixedlm cannot.

    With very easy and very hard items its Laplace step diverges, at times without saying so. The
    fit is therefore taken only if it beats the simpler one, and larger logits would not improve it.
    """
    from mixedlm import families, glmer
    from mixedlm.estimation.joint_glmm import JointGLMMObjective

    with warnings.catch_warnings(action="ignore"):  # singular fits are reported
        rough = glmer(formula, data, families.Binomial(), nAGQ=0)
        fine = glmer(formula, data, families.Binomial(), start=rough.theta)
    beyond = JointGLMMObjective(fine.matrices, fine.family)(np.r_[fine.theta, 1.01 * fine.beta])
    sound = fine.deviance - 1e-3 < min(rough.deviance, beyond) and np.isfinite(beyond)
    return fine if fine.converged and sound else rough
