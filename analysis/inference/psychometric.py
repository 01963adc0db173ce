"""Psychometric functions: S-shaped curves between a floor and a ceiling, fitted many at a time.

The floor is chance or more, since lip reading lifts it. The ceiling is short of 1 by the lapses.
A few levels cannot fix four parameters, so the likelihood is joined by weak normal priors.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit, ndtr

from eigenlips.numerics.arrays import Floats

# The midpoint; the log of the steepness; and the logits of the floor's lift and of the lapses.
_PRIOR_MEAN = np.array([0.5, 2.0, -3.0, -3.5])
_PRIOR_PRECISION = 1 / np.array([1.0, 0.7, 2.0, 1.5]) ** 2
_MOST_STEPS = 100
_SETTLED = 1e-5
_EDGE = 1e-9  # keeps a chance from being 0 or 1
_LOGITS_A_Z = 1.7  # the scale at which the cumulative normal is most like the logistic


@dataclass(frozen=True)
class Psychometric:
    """One fitted function, which rises along an axis whose levels run from 0 to 1.

    Attributes
    ----------
    parameters : ndarray, shape (4,)
    chance : float
    sensitivity : ndarray, shape (4, n_levels)
        How each parameter changes with the score at each level.
    """

    parameters: Floats
    chance: float
    sensitivity: Floats

    @classmethod
    def fit(cls, places: Floats, right: Floats, words: Floats, chance: float) -> list[Self]:
        """Fit a function to each row of counts, by Fisher scoring of the binomial posterior.

        Parameters
        ----------
        places : ndarray, shape (n_levels,)
            From 0 at the hardest level to 1 at the easiest.
        right, words : ndarray, shape (n_curves, n_levels)
            How many words were right, of how many. A level may have none.
        chance : float
            The share that guessing gets right.

        Returns
        -------
        list of Psychometric
        """

        def log_posterior(parameters: Floats) -> Floats:
            p, _ = _function(parameters, places, chance)
            likelihood = right * np.log(p) + (words - right) * np.log1p(-p)
            prior = np.square(parameters - _PRIOR_MEAN) @ _PRIOR_PRECISION / 2
            return np.asarray(likelihood.sum(axis=1) - prior)

        parameters = _first_guess(places, right, words, chance)
        best, stride = log_posterior(parameters), np.ones(len(right))
        for _ in range(_MOST_STEPS):
            p, gradient = _function(parameters, places, chance)
            weighted = gradient * (words / (p * (1 - p)))[:, None]
            covariance = np.linalg.inv(weighted @ gradient.mT + np.diag(_PRIOR_PRECISION))
            pull = (weighted @ (right / np.maximum(words, 1) - p)[..., None])[..., 0]
            pull -= _PRIOR_PRECISION * (parameters - _PRIOR_MEAN)
            step = (covariance @ pull[..., None])[..., 0]
            if (stride * (step * pull).sum(axis=1)).max() < _SETTLED:
                break
            # No parameter moves by more than 1, and a step that does not help is halved.
            step *= (stride / np.maximum(np.abs(step).max(axis=1), 1))[:, None]
            reached = log_posterior(parameters + step)
            helps = reached > best
            parameters[helps] += step[helps]
            best[helps] = reached[helps]
            stride = np.where(helps, np.minimum(2 * stride, 1), stride / 2)
        sensitivity = covariance @ weighted
        return [cls(own, chance, each) for own, each in zip(parameters, sensitivity, strict=True)]

    @property
    def floor(self) -> float:
        """The score that it falls to."""
        return float(_asymptotes(self.parameters, self.chance)[0])

    @property
    def ceiling(self) -> float:
        """The score that it rises to."""
        return float(_asymptotes(self.parameters, self.chance)[1])

    def at(self, places: Floats) -> tuple[Floats, Floats]:
        """Return its score at some places, and how each changes with the score at each level."""
        p, gradient = _function(self.parameters[None], places, self.chance)
        return p[0], gradient[0].T @ self.sensitivity


def _asymptotes(parameters: Floats, chance: float) -> tuple[Floats, Floats]:
    floor = chance + (1 - chance) * expit(parameters[..., 2])
    return floor, 1 - (1 - floor) * expit(parameters[..., 3])


def _function(parameters: Floats, places: Floats, chance: float) -> tuple[Floats, Floats]:
    """Return the (curves, places) scores, and their (curves, 4, places) gradients."""
    midpoint, log_steepness, lift, lapse = parameters.T[..., None]
    steepness, lift, lapse = np.exp(log_steepness), expit(lift), expit(lapse)
    floor, ceiling = _asymptotes(parameters[:, None], chance)
    risen, rate = _sigmoid(steepness * (places - midpoint))
    slope = (ceiling - floor) * rate * steepness
    gradient = [
        -slope,
        slope * (places - midpoint),
        (1 - risen * (1 - lapse)) * (1 - floor) * lift,
        -risen * (ceiling - floor) * lapse,
    ]
    p = floor + (ceiling - floor) * risen
    return p.clip(_EDGE, 1 - _EDGE), np.stack(gradient, axis=1)


def _sigmoid(logits: Floats) -> tuple[Floats, Floats]:
    """Return the mean of the logistic and the cumulative normal, and its derivative.

    One word's curve may be logistic, but the mean over subjects and items is nearer the normal.
    Either shape alone misplaces the other's threshold by up to 0.1 dB.
    """
    logistic, z = expit(logits), logits / _LOGITS_A_Z
    density = np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi)
    return (logistic + ndtr(z)) / 2, (logistic * (1 - logistic) + density / _LOGITS_A_Z) / 2


def _first_guess(places: Floats, right: Floats, words: Floats, chance: float) -> Floats:
    """Start between the lowest and the highest score, at the level that is nearest half-way."""
    scores = np.where(words > 0, (right + 0.5) / (words + 1), np.nan)
    lowest, highest = np.nanmin(scores, axis=1), np.nanmax(scores, axis=1)
    half_way = np.nanargmin(np.abs(scores - (lowest + highest)[:, None] / 2), axis=1)
    shares = np.clip([(lowest - chance) / (1 - chance), (1 - highest) / (1 - lowest)], 0.02, 0.98)
    return np.column_stack([places[half_way], np.full(len(right), _PRIOR_MEAN[1]), *logit(shares)])
