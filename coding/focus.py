"""Eigenlips that are chosen by the middle of the picture, so that a backdrop gets no channel."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.fitting import fit_eigenlips, with_peaks_positive
from eigenlips.coding.images import cached_slices
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats


def oval(height: int, width: int) -> NDArray[np.bool_]:
    """Return a (height, width) mask of the largest oval that fits in a picture."""
    down = (2 * np.arange(height) + 1) / height - 1  # pixels' centres, between -1 and 1
    across = (2 * np.arange(width) + 1) / width - 1
    return np.asarray(down[:, None] ** 2 + across**2 <= 1)


def fit_with_focus(images: NDArray[np.uint8], n_channels: int, focus: str) -> Eigenlips:
    """Fit eigenlips as a study does.

    With ``"oval"``, the principal components are those of the pixels within `oval`. Each is then
    carried into the corners by regression, and made orthogonal to those before it. So the corners
    move as far as they go with the mouth, and a rebuilt picture shows no edge.

    Parameters
    ----------
    images : ndarray of uint8, shape (n_images, height, width) or (n_images, height, width, 3)
        They may be mapped from disk.
    n_channels : int
        How many to fit. Images of lower rank give fewer.
    focus : {"oval", "whole"}
        As under ``[coder]`` in ``study.toml``. ``"whole"`` is plain PCA.

    Returns
    -------
    Eigenlips
        Of the whole picture.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(120, 136, (500, 12, 16), dtype=np.uint8)
    >>> images[::2, -1, -1] = 0  # a backdrop comes and goes in one corner
    >>> [bool(fit_with_focus(images, 1, f).components[0, -1] > 0.9) for f in ("whole", "oval")]
    [True, False]
    """
    if focus == "whole":
        return fit_eigenlips([images], n_channels, at_most=True)
    if focus != "oval":
        raise InputError(f'focus must be "oval" or "whole", but is {focus!r}.')
    mask = np.zeros(images.shape[1:], bool)
    mask[oval(*images.shape[1:3])] = True
    pixels, inside = images.reshape(len(images), mask.size), mask.ravel()
    middle = fit_eigenlips(_Within(pixels, inside), n_channels, at_most=True)

    # The channels are uncorrelated, so a pixel's regression on each is a sum of products.
    mean = pixels.mean(axis=0)
    slopes = np.zeros((len(middle), mask.size))
    for centred in _centred(pixels, mean):
        slopes += (centred.compress(inside, axis=1) @ middle.components.T).T @ centred
    components = with_peaks_positive(np.linalg.qr(slopes.T).Q.T)

    total, squares = 0.0, np.zeros(len(components))
    for centred in _centred(pixels, mean):
        total += float(np.vdot(centred, centred))
        squares += np.square(centred @ components.T).sum(axis=0)
    order, degrees = np.argsort(-squares), len(images) - 1
    variances = squares[order] / degrees
    return Eigenlips(
        mean.reshape(mask.shape), components[order], variances, total / degrees, len(images)
    )


@dataclass(frozen=True)
class _Within:
    """Batches of some columns of `pixels`, which are never all held at once."""

    pixels: NDArray[np.uint8]
    columns: NDArray[np.bool_]

    def __iter__(self) -> Iterator[NDArray[np.uint8]]:
        for run in cached_slices(*self.pixels.shape):
            yield self.pixels[run].compress(self.columns, axis=1)


def _centred(pixels: NDArray[np.uint8], mean: Floats) -> Iterator[Floats]:
    for run in cached_slices(*pixels.shape):
        yield pixels[run] - mean
