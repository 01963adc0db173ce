"""Fitting a binomial mixed model by Laplace's approximation, as Bates et al. (2015) set it out.

A trial's logit is Xβ + ZΛu. The random effects u are standard normal, and the lower triangular Λ
gives them their sizes and correlations. The likelihood is an integral over u, which is approximated
at u's mode. It is maximised over β and Λ's entries by BFGS, with its exact gradient.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import minimize
from scipy.special import expit, gammaln, logit

from eigenlips.analysis.inference.mixed.precision import Precision, cheapest_division
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers

_FIRST_SD = 0.4  # logits
_MOST_STEPS = 100  # of Newton's method, towards the mode
_AT_THE_MODE = 1e-8  # the largest step that is left
_SHRINKING = 0.25  # of the step before
# The gradient's, in steps of about one standard error: that sought, and that which will do.
_FLAT, _FLAT_ENOUGH = 1e-4, 1e-2
_NUDGE = 1e-4  # standard errors, over which the gradient's change gives the Hessian
_NO_SIZE, _ABSURD_SIZE = 1e-3, 10  # logits


class Grouping(NamedTuple):
    """What has random effects, such as the subjects.

    Attributes
    ----------
    level : ndarray of int, shape (n_trials,)
        Each trial's subject, say. They are numbered from 0, with none unused.
    terms : ndarray, shape (n_trials, n_terms)
        Ones for the intercept, and then the predictors that have a slope.
    """

    level: Integers
    terms: Floats


@dataclass(frozen=True)
class Fit:
    """The estimates of greatest likelihood.

    Attributes
    ----------
    coefficients : ndarray, shape (n_predictors,)
    covariance : ndarray, shape (n_predictors, n_predictors)
        Of the coefficients.
    scales : list of ndarray
        Each grouping's Λ. Its effects' covariance is ΛΛ′.
    log_likelihood : float
    """

    coefficients: Floats
    covariance: Floats
    scales: list[Floats]
    log_likelihood: float


def fit(
    right: Floats,
    words: Floats,
    predictors: Floats,
    groupings: Sequence[Grouping],
    divisions: Iterable[Integers],
    *,
    hessian: bool,
) -> Fit:
    """Fit a model.

    Parameters
    ----------
    right, words : ndarray, shape (n_trials,)
        How many words were right, of how many.
    predictors : ndarray, shape (n_trials, n_predictors)
        X, whose first column is ones.
    groupings : sequence of Grouping
    divisions : iterable of ndarray
        Candidates for `cheapest_division`. They change only the time that it takes.
    hessian : bool
        Whether the covariance allows for Λ being an estimate too, as lme4's ``use.hessian`` does.

    Returns
    -------
    Fit

    Raises
    ------
    InputError
        If it cannot be fitted. The message is a clause.
    """
    likelihood = _Likelihood(right, words, predictors, groupings, divisions)
    start, n_fixed = likelihood.first_guess(), predictors.shape[1]
    # The search takes steps of about one standard error, and so finds the surface nearly round.
    information = likelihood.information(start) + np.eye(len(start))
    stride = np.linalg.inv(np.linalg.cholesky(information)).T

    def cost_and_gradient(steps: Floats) -> tuple[float, Floats]:
        cost, gradient = likelihood.cost_and_gradient(start + stride @ steps)
        return cost, gradient @ stride

    origin = np.zeros(len(start))
    found = minimize(cost_and_gradient, origin, jac=True, method="BFGS", options={"gtol": _FLAT})
    parameters = start + stride @ found.x
    if np.abs(parameters[n_fixed:]).max() > _ABSURD_SIZE:  # where the approximation breaks down
        raise InputError("too many subjects or items are all right or all wrong")
    if not np.abs(found.jac).max() < _FLAT_ENOUGH:
        raise InputError("the fit did not converge")

    if hessian:
        nudged = found.x + _NUDGE * np.eye(len(start))
        changes = np.array([cost_and_gradient(steps)[1] - found.jac for steps in nudged]) / _NUDGE
        # A singular fit may be flat in some directions of Λ, which the coefficients do not feel.
        inverse = np.linalg.pinv((changes + changes.T) / 2, rtol=1e-5, hermitian=True)
        covariance = (stride @ inverse @ stride.T)[:n_fixed, :n_fixed]
    else:
        covariance = np.linalg.inv(likelihood.information(parameters)[:n_fixed, :n_fixed])
    if not np.linalg.eigvalsh(covariance).min() > 0:
        raise InputError("the fit did not converge")

    scale = likelihood.scale(np.where(np.abs(parameters) < _NO_SIZE, 0, parameters))
    ends = np.cumsum([0, *(grouping.terms.shape[1] for grouping in groupings)])
    scales = [scale[first:end, first:end] for first, end in pairwise(ends)]
    orders = gammaln(words + 1) - gammaln(right + 1) - gammaln(words - right + 1)
    return Fit(parameters[:n_fixed], covariance, scales, float(orders.sum() - found.fun))


class _Mode(NamedTuple):
    """The likeliest random effects for some parameters, and each trial's part in that."""

    effects: Floats  # u
    loadings: Floats  # ZΛ, at each trial's own effects
    chances: Floats  # of a word being right
    residuals: Floats
    weights: Floats
    precision: Precision
    cost: float  # minus the log of the data's and the effects' joint density


class _Likelihood:
    """Laplace's approximation, as a function of the parameters: β, and then Λ's free entries."""

    def __init__(
        self,
        right: Floats,
        words: Floats,
        predictors: Floats,
        groupings: Sequence[Grouping],
        divisions: Iterable[Integers],
    ) -> None:
        self.right, self.words, self.predictors = right, words, predictors
        self.n_fixed = predictors.shape[1]
        self.terms = np.hstack([grouping.terms for grouping in groupings])
        places, n_effects = [], 0
        for level, terms in groupings:
            for _ in terms.T:
                places.append(n_effects + level)
                n_effects += level.max() + 1
        self.places = np.column_stack(places)  # of each trial's effects, among them all
        self.is_free = block_diag(*(np.tri(terms.shape[1]) for _, terms in groupings)) > 0
        self.division = cheapest_division(self.places, divisions)
        # Each mode is sought from the last.
        self.last_effects = np.zeros(n_effects)
        self.last_precision = Precision(self.division, _FIRST_SD * self.terms, words / 4)

    def first_guess(self) -> Floats:
        """Return coefficients that give each condition its accuracy, and uncorrelated effects."""
        roots = np.sqrt(self.words)
        weighted = self.predictors * roots[:, None]
        accuracy = self.predictors @ np.linalg.lstsq(weighted, self.right / roots)[0]
        coefficients = np.linalg.lstsq(self.predictors, logit(accuracy.clip(0.001, 0.999)))[0]
        scale = _FIRST_SD * np.eye(len(self.is_free))
        return np.concatenate([coefficients, scale[self.is_free]])

    def scale(self, parameters: Floats) -> Floats:
        """Return Λ for one trial's effects, of all the groupings."""
        scale = np.zeros(self.is_free.shape)
        scale[self.is_free] = parameters[self.n_fixed :]
        return scale

    def cost_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        """Return minus the log likelihood, but for a constant, and its gradient.

        The cost is the mode's own, and half the log determinant of the precision there. The first
        is least at the mode, so the mode's own movement changes only the second.
        """
        mode = self._mode(parameters)
        solved = mode.precision.solve_loadings()
        # Half the log determinant changes with each trial's logit, through its weight.
        variances = np.einsum("ti,ti->t", solved, mode.loadings)
        through_weights = variances * mode.weights * (0.5 - mode.chances)
        # So it changes with whatever pulls on the mode.
        by_pull = mode.precision.solve(self._by_effect(mode.loadings, through_weights))
        through_mode = mode.weights * self._by_trial(mode.loadings, by_pull)
        by_logit = through_weights - through_mode - mode.residuals
        by_loading = (
            by_logit[:, None] * mode.effects[self.places]
            + mode.residuals[:, None] * by_pull[self.places]
            + mode.weights[:, None] * solved
        )
        by_scale = (self.terms.T @ by_loading)[self.is_free]
        gradient = np.concatenate([by_logit @ self.predictors, by_scale])
        return mode.cost + mode.precision.log_determinant / 2, gradient

    def information(self, parameters: Floats) -> Floats:
        """Return the Gauss–Newton approximation of the Hessian. Its part for β is lme4's RX′RX."""
        mode = self._mode(parameters)
        rows, columns = np.nonzero(self.is_free)
        of_scale = self.terms[:, rows] * mode.effects[self.places[:, columns]]
        slopes = np.hstack([self.predictors, of_scale])  # of each logit, against each parameter
        weighted = slopes.T * mode.weights
        with_effects = np.array([self._by_effect(mode.loadings, row) for row in weighted])
        return np.asarray(weighted @ slopes - with_effects @ mode.precision.solve(with_effects.T))

    def _mode(self, parameters: Floats) -> _Mode:
        """Find the likeliest effects by Newton's method, halving a step that does not help.

        Factoring the precision takes most of the time, so an earlier one serves for as long as its
        steps shrink quickly.
        """
        fixed = self.predictors @ parameters[: self.n_fixed]
        loadings = self.terms @ self.scale(parameters)

        def logits_and_cost(effects: Floats) -> tuple[Floats, float]:
            logits = fixed + self._by_trial(loadings, effects)
            of_data = self.words @ np.logaddexp(0, logits) - self.right @ logits
            return logits, float(of_data + effects @ effects / 2)

        effects, precision, last_length = self.last_effects, self.last_precision, np.inf
        logits, cost = logits_and_cost(effects)
        for _ in range(_MOST_STEPS):
            chances = expit(logits)
            residuals = self.right - self.words * chances
            weights = self.words * chances * (1 - chances)
            pull = self._by_effect(loadings, residuals) - effects
            step = precision.solve(pull)
            if not _AT_THE_MODE / 10 < np.abs(step).max() < _SHRINKING * last_length:
                precision = Precision(self.division, loadings, weights)
                step = precision.solve(pull)
                if np.abs(step).max() < _AT_THE_MODE:
                    self.last_effects, self.last_precision = effects, precision
                    return _Mode(effects, loadings, chances, residuals, weights, precision, cost)
            last_length = np.abs(step).max()
            but_for_rounding = cost * (1 + 1e-12)
            while (reached := logits_and_cost(effects + step))[1] > but_for_rounding:
                step /= 2
            effects, (logits, cost) = effects + step, reached
        raise InputError("the fit did not converge")

    def _by_trial(self, loadings: Floats, of_effects: Floats) -> Floats:
        """Return ZΛ times a value for each effect."""
        return np.asarray(np.einsum("ti,ti->t", loadings, of_effects[self.places]))

    def _by_effect(self, loadings: Floats, of_trials: Floats) -> Floats:
        """Return (ZΛ)′ times a value for each trial."""
        return np.asarray(np.bincount(self.places.ravel(), (loadings * of_trials[:, None]).ravel()))
