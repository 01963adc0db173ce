"""A frame's descriptor: histograms of oriented gradients (HOG), shading and optical flow.

The image is divided into a grid of overlapping cells. Each cell gets eleven numbers: the strength
of its edges in eight directions, its grey level, and its motion across and down.
"""

from dataclasses import dataclass

import numpy as np

from eigenlips.numerics.arrays import Floats32, Integers
from eigenlips.numerics.jit import kernel
from eigenlips.recognition.lipreader.augmentation import resampling_weights
from eigenlips.recognition.lipreader.takes import Take

# What is summed over a cell. The descriptor has the same order, without the energy.
_EDGES, _SHADE, _FLOW, _ENERGY = slice(0, 8), slice(8, 9), slice(9, 11), slice(11, 12)
_N_SUMS = 12

_SHADE_WEIGHT, _FLOW_WEIGHT = 0.35, 0.4  # where the edges' is 1
_FAINT = 1.5  # of the mean gradient energy: the flow of fainter cells counts for less
_SLOW = 0.02  # cells a second, below which flow is not compressed
_BATCH = 128  # images, which stay in the cache
_LARGEST_GRID = 64
_MEAN_SECONDS = 3.0  # on each side of a frame


@dataclass(frozen=True, eq=False)
class HogCoder:
    """Codes frames by the principal components of their descriptors.

    Attributes
    ----------
    grid : ndarray, shape (3,)
        The cells across and down, and the pixels along a cell once the image is resized to fit.
    mean : ndarray, shape (descriptor_length,)
    components : ndarray, shape (descriptor_length, n_channels)
    """

    grid: Integers
    mean: Floats32
    components: Floats32

    def __post_init__(self) -> None:
        if not all(0 < n <= _LARGEST_GRID for n in self.grid):
            raise ValueError("the grid of cells is impossible")

    def encode(self, take: Take) -> Floats32:
        """Return the (n_frames, n_channels) codes of a `take`."""
        frames = np.asarray(take.frames)
        across, down, side = self.grid.tolist()
        # The images get one more pixel all round, from which to take gradients.
        rows = resampling_weights(frames.shape[1], side * down + 2).T
        columns = resampling_weights(frames.shape[2], side * across + 2)
        pool_rows = resampling_weights(side * down, down)
        pool_columns = resampling_weights(side * across, across)
        scratch = np.empty((_N_SUMS, side * across), np.float32)

        codes = []
        for start in range(0, len(frames), _BATCH):
            stop = min(start + _BATCH, len(frames))
            first = max(start - 1, 0)  # flow needs a neighbour on each side
            images = rows @ frames[first : stop + 1].astype(np.float32) @ columns
            bands = np.zeros((stop - start, down, scratch.size), np.float32)
            _sum_bands(images, start - first, pool_rows, scratch, bands)
            sums = bands.reshape(len(bands), down, _N_SUMS, -1) @ pool_columns
            sums = sums.swapaxes(1, 2).reshape(len(sums), _N_SUMS, -1)
            descriptors = _normalise(sums, flow_unit=take.fps / side).reshape(len(sums), -1)
            codes.append((descriptors - self.mean) @ self.components)
        return np.concatenate(codes)


class RunningMean:
    """Takes from each code the mean of the surrounding seconds."""

    def remove(self, codes: Floats32, fps: float) -> Floats32:
        """Normalise the (n_frames, n_channels) `codes` of one take."""
        frames, reach = np.arange(len(codes)), round(_MEAN_SECONDS * fps)
        first, stop = np.maximum(frames - reach, 0), np.minimum(frames + reach + 1, len(codes))
        sums = np.pad(codes.cumsum(axis=0), ((1, 0), (0, 0)))
        return np.asarray(codes - (sums[stop] - sums[first]) / (stop - first)[:, None], np.float32)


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
