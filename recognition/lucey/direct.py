"""Direct estimation: regression through a Gaussian mixture of inputs and outputs together."""

from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from eigenlips.recognition.lucey.mixture import Array, Mixture, fit_mixture, partition


class DirectEstimator(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Estimate y from x as E[y | x] under a mixture of Gaussians (Lucey's equations 2 to 6).

    With one mixture this is linear regression. A fit has nothing random in it.

    Parameters
    ----------
    n_mixtures
        The paper's Q. Data with fewer distinct inputs than this get fewer mixtures.
    shrinkage
        Each mixture's covariance is drawn towards the average of them all, with the weight of
        this many samples, so that none collapses on a few points. 0 gives plain EM.
    max_iter, tol
        EM stops after `max_iter` steps, or when the mean log density changes by under `tol`.

    Attributes
    ----------
    weights_, means_, covariances_
        The α, μ and Σ of z = [x, y] (equations 2, 3 and 6), a row for each mixture.
    mixture_
        The three together.

    Examples
    --------
    >>> x = np.linspace(-1, 1, 200)[:, None]
    >>> DirectEstimator(n_mixtures=2).fit(x, abs(x[:, 0])).predict([[-0.5], [0.7]]).round(2)
    array([0.5, 0.7])
    """

    def __init__(
        self, n_mixtures: int = 2, *, shrinkage: float = 1.0, max_iter: int = 100, tol: float = 1e-3
    ) -> None:
        self.n_mixtures = n_mixtures
        self.shrinkage = shrinkage
        self.max_iter = max_iter
        self.tol = tol

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit the joint density of X (samples, inputs) and y (samples,) or (samples, outputs)."""
        check_scalar(self.n_mixtures, "n_mixtures", Integral, min_val=1)
        check_scalar(self.shrinkage, "shrinkage", Real, min_val=0)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        x, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        z = np.ascontiguousarray(np.column_stack([x, targets]).T)
        centre = z.mean(axis=1)
        # What varies only by rounding error is a constant, and must not be magnified.
        scale = np.where(z.std(axis=1) > 1e-12 * abs(centre), z.std(axis=1), 1.0 + abs(centre))
        z = z - centre[:, None]
        mixture, self.n_iter_ = fit_mixture(
            z / scale[:, None],
            partition(z[: x.shape[1]], self.n_mixtures),
            shrinkage=self.shrinkage,
            max_iter=self.max_iter,
            tol=self.tol,
        )
        self.weights_ = mixture.weights
        self.means_ = centre + scale * mixture.means
        self.covariances_ = np.outer(scale, scale) * mixture.covariances
        self.mixture_ = Mixture(self.weights_, self.means_, self.covariances_)
        self.output_shape_ = targets.shape[1:]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return F(x) of equation 4 for each row of X, shaped as y was."""
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, reset=False)
        return self.mixture_.regress(x.T).T.reshape(len(x), *self.output_shape_)
