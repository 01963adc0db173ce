"""Lucey's features: eigenlips, and the eigencontours that are estimated from them."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.coding.images import block_average
from eigenlips.errors import InputError
from eigenlips.files import StrPath, load_arrays, save_arrays
from eigenlips.recognition.lucey.direct import DirectEstimator
from eigenlips.recognition.lucey.eigencontours import centre_contours, fit_eigencontours, is_tracked
from eigenlips.recognition.lucey.mixture import Array, Mixture

SIZE = (32, 24)
"""The width and height at which eigenlips are taken."""

_PARTS = {"eigenlips": Eigenlips, "eigencontours": Eigenlips, "mapping": Mixture, "place": Mixture}


class LuceyFeatures(BaseEstimator):  # type: ignore[misc]
    """Eigenlips, joined to the eigencontours that direct estimation finds from them.

    Only `fit` needs tracked contours. After it, features and contours come from grey images
    alone, of any size, as long as they frame the mouth as the training images did.

    Parameters
    ----------
    n_area, n_contour
        How many eigenlips and eigencontours to keep, if the data vary in that many ways.
    n_mixtures
        The mixtures of the mapping from the first to the second.
    """

    def __init__(self, n_area: int = 10, n_contour: int = 6, n_mixtures: int = 2) -> None:
        self.n_area = n_area
        self.n_contour = n_contour
        self.n_mixtures = n_mixtures

    def fit(
        self, image_sequences: Sequence[NDArray[Any]], contour_sequences: Sequence[NDArray[Any]]
    ) -> Self:
        """Fit to lists of (time, height, width) images and their (time, points, 2) contours.

        A frame whose contour holds NaN counts towards the eigenlips only.
        """
        if [len(s) for s in image_sequences] != [len(s) for s in contour_sequences]:
            raise InputError("Each image needs one contour. Give NaN for a frame that has none.")
        images, contours = normalise_images(image_sequences), np.concatenate(contour_sequences)
        if contours.shape[2:] != (2,):
            raise InputError(f"Contours are (time, points, 2), but got {contours.shape}.")
        self.eigenlips_ = fit_eigenlips([images], self.n_area, at_most=True)
        self.eigencontours_ = fit_eigencontours(contours, self.n_contour)
        tracked = is_tracked(contours)
        area, contours = self.eigenlips_.encode(images)[tracked], contours[tracked]
        shapes = self.eigencontours_.encode(centre_contours(contours))
        self.mapping_ = DirectEstimator(self.n_mixtures).fit(area, shapes).mixture_
        self.place_ = DirectEstimator(1).fit(area, contours.mean(axis=1)).mixture_
        return self

    def transform(self, image_sequences: Sequence[NDArray[Any]]) -> list[Array]:
        """Return (time, n_area + n_contour) static features for each sequence of images."""
        area = self._area(image_sequences)
        features = np.hstack([area, self.mapping_.regress(area.T).T])
        return np.split(features, np.cumsum([len(s) for s in image_sequences[:-1]], dtype=int))

    def draw_contours(self, images: ArrayLike) -> Array:
        """Return the (n, points, 2) outer lips of (n, height, width) grey images, with no tracker.

        The coordinates are those of the training contours. Eigencontours hold no position, so
        a linear regression on the eigenlips puts each contour in its place.
        """
        area = self._area([np.asarray(images)]).T
        shapes = self.eigencontours_.decode(self.mapping_.regress(area).T)
        return shapes + self.place_.regress(area).T[:, None]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return all that was learned, for storing inside a larger model."""
        check_is_fitted(self)
        return {
            f"{part}.{name}": np.asarray(value)
            for part in _PARTS
            for name, value in vars(getattr(self, f"{part}_")).items()
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`."""
        parts: dict[str, Any] = {
            f"{part}_": kind(**{name: arrays[f"{part}.{name}"] for name in kind.__annotations__})
            for part, kind in _PARTS.items()
        }
        sizes = len(parts["eigenlips_"]), len(parts["eigencontours_"])
        fitted = cls(*sizes, len(parts["mapping_"].weights))
        for name, part in parts.items():
            setattr(fitted, name, part)
        return fitted

    def save(self, path: StrPath) -> None:
        """Store the fitted model exactly, as a versioned ``.npz`` file."""
        save_arrays(path, "contour-model", 1, self.to_arrays())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` stored."""
        try:
            return cls.from_arrays(load_arrays(path, "contour-model", 1)[0])
        except KeyError as error:
            raise InputError(f"{path} is not a whole contour model. Fit it again.") from error

    def _area(self, image_sequences: Sequence[NDArray[Any]]) -> Array:
        check_is_fitted(self)
        return self.eigenlips_.encode(normalise_images(image_sequences))


def normalise_images(sequences: Sequence[NDArray[Any]]) -> NDArray[np.float32]:
    """Join sequences of grey images at `SIZE`, each image with mean 0 and variance 1."""
    shapes = {np.shape(sequence) for sequence in sequences}
    if {len(shape) for shape in shapes} != {3}:
        raise InputError(
            "Each sequence must be grey images of shape (time, height, width), but got "
            f"{max(shapes, key=lambda shape: len(shape) != 3, default='no sequence')}."
        )
    images = np.concatenate(
        [s if s.shape[:0:-1] == SIZE else block_average(s, SIZE) for s in sequences],
        dtype=np.float32,
    )
    images -= images.mean(axis=(1, 2), keepdims=True)
    spread = np.sqrt(np.einsum("nij,nij->n", images, images) / np.float32(np.prod(SIZE)))
    images /= np.maximum(spread, np.float32(1e-4))[:, None, None]  # a blank image stays blank
    return images
