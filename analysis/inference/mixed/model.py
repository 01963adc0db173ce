"""A fitted mixed model, with its contrasts and terms."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from eigenlips.analysis.inference.estimates import Estimate, ratio
from eigenlips.analysis.inference.mixed import laplace
from eigenlips.analysis.inference.mixed.specification import Specification
from eigenlips.analysis.trials.cells import numbered
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.statistics import holm

INTERCEPT = "(intercept)"

_WILDEST_SLOPE = 3  # logits: a larger standard deviation is the approximation breaking down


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

    @property
    def largest_slope(self) -> float:
        """The largest standard deviation of a random slope, or 0 if there is none."""
        intercepts = self.specification.random
        return max((sd for term, sd in self.random_sd.items() if term not in intercepts), default=0)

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
        return Estimate(float(weights @ self.coefficients), error, self.specification.df)


def fit_or_simplify(specification: Specification) -> MixedModel:
    """Do as `fit` does, but without the random slopes if they cannot be estimated.

    Near the floor or the ceiling a slope can run away, and take the coefficients with it.
    """
    if not any(specification.random.values()):
        return fit(specification)
    with suppress(InputError):
        model = fit(specification)
        if model.largest_slope < _WILDEST_SLOPE:
            return model
    return fit(specification.without_slopes())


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
    data = specification.data
    codes = {name: pd.factorize(data[name])[0] for name in ("subject", "item", "condition")}

    def with_intercept(names: list[str]) -> Floats:
        return np.column_stack([np.ones(len(data)), data[names].to_numpy(float)])

    groupings = [
        laplace.Grouping(numbered(*(codes[name] for name in by.split(":"))), with_intercept(slopes))
        for by, slopes in specification.random.items()
    ]
    right, wrong = data["right"].to_numpy(float), data["wrong"].to_numpy(float)
    found = laplace.fit(
        right,
        right + wrong,
        with_intercept(list(specification.terms)),
        groupings,
        divisions=[codes["subject"], codes["item"], _blocks(**codes)],
        hessian=specification.uses_hessian,
    )
    random_sd, correlations = _random_effects(found.scales, specification)
    return MixedModel(
        specification=specification,
        coefficients=found.coefficients,
        covariance=found.covariance,
        random_sd=random_sd,
        correlations=correlations,
        log_likelihood=found.log_likelihood,
        singular=not all(np.diagonal(scale).all() for scale in found.scales),
    )


def _blocks(subject: Integers, item: Integers, condition: Integers) -> Integers:
    """Number the trials' blocks: in each condition, the subjects and the items that met."""
    subjects, items = numbered(condition, subject), numbered(condition, item)
    items += subjects.max() + 1
    met = coo_array((np.ones(len(items)), (subjects, items)), shape=(items.max() + 1,) * 2)
    return np.asarray(connected_components(met, directed=False)[1][subjects])


def _random_effects(
    scales: list[Floats], specification: Specification
) -> tuple[dict[str, float], dict[str, float]]:
    random_sd, correlations = dict[str, float](), dict[str, float]()
    for (by, slopes), scale in zip(specification.random.items(), scales, strict=True):
        sds = np.linalg.norm(scale, axis=1)
        matrix = ratio(scale @ scale.T, np.outer(sds, sds))  # what does not vary has no correlation
        terms = [INTERCEPT, *(specification.terms[name] for name in slopes)]
        names = [by, *(f"{term} by {by}" for term in terms[1:])]
        random_sd |= dict(zip(names, map(float, sds), strict=True))
        for i, j in combinations(range(len(terms)), 2):
            correlations[f"{terms[i]} with {terms[j]} by {by}"] = float(matrix[i][j])
    return random_sd, correlations
