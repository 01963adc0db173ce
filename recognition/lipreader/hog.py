"""A frame's descriptor: histograms of oriented gradients (HOG), shading and optical flow.

The image is divided into a grid of overlapping cells. Each cell gets eleven numbers: the strength
of its edges in eight directions, its grey level, and its motion across and down.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenlips.numerics.arrays import Floats32
from eigenlips.numerics.jit import kernel
from eigenlips.recognition.lipreader.augmentation import Jitter, resampling_weights
from eigenlips.recognition.lipreader.takes import Take

# What is summed over a cell. The descriptor has the same order, without the energy.
_EDGES, _SHADE, _FLOW, _ENERGY = slice(0, 8), slice(8, 9), slice(9, 11), slice(11, 12)
_N_SUMS = 12

_SHADE_WEIGHT, _FLOW_WEIGHT = 0.35, 0.4  # where the edges' is 1
_FAINT = 1.5  # of the mean gradient energy: the flow of fainter cells counts for less
_SLOW = 0.02  # cells a second, below which flow is not compressed
_BATCH = 128  # images, which stay in the cache


class Cells(NamedTuple):
    """The grid of cells, within each of which an edge may move unnoticed.

    Attributes
    ----------
    across, down : int
        How many cells there are.
    side : int
        The pixels along a cell, once the image is resized to fit the grid.
    """

    across: int
    down: int
    side: int


def describe(take: Take, cells: Cells, jitters: Sequence[Jitter]) -> Iterator[Floats32]:
    """Describe every frame of a take, a batch at a time.

    Parameters
    ----------
    take : Take
        Of any size and rate.
    cells : Cells
        The grid.
    jitters : sequence of Jitter
        The framing of each copy that is wanted.

    Yields
    ------
    ndarray, shape (n_copies, n_frames_in_batch, 11 * cells.down * cells.across)
    """
    frames = np.asarray(take.frames)
    n_frames, old_height, old_width = frames.shape
    # The images get one more pixel all round, from which to take gradients.
    height, width = cells.side * cells.down + 2, cells.side * cells.across + 2
    rows = np.array([resampling_weights(old_height, height, j.down, j.scale).T for j in jitters])
    columns = np.array([resampling_weights(old_width, width, j.across, j.scale) for j in jitters])

    batch = _BATCH // len(jitters)
    for start in range(0, n_frames, batch):
        stop = min(start + batch, n_frames)
        first = max(start - 1, 0)  # flow needs a neighbour on each side
        images = rows[:, None] @ frames[first : stop + 1].astype(np.float32)
        images = images.reshape(len(jitters), -1, old_width) @ columns
        images = images.reshape(len(jitters), -1, height, width)
        sums = _cell_sums(images, start - first, stop - start, cells)
        descriptors = _normalise(sums, flow_unit=take.fps / cells.side)
        yield descriptors.reshape(len(jitters), stop - start, -1)


def _cell_sums(images: Floats32, first: int, n_frames: int, cells: Cells) -> Floats32:
    """Return (copies × frames, sums, cells) for `n_frames` of (copies, time, y, x) `images`."""
    height, width = cells.side * cells.down, cells.side * cells.across
    scratch = np.empty((_N_SUMS, width), np.float32)
    bands = np.zeros((len(images), n_frames, cells.down, _N_SUMS * width), np.float32)
    for copy, own_bands in zip(images, bands, strict=True):
        _sum_bands(copy, first, resampling_weights(height, cells.down), scratch, own_bands)
    sums = bands.reshape(-1, width) @ resampling_weights(width, cells.across)
    sums = sums.reshape(-1, cells.down, _N_SUMS, cells.across).transpose(0, 2, 1, 3)
    return sums.reshape(len(sums), _N_SUMS, -1)


def _normalise(sums: Floats32, flow_unit: float) -> Floats32:
    """Make (images, sums, cells) independent of brightness and contrast.

    Square roots keep the strongest edges, those of the teeth, and the fastest movements from
    drowning the rest. `flow_unit` turns pixels a frame into cells a second. Each 0.1 keeps a blank
    image from dividing by zero.
    """
    n_images, _, n_cells = sums.shape
    descriptors = np.empty((n_images, _N_SUMS - 1, n_cells), np.float32)

    edges = sums[:, _EDGES]
    np.sqrt(edges / (edges.sum(axis=(1, 2), keepdims=True) + 0.1), out=descriptors[:, _EDGES])

    shade = sums[:, _SHADE] - sums[:, _SHADE].mean(axis=2, keepdims=True)
    contrast = np.sqrt((shade**2).sum(axis=2, keepdims=True) + 0.1)
    descriptors[:, _SHADE] = _SHADE_WEIGHT * shade / contrast

    energy = sums[:, _ENERGY]
    energy = energy + _FAINT * energy.mean(axis=2, keepdims=True) + 0.1
    flow = flow_unit * sums[:, _FLOW] / energy
    descriptors[:, _FLOW] = _FLOW_WEIGHT * flow / np.sqrt((np.abs(flow) + _SLOW) * n_cells)
    return descriptors


@kernel
def _sum_bands(
    images: Floats32, first: int, pooling: Floats32, row: Floats32, bands: Floats32
) -> None:
    """Add each row of pixels to the bands of cells that it lies in, by the weights in `pooling`.

    `bands` is (frame, band, sums × x), for the images from `first` on. `row` is scratch space for
    the (sums, x) of one row of pixels. It is filled by three loops, since one would not vectorise.
    """
    zero, diagonal, flat_row = np.float32(0), np.float32(2**0.5), row.ravel()
    for i in range(len(bands)):
        now = first + i
        before, after = max(now - 1, 0), min(now + 1, len(images) - 1)
        per_frame = np.float32(1 / max(after - before, 1))
        for y in range(len(pooling)):
            above, level, below = images[now, y], images[now, y + 1], images[now, y + 2]
            earlier, later = images[before, y + 1], images[after, y + 1]

            # Each gradient is split between the nearest two of eight directions.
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

            # The flow along the gradient is gradient × change / energy, once each is summed.
            for x in range(row.shape[1]):
                right, down = level[x + 2] - level[x], below[x + 1] - above[x + 1]
                change = (earlier[x + 1] - later[x + 1]) * per_frame
                row[8, x] = level[x + 1]
                row[9, x] = right * change
                row[10, x] = down * change
                row[11, x] = right * right + down * down

            for number in range(pooling.shape[1]):
                weight, band = pooling[y, number], bands[i, number]
                if weight > 0:
                    for k in range(len(band)):
                        band[k] += weight * flat_row[k]
