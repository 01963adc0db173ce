"""The binomial mixed model that stands beside the quasi-F."""

import warnings
from dataclasses import dataclass
from importlib.util import find_spec
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.estimates import Estimate
from eigenlips.analysis.inference.predictors import Predictor, predictors
from eigenlips.analysis.trials.cells import present
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.statistics import holm

INTERCEPT = "(intercept)"
MAX_CONDITIONS = 50
"""The time of a fit grows with the cube of its effects: minutes for 200 conditions."""

_MOST_FOR_HESSIAN = 20  # conditions: with 39, it takes seven times as long as the fit
_LEAST_FOR_SLOPES = 8  # subjects or items, since fewer cannot show a correlation


@dataclass(frozen=True)
class Specification:
    """A model and its data, as both glmm and lme4 take them.

    Attributes
    ----------
    data : DataFrame
        Each trial's ``subject``, ``item`` (a number), ``condition``, words ``right`` and ``wrong``,
        and predictors. Those are ``x1``, ``x2`` and so on, so that no user's text is in a formula.
    terms : dict of str to str
        What each predictor stands for.
    random : dict of str to list of str
        The predictors that have a random slope, for each grouping that has a random intercept.
    """

    data: pd.DataFrame
    terms: dict[str, str]
    random: dict[str, list[str]]

    @property
    def formula(self) -> str:
        """In lme4's notation."""
        random = (f"({' + '.join(['1', *slopes])} | {by})" for by, slopes in self.random.items())
        return "cbind(right, wrong) ~ " + " + ".join(["1", *self.terms, *random])

    @property
    def conditions(self) -> list[str]:
        """Those that are in the model."""
        return present(self.data["condition"])

    @property
    def uses_hessian(self) -> bool:
        """Whether the standard errors allow for the random effects' sizes being estimates too."""
        return len(self.terms) < _MOST_FOR_HESSIAN

    @property
    def subjects(self) -> int:
        """How many are in the model."""
        return int(self.data["subject"].nunique())


@dataclass(frozen=True)
class MixedModel:
    """A fitted `Specification`.

    Attributes
    ----------
    specification : Specification
    coefficients : ndarray, shape (n_conditions,)
        The intercept, and then the predictors', in logits.
    covariance : ndarray, shape (n_conditions, n_conditions)
        Of the coefficients.
    random_sd, correlations : dict of str to float
        Of the random effects.
    log_likelihood : float
    singular : bool
        Whether a variance is estimated as nothing, or a correlation as ±1.
    """

    specification: Specification
    coefficients: Floats
    covariance: Floats
    random_sd: dict[str, float]
    correlations: dict[str, float]
    log_likelihood: float
    singular: bool

    def contrasts(self, pairs: pd.DataFrame) -> pd.DataFrame:
        """Return the log odds ratio of each of those `pairs` whose ``a`` and ``b`` it holds."""
        weights, rows = self._weights(), []
        for pair in pairs.to_dict("records"):
            if pair["a"] in weights and pair["b"] in weights:
                estimate = self._estimate(weights[pair["a"]] - weights[pair["b"]])
                value, low, high = estimate.interval()
                size = {"log_odds_ratio": value, "standard_error": estimate.standard_error}
                test = {"ci_low": low, "ci_high": high, "df": estimate.df, "p": estimate.p}
                rows.append(pair | size | test)
        table = pd.DataFrame(rows)
        return table.assign(p_holm=holm(table["p"])) if len(table) else table

    def terms(self) -> pd.DataFrame:
        """Return the coefficients, each condition's logit, and the random effects' sizes."""
        names = [INTERCEPT, *self.specification.terms.values()]
        fixed = {
            "coefficient": dict(zip(names, np.eye(len(names)), strict=True)),
            "logit": self._weights(),
        }
        rows = []
        for kind, terms in fixed.items():
            for term, weights in terms.items():
                estimate = self._estimate(weights)
                rows.append((kind, term, estimate.value, estimate.standard_error))
        rows += [("random sd", term, sd, np.nan) for term, sd in self.random_sd.items()]
        rows += [("correlation", term, r, np.nan) for term, r in self.correlations.items()]
        rows += [("fit", "log likelihood", self.log_likelihood, np.nan)]
        return pd.DataFrame(rows, columns=["kind", "term", "estimate", "standard_error"])

    def _weights(self) -> dict[str, Floats]:
        """Return the weights of the coefficients that give each condition's logit."""
        rows = self.specification.data.drop_duplicates("condition").sort_values("condition")
        values = np.column_stack([np.ones(len(rows)), rows[list(self.specification.terms)]])
        return dict(zip(rows["condition"], values, strict=True))

    def _estimate(self, weights: Floats) -> Estimate:
        error = float(np.sqrt(weights @ self.covariance @ weights))
        return Estimate(float(weights @ self.coefficients), error, self.specification.subjects - 1)


def specify(trials: pd.DataFrame, design: Design, most_slopes: int) -> Specification:
    """Choose the model that a panel's design calls for.

    Its fixed effects are the factors and their interactions. Subjects and items have random
    intercepts, and correlated slopes for the factors that vary within them. Where the slopes do not
    span a subject's or an item's conditions, it has a further effect in each. A condition that is
    all right or all wrong has no logit, and is left out.

    Parameters
    ----------
    trials : DataFrame
        The panel's rows of `Scores.trials`.
    design : Design
    most_slopes : int
        For subjects, and for items.

    Returns
    -------
    Specification

    Raises
    ------
    InputError
        If there is no such model. The message is the reason, as a clause.
    """
    sums = trials.groupby("condition")[["right", "words"]].transform("sum")
    trials = trials[(sums["right"] > 0) & (sums["right"] < sums["words"])]
    if min(trials["subject_code"].nunique(), trials["item_code"].nunique()) < 3:
        raise InputError("it needs three subjects and three items, with some errors")
    design = design.among(present(trials["condition"]))
    if len(design.conditions) > MAX_CONDITIONS:
        raise InputError(
            f"it takes at most {MAX_CONDITIONS} conditions. Name the contrasts that you want, and "
            "it is fitted to theirs"
        )

    columns = {f"x{k}": predictor for k, predictor in enumerate(predictors(design), start=1)}
    condition = design.levels.index.get_indexer(trials["condition"])
    data = trials[["subject", "condition", "right"]].assign(
        wrong=trials["words"] - trials["right"],
        item=trials["item_code"],
        **{name: predictor.values[condition] for name, predictor in columns.items()},
    )
    data = data.sort_values(["subject", "condition", "item", "right"], ignore_index=True)

    random: dict[str, list[str]] = {}
    for by in ("subject", "item"):
        random[by] = _slopes(data, by, columns, design, most_slopes)
        own_conditions = data.groupby(by)["condition"].nunique()
        is_spanned = own_conditions.max() <= 1 + len(random[by])
        if not is_spanned and own_conditions.sum() < trials["words"].sum():
            random[f"{by}:condition"] = []
    return Specification(data, {name: p.term for name, p in columns.items()}, random)


def _slopes(
    data: pd.DataFrame, by: str, columns: dict[str, Predictor], design: Design, most: int
) -> list[str]:
    """Return the slopes of as many whole factors as there is room for: numeric factors first."""
    groups = data.groupby(by)
    if groups.ngroups < _LEAST_FOR_SLOPES:
        return []
    words_each = (data["right"] + data["wrong"]).sum() / groups.ngroups
    slopes: list[str] = []
    for factor in sorted(design.factors, key=design.is_numeric, reverse=True):
        names = [name for name, predictor in columns.items() if predictor.slope_of == factor]
        count = len(slopes) + len(names)
        if names and count <= most and 1 + count < words_each:
            varies_within_most = (groups[names].nunique() > 1).mean() > 0.5
            slopes += names if varies_within_most.all() else []
    return slopes


def fit(specification: Specification) -> MixedModel:
    """Fit a model by Laplace's approximation, as lme4's glmer does.

    Parameters
    ----------
    specification : Specification

    Returns
    -------
    MixedModel

    Raises
    ------
    InputError
        If it cannot be fitted. The message is the reason, as a clause.
    """
    if find_spec("glmm") is None:
        raise InputError("its library, glmm, is not made for Intel Macs or Linux on Arm")
    import glmm

    data = specification.data
    numbers = {
        name: data[name].to_numpy(float) for name in ("right", "wrong", *specification.terms)
    }
    groupings = {by: by.replace(":", "_") for by in specification.random}
    levels = {
        name: pd.Categorical(data.groupby(by.split(":")).ngroup()) for by, name in groupings.items()
    }
    formula = specification.formula.replace(":", "_")
    with warnings.catch_warnings(action="ignore", category=glmm.DiagnosticWarning):
        errors = "hessian" if specification.uses_hessian else "rx"
        found = glmm.fit(numbers | levels, formula, "binomial", wald_se=errors)
    if not (found.converged and np.isfinite(found.vcov).all()):
        raise InputError("the fit did not converge")
    random_sd, correlations = _random_effects(found, specification)
    return MixedModel(
        specification=specification,
        coefficients=np.asarray(found.beta),
        covariance=np.asarray(found.vcov),
        random_sd=random_sd,
        correlations=correlations,
        log_likelihood=float(found.loglik),
        singular=bool(found.singular),
    )


def _random_effects(
    found: Any, specification: Specification
) -> tuple[dict[str, float], dict[str, float]]:
    random_sd, correlations = dict[str, float](), dict[str, float]()
    places = [name for name, _ in found.re_groups]
    for by, slopes in specification.random.items():
        with np.errstate(invalid="ignore"):  # what does not vary has no correlation
            sds, matrix = found.stddev_corr(places.index(by.replace(":", "_")))
        terms = [INTERCEPT, *(specification.terms[name] for name in slopes)]
        names = [by, *(f"{term} by {by}" for term in terms[1:])]
        random_sd |= dict(zip(names, map(float, sds), strict=True))
        for i, j in combinations(range(len(terms)), 2):
            correlations[f"{terms[i]} with {terms[j]} by {by}"] = float(matrix[i][j])
    return random_sd, correlations
