"""The ``best`` preset's view of a frame: its edges, shading and motion, reduced by PCA."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.jit import kernel
from eigenlips.recognition.lipreader.takes import Singles, Take
from eigenlips.seeds import stream

_FEWEST_CELLS, _MOST_CELLS = (4, 3), (12, 9)
_MOST_CHANNELS, _TOKENS_A_CHANNEL = 200, 4
_PCA_FRAMES = 12_000
_SHADING, _MOTION = 0.35, 0.4  # their weights, where the edges' is 1
_FAINT = 1.5  # of the mean gradient energy: the motion of fainter cells counts for less
_SLOW = 0.02  # cells a second, below which motion is not compressed
_CENTRING_SECONDS = 3.0
_SUMS = 12
_BATCH = 128  # images, which stay in the cache


class Grid(NamedTuple):
    """The cells within which an edge may move unnoticed."""

    across: int
    down: int
    side: int
    """In pixels."""


class View(NamedTuple):
    """An error of framing: shifts as shares of the image's width and height, and a scale."""

    across: float = 0.0
    down: float = 0.0
    scale: float = 1.0


_JITTERS = [
    View(across, down, 1 + zoom)
    for across, down, zoom in stream(0, "views").normal(0, (0.016, 0.022, 0.025), (61, 3)).tolist()
]


@dataclass(frozen=True, eq=False)
class Descriptors:
    """Codes frames of any size, given that they frame the mouth as the training frames did."""

    grid: NDArray[np.int64]
    """The numbers of a `Grid`."""
    mean: Singles
    components: Singles
    """(descriptor's length, channels)"""

    @classmethod
    def fit(cls, tokens: Sequence[Take]) -> Self:
        """Find the principal components of the descriptors: more of them for more `tokens`."""
        size = np.array(np.shape(tokens[0].frames)[:0:-1])
        cells = np.clip(size // 4, _FEWEST_CELLS, _MOST_CELLS)
        grid = np.append(cells, np.clip(min(size // cells), 4, 6))
        every = -(-sum(len(token.frames) for token in tokens) // _PCA_FRAMES)
        sample = [
            batch.swapaxes(0, 1)
            for token in tokens[::every]
            for batch in describe(token, Grid(*grid.tolist()), [View()])
        ]
        n_channels = int(np.clip(len(tokens) // _TOKENS_A_CHANNEL, cells.prod(), _MOST_CHANNELS))
        basis = fit_eigenlips(sample, n_channels, at_most=True)
        components = basis.components.T / np.sqrt(basis.total_variance)
        return cls(grid, basis.mean[0].astype(np.float32), components.astype(np.float32))

    def encode(self, takes: Sequence[Take], n_views: int = 1, *, centred: bool = False) -> Singles:
        """Return (views, frames, channels) for all the takes. Views after the first are askew.

        `centred` takes away the mean of the surrounding seconds, and with it much of the pose,
        the lighting and whatever a coder has done to all frames alike.
        """
        n_frames, n_channels = sum(len(take.frames) for take in takes), self.components.shape[1]
        codes, stop = np.empty((n_views, n_frames, n_channels), np.float32), 0
        for number, take in enumerate(takes):
            askew = [_JITTERS[(number * n_views + v) % len(_JITTERS)] for v in range(1, n_views)]
            for batch in describe(take, Grid(*self.grid.tolist()), [View(), *askew]):
                batch -= self.mean
                coded = batch.reshape(-1, len(self.mean)) @ self.components
                stop += batch.shape[1]
                codes[:, stop - batch.shape[1] : stop] = coded.reshape(n_views, -1, n_channels)
            if centred:
                own = codes[:, stop - len(take.frames) : stop]
                own -= _running_mean(own, round(_CENTRING_SECONDS * take.fps))
        return codes


def describe(take: Take, grid: Grid, views: Sequence[View]) -> Iterator[Singles]:
    """Yield (views, some frames, length): each cell's edges by direction, shade and motion."""
    frames = np.asarray(take.frames)
    width, height = grid.side * grid.across, grid.side * grid.down  # and a pixel all round
    rows = np.array([_weights(frames.shape[1], height + 2, v.down, v.scale).T for v in views])
    columns = np.array([_weights(frames.shape[2], width + 2, v.across, v.scale) for v in views])
    scratch, step = np.empty((_SUMS, width), np.float32), _BATCH // len(views)
    for start in range(0, len(frames), step):
        first, stop = max(start - 1, 0), min(start + step, len(frames))  # a neighbour each side
        tall = rows[:, None] @ frames[first : stop + 1].astype(np.float32)
        images = tall.reshape(len(views), -1, frames.shape[2]) @ columns
        bands = np.zeros((len(views), stop - start, grid.down, _SUMS * width), np.float32)
        for image, band in zip(images, bands, strict=True):
            image = image.reshape(-1, height + 2, width + 2)
            _gradients(image, start - first, _weights(height, grid.down), scratch, band)
        sums = bands.reshape(-1, width) @ _weights(width, grid.across)
        sums = sums.reshape(-1, grid.down, _SUMS, grid.across).transpose(0, 2, 1, 3)
        described = _compress(sums.reshape(len(sums), _SUMS, -1), take.fps / grid.side)
        yield described.reshape(len(views), stop - start, -1)


def _compress(sums: Singles, pace: float) -> Singles:
    """Make (images, sums, cells) independent of brightness and contrast.

    Square roots keep the strongest edges, those of the teeth, and the fastest movements from
    drowning the rest.
    """
    edges, shade, flow, energy = sums[:, :8], sums[:, 8:9], sums[:, 9:11], sums[:, 11:]
    described = np.empty((len(sums), _SUMS - 1, sums.shape[2]), np.float32)
    np.sqrt(edges / (edges.sum(axis=(1, 2), keepdims=True) + 0.1), out=described[:, :8])
    shade = shade - shade.mean(axis=2, keepdims=True)
    described[:, 8:9] = _SHADING * shade / np.sqrt((shade**2).sum(axis=2, keepdims=True) + 0.1)
    speed = pace * flow / (energy + _FAINT * energy.mean(axis=2, keepdims=True) + 0.1)
    described[:, 9:] = _MOTION * speed / np.sqrt((np.abs(speed) + _SLOW) * sums.shape[2])
    return described


def _running_mean(codes: Singles, reach: int) -> Singles:
    """Return the mean, for each of (views, frames, channels), of the frames within `reach`."""
    if codes.shape[1] <= reach + 1:
        return np.asarray(codes.mean(axis=1, keepdims=True))
    frames = np.arange(codes.shape[1])
    first, stop = np.maximum(frames - reach, 0), np.minimum(frames + reach + 1, len(frames))
    sums = np.pad(codes.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    return np.asarray((sums[:, stop] - sums[:, first]) / (stop - first)[:, None], np.float32)


@lru_cache(maxsize=1024)
def _weights(old: int, new: int, shift: float = 0.0, scale: float = 1.0) -> Singles:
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
