"""Principal components of any number of images, read a batch at a time.

Small images go through their covariance matrix, in one pass. Large ones, whose covariance would
take gigabytes, go through block Lanczos iteration, in a few passes. Every product is SciPy's:
NumPy has a BLAS of its own, and the two pools of threads slow each other down.
"""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg

from eigenlips.coding.basis import Eigenlips
from eigenlips.errors import InputError
from eigenlips.seeds import stream

Floats = NDArray[np.float64]
Batches = Iterable[NDArray[Any]]

_MOST_PIXELS_FOR_COVARIANCE = 1600
_EXACT_ROWS = 1024  # sums of this many products of 8-bit numbers are exact in float32
_SMALL = 1e8  # multiplications: below this, float64 costs nothing
_SINGLE_PRECISION_FLOOR = 1e-4  # of the first variance: weaker channels need float64
_RANK_FLOOR = 1e-11
_RESIDUAL = 1e-3  # of each variance, at which the iteration stops


def fit_eigenlips(
    batches: Batches, n_channels: int | None = None, *, at_most: bool = False
) -> Eigenlips:
    """Fit `n_channels` eigenlips, or all that there are, to batches of (n, height, width) images.

    `batches` is read several times, so it cannot be a generator: give a list of arrays (mapped
    from disk, if they are large) or any object with ``__iter__``. Memory does not grow with the
    number of images. With `at_most`, images of lower rank give fewer channels, and no error.
    """
    if isinstance(batches, Iterator):
        raise InputError("The batches are read more than once. Give a list, not a generator.")
    first = next((batch for batch in batches if len(batch)), None)
    if first is None:
        raise InputError("A coder needs at least two images, but got none.")
    small = isinstance(batches, list) and sum(b.size for b in batches) * first[0].size < _SMALL
    for dtype in (np.float64,) if small else (np.float32, np.float64):
        rows = _Rows(batches, first, dtype)
        wanted = min(n_channels or rows.width, rows.width)
        large = rows.width > _MOST_PIXELS_FOR_COVARIANCE
        if large and n_channels is None:
            wanted = min(wanted, sum(len(batch) for batch in batches))
        if large and 4 * wanted < rows.width:
            fitted = _by_lanczos(rows, wanted)
        else:
            scatter = Scatter(rows.shift)
            for block in rows.blocks(_EXACT_ROWS):
                scatter.add(block)
            fitted = scatter.eigenlips(wanted)
        if fitted.variances[-1] > _SINGLE_PRECISION_FLOOR * fitted.variances[0]:
            break
    return _within_rank(fitted, None if at_most else n_channels)


class _Rows:
    """Images as float rows near zero, in blocks that do not depend on how they were batched."""

    def __init__(self, batches: Batches, first: NDArray[Any], dtype: type[np.floating]) -> None:
        self.batches, self.dtype, self.width = batches, dtype, first[0].size
        middle = 128 if first.dtype == np.uint8 else first[:256].mean(axis=0)
        self.shift = np.full(first.shape[1:], middle, np.result_type(first.dtype, dtype))

    def blocks(self, size: int) -> Iterator[NDArray[Any]]:
        """Yield (size, pixels) blocks, and then the rest, all in one buffer."""
        block, filled = np.empty((size, *self.shift.shape), self.dtype), 0
        for batch in self.batches:
            if batch.shape[1:] != self.shift.shape:
                raise InputError(
                    f"Images of shapes {self.shift.shape} and {batch.shape[1:]} cannot share a "
                    "coder. Bring them to one size with block_average."
                )
            while len(batch):
                part, batch = batch[: size - filled], batch[size - filled :]
                np.subtract(part, self.shift, out=block[filled : filled + len(part)])
                filled = (filled + len(part)) % size
                if not filled:
                    yield block.reshape(size, -1)
        if filled:
            yield block[:filled].reshape(filled, -1)


class Scatter:
    """Running sums of images and of their outer products, about a fixed image `shift`."""

    def __init__(self, shift: NDArray[Any]) -> None:
        self.shift, self.n = shift, 0
        self.sums = np.zeros(shift.size)
        self.products = np.zeros((shift.size, shift.size), order="F")

    def add(self, block: NDArray[Any]) -> None:
        """Add (n, pixels) float rows, from which the shift has been taken."""
        syrk, gemv = linalg.get_blas_funcs(("syrk", "gemv"), (block,))
        self.products += syrk(1.0, block.T, lower=True)
        self.sums += gemv(1.0, block.T, np.ones(len(block), block.dtype))
        self.n += len(block)

    def eigenlips(self, n_channels: int) -> Eigenlips:
        """Return the leading components of the images so far."""
        mean = self.sums / self.n
        scatter = linalg.blas.dsyr(-self.n, mean, a=self.products, lower=True)
        total = _finite(np.trace(scatter))
        leading = (len(mean) - n_channels, len(mean) - 1)
        values, vectors = linalg.eigh(
            scatter, subset_by_index=leading, overwrite_a=True, check_finite=False
        )
        return _assemble(self.shift, mean, values, vectors, total, self.n)


def _by_lanczos(rows: _Rows, n_channels: int) -> Eigenlips:
    """Grow a block Krylov space, a pass over the images at a time, until the channels settle."""
    gemm = linalg.get_blas_funcs("gemm", dtype=rows.dtype)
    dgemm = linalg.blas.dgemm
    size = max(64, (1 << 22) // rows.width)
    n, sums, squares = 0, np.zeros(rows.width), 0.0
    for block in rows.blocks(size):
        n += len(block)
        sums += block.sum(axis=0)
        squares += float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64))
    mean = sums / n
    total = _finite(squares - n * float((mean * mean).sum()))
    shift, rows.shift = (
        rows.shift,
        (rows.shift + mean.reshape(rows.shift.shape)).astype(rows.shift.dtype),
    )

    new = stream(0, "lanczos").standard_normal((n_channels + 7, rows.width)).T
    basis = images = np.empty((rows.width, 0), order="F")
    while True:
        for _ in range(2):  # once is not enough where the images' rank has run out
            new = linalg.qr(new - basis @ (basis.T @ new), mode="economic")[0]
        vectors = np.asfortranarray(new, rows.dtype)
        product = np.zeros_like(vectors)
        for block in rows.blocks(size):
            codes = gemm(1.0, block.T, vectors, trans_a=True)
            product = gemm(1.0, block.T, codes, beta=1.0, c=product, overwrite_c=True)
        basis, images = np.hstack([basis, new]), np.hstack([images, product])
        values, mixes = linalg.eigh(dgemm(1.0, basis, images, trans_a=True), lower=False)
        values, mixes = values[-n_channels:], mixes[:, -n_channels:]
        found = dgemm(1.0, basis, mixes)
        residuals = np.linalg.norm(dgemm(1.0, images, mixes) - found * values, axis=0)
        noise = 100 * np.finfo(rows.dtype).eps * values[-1]
        full = basis.shape[1] + new.shape[1] > rows.width
        if full or (residuals <= _RESIDUAL * values + noise).all():
            return _assemble(shift, mean, values, found, total, n)
        new = product


def _finite(total: float) -> float:
    if not np.isfinite(total):
        raise InputError("The images hold NaN or infinity. Leave those frames out.")
    return float(total)


def _assemble(
    shift: NDArray[Any], mean: Floats, values: Floats, vectors: Floats, total: float, n: int
) -> Eigenlips:
    """Order the components, fix their signs, and turn sums of squares into variances."""
    if n < 2:
        raise InputError("A coder needs at least two images, but got 1 sample.")
    components = np.ascontiguousarray(vectors.T[::-1])
    largest = np.abs(components).argmax(axis=1)
    components *= np.sign(np.take_along_axis(components, largest[:, None], axis=1))
    average = shift + mean.reshape(shift.shape)
    return Eigenlips(average, components, values[::-1] / (n - 1), total / (n - 1), n)


def _within_rank(fitted: Eigenlips, n_channels: int | None) -> Eigenlips:
    rounding = np.finfo(np.float64).eps * max(float(np.square(fitted.mean).max()), 1e-300)
    floor = max(_RANK_FLOOR * fitted.variances[0], rounding**2)
    rank = min(int((fitted.variances > floor).sum()), fitted.n_images - 1)
    if rank == 0:
        raise InputError("The images are all the same, so their rank is 0. Give ones that differ.")
    if n_channels and n_channels > rank:
        raise InputError(
            f"n_channels={n_channels} is above the rank of the images, which is {rank} "
            f"(n_samples={fitted.n_images}, n_features={fitted.mean.size}). "
            f"Ask for at most {rank} channels, or give more or larger images."
        )
    return fitted.first(rank)
