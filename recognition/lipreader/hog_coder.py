"""The ``best`` preset's code for a frame: its HOG and flow descriptor, reduced by PCA."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.lipreader.augmentation import Jitter, choose_jitters
from eigenlips.recognition.lipreader.hog import Cells, describe
from eigenlips.recognition.lipreader.takes import Take

_FEWEST_CELLS, _MOST_CELLS = (4, 3), (12, 9)  # across and down
_SMALLEST_SIDE, _LARGEST_SIDE = 4, 6  # pixels
_TOKENS_A_CHANNEL, _MOST_CHANNELS = 4, 200
_PCA_FRAMES = 12_000
_MEAN_SECONDS = 3.0  # on each side of a frame, for mean normalisation


@dataclass(frozen=True, eq=False)
class HogCoder:
    """Codes frames of any size, given that they frame the mouth as the training frames did.

    Attributes
    ----------
    cells : Cells
        The descriptor's grid.
    mean : ndarray, shape (descriptor_length,)
        The mean descriptor of the training frames.
    components : ndarray, shape (descriptor_length, n_channels)
        The principal components, scaled so that the codes' total variance is at most 1.
    """

    cells: Cells
    mean: Floats32
    components: Floats32

    def __repr__(self) -> str:
        n_channels = self.components.shape[1]
        return f"<HogCoder: {self.cells.across}x{self.cells.down} cells, {n_channels} channels>"

    @classmethod
    def fit(cls, tokens: Sequence[Take]) -> Self:
        """Choose the grid from the images' size, and fit the PCA.

        Parameters
        ----------
        tokens : sequence of Take
            One word each. More of them give more channels.

        Returns
        -------
        HogCoder
        """
        _, height, width = np.shape(tokens[0].frames)
        cells = _choose_cells(width, height)
        n_frames = sum(len(token.frames) for token in tokens)
        sample = tokens[:: math.ceil(n_frames / _PCA_FRAMES)]
        descriptors = [
            batch.swapaxes(0, 1)  # each descriptor becomes an image of one row
            for token in sample
            for batch in describe(token, cells, [Jitter()])
        ]
        n_cells = cells.across * cells.down
        n_channels = int(np.clip(len(tokens) // _TOKENS_A_CHANNEL, n_cells, _MOST_CHANNELS))
        pca = fit_eigenlips(descriptors, n_channels, at_most=True)
        components = pca.components.T / np.sqrt(pca.total_variance)
        return cls(cells, pca.mean[0].astype(np.float32), components.astype(np.float32))

    def encode(
        self, takes: Sequence[Take], n_copies: int = 1, *, normalise_mean: bool = False
    ) -> Floats32:
        """Code every frame of some takes.

        Parameters
        ----------
        takes : sequence of Take
            Their frames are joined, in order.
        n_copies : int
            Every copy after the first is augmented.
        normalise_mean : bool
            Whether to take away the mean of the surrounding seconds, and with it much of the pose,
            the lighting and whatever a study's coder has done to all frames alike.

        Returns
        -------
        ndarray, shape (n_copies, n_frames, n_channels)
        """
        n_frames = sum(len(take.frames) for take in takes)
        n_channels = self.components.shape[1]
        codes = np.empty((n_copies, n_frames, n_channels), np.float32)
        done = 0
        for number, take in enumerate(takes):
            first = done
            for batch in describe(take, self.cells, choose_jitters(number, n_copies)):
                batch -= self.mean
                coded = batch.reshape(-1, len(self.mean)) @ self.components
                codes[:, done : done + batch.shape[1]] = coded.reshape(n_copies, -1, n_channels)
                done += batch.shape[1]
            if normalise_mean:
                own = codes[:, first:done]
                own -= _running_mean(own, reach=round(_MEAN_SECONDS * take.fps))
        return codes


def _choose_cells(width: int, height: int) -> Cells:
    size = np.array([width, height])
    across, down = np.clip(size // _SMALLEST_SIDE, _FEWEST_CELLS, _MOST_CELLS).tolist()
    side = min(width // across, height // down)
    return Cells(across, down, int(np.clip(side, _SMALLEST_SIDE, _LARGEST_SIDE)))


def _running_mean(codes: Floats32, reach: int) -> Floats32:
    """Return the mean, for each of (copies, frames, channels), of the frames within `reach`."""
    n_frames = codes.shape[1]
    if n_frames <= reach + 1:
        return np.asarray(codes.mean(axis=1, keepdims=True))
    first = np.maximum(np.arange(n_frames) - reach, 0)
    stop = np.minimum(np.arange(n_frames) + reach + 1, n_frames)
    sums = np.pad(codes.cumsum(axis=1), ((0, 0), (1, 0), (0, 0)))
    return np.asarray((sums[:, stop] - sums[:, first]) / (stop - first)[:, None], np.float32)
