"""Sequences of feature vectors: their deltas, their rate, and batches of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.errors import InputError


def add_deltas(sequence: NDArray[Any], *, order: int = 1, step: int = 1) -> NDArray[Any]:
    """Append the slope of each feature, and with `order` 2 its slope's slope.

    `sequence` is (time, features). A slope is the central difference over `step` frames on each
    side, with the first and last frames repeated, so nothing outside the sequence enters.

    >>> add_deltas(np.array([[0.0], [2.0], [4.0]]))[:, 1]
    array([1., 2., 1.])
    """
    parts = [np.asarray(sequence) * 1.0]
    times = np.arange(len(sequence))
    after, before = np.minimum(times + step, len(times) - 1), np.maximum(times - step, 0)
    for _ in range(order):
        parts.append((parts[-1][after] - parts[-1][before]) / (2 * step))
    return np.concatenate(parts, axis=1)


def resample(sequence: NDArray[Any], length: int) -> NDArray[Any]:
    """Interpolate (time, features) linearly to `length` frames that cover the same time."""
    return sample(sequence, (np.arange(length) + 0.5) * len(sequence) / length - 0.5)


def sample(sequence: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
    """Interpolate (time, features) at fractional frame numbers, holding the first and last."""
    positions = np.minimum(np.maximum(positions, 0), len(sequence) - 1)
    before = positions.astype(np.intp)
    after = np.minimum(before + 1, len(sequence) - 1)
    share = (positions - before)[..., None].astype(np.result_type(sequence, np.float32))
    values: NDArray[Any] = (1 - share) * sequence[before] + share * sequence[after]
    return values


def pack(
    sequences: Sequence[ArrayLike], at_least: ArrayLike, n_features: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """Check and join sequences, stretching any with under `at_least` frames to that many.

    Return the frames, and each sequence's start and stop among them.
    """
    arrays = [np.asarray(sequence, dtype=np.float64) for sequence in sequences]
    if not arrays:
        raise InputError("There are no sequences. Pass a list of (time, features) arrays.")
    shortest = np.broadcast_to(at_least, len(arrays)).tolist()
    for number, array in enumerate(arrays):
        if array.ndim != 2 or not array.size:
            raise InputError(
                f"Sequence {number} has shape {array.shape}. Each must be (time, features), "
                "with at least one of each."
            )
        n_features = n_features or array.shape[1]
        if array.shape[1] != n_features:
            raise InputError(
                f"Sequence {number} has {array.shape[1]} features, and {n_features} are expected."
            )
        if len(array) < shortest[number]:
            arrays[number] = resample(array, shortest[number])
    frames = np.ascontiguousarray(np.concatenate(arrays))
    if not np.isfinite(frames).all():
        number = next(i for i, array in enumerate(arrays) if not np.isfinite(array).all())
        raise InputError(f"Sequence {number} holds NaN or infinity. Fill or drop those frames.")
    return frames, spans([len(array) for array in arrays])


def spans(lengths: ArrayLike) -> NDArray[np.int64]:
    """Return the (start, stop) of runs of these `lengths` laid end to end."""
    stops = np.cumsum(lengths, dtype=np.int64)
    return np.column_stack([stops - np.asarray(lengths, dtype=np.int64), stops])
