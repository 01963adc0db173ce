"""A fitted set of eigenlips: what codes and rebuilds images. It needs NumPy alone."""

import io
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.arguments import as_numbers, check_count, refuse
from eigenlips.coding.images import cached_slices, size_name
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.storage.files import StrPath, load_arrays, save_arrays

_KIND, _VERSION = "coder", 1


@dataclass(frozen=True, eq=False)
class Eigenlips:
    """The mean image and the leading principal components of a set of images.

    `fit_eigenlips` makes them, and `PCACoder` gives them scikit-learn's interface. Their length
    is the number of channels. A notebook shows them as pictures.

    Attributes
    ----------
    mean : ndarray, shape (height, width)
        The average image, which is not counted as a channel.
    components : ndarray, shape (n_channels, height * width)
        Orthonormal rows, each with its largest entry positive.
    variances : ndarray, shape (n_channels,)
        The variance of each channel over the training images, largest first.
    total_variance : float
        The sum of the pixels' variances over the training images.
    n_images : int
        The number of training images.

    Examples
    --------
    >>> from eigenlips.coding import fit_eigenlips
    >>> images = np.random.default_rng(0).integers(0, 256, (100, 24, 32), dtype=np.uint8)
    >>> fitted = fit_eigenlips([images], 15)
    >>> fitted
    <Eigenlips: 15 channels of 32x24, which hold 24% of the variance of 100 images>
    >>> codes = fitted.encode(images)
    >>> codes.shape, fitted.decode(codes[:, :5]).shape
    ((100, 15), (100, 24, 32))
    """

    mean: Floats
    components: Floats
    variances: Floats
    total_variance: float
    n_images: int

    def __len__(self) -> int:
        return len(self.components)

    @property
    def explained(self) -> Floats:
        """The share of the variance that the first 1, 2, ... channels hold: (n_channels,)."""
        return np.cumsum(self.variances) / self.total_variance

    def first(self, n_channels: int) -> Self:
        """Return the eigenlips that a fit of fewer channels would give.

        Parameters
        ----------
        n_channels : int
            From 1 to the number that there are.

        Returns
        -------
        Eigenlips
        """
        check_count("n_channels", n_channels)
        if n_channels > len(self):
            raise InputError(
                f"{n_channels} channels were asked for, but this coder has {len(self)}. "
                f"Ask for 1 to {len(self)}, or fit a coder with more."
            )
        return replace(
            self, components=self.components[:n_channels], variances=self.variances[:n_channels]
        )

    def encode(self, images: NDArray[Any]) -> Floats:
        """Code images as their channels' coefficients.

        Parameters
        ----------
        images : ndarray, shape (n_images, height, width) or (n_images, height * width)
            Grey levels.

        Returns
        -------
        ndarray, shape (n_images, n_channels)
        """
        pixels = self.as_rows(images)
        codes = np.empty((len(pixels), len(self)))
        for run in cached_slices(*pixels.shape):
            np.matmul(pixels[run].astype(np.float64, copy=False), self.components.T, out=codes[run])
        codes -= self.components @ self.mean.ravel()  # cheaper than centring every image
        return codes

    def as_rows(self, images: ArrayLike) -> NDArray[Any]:
        """Flatten images, and refuse any that the eigenlips do not fit.

        Parameters
        ----------
        images : array_like, shape (n_images, height, width) or (n_images, height * width)

        Returns
        -------
        ndarray, shape (n_images, height * width)
        """
        images = as_numbers("images", images)
        shape = images.shape[1:]
        either_is_flat = 1 in (len(shape), self.mean.ndim)
        if shape != self.mean.shape and not (either_is_flat and prod(shape) == self.mean.size):
            refuse("images", f"a stack of images of shape {self.mean.shape}", images)
        return images.reshape(-1, self.mean.size)

    def decode(self, codes: ArrayLike) -> Floats:
        """Rebuild images as the mean image plus each eigenlip times its coefficient.

        Parameters
        ----------
        codes : array_like, shape (n_images, n_kept)
            The coefficients of all the channels, or of the first few.

        Returns
        -------
        ndarray, shape (n_images, height, width)
            Grey levels, neither rounded nor clipped: see `to_grey`.
        """
        codes = as_numbers("codes", codes).astype(np.float64, copy=False)
        if codes.ndim != 2:
            raise InputError(f"codes must have a row for each image, but has shape {codes.shape}.")
        # As one more channel, always at 1, the mean costs no second pass over the images.
        basis = np.vstack([self.first(codes.shape[1]).components, self.mean.ravel()])
        weights = np.column_stack([codes, np.ones(len(codes))])
        pixels: Floats = weights @ basis
        return pixels.reshape(len(codes), *self.mean.shape)

    def save(self, path: StrPath) -> None:
        """Store the eigenlips exactly.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file to write. It carries a format version, and is no pickle.
        """
        arrays = {"mean": self.mean, "components": self.components, "variances": self.variances}
        facts = {"total_variance": self.total_variance, "n_images": self.n_images}
        save_arrays(path, _KIND, _VERSION, arrays, facts)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read stored eigenlips.

        Parameters
        ----------
        path : str or path
            A file that `save` or ``eigenlips code`` wrote.

        Returns
        -------
        Eigenlips
        """
        arrays, facts = load_arrays(path, _KIND, _VERSION)
        try:
            mean, variances = arrays["mean"], arrays["variances"]
            components = arrays["components"].reshape(len(variances), mean.size)
            return cls(
                mean, components, variances, float(facts["total_variance"]), int(facts["n_images"])
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole coder. Fit the coder again.") from error

    def __repr__(self) -> str:
        return f"<Eigenlips: {self._summary()}>"

    def _summary(self) -> str:
        shape = self.mean.shape
        size = size_name(shape[1::-1]) if len(shape) > 1 else f"{self.mean.size} pixels"
        return (
            f"{len(self)} channels of {size}, which hold {self.explained[-1]:.0%} of the variance "
            f"of {self.n_images:,} images"
        )

    def _repr_html_(self) -> str | None:
        if self.mean.ndim != 2:  # flat rows have no shape to draw
            return None
        from eigenlips.coding.sheet import MOST_EIGENLIPS, draw_sheet
        from eigenlips.presentation.pages import data_uri

        file = io.BytesIO()
        draw_sheet(self.mean, self.components).save(file, "PNG")
        shown = f"The mean image and the first {min(len(self), MOST_EIGENLIPS)} eigenlips"
        return (
            f'<figure><img src="{data_uri(file.getvalue(), "image/png")}" alt="{shown}">'
            f"<figcaption>{shown}. There are {self._summary()}.</figcaption></figure>"
        )
