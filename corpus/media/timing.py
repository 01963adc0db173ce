"""The rule from times to frames. Frame n is on show from n / fps until (n + 1) / fps."""

import math

NUDGE = 1e-6
"""A share of a frame, which keeps a time on the edge of two frames from falling by rounding."""


def frame_at(time: float, fps: float) -> int:
    """Return the number of the frame that is on show at a time.

    Parameters
    ----------
    time : float
        Seconds from the first frame.
    fps : float
        Frames a second.

    Returns
    -------
    int

    Examples
    --------
    >>> frame_at(0.28, 25), frame_at(0.319, 25)
    (7, 7)
    """
    return math.floor(time * fps + NUDGE)


def frame_span(start: float, end: float, fps: float, n_frames: int) -> slice:
    """Return the frames that overlap an interval, and no others.

    Whatever is fitted, tested or shown takes a word's frames by this rule, so that keeping
    a test word's frames out of training means the same everywhere.

    Parameters
    ----------
    start, end : float
        Seconds from the first frame.
    fps : float
        Frames a second.
    n_frames : int
        The length of the recording.

    Returns
    -------
    slice
        At least one frame, unless the interval starts after the last.

    Examples
    --------
    >>> frame_span(0.28, 0.57, 25, 75)
    slice(7, 15, None)
    """
    first = max(0, frame_at(start, fps))
    stop = max(first + 1, math.ceil(end * fps - NUDGE))
    return slice(first, max(first, min(stop, n_frames)))
