"""Brooke & Scott's coder as a scikit-learn transformer."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.blocks import Batches
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.storage.files import StrPath


class PCACoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Code grey images as their first principal component coefficients (Brooke & Scott).

    Images are (n_images, height, width) or (n_images, n_pixels), and are rebuilt in the shape
    that was fitted. The mean image is not counted as a channel. In a notebook, a fitted coder
    shows its eigenlips.

    Parameters
    ----------
    n_channels : int, optional
        How many channels to keep. By default, as many as the rank of the images.

    Attributes
    ----------
    eigenlips_ : Eigenlips
        All that was learned.
    mean_ : ndarray, shape (n_pixels,)
        The mean image, flat.
    components_ : ndarray, shape (n_channels, n_pixels)
        The eigenlips, flat. They are orthonormal, and each one's largest pixel is positive.
    explained_variance_ : ndarray, shape (n_channels,)
        Each channel's variance over the training images, largest first.
    explained_variance_ratio_ : ndarray, shape (n_channels,)
        Each channel's share of the images' variance.
    n_channels_ : int
        The number of channels that were kept.
    n_features_in_ : int
        The number of pixels in an image.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(0, 256, (100, 24, 32), dtype=np.uint8)
    >>> coder = PCACoder(n_channels=15).fit(images)
    >>> codes = coder.transform(images)
    >>> codes.shape
    (100, 15)
    >>> coder.inverse_transform(codes[:, :5]).shape  # one fit serves every lower count
    (100, 24, 32)
    """

    def __init__(self, n_channels: int | None = None) -> None:
        self.n_channels = n_channels

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Fit the eigenlips.

        Parameters
        ----------
        X : array_like, shape (n_images, height, width) or (n_images, n_pixels)
            Grey levels. An array that is mapped from disk can be of any length.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        PCACoder
            This coder.
        """
        pixels, shape = self._pixels(X, reset=True)
        return self.fit_batches([pixels.reshape(len(pixels), *shape)])

    def fit_batches(self, batches: Batches) -> Self:
        """Fit the eigenlips to images that come in batches, without joining them.

        Parameters
        ----------
        batches : list of ndarray, each of shape (n_images, height, width)
            Grey levels, such as clips that are mapped from disk. They are read more than once, so
            a generator will not do.

        Returns
        -------
        PCACoder
            This coder.
        """
        return self._keep(fit_eigenlips(batches, self.n_channels))

    def transform(self, X: ArrayLike) -> Floats:
        """Code images as their channels' coefficients.

        Parameters
        ----------
        X : array_like, shape (n_images, height, width) or (n_images, n_pixels)
            Grey levels, at the size that was fitted.

        Returns
        -------
        ndarray, shape (n_images, n_channels)
        """
        check_is_fitted(self)
        return self.eigenlips_.encode(self._pixels(X, reset=False)[0])

    def inverse_transform(self, X: ArrayLike) -> Floats:
        """Rebuild images from their coefficients.

        Parameters
        ----------
        X : array_like, shape (n_images, n_kept)
            The coefficients of all the channels, or of the first few.

        Returns
        -------
        ndarray, shape (n_images, height, width) or (n_images, n_pixels)
            Grey levels in the shape that was fitted, neither rounded nor clipped: see `to_grey`.
        """
        check_is_fitted(self)
        return self.eigenlips_.decode(check_array(X))

    def truncate(self, n_channels: int) -> Self:
        """Return a coder of the first few channels, with no new fit.

        Parameters
        ----------
        n_channels : int
            From 1 to ``n_channels_``.

        Returns
        -------
        PCACoder
        """
        check_is_fitted(self)
        return type(self)(n_channels)._keep(self.eigenlips_.first(n_channels))

    def save(self, path: StrPath) -> None:
        """Store the fitted coder exactly.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file to write. It carries a format version, and is no pickle.
        """
        check_is_fitted(self)
        self.eigenlips_.save(path)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read a stored coder.

        Parameters
        ----------
        path : str or path
            A file that `save` or ``eigenlips code`` wrote.

        Returns
        -------
        PCACoder
        """
        eigenlips = Eigenlips.load(path)
        return cls(len(eigenlips))._keep(eigenlips)

    def _repr_html_(self) -> str | None:
        return self.eigenlips_._repr_html_() if hasattr(self, "eigenlips_") else None

    def _repr_mimebundle_(self, **kwargs: Any) -> dict[str, str]:
        """Show the eigenlips in a notebook, in place of scikit-learn's table of parameters."""
        bundle: dict[str, str] = super()._repr_mimebundle_(**kwargs)
        if html := self._repr_html_():
            bundle["text/html"] = html
        return bundle

    def _keep(self, eigenlips: Eigenlips) -> Self:
        self.eigenlips_ = eigenlips
        self.mean_ = eigenlips.mean.ravel()
        self.components_ = eigenlips.components
        self.explained_variance_ = eigenlips.variances
        self.explained_variance_ratio_ = eigenlips.variances / eigenlips.total_variance
        self.n_channels_ = len(eigenlips)
        self._n_features_out = len(eigenlips)  # for scikit-learn's get_feature_names_out
        self.n_features_in_ = eigenlips.mean.size
        return self

    def _pixels(self, X: Any, *, reset: bool) -> tuple[NDArray[Any], tuple[int, ...]]:
        """Return `X` checked and flat, and the shape of one image."""
        if not hasattr(X, "shape"):  # a table keeps its columns' names
            X = np.asarray(X)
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
