"""The ``best`` preset's code for a frame: how strongly learned filters respond, and where.

A filter spans 5×5 pixels of the frame and of its change, so it answers to an edge that moves one
way. The filters are found without labels, by k-means on whitened patches. Their
rectified responses are pooled over a grid of cells, and reduced by PCA.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats32, Integers
from eigenlips.numerics.jit import kernel
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.augmentation import (
    Jitter,
    choose_jitter,
    reframe,
    resampling_weights,
)
from eigenlips.recognition.lipreader.takes import Take

_SMALLEST, _LARGEST = (24, 18), (48, 36)  # the long and short sides to which frames are resized
_SIDE, _STRIDE = 5, 2  # pixels: of a patch, and between patches
_CELLS, _UPRIGHT_CELLS = (5, 4), (5, 6)  # across and down
_CHANGE_SECONDS = 0.04  # on each side of a frame
_N_FILTERS, _N_ROUNDS, _N_PATCHES = 16, 10, 10_000
_WHITENING_FLOOR = 0.05  # of the greatest variance, so that noise is not raised with the detail
_N_CHANNELS, _PCA_FRAMES = 200, 4000
_BATCH = 64  # frames


@dataclass(frozen=True, eq=False)
class FilterCoder:
    """Codes frames of any size and rate, given that they frame the mouth as in training.

    Attributes
    ----------
    size : ndarray, shape (2,)
        The width and height to which frames are resized.
    filters : ndarray, shape (patch_length, n_filters)
    mean : ndarray, shape (descriptor_length,)
        The mean descriptor of the training frames.
    components : ndarray, shape (descriptor_length, n_channels)
        The principal components, scaled so that the codes' total variance is at most 1.
    """

    size: Integers
    filters: Floats32
    mean: Floats32
    components: Floats32

    def __post_init__(self) -> None:
        if (self.size != _within_limits(self.size)).any():
            raise ValueError("the size of the frames is impossible")

    def __repr__(self) -> str:
        return f"<FilterCoder: {self.size[0]}x{self.size[1]}, {self.components.shape[1]} channels>"

    @classmethod
    def fit(cls, tokens: Sequence[Take], *, mirror: bool = False) -> Self:
        """Learn the filters and the principal components.

        Parameters
        ----------
        tokens : sequence of Take
            One word each. An even sample of them is used.
        mirror : bool
            Whether mirrored copies are to be coded too.

        Returns
        -------
        FilterCoder
        """
        _, height, width = np.shape(tokens[0].frames)
        size = _within_limits(np.array([width, height]))
        n_frames = sum(len(token.frames) for token in tokens)
        drawn = stream(0, "filter coder").permutation(len(tokens))
        sample = [tokens[number] for number in drawn[:: math.ceil(n_frames / _PCA_FRAMES)]]
        filters = _learn_filters(_sample_patches(sample, size))
        descriptors = [
            batch[:, np.newaxis]  # each descriptor becomes an image of one row
            for n, token in enumerate(sample)
            for batch in frame_descriptors(
                token, size, filters, choose_jitter(n, n % 2, mirror=mirror)
            )
        ]
        pca = fit_eigenlips([np.concatenate(descriptors)], _N_CHANNELS, at_most=True)
        components = pca.components.T / np.sqrt(pca.total_variance)
        return cls(size, filters, pca.mean[0].astype(np.float32), components.astype(np.float32))

    def encode(self, take: Take, jitter: Jitter | None = None) -> Floats32:
        """Return the (n_frames, n_channels) codes of a `take`, or of a copy with some `jitter`."""
        batches = frame_descriptors(take, self.size, self.filters, jitter or Jitter())
        return np.concatenate([(batch - self.mean) @ self.components for batch in batches])


def _is_upright(size: Integers) -> bool:
    """Whether a picture is taller than it is wide, as one of the mouth and throat is."""
    width, height = size
    return bool(height > width)


def _within_limits(size: Integers) -> Integers:
    if _is_upright(size):
        return np.clip(size, _SMALLEST[::-1], _LARGEST[::-1])
    return np.clip(size, _SMALLEST, _LARGEST)


def frame_descriptors(
    take: Take, size: Integers, filters: Floats32, jitter: Jitter
) -> Iterator[Floats32]:
    """Describe every frame of a take, a batch at a time, whatever its brightness and contrast.

    Parameters
    ----------
    take : Take
        Of any size and rate.
    size, filters : ndarray
        As in `FilterCoder`.
    jitter : Jitter
        The framing.

    Yields
    ------
    ndarray, shape (n_frames_in_batch, n_cells * 2 * n_filters)
        The positive and the negative responses in each cell. Square roots keep the strongest,
        those to the teeth, from drowning the rest.
    """
    cells_across, cells_down = _UPRIGHT_CELLS if _is_upright(size) else _CELLS
    for patches in _patches(take, size, jitter):
        n_frames, down, across, length = patches.shape
        responses = (patches.reshape(-1, length) @ filters).reshape(n_frames, down, across, -1)
        cells = np.zeros((n_frames, 2, cells_down, cells_across, _N_FILTERS), np.float32)
        rows = resampling_weights(down, cells_down)
        columns = resampling_weights(across, cells_across)
        _pool(responses, rows, columns, cells)
        pooled = cells.reshape(n_frames, -1)
        yield np.sqrt(pooled / (pooled.mean(axis=1, keepdims=True) + 1e-3))


def _patches(take: Take, size: Integers, jitter: Jitter) -> Iterator[Floats32]:
    """Yield (n_frames_in_batch, down, across, patch_length): grey levels, then their change."""
    frames = np.asarray(take.frames)
    width, height = size.tolist()
    reach = max(1, round(_CHANGE_SECONDS * take.fps))
    gain = np.float32(_CHANGE_SECONDS * take.fps / reach)
    down, across = (height - _SIDE) // _STRIDE + 1, (width - _SIDE) // _STRIDE + 1

    for start in range(0, len(frames), _BATCH):
        stop, first = min(start + _BATCH, len(frames)), max(start - reach, 0)
        images = reframe(frames[first : stop + reach], (width, height), jitter)
        now = np.arange(start, stop) - first
        later, earlier = np.minimum(now + reach, len(images) - 1), np.maximum(now - reach, 0)
        patches = np.empty((stop - start, down, across, 2, _SIDE, _SIDE), np.float32)
        _cut_patches(images[now], gain * (images[later] - images[earlier]), patches)
        yield patches.reshape(stop - start, down, across, -1)


@kernel
def _cut_patches(images: Floats32, changes: Floats32, patches: Floats32) -> None:
    """Fill `patches`. NumPy's sliding windows take several times as long to copy."""
    for t in range(patches.shape[0]):
        for y in range(patches.shape[1]):
            for x in range(patches.shape[2]):
                top, left = np.uint32(_STRIDE * y), np.uint32(_STRIDE * x)
                for i in range(_SIDE):
                    for j in range(_SIDE):
                        row, column = top + np.uint32(i), left + np.uint32(j)
                        patches[t, y, x, 0, i, j] = images[t, row, column]
                        patches[t, y, x, 1, i, j] = changes[t, row, column]


@kernel
def _pool(responses: Floats32, rows: Floats32, columns: Floats32, cells: Floats32) -> None:
    """Add each positive and each negative response to the `cells` that cover its patch."""
    for t in range(responses.shape[0]):
        for y in range(responses.shape[1]):
            for down in range(rows.shape[1]):
                if rows[y, down] == 0:
                    continue
                for x in range(responses.shape[2]):
                    for across in range(columns.shape[1]):
                        weight = rows[y, down] * columns[x, across]
                        if weight == 0:
                            continue
                        for f in range(responses.shape[3]):
                            response = weight * responses[t, y, x, f]
                            positive = response if response > 0 else np.float32(0)
                            cells[t, 0, down, across, f] += positive
                            cells[t, 1, down, across, f] += positive - response


def _sample_patches(tokens: Sequence[Take], size: Integers) -> Floats32:
    """Return (n_patches, patch_length), from about 60 of the `tokens`."""
    rng, chosen = stream(0, "patches"), tokens[:: len(tokens) // 60 + 1]
    drawn = []
    for token in chosen:
        patches = np.concatenate(list(_patches(token, size, Jitter())))
        drawn.append(rng.choice(patches.reshape(-1, 2 * _SIDE**2), _N_PATCHES // len(chosen)))
    return np.concatenate(drawn)


def _learn_filters(patches: Floats32) -> Floats32:
    """Return the (patch_length, n_filters) directions near which whitened `patches` lie."""
    n_pixels = _SIDE**2
    centring = np.eye(2 * n_pixels)  # it takes away a patch's brightness
    centring[:n_pixels, :n_pixels] -= 1 / n_pixels
    centred = patches @ centring
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    if variances.max() < 1e-6:
        raise InputError("The pictures of the words are blank, so there is nothing to learn from.")
    whitening = axes / np.sqrt(variances + _WHITENING_FLOOR * variances.max()) @ axes.T
    white = centred @ whitening
    white /= np.sqrt(np.linalg.norm(white, axis=1, keepdims=True) + 1e-3)  # faint ones count too

    directions = stream(0, "filters").standard_normal((2 * n_pixels, _N_FILTERS))
    for _ in range(_N_ROUNDS):
        responses = white @ directions
        is_nearest = np.abs(responses).argmax(axis=1)[:, None] == np.arange(_N_FILTERS)
        directions += white.T @ (responses * is_nearest)
        directions /= np.linalg.norm(directions, axis=0)
    filters = centring @ whitening @ directions
    return np.asarray(filters / np.abs(filters).max(), np.float32)
