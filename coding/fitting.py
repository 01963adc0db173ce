"""Principal components of any number of images, read a batch at a time."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.solvers import Solution, by_covariance, by_gram, by_lanczos
from eigenlips.errors import InputError

Batches = Iterable[NDArray[Any]]

_MOST_PIXELS_FOR_COVARIANCE = 1600
_MOST_IMAGES_FOR_GRAM = 1000
_SMALL = 1e8  # multiplications: below this, float64 costs nothing
_SINGLE_PRECISION_FLOOR = 1e-4  # of the first variance: weaker channels need float64
_RANK_FLOOR = 1e-11


def fit_eigenlips(
    batches: Batches, n_channels: int | None = None, *, at_most: bool = False
) -> Eigenlips:
    """Fit eigenlips to images that come in batches.

    This is what `PCACoder` does, without loading scikit-learn. Memory does not grow with the number
    of images.

    Parameters
    ----------
    batches : list of ndarray, each of shape (n_images, height, width)
        Grey levels, mapped from disk if they are large. They are read more than once, so give a
        list or another object with ``__iter__``, and not a generator.
    n_channels : int, optional
        How many channels to fit. By default, as many as the rank of the images.
    at_most : bool, default False
        Whether images of lower rank give fewer channels. If not, they are an error.

    Returns
    -------
    Eigenlips

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(0, 256, (10, 24, 32), dtype=np.uint8)
    >>> len(fit_eigenlips([images[:4], images[4:]], 5))
    5
    >>> len(fit_eigenlips([images], 50, at_most=True))  # ten images vary in nine ways
    9
    """
    if isinstance(batches, Iterator):
        raise InputError("The batches are read more than once. Give a list, not a generator.")
    n = sum(len(batch) for batch in batches)
    if n < 2:
        raise InputError(f"A coder needs at least two images, but got {n} sample(s).")
    first = next(batch for batch in batches if len(batch))
    width = first[0].size
    wanted = min(n_channels or width, width, n - 1)
    solve = by_covariance
    if width > _MOST_PIXELS_FOR_COVARIANCE:
        if n <= _MOST_IMAGES_FOR_GRAM:
            solve = by_gram
        elif 4 * wanted < width:
            solve = by_lanczos
    for dtype in (np.float64,) if n * width**2 < _SMALL else (np.float32, np.float64):
        with np.errstate(invalid="ignore", over="ignore"):  # the solvers report NaN and infinity
            rows = _Rows(batches, n, first, dtype)
            solution = solve(rows, wanted)
        if solution.values[-1] > _SINGLE_PRECISION_FLOOR * solution.values[0]:
            break
    return _within_rank(_assemble(solution, rows.shift, n), None if at_most else n_channels)


class _Rows:
    """Images as float rows near zero, in blocks that do not depend on how they were batched."""

    def __init__(
        self, batches: Batches, n: int, first: NDArray[Any], dtype: type[np.floating]
    ) -> None:
        self.batches, self.n, self.dtype, self.width = batches, n, dtype, first[0].size
        # A whole number keeps 8-bit images whole, so that their sums of products are exact.
        exact = first.dtype == np.uint8 and self.width <= _MOST_PIXELS_FOR_COVARIANCE
        sample = first[:: len(first) // 32 + 1]
        middle = 128 if exact else sample.mean(axis=0)
        self.shift = np.full(first.shape[1:], middle, np.result_type(first.dtype, dtype))
        self._direct = (
            first.dtype == dtype and abs(sample).mean() < 50 * abs(sample - middle).mean()
        )

    def blocks(self, size: int, columns: slice = slice(None)) -> Iterator[NDArray[Any]]:
        """Yield blocks of `size` rows, and then the rest, all in one buffer."""
        shift = self.shift.ravel()[columns]
        block, filled = np.empty((size, len(shift)), self.dtype), 0
        for images in self.batches:
            if images.shape[1:] != self.shift.shape:
                raise InputError(
                    f"Images of shapes {self.shift.shape} and {images.shape[1:]} cannot share a "
                    "coder. Bring them to one size with block_average."
                )
            while len(images):
                part, images = images[: size - filled], images[size - filled :]
                pixels = part.reshape(len(part), -1)[:, columns]
                np.subtract(pixels, shift, out=block[filled : filled + len(part)])
                filled = (filled + len(part)) % size
                if not filled:
                    yield block
        if filled:
            yield block[:filled]

    def views(self, size: int) -> tuple[Iterable[NDArray[Any]], NDArray[Any]]:
        """Return the images as they lie, unless they need a cast or their mean swamps the rest."""
        if not self._direct:
            return self.blocks(size), np.zeros(self.width)
        flat = (images.reshape(len(images), self.width) for images in self.batches)
        parts = (rows[at : at + size] for rows in flat for at in range(0, len(rows), size))
        return parts, self.shift.ravel()


def _assemble(solution: Solution, shift: NDArray[Any], n: int) -> Eigenlips:
    """Fix the components' signs, and turn sums of squares into variances."""
    components = np.array(solution.vectors.T, np.float64, order="C")
    largest = np.abs(components).argmax(axis=1)
    components *= np.sign(np.take_along_axis(components, largest[:, None], axis=1))
    mean = shift + solution.mean.reshape(shift.shape)
    return Eigenlips(mean, components, solution.values / (n - 1), solution.total / (n - 1), n)


def _within_rank(fitted: Eigenlips, n_channels: int | None) -> Eigenlips:
    rounding = (np.finfo(np.float64).eps * np.linalg.norm(fitted.mean)) ** 2
    rank = int((fitted.variances > max(_RANK_FLOOR * fitted.variances[0], rounding)).sum())
    if rank == 0:
        raise InputError("The images are all the same, so their rank is 0. Give ones that differ.")
    if n_channels and n_channels > rank:
        raise InputError(
            f"n_channels={n_channels} is above the rank of the images, which is {rank} "
            f"(n_samples={fitted.n_images}, n_features={fitted.mean.size}). "
            f"Ask for at most {rank} channels, or give more or larger images."
        )
    return fitted.first(rank)
