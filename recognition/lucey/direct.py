"""Direct estimation: regression through a Gaussian mixture of inputs and outputs together."""

from numbers import Integral, Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from eigenlips.numerics.arrays import Floats
from eigenlips.recognition.lucey.mixture import Mixture, fit_mixture, k_means


class DirectEstimator(MultiOutputMixin, RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Estimate y from x as E[y | x] under a mixture of Gaussians (Lucey's equations 2 to 6).

    With one mixture this is linear regression. A fit has nothing random in it.

    Parameters
    ----------
    n_mixtures : int
        The paper's Q. Data with fewer distinct inputs than this get fewer mixtures.
    shrinkage : float
        Each mixture's covariance is drawn towards the average of them all, with the weight of
        this many samples, so that none collapses on a few points. 0 gives plain EM.
    max_iter : int
        The most steps of EM.
    tol : float
        EM stops when the mean log density changes by less than this.

    Attributes
    ----------
    weights_ : ndarray, shape (n_mixtures,)
        The α of equation 2.
    means_ : ndarray, shape (n_mixtures, n_inputs + n_outputs)
        The μ of z = [x, y] (equations 3 and 6).
    covariances_ : ndarray, shape (n_mixtures, n_inputs + n_outputs, n_inputs + n_outputs)
        The Σ of z.
    mixture_ : Mixture
        The three together.
    n_iter_ : int
        The steps that EM took.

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
        """Fit the joint density of inputs and outputs.

        Parameters
        ----------
        X : array_like, shape (n_samples, n_inputs)
            The inputs.
        y : array_like, shape (n_samples,) or (n_samples, n_outputs)
            The outputs.

        Returns
        -------
        DirectEstimator
            Itself.
        """
        check_scalar(self.n_mixtures, "n_mixtures", Integral, min_val=1)
        check_scalar(self.shrinkage, "shrinkage", Real, min_val=0)
        check_scalar(self.max_iter, "max_iter", Integral, min_val=1)
        check_scalar(self.tol, "tol", Real, min_val=0)
        x, targets = validate_data(self, X, y, dtype=np.float64, multi_output=True, y_numeric=True)
        z = np.ascontiguousarray(np.column_stack([x, targets]).T)
        centre, spread = z.mean(axis=1), z.std(axis=1)
        # What varies only by rounding error is a constant, and must not be magnified.
        scale = np.where(spread > 1e-12 * abs(centre), spread, 1.0 + abs(centre))
        z = z - centre[:, None]
        mixture, self.n_iter_ = fit_mixture(
            z / scale[:, None],
            k_means(z[: x.shape[1]], self.n_mixtures),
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

    def predict(self, X: ArrayLike) -> Floats:
        """Estimate the outputs: F(x) of equation 4.

        Parameters
        ----------
        X : array_like, shape (n_samples, n_inputs)
            The inputs.

        Returns
        -------
        ndarray, shape (n_samples,) or (n_samples, n_outputs)
            Shaped as y was.
        """
        check_is_fitted(self)
        x = validate_data(self, X, dtype=np.float64, reset=False)
        return self.mixture_.regress(x.T).T.reshape(len(x), *self.output_shape_)
