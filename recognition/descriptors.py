"""The ``best`` preset's view of a frame: its edges, shading and motion, reduced by PCA."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.jit import kernel
from eigenlips.recognition.takes import Singles, Take
from eigenlips.seeds import stream

Grid = NDArray[np.int64]
"""The cells across and down, and the pixels along each cell's side."""

_FEWEST_CELLS, _MOST_CELLS = (4, 3), (12, 9)
_CHANNELS = 200
_SHADING = 0.35  # its length, where the edges' is 1
_MOTION = 0.4
_STILL = 1.5
_SLOW = 0.02
_SUMS = 12
_CENTRING = 1.0
_CENTRING_SECONDS = 3.0
_PCA_FRAMES = 12_000
_BATCH = 32  # frames, which stay in the cache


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

    grid: Grid
    mean: Singles
    components: Singles
    """(descriptor's length, channels)"""

    @classmethod
    def fit(cls, takes: Sequence[Take]) -> Self:
        """Find the principal components of the descriptors of a sample of the frames."""
        size = np.array(np.shape(takes[0].frames)[:0:-1])
        cells = np.clip(size // 4, _FEWEST_CELLS, _MOST_CELLS)
        grid = np.append(cells, np.clip(min(size // cells), 4, 6))
        every = -(-sum(len(take.frames) for take in takes) // _PCA_FRAMES)
        sample = [
            describe(np.asarray(t.frames), t.fps, grid, View())[:, None] for t in takes[::every]
        ]
        basis = fit_eigenlips(sample, min(_CHANNELS, 2 * int(cells.prod())), at_most=True)
        components = basis.components.T / np.sqrt(basis.total_variance)
        return cls(grid, basis.mean[0].astype(np.float32), components.astype(np.float32))

    def encode(self, takes: Sequence[Take], n_views: int = 1, *, centred: bool = False) -> Singles:
        """Return (views, frames, channels) for all the takes. Views after the first are askew.

        `centred` takes away the mean of the surrounding seconds, and with it much of the pose,
        the lighting and whatever a coder has done to all frames alike.
        """
        lengths = [len(take.frames) for take in takes]
        codes = np.empty((n_views, sum(lengths), self.components.shape[1]), np.float32)
        for number, (take, stop) in enumerate(zip(takes, np.cumsum(lengths), strict=True)):
            frames = np.asarray(take.frames)
            for v in range(n_views):
                view = _JITTERS[(number * n_views + v) % len(_JITTERS)] if v else View()
                described = describe(frames, take.fps, self.grid, view) - self.mean
                np.matmul(described, self.components, out=codes[v, stop - len(described) : stop])
            if centred:
                own = codes[:, stop - len(frames) : stop]
                own -= _CENTRING * _running_mean(own, round(_CENTRING_SECONDS * take.fps))
        return codes


def describe(frames: NDArray[np.uint8], fps: float, grid: Grid, view: View) -> Singles:
    """Return (time, length): for each cell, its edges by direction, its shade and its motion.

    None changes with brightness or contrast. Square roots keep the strongest edges, those of the
    teeth, and the fastest movements from drowning the rest.
    """
    across, down, cell = grid.tolist()
    width, height, length = cell * across + 2, cell * down + 2, len(frames)
    rows = _resampling(frames.shape[1], height, view.down, view.scale).T
    columns = _resampling(frames.shape[2], width, view.across, view.scale)
    sums = np.empty((length, down, _SUMS, across), np.float32)
    scratch = np.empty((_SUMS, width - 2), np.float32)
    for start in range(0, length, _BATCH):
        first, stop = max(start - 1, 0), min(start + _BATCH, length)  # with a neighbour each side
        tall = rows @ frames[first : stop + 1].astype(np.float32)
        images = (tall.reshape(-1, len(columns)) @ columns).reshape(-1, height, width)
        bands = np.zeros((stop - start, down, _SUMS * (width - 2)), np.float32)
        _gradients(images, start - first, _resampling(height - 2, down), scratch, bands)
        pooled = bands.reshape(-1, width - 2) @ _resampling(width - 2, across)
        sums[start:stop] = pooled.reshape(-1, down, _SUMS, across)

    edges, shade = np.sqrt(sums[:, :, :8]), sums[:, :, 8]
    energy = sums[:, :, 11:12] + _STILL * sums[:, :, 11:12].mean(axis=(1, 3), keepdims=True) + 0.1
    speed = sums[:, :, 9:11] / energy * np.float32(fps / cell)  # in cells a second
    motion = speed / np.sqrt(np.abs(speed) + _SLOW) * np.float32(_MOTION / (across * down) ** 0.5)
    shade = _SHADING * _unit(shade - shade.mean(axis=(1, 2), keepdims=True))
    return np.hstack([_unit(edges), shade, motion.reshape(length, -1)])


def _running_mean(codes: Singles, reach: int) -> Singles:
    """Return the mean, for each of (views, frames, channels), of the frames within `reach`."""
    if codes.shape[1] <= reach + 1:
        return np.asarray(codes.mean(axis=1, keepdims=True))
    frames = np.arange(codes.shape[1])
    first, stop = np.maximum(frames - reach, 0), np.minimum(frames + reach + 1, len(frames))
    sums = np.pad(codes.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    return np.asarray((sums[:, stop] - sums[:, first]) / (stop - first)[:, None], np.float32)


def _unit(values: Singles) -> Singles:
    rows = values.reshape(len(values), -1)
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 0.1)[:, None])


@lru_cache(maxsize=1024)
def _resampling(old: int, new: int, shift: float = 0.0, scale: float = 1.0) -> Singles:
    """(old, new) triangular weights. Beyond the edge, the last pixel goes on."""
    centres = (((np.arange(new) + 0.5) / new - 0.5) * scale + 0.5 + shift) * old - 0.5
    distances = np.abs(np.arange(old)[:, None] - centres.clip(0, old - 1))
    weights = np.maximum(1 - distances / max(1, old / new), 0)
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@kernel
def _gradients(images: Singles, first: int, pooling: Singles, row: Singles, bands: Singles) -> None:
    """Sum, down each band of cells, what `describe` needs of the images from `first` on.

    Sums 0 to 7 split each gradient between the nearest two of eight directions, 8 is the grey
    level, and 9 to 11 give the optical flow along the gradient.
    """
    zero, diagonal, strengths = np.float32(0), np.float32(2**0.5), row.ravel()
    for i in range(len(bands)):
        now = first + i
        before, after = max(now - 1, 0), min(now + 1, len(images) - 1)
        pace = np.float32(1 / max(after - before, 1))
        for y in range(len(pooling)):
            above, level, below = images[now, y], images[now, y + 1], images[now, y + 2]
            earlier, later = images[before, y + 1], images[after, y + 1]
            for x in range(row.shape[1]):
                right, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
                row[0, x] = max(right - abs(down), zero)
                row[1, x] = max(min(right, down), zero) * diagonal
                row[2, x] = max(down - abs(right), zero)
                row[3, x] = max(min(-right, down), zero) * diagonal
            for x in range(row.shape[1]):
                left, up = level[x] - level[x + 2], above[x + 1] - below[x + 1]
                row[4, x] = max(left - abs(up), zero)
                row[5, x] = max(min(left, up), zero) * diagonal
                row[6, x] = max(up - abs(left), zero)
                row[7, x] = max(min(-left, up), zero) * diagonal
            for x in range(row.shape[1]):
                right, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
                change = (earlier[x + 1] - later[x + 1]) * pace
                row[8, x] = level[x + 1]
                row[9, x] = right * change
                row[10, x] = down * change
                row[11, x] = right * right + down * down
            for cell in range(pooling.shape[1]):
                weight, band = pooling[y, cell], bands[i, cell]
                if weight > 0:
                    for k in range(len(band)):
                        band[k] += weight * strengths[k]
