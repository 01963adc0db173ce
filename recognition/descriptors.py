"""The ``best`` preset's view of a frame: its edges and its shading, reduced by PCA."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.jit import kernel
from eigenlips.recognition.takes import Singles, Take
from eigenlips.seeds import stream

CELL = 4
"""Pixels along each side of a cell, within which an edge may move unnoticed."""

_FEWEST_CELLS, _MOST_CELLS = (4, 3), (12, 9)
_CHANNELS = 150
_SHADING = 0.25  # its length, where the edges' is 1
_PCA_FRAMES = 12_000
_BATCH = 64  # frames, which stay in the cache


class View(NamedTuple):
    """An error of framing: shifts as shares of the image's width and height, and a scale."""

    across: float = 0.0
    down: float = 0.0
    scale: float = 1.0


_JITTERS = [
    View(across, down, 1 + zoom)
    for across, down, zoom in stream(0, "views").normal(0, (0.016, 0.022, 0.025), (61, 3))
]


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Codes frames of any size, given that they frame the mouth as the training frames did."""

    cells: NDArray[np.int64]
    """How many there are across and down."""
    mean: Singles
    components: Singles
    """(descriptor's length, channels)"""

    @classmethod
    def fit(cls, takes: Sequence[Take]) -> Self:
        """Find the principal components of the frames' descriptors."""
        cells = np.clip(np.array(takes[0].frames.shape[:0:-1]) // CELL, _FEWEST_CELLS, _MOST_CELLS)
        every = -(-sum(len(take.frames) for take in takes) // _PCA_FRAMES)
        sample = [describe(take.frames[::every], cells)[:, None] for take in takes]
        basis = fit_eigenlips(sample, _CHANNELS, at_most=True)
        components = basis.components.T / np.sqrt(basis.total_variance)
        return cls(cells, basis.mean[0].astype(np.float32), components.astype(np.float32))

    def encode(self, takes: Sequence[Take], n_views: int = 1) -> Singles:
        """Return (views, frames, channels) for all the takes. Views after the first are askew."""
        lengths = [len(take.frames) for take in takes]
        codes = np.empty((n_views, sum(lengths), self.components.shape[1]), np.float32)
        for number, (take, stop) in enumerate(zip(takes, np.cumsum(lengths), strict=True)):
            for v in range(n_views):
                view = _JITTERS[(number * n_views + v) % len(_JITTERS)] if v else View()
                described = describe(take.frames, self.cells, view) - self.mean
                np.matmul(described, self.components, out=codes[v, stop - len(described) : stop])
        return codes


def describe(frames: NDArray[Any], cells: NDArray[np.int64], view: View = View()) -> Singles:  # noqa: B008
    """Return (time, length): edge strength by cell and direction, then a coarse picture.

    Neither part changes with brightness or contrast. Square roots keep the strongest edges, those
    of the teeth, from drowning the rest.
    """
    across, down = cells.tolist()
    width, height = CELL * across + 2, CELL * down + 2
    rows = _resampling(frames.shape[1], height, view.down, view.scale).T
    columns = _resampling(frames.shape[2], width, view.across, view.scale)
    parts = []
    for start in range(0, len(frames), _BATCH):
        tall = rows @ frames[start : start + _BATCH].astype(np.float32)
        n = len(tall)
        images = (tall.reshape(n * height, -1) @ columns).reshape(n, height, width)
        bands = np.zeros((n, down, 8, width - 2), np.float32)
        _edges(images, _resampling(height - 2, down), np.empty((8, width - 2), np.float32), bands)
        edges = np.sqrt(bands.reshape(-1, width - 2) @ _resampling(width - 2, across))
        shading = _resampling(height, down).T @ images @ _resampling(width, across)
        shading -= shading.mean(axis=(1, 2), keepdims=True)
        parts.append(np.hstack([_unit(edges, n), _SHADING * _unit(shading, n)]))
    return np.concatenate(parts)


def _unit(values: Singles, n: int) -> Singles:
    rows = values.reshape(n, -1)
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 0.1)[:, None])


@lru_cache(maxsize=1024)
def _resampling(old: int, new: int, shift: float = 0.0, scale: float = 1.0) -> Singles:
    """(old, new) triangular weights. Beyond the edge, the last pixel goes on."""
    centres = (((np.arange(new) + 0.5) / new - 0.5) * scale + 0.5 + shift) * old - 0.5
    distances = np.abs(np.arange(old)[:, None] - centres.clip(0, old - 1))
    weights = np.maximum(1 - distances / max(1, old / new), 0)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@kernel
def _edges(images: Singles, pooling: Singles, row: Singles, bands: Singles) -> None:
    """Split each gradient between the nearest two of eight directions, and pool it downwards."""
    zero, diagonal = np.float32(0), np.float32(2**0.5)
    for i in range(len(images)):
        for y in range(len(pooling)):
            above, level, below = images[i, y], images[i, y + 1], images[i, y + 2]
            for x in range(row.shape[1]):
                right, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
                row[0, x] = max(right - abs(down), zero)
                row[1, x] = max(min(right, down), zero) * diagonal
                row[2, x] = max(down - abs(right), zero)
                row[3, x] = max(min(-right, down), zero) * diagonal
                row[4, x] = max(-right - abs(down), zero)
                row[5, x] = max(min(-right, -down), zero) * diagonal
                row[6, x] = max(-down - abs(right), zero)
                row[7, x] = max(min(right, -down), zero) * diagonal
            for cell in range(pooling.shape[1]):
                weight = pooling[y, cell]
                if weight > 0:
                    band, strengths = bands[i, cell].ravel(), row.ravel()
                    for k in range(len(band)):
                        band[k] += weight * strengths[k]
