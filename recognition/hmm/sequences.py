"""Sequences of feature vectors: their deltas, their rate, and batches of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers


def add_deltas(sequence: NDArray[Any], *, order: int = 1, step: int = 1) -> NDArray[Any]:
    """Append the slope of each feature.

    A slope is a central difference. The first and last frames are repeated, so nothing outside
    the sequence enters.

    Parameters
    ----------
    sequence : ndarray, shape (n_frames, n_features)
        The static features.
    order : int
        With 2, the slopes of the slopes are appended too.
    step : int
        How many frames the difference reaches on each side.

    Returns
    -------
    ndarray, shape (n_frames, (1 + order) * n_features)

    Examples
    --------
    >>> add_deltas(np.array([[0.0], [2.0], [4.0]]))[:, 1]
    array([1., 2., 1.])
    """
    parts = [np.asarray(sequence) * 1.0]  # unsigned integers would wrap when subtracted
    times = np.arange(len(sequence))
    before = np.maximum(times - step, 0)
    after = np.minimum(times + step, len(times) - 1)
    for _ in range(order):
        parts.append((parts[-1][after] - parts[-1][before]) / (2 * step))
    return np.concatenate(parts, axis=1)


def resample(sequence: NDArray[Any], length: int) -> NDArray[Any]:
    """Interpolate a sequence linearly, to another number of frames that cover the same time.

    Parameters
    ----------
    sequence : ndarray, shape (n_frames, n_features)
        The features.
    length : int
        The new number of frames.

    Returns
    -------
    ndarray, shape (length, n_features)

    Examples
    --------
    >>> resample(np.array([[0.0], [4.0]]), 4).ravel()
    array([0., 1., 3., 4.])
    """
    last = len(sequence) - 1
    positions = (np.arange(length) + 0.5) * len(sequence) / length - 0.5
    positions = np.minimum(np.maximum(positions, 0), last)
    before = positions.astype(np.intp)
    after = np.minimum(before + 1, last)
    share = (positions - before)[:, None].astype(np.result_type(sequence, np.float32))
    values: NDArray[Any] = (1 - share) * sequence[before] + share * sequence[after]
    return values


def pack(
    sequences: Sequence[ArrayLike], at_least: ArrayLike, n_features: int | None = None
) -> tuple[Floats, Integers]:
    """Check sequences, and join them into one array for the compiled recursions.

    Parameters
    ----------
    sequences : sequence of array_like, each of shape (n_frames, n_features)
        The features.
    at_least : int or array_like, shape (n_sequences,)
        A sequence with fewer frames is stretched to this many.
    n_features : int, optional
        How many features each must have. By default, as many as the first.

    Returns
    -------
    frames : ndarray, shape (n_frames_in_all, n_features)
    bounds : ndarray, shape (n_sequences, 2)
        The start and stop of each sequence among the frames.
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
    return frames, end_to_end([len(array) for array in arrays])


def end_to_end(lengths: ArrayLike) -> Integers:
    """Return where runs start and stop when they are laid end to end.

    Parameters
    ----------
    lengths : array_like, shape (n_runs,)
        The length of each run.

    Returns
    -------
    ndarray, shape (n_runs, 2)

    Examples
    --------
    >>> end_to_end([3, 2]).tolist()
    [[0, 3], [3, 5]]
    """
    stops = np.cumsum(lengths, dtype=np.int64)
    starts = stops - np.asarray(lengths, dtype=np.int64)
    return np.column_stack([starts, stops])
