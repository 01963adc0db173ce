"""Brooke & Scott's coder as a scikit-learn transformer."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import Batches, fit_eigenlips
from eigenlips.errors import InputError
from eigenlips.files import StrPath


class PCACoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Code grey images as their first `n_channels` principal component coefficients.

    Images are (n, height, width) or (n, pixels), and are rebuilt in the shape that was fitted.
    The mean image is not counted as a channel. None keeps as many channels as the images' rank.

    >>> images = np.random.default_rng(0).integers(0, 256, (100, 24, 32), dtype=np.uint8)
    >>> coder = PCACoder(n_channels=15).fit(images)
    >>> codes = coder.transform(images)
    >>> coder.inverse_transform(codes[:, :5]).shape  # one fit serves every lower count
    (100, 24, 32)

    After `fit`, ``eigenlips_`` holds all that was learned. ``mean_``, ``components_``,
    ``explained_variance_`` and ``explained_variance_ratio_`` are as in scikit-learn's ``PCA``.
    """

    def __init__(self, n_channels: int | None = None) -> None:
        self.n_channels = n_channels

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the images `X`. An array that is mapped from disk is never copied whole."""
        pixels, shape = self._pixels(X, reset=True)
        return self.fit_batches([pixels.reshape(len(pixels), *shape)])

    def fit_batches(self, batches: Batches) -> Self:
        """Fit images that come in batches, such as a list of clips mapped from disk."""
        count = self.n_channels
        if count is not None and not (isinstance(count, Integral) and count >= 1):
            raise InputError(f"n_channels must be a whole number from 1, or None, not {count!r}.")
        return self._keep(fit_eigenlips(batches, count))

    def transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return the (n, channels) coefficients of the images `X`."""
        check_is_fitted(self)
        return self.eigenlips_.encode(self._pixels(X, reset=False)[0])

    def inverse_transform(self, X: ArrayLike) -> NDArray[np.float64]:
        """Rebuild images, unrounded, from the coefficients `X` of all channels or the first few."""
        check_is_fitted(self)
        return self.eigenlips_.decode(check_array(X))

    def truncate(self, n_channels: int) -> Self:
        """Return a coder of the first `n_channels`, with no new fit."""
        check_is_fitted(self)
        return type(self)(n_channels)._keep(self.eigenlips_.first(n_channels))

    def save(self, path: StrPath) -> None:
        """Store the fitted coder exactly, as a versioned ``.npz`` file."""
        check_is_fitted(self)
        self.eigenlips_.save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a coder that `save` or ``eigenlips code`` stored."""
        eigenlips = Eigenlips.load(path)
        return cls(len(eigenlips))._keep(eigenlips)

    def _keep(self, eigenlips: Eigenlips) -> Self:
        self.eigenlips_ = eigenlips
        self.mean_ = eigenlips.mean.ravel()
        self.components_ = eigenlips.components
        self.explained_variance_ = eigenlips.variances
        self.explained_variance_ratio_ = eigenlips.variances / eigenlips.total_variance
        self.n_channels_ = self._n_features_out = len(eigenlips)
        self.n_features_in_ = eigenlips.mean.size
        return self

    def _pixels(self, X: Any, *, reset: bool) -> tuple[NDArray[Any], tuple[int, ...]]:
        """Return `X` checked and flat, and the shape of one image."""
        X = X if hasattr(X, "shape") else np.asarray(X)
        shape = tuple(X.shape[1:])
        if len(shape) > 2:
            raise InputError(
                f"The coder takes grey images of shape (n, height, width), but got {X.shape}. "
                "Turn colour frames to grey first."
            )
        if len(shape) == 2:
            fitted = shape if reset else self.eigenlips_.mean.shape
            if len(fitted) == 2 and shape != fitted:
                raise InputError(
                    f"The coder was fitted to images of shape {fitted}, but got {shape}. "
                    "Bring them to that size with block_average."
                )
            X = X.reshape(len(X), shape[0] * shape[1])
        # The fit finds NaN in its own sums, which saves a pass over the images.
        return validate_data(self, X, reset=reset, ensure_all_finite=not reset), shape
