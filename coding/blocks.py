"""Images that are read a block at a time, so that a fit never holds them all."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError

Batches = Iterable[NDArray[Any]]
"""Arrays of shape (n_images, height, width), which can be gone through more than once."""


class FlatImages:
    """Images as flat rows of floats near zero, in blocks that do not depend on their batches.

    Parameters
    ----------
    batches : Batches
    shift : ndarray, shape (height, width)
        An image near their mean. It is taken from each, or float32 would lose their differences.
    dtype : type
        The precision of the rows.

    Attributes
    ----------
    n_rows, n_pixels : int
    """

    def __init__(self, batches: Batches, shift: NDArray[Any], dtype: type[np.floating]) -> None:
        self.batches = batches
        self.shift = shift
        self.dtype = dtype
        self.n_rows = sum(len(batch) for batch in batches)
        self.n_pixels = shift.size

    def blocks(self, size: int) -> Iterator[NDArray[Any]]:
        """Yield (size, n_pixels) blocks, and then the rest. Each overwrites the one before."""
        block = np.empty((min(size, self.n_rows), self.n_pixels), self.dtype)
        n_filled = 0
        for images in self.batches:
            if images.shape[1:] != self.shift.shape:
                raise InputError(
                    f"Images of shapes {self.shift.shape} and {images.shape[1:]} cannot share a "
                    "coder. Bring them to one size with block_average."
                )
            while len(images):
                room = len(block) - n_filled
                part, images = images[:room], images[room:]
                free = block[n_filled : n_filled + len(part)]
                np.subtract(part, self.shift, out=free.reshape(part.shape))
                n_filled += len(part)
                if n_filled == len(block):
                    yield block
                    n_filled = 0
        if n_filled:
            yield block[:n_filled]
