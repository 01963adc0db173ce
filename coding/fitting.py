"""Principal components of any number of images, read a batch at a time."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.arguments import check_count, refuse
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.blocks import Batches, FlatImages
from eigenlips.coding.solvers import Solution, by_covariance, by_gram, by_lobpcg, suits_lobpcg
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats

Solver = Callable[[FlatImages, int], Solution]

_MOST_PIXELS_FOR_COVARIANCE = 1600
_MOST_IMAGES_FOR_GRAM = 2000
_MOST_HELD_FOR_GRAM = 40_000_000  # pixels over all the images, which it holds at once
_FEW_MULTIPLICATIONS = 1e8  # below this, float64 costs nothing
_SINGLE_PRECISION_FLOOR = 1e-4  # of the first variance: weaker channels need float64
_RANK_FLOOR = 1e-11  # of the first variance: weaker channels are rounding


def fit_eigenlips(
    batches: Batches, n_channels: int | None = None, *, at_most: bool = False
) -> Eigenlips:
    """Fit eigenlips to images that come in batches.

    This is what `PCACoder` does, without loading scikit-learn. Beyond 2,000 images, memory does
    not grow with their number.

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
    if n_channels is not None:
        check_count("n_channels", n_channels)
    n_images = _count_images(batches)
    if n_images < 2:
        raise InputError(f"A coder needs at least two images, but got {n_images} sample(s).")
    first_batch = next(batch for batch in batches if len(batch))
    n_pixels = first_batch[0].size
    count = min(n_channels or n_pixels, n_pixels, n_images - 1)
    solve = _choose_solver(n_images, n_pixels, count)

    precisions: list[type[np.floating]] = [np.float32, np.float64]
    if n_images * n_pixels**2 < _FEW_MULTIPLICATIONS:
        precisions = [np.float64]
    for dtype in precisions:
        with np.errstate(invalid="ignore", over="ignore"):  # the solvers report NaN and infinity
            rows = FlatImages(batches, _near_mean(first_batch, dtype), dtype)
            solution = solve(rows, count)
        if solution.settled and solution.values[-1] > _SINGLE_PRECISION_FLOOR * solution.values[0]:
            break
    if not solution.settled:  # as where the rank is little more than `count`
        solution = _direct_solver(n_images, n_pixels)(rows, count)
    return _within_rank(_assemble(solution, rows), None if at_most else n_channels)


def with_peaks_positive(vectors: NDArray[Any]) -> Floats:
    """Return (count, n_pixels) vectors, each signed so that its largest entry is positive."""
    components = np.array(vectors, np.float64, order="C")
    for component in components:
        component *= np.sign(component[np.abs(component).argmax()])
    return components


def _count_images(batches: Batches) -> int:
    if isinstance(batches, Iterator):
        raise InputError("The batches are read more than once. Give a list, not a generator.")
    # Each image of a bare stack would pass for a batch, and its rows for images.
    if not isinstance(batches, Iterable) or (isinstance(batches, np.ndarray) and batches.ndim < 4):
        refuse("batches", "a list of arrays, such as [images]", batches)
    n_images = 0
    for batch in batches:
        if not isinstance(batch, np.ndarray) or batch.ndim < 2:
            refuse("Each of batches", "an array of shape (n_images, height, width)", batch)
        n_images += len(batch)
    return n_images


def _choose_solver(n_images: int, n_pixels: int, count: int) -> Solver:
    if n_pixels <= _MOST_PIXELS_FOR_COVARIANCE:
        return by_covariance
    few = n_images <= _MOST_IMAGES_FOR_GRAM and n_images * n_pixels <= _MOST_HELD_FOR_GRAM
    if not few and suits_lobpcg(n_pixels, count) and 4 * count < n_images:
        return by_lobpcg
    return _direct_solver(n_images, n_pixels)


def _direct_solver(n_images: int, n_pixels: int) -> Solver:
    """Return the solver whose matrix is the smaller."""
    return by_gram if n_images < n_pixels else by_covariance


def _near_mean(images: NDArray[Any], dtype: type[np.floating]) -> NDArray[Any]:
    """Return an image near the mean, in a type that loses nothing of `images` or `dtype`."""
    dtype = np.result_type(images.dtype, dtype).type
    if images.dtype == np.uint8 and images[0].size <= _MOST_PIXELS_FOR_COVARIANCE:
        # A whole number keeps 8-bit images whole, so that their sums of products are exact.
        return np.full(images.shape[1:], 128, dtype)
    sample = images[:: len(images) // 32 + 1]
    return np.asarray(sample.mean(axis=0), dtype)


def _assemble(solution: Solution, rows: FlatImages) -> Eigenlips:
    """Fix the components' signs, and turn sums of squares into variances."""
    components = with_peaks_positive(solution.vectors.T)
    mean = rows.shift + solution.mean.reshape(rows.shift.shape)
    degrees = rows.n_rows - 1
    return Eigenlips(
        mean, components, solution.values / degrees, solution.total / degrees, rows.n_rows
    )


def _within_rank(fitted: Eigenlips, n_channels: int | None) -> Eigenlips:
    """Drop the channels that hold only rounding, and refuse if fewer than `n_channels` remain."""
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
