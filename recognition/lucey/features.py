"""Lucey's features: eigenlips, and the eigencontours that are estimated from them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.coding.images import block_average
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lucey.direct import DirectEstimator
from eigenlips.recognition.lucey.eigencontours import centre_contours, centres_of, fit_eigencontours
from eigenlips.recognition.lucey.mixture import Mixture
from eigenlips.storage.files import StrPath, load_arrays, save_arrays

SIZE = (32, 24)
"""The width and height at which eigenlips are taken."""

_KIND, _VERSION = "contour-model", 1
_PCA_ARRAYS = ("mean", "components", "variances", "total_variance", "n_images")
_MIXTURE_ARRAYS = ("weights", "means", "covariances")


class Bases(NamedTuple):
    """The two PCAs from which every feature in the paper comes (its sections 3 and 4).

    Attributes
    ----------
    eigenlips : Eigenlips
        Of the normalised images.
    eigencontours : Eigenlips
        Of the centred contours.
    """

    eigenlips: Eigenlips
    eigencontours: Eigenlips

    @classmethod
    def fit(cls, images: Floats32, contours: NDArray[Any], n_area: int, n_contour: int) -> Self:
        """Fit at most `n_area` eigenlips to normalised `images`, and `n_contour` eigencontours."""
        eigenlips = fit_eigenlips([images], n_area, at_most=True)
        return cls(eigenlips, fit_eigencontours(contours, n_contour))

    def area(self, images: Floats32) -> Floats:
        """Return the (n_frames, n_area) area features of normalised `images`."""
        return self.eigenlips.encode(images)

    def shape(self, contours: NDArray[Any]) -> Floats:
        """Return the (n_frames, n_contour) features of tracked `contours`. NaN stays NaN."""
        return self.eigencontours.encode(centre_contours(contours))


def fit_mapping(area: Floats, targets: NDArray[Any], n_mixtures: int) -> Mixture:
    """Fit direct estimation to the frames in which the lips were tracked.

    Parameters
    ----------
    area : ndarray, shape (n_frames, n_area)
        The area features.
    targets : ndarray, shape (n_frames, n_targets)
        What is to be estimated from them, or NaN.
    n_mixtures : int
        The paper's Q.

    Returns
    -------
    Mixture
    """
    tracked = np.isfinite(targets).all(axis=1)
    return DirectEstimator(n_mixtures).fit(area[tracked], targets[tracked]).mixture_


def estimate(mapping: Mixture, area: Floats) -> Floats:
    """Return the (n_frames, n_targets) estimates of `fit_mapping`'s mixture, from `area`."""
    return mapping.regress(area.T).T


class LuceyFeatures(BaseEstimator):  # type: ignore[misc]
    """Eigenlips, joined to the eigencontours that direct estimation finds from them.

    Only `fit` needs tracked contours. After it, features and contours come from grey images
    alone, of any size, as long as they frame the mouth as the training images did.

    Parameters
    ----------
    n_area : int
        How many eigenlips to keep, if the images vary in that many ways.
    n_contour : int
        How many eigencontours to keep, likewise.
    n_mixtures : int
        The mixtures of the mapping from the first to the second.

    Attributes
    ----------
    bases_ : Bases
        Its ``eigenlips`` are the PCA of the normalised images, and its ``eigencontours`` that of
        the centred contours.
    mapping_ : Mixture
        The joint density of the two sets of coefficients.
    place_ : Mixture
        That of the eigenlips' coefficients and the contour's centre, for drawing.

    Examples
    --------
    >>> tokens, _ = eigenlips.study.load_examples("demo", "cache", words=["one", "two"])
    >>> *train, test = tokens
    >>> model = LuceyFeatures().fit([e.images for e in train], [e.contours for e in train])
    >>> model.transform([test.images[:3]])[0].shape
    (3, 16)
    >>> model.draw_contours(test.images[:3]).shape
    (3, 20, 2)
    """

    def __init__(self, n_area: int = 10, n_contour: int = 6, n_mixtures: int = 2) -> None:
        self.n_area = n_area
        self.n_contour = n_contour
        self.n_mixtures = n_mixtures

    def fit(
        self, image_sequences: Sequence[NDArray[Any]], contour_sequences: Sequence[NDArray[Any]]
    ) -> Self:
        """Fit both PCAs and the mapping.

        Parameters
        ----------
        image_sequences : sequence of ndarray, each of shape (n_frames, height, width)
            Grey images.
        contour_sequences : sequence of ndarray, each of shape (n_frames, n_points, 2)
            Their tracked contours. A frame whose contour holds NaN counts towards the eigenlips
            only.

        Returns
        -------
        LuceyFeatures
            Itself.
        """
        if [len(s) for s in image_sequences] != [len(s) for s in contour_sequences]:
            raise InputError("Each image needs one contour. Give NaN for a frame that has none.")
        images, contours = normalise_images(image_sequences), np.concatenate(contour_sequences)
        if contours.shape[2:] != (2,):
            raise InputError(f"Contours are (time, points, 2), but got {contours.shape}.")
        self.bases_ = Bases.fit(images, contours, self.n_area, self.n_contour)
        area = self.bases_.area(images)
        self.mapping_ = fit_mapping(area, self.bases_.shape(contours), self.n_mixtures)
        self.place_ = fit_mapping(area, centres_of(contours), n_mixtures=1)
        return self

    def transform(self, image_sequences: Sequence[NDArray[Any]]) -> list[Floats]:
        """Return the static features: the area features, then the estimated contour features.

        Parameters
        ----------
        image_sequences : sequence of ndarray, each of shape (n_frames, height, width)
            Grey images.

        Returns
        -------
        list of ndarray, each of shape (n_frames, n_area + n_contour)
        """
        area = self._area(image_sequences)
        features = np.hstack([area, estimate(self.mapping_, area)])
        return np.split(features, np.cumsum([len(s) for s in image_sequences[:-1]], dtype=int))

    def draw_contours(self, images: ArrayLike) -> Floats:
        """Estimate the outer lips, with no tracker.

        Eigencontours hold no position, so a linear regression on the area features puts each
        contour in its place.

        Parameters
        ----------
        images : array_like, shape (n_frames, height, width)
            Grey images.

        Returns
        -------
        ndarray, shape (n_frames, n_points, 2)
            x and y, in the coordinates of the training contours.
        """
        area = self._area([np.asarray(images)])
        centred = self.bases_.eigencontours.decode(estimate(self.mapping_, area))
        return centred + estimate(self.place_, area)[:, None]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return all that was learned, for storing inside a larger model.

        Returns
        -------
        dict of str to ndarray
            Under the names that stored files have, such as ``mapping.means``.
        """
        check_is_fitted(self)
        parts = {
            "eigenlips": (self.bases_.eigenlips, _PCA_ARRAYS),
            "eigencontours": (self.bases_.eigencontours, _PCA_ARRAYS),
            "mapping": (self.mapping_, _MIXTURE_ARRAYS),
            "place": (self.place_, _MIXTURE_ARRAYS),
        }
        return {
            f"{prefix}.{name}": np.asarray(getattr(part, name))
            for prefix, (part, names) in parts.items()
            for name in names
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Undo `to_arrays`.

        Parameters
        ----------
        arrays : mapping of str to ndarray
            As `to_arrays` gives them.

        Returns
        -------
        LuceyFeatures
        """

        def part(prefix: str, names: Sequence[str]) -> dict[str, Any]:
            return {name: arrays[f"{prefix}.{name}"] for name in names}

        eigenlips = Eigenlips(**part("eigenlips", _PCA_ARRAYS))
        eigencontours = Eigenlips(**part("eigencontours", _PCA_ARRAYS))
        mapping = Mixture(**part("mapping", _MIXTURE_ARRAYS))
        fitted = cls(len(eigenlips), len(eigencontours), len(mapping.weights))
        fitted.bases_ = Bases(eigenlips, eigencontours)
        fitted.mapping_ = mapping
        fitted.place_ = Mixture(**part("place", _MIXTURE_ARRAYS))
        return fitted

    def save(self, path: StrPath) -> None:
        """Store the fitted model exactly.

        Parameters
        ----------
        path : str or path
            The versioned ``.npz`` file to write.
        """
        save_arrays(path, _KIND, _VERSION, self.to_arrays())

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` stored. Nothing in the file is run.

        Parameters
        ----------
        path : str or path
            The file.

        Returns
        -------
        LuceyFeatures
        """
        arrays, _ = load_arrays(path, _KIND, _VERSION)
        try:
            return cls.from_arrays(arrays)
        except KeyError as error:
            raise InputError(f"{path} is not a whole contour model. Fit it again.") from error

    def _area(self, image_sequences: Sequence[NDArray[Any]]) -> Floats:
        check_is_fitted(self)
        return self.bases_.area(normalise_images(image_sequences))


def normalise_images(sequences: Sequence[NDArray[Any]]) -> Floats32:
    """Reduce images to `SIZE`, and give each the mean 0 and the variance 1.

    Parameters
    ----------
    sequences : sequence of ndarray, each of shape (n_frames, height, width)
        Grey images.

    Returns
    -------
    ndarray, shape (n_frames_in_all, 24, 32)
    """
    wrong = [np.shape(sequence) for sequence in sequences if np.ndim(sequence) != 3]
    if wrong or not len(sequences):
        raise InputError(
            "Each sequence must be grey images of shape (time, height, width), but got "
            f"{wrong[0] if wrong else 'no sequence'}."
        )
    width, height = SIZE
    reduced = [s if s.shape[1:] == (height, width) else block_average(s, SIZE) for s in sequences]
    images = np.concatenate(reduced, dtype=np.float32)
    rows = images.reshape(len(images), width * height)
    rows -= rows.mean(axis=1, keepdims=True)
    spread = np.sqrt(np.vecdot(rows, rows) / np.float32(width * height))
    rows /= np.maximum(spread, np.float32(1e-4))[:, None]  # a blank image stays blank
    return images
