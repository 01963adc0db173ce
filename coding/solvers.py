"""The leading eigenvectors of the scatter matrix of rows that are read a block at a time.

Every product is SciPy's: NumPy has a BLAS of its own, and two pools of threads slow each other.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from scipy.sparse.linalg import ArpackError, LinearOperator, eigsh

from eigenlips.errors import InputError
from eigenlips.seeds import stream

Floats = NDArray[np.float64]

_EXACT_ROWS = 1024  # sums of this many products of 8-bit numbers are exact in float32
_CACHED_PIXELS = 1 << 20
_STRIP = 4096
_LANCZOS_BLOCK = 12
_RESIDUAL = 1e-3  # of each eigenvalue, at which the iteration stops


class Rows(Protocol):
    """`n` rows of `width` numbers near zero."""

    n: int
    width: int
    dtype: type[np.floating]

    def blocks(self, size: int, columns: slice = ...) -> Iterator[NDArray[Any]]:
        """Yield all rows, `size` at a time."""

    def views(self, size: int) -> tuple[Iterable[NDArray[Any]], NDArray[Any]]:
        """Return blocks that are not copied where that can be helped, and the row added to each."""


class Solution(NamedTuple):
    """The rows' mean, and their scatter about it."""

    mean: Floats
    total: float
    """The scatter matrix's trace."""
    values: Floats
    """Largest first."""
    vectors: NDArray[Any]
    """One in each column."""


def by_covariance(rows: Rows, count: int) -> Solution:
    """Sum the scatter matrix in one pass, and solve it in float64."""
    syrk, gemv = linalg.get_blas_funcs(("syrk", "gemv"), dtype=rows.dtype)
    shape = (rows.width, rows.width)
    part, scatter = np.zeros(shape, rows.dtype, "F"), np.zeros(shape, order="F")
    n, sums = rows.n, np.zeros(rows.width)
    for block in rows.blocks(_EXACT_ROWS):
        scatter += syrk(1.0, block.T, c=part, lower=True, overwrite_c=True)
        sums += gemv(1.0, block.T, np.ones(len(block), rows.dtype))
    scatter = linalg.blas.dsyr(-n, sums / n, a=scatter, lower=True, overwrite_a=True)
    total = _finite(np.trace(scatter))
    values, vectors = _leading(scatter, count)
    return Solution(sums / n, total, values[::-1], vectors[:, ::-1])


def by_gram(rows: Rows, count: int) -> Solution:
    """Solve the rows' products with each other, a strip of columns at a time: for few long rows."""
    syrk, gemm = linalg.get_blas_funcs(("syrk", "gemm"), dtype=rows.dtype)
    strips = [slice(left, left + _STRIP) for left in range(0, rows.width, _STRIP)]
    mean, gram = np.empty(rows.width), np.zeros((rows.n, rows.n), order="F")
    for strip in strips:
        [block] = rows.blocks(rows.n, strip)
        mean[strip] = block.mean(axis=0, dtype=np.float64)
        block -= mean[strip].astype(rows.dtype)
        gram += syrk(1.0, block.T, trans=True, lower=True)
    total = _finite(np.trace(gram))
    values, mixes = _leading(gram, count)
    mixes = mixes[:, ::-1] - mixes[:, ::-1].mean(axis=0)  # so that the rows' mean drops out
    vectors, done = np.zeros((rows.width, count), rows.dtype, "F"), 0
    for block in rows.views(_block_rows(rows))[0]:
        vectors = gemm(
            1.0, block.T, mixes[done : done + len(block)], 1.0, vectors, overwrite_c=True
        )
        done += len(block)
    vectors = vectors.astype(np.float64)
    vectors /= np.linalg.norm(vectors, axis=0).clip(np.finfo(np.float64).tiny)
    return Solution(mean, total, values[::-1], vectors)


def _leading(lower: Floats, count: int) -> tuple[Floats, Floats]:
    """Solve a symmetric matrix for its last eigenpairs: by ARPACK if they are few and distinct."""
    width = len(lower)
    if 8 * count < width and width > 100:
        product = LinearOperator(lower.shape, partial(linalg.blas.dsymv, 1.0, lower, lower=True))
        try:
            start = stream(0, "arpack").standard_normal(width)
            values, vectors = eigsh(product, count, which="LA", v0=start, tol=1e-12, maxiter=30)
            # Where the rank runs out, ARPACK restarts at random. It may also miss a repeated value.
            if np.diff(values, prepend=0).min() > 1e-9 * values[-1]:
                return values, vectors
        except ArpackError:
            pass
    values, vectors = linalg.eigh(lower, subset_by_index=(width - count, width - 1))
    return values, vectors


def by_lanczos(rows: Rows, count: int) -> Solution:
    """Grow a block Krylov space, a pass at a time: for rows whose scatter matrix is too large."""
    gemm = linalg.get_blas_funcs("gemm", dtype=rows.dtype)
    size = _block_rows(rows)
    mean, total = _moments(rows, size)
    step = min(max(_LANCZOS_BLOCK, count // 2), rows.n)
    noise = stream(0, "lanczos").standard_normal((step, rows.width), np.float32)
    new = basis = linalg.qr(noise.T.astype(rows.dtype), mode="economic")[0]
    projected = np.empty((0, 0))
    while True:
        blocks, added = rows.views(size)
        middle, product = mean + added, np.zeros(new.shape, rows.dtype, "F")
        usual, excess = np.einsum("i,ij", middle, new)[:, None], np.zeros(new.shape[1])
        for block in blocks:
            codes = (gemm(1.0, new, block.T, trans_a=True) - usual).astype(rows.dtype)
            excess += codes.sum(axis=1)
            product = gemm(1.0, block.T, codes, 1.0, product, trans_b=True, overwrite_c=True)
        product -= np.outer(excess, middle).T
        projected = np.pad(projected, (0, new.shape[1]))
        projected[:, -new.shape[1] :] = overlap = gemm(1.0, basis, product, trans_a=True)
        new, remainder = linalg.qr(product - gemm(1.0, basis, overlap), mode="economic")

        values, mixes = linalg.eigh(projected, lower=False)
        values, mixes = values[::-1][:count], mixes[:, ::-1][:, :count]
        residuals = np.linalg.norm(np.einsum("ij,jk", remainder, mixes[-len(remainder) :]), axis=0)
        rounding = 10 * np.finfo(rows.dtype).eps * values[0]
        settled = len(values) == count and (residuals <= _RESIDUAL * values + rounding).all()
        if settled or len(projected) == rows.width:
            return Solution(mean, total, values, gemm(1.0, basis, mixes))
        for _ in range(2):  # what is left may be mere rounding, which leans towards the basis
            overlap = gemm(1.0, basis, new, trans_a=True)
            new -= gemm(1.0, basis, overlap)
            if np.abs(overlap).max() < 1e-4:
                break
            new = linalg.qr(new, mode="economic")[0]
        new = new[:, : rows.width - len(projected)]
        basis = np.concatenate([basis.T, new.T]).T


def _block_rows(rows: Rows) -> int:
    return max(32, _CACHED_PIXELS // rows.width)


def _moments(rows: Rows, size: int) -> tuple[Floats, float]:
    """Return the rows' mean, and their sum of squares about it."""
    sums, squares = np.zeros(rows.width), 0.0
    for block in rows.blocks(size):
        sums += block.sum(axis=0)
        squares += float(np.einsum("ij,ij->i", block, block).sum(dtype=np.float64))
    return sums / rows.n, _finite(squares - np.square(sums).sum() / rows.n)


def _finite(total: float) -> float:
    if not np.isfinite(total):
        raise InputError("The images hold NaN or infinity. Leave those frames out.")
    return float(total)
