"""Three ways to the leading eigenvectors of the scatter matrix of images. SciPy solves each.

Products go through SciPy's BLAS where its solver does: NumPy has a BLAS of its own, and two pools
of threads slow each other.
"""

import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh, lobpcg

from eigenlips.coding.blocks import FlatImages
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.seeds import stream

_EXACT_ROWS = 1024  # sums of this many products of 8-bit numbers are exact in float32
_BLOCK_PIXELS = 1 << 21
_SPARE_VECTORS = 8  # beyond those wanted, which then settle sooner
_RESIDUAL = 1e-2  # of the weakest wanted eigenvalue, at which the iteration stops
_MOST_ITERATIONS = 200


class Solution(NamedTuple):
    """The rows' mean, and their scatter about it.

    Attributes
    ----------
    mean : ndarray, shape (n_pixels,)
    total : float
        The scatter matrix's trace: the sum of all squared differences from the mean.
    values : ndarray, shape (count,)
        Its eigenvalues, largest first.
    vectors : ndarray, shape (n_pixels, count)
        Their eigenvectors.
    settled : bool
        False if an iteration stopped short of them.
    """

    mean: Floats
    total: float
    values: Floats
    vectors: NDArray[Any]
    settled: bool = True


def by_covariance(rows: FlatImages, count: int) -> Solution:
    """For small images: sum the scatter matrix in one pass, and solve it in float64."""
    syrk, gemv = linalg.get_blas_funcs(("syrk", "gemv"), dtype=rows.dtype)
    shape = (rows.n_pixels, rows.n_pixels)
    products = np.zeros(shape, rows.dtype, order="F")
    scatter = np.zeros(shape, order="F")
    sums = np.zeros(rows.n_pixels)
    for block in rows.blocks(_EXACT_ROWS):
        scatter += syrk(1.0, block.T, c=products, lower=True, overwrite_c=True)
        sums += gemv(1.0, block.T, np.ones(len(block), rows.dtype))
    mean = sums / rows.n_rows
    # Less n times the mean's own products, the sum is that of the centred rows.
    scatter = linalg.blas.dsyr(-rows.n_rows, mean, a=scatter, lower=True, overwrite_a=True)
    total = _finite(np.trace(scatter))
    return Solution(mean, total, *_leading(scatter, count))


def by_gram(rows: FlatImages, count: int) -> Solution:
    """For a few large images: solve their products with each other, as Turk & Pentland do."""
    syrk, gemm = linalg.get_blas_funcs(("syrk", "gemm"), dtype=rows.dtype)
    [centred] = rows.blocks(rows.n_rows)
    mean = centred.mean(axis=0)
    centred -= mean
    gram = syrk(1.0, centred.T, trans=True, lower=True).astype(np.float64)
    total = _finite(np.trace(gram))
    values, mixes = _leading(gram, count)
    vectors = gemm(1.0, centred.T, mixes).astype(np.float64)
    lengths = np.linalg.norm(vectors, axis=0)
    vectors /= np.where(lengths > 0, lengths, 1)
    return Solution(mean.astype(np.float64), total, values, vectors)


def by_lobpcg(rows: FlatImages, count: int) -> Solution:
    """For many large images: iterate with a pass over them a step, and form no scatter matrix."""
    size = max(32, _BLOCK_PIXELS // rows.n_pixels)
    sums, squares = np.zeros(rows.n_pixels), 0.0
    for block in rows.blocks(size):
        sums += block.sum(axis=0)
        squares += float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64))
    mean = sums / rows.n_rows
    total = _finite(squares - float(sums @ mean))

    def scatter_times(vectors: Floats) -> Floats:
        vectors = vectors.astype(rows.dtype)
        product = np.zeros(vectors.T.shape, rows.dtype)
        for block in rows.blocks(size):
            product += (block @ vectors).T @ block
        return np.asarray(product.T - np.outer(sums, mean @ vectors))

    # One pass turns noise towards the answer, and a second gives the scale of the eigenvalues.
    noise = stream(0, "lobpcg").standard_normal((rows.n_pixels, count + _SPARE_VECTORS))
    start, _ = np.linalg.qr(scatter_times(noise))
    estimates = np.linalg.eigvalsh(start.T @ scatter_times(start))[::-1]
    rounding = 30 * np.finfo(rows.dtype).eps * estimates[0]
    tolerance = _RESIDUAL * estimates[count - 1] + rounding
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # checked below
        values, vectors, residuals = lobpcg(
            scatter_times,
            start,
            tol=tolerance,
            maxiter=_MOST_ITERATIONS,
            retResidualNormsHistory=True,
        )
    settled = bool(residuals[-1][:count].max() <= 2 * tolerance)
    return Solution(mean, total, values[:count], vectors[:, :count], settled)


def suits_lobpcg(n_pixels: int, count: int) -> bool:
    """Tell whether so few eigenvectors are wanted that SciPy will iterate towards them."""
    return 5 * (count + _SPARE_VECTORS) < n_pixels


def _leading(lower: Floats, count: int) -> tuple[Floats, Floats]:
    """Return the largest eigenvalues and their vectors, given a symmetric matrix's lower half."""
    side = len(lower)
    if 8 * count < side and side > 100:  # ARPACK is the faster for a few of many
        product = LinearOperator(lower.shape, partial(linalg.blas.dsymv, 1.0, lower, lower=True))
        start = stream(0, "arpack").standard_normal(side)
        try:
            values, vectors = eigsh(product, count, which="LA", v0=start, tol=1e-12, maxiter=30)
            # Where the rank runs out, ARPACK restarts at random. It may also miss a repeated value.
            if np.diff(values, prepend=0).min() > 1e-9 * values[-1]:
                return values[::-1], vectors[:, ::-1]
        except ArpackError:
            pass
    values, vectors = linalg.eigh(lower, subset_by_index=(side - count, side - 1))
    return values[::-1], vectors[:, ::-1]


def _finite(total: float) -> float:
    if not np.isfinite(total):
        raise InputError("The images hold NaN or infinity. Leave those frames out.")
    return float(total)
