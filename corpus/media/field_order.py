"""Whether video is interlaced, and which field comes first, going by how things move in it.

A file's own flag is often wrong: converters drop it or swap it, and camcorders set it on
progressive video.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

import numpy as np
from av import VideoFrame
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import DecodedFrame, Fields

_STANDARD_WIDTHS, _STANDARD_HEIGHTS = (704, 720, 768), (480, 486, 576)
_HIGH_WIDTHS, _HIGH_HEIGHTS = (1440, 1920), (1080, 1088)
_LONG = 20  # seconds of unmarked HD, beside which a search costs little

_COLUMNS = 120  # about so many are looked at
_BLOCK = 4  # field lines and sampled columns
_MOVING = 8**2  # the mean squared change in grey level of a block that moves
_FEWEST_BLOCKS = 6
_LOPSIDED, _EVEN = 0.25, 0.6  # the smaller combing over the larger
_FEWEST_VOTES = 5
_MAJORITY = 0.8


def is_worth_checking(first: VideoFrame, rate: float, seconds: float) -> bool:
    """Whether a recording is marked as interlaced, or has a size and rate that often are."""
    if first.interlaced_frame:
        return True
    if not (abs(rate - 25) < 0.01 or abs(rate - 29.97) < 0.01):
        return False
    if first.width in _HIGH_WIDTHS and first.height in _HIGH_HEIGHTS:
        return seconds > _LONG
    return first.width in _STANDARD_WIDTHS and first.height in _STANDARD_HEIGHTS


def find_field_order(runs: Iterable[Iterable[VideoFrame]]) -> Fields:
    """Judge runs of consecutive frames. Return "auto" if too little moves in them to tell."""
    votes: Counter[Fields] = Counter()
    converter = VideoReformatter()
    for run in runs:
        for first, second in pairwise(_grey(frame, converter) for frame in run):
            vote = _vote(first, second)
            if vote != "auto":
                votes[vote] += 1
                if votes[vote] >= max(_FEWEST_VOTES, _MAJORITY * votes.total()):
                    return vote
    return "auto"


def _grey(frame: VideoFrame, converter: VideoReformatter) -> NDArray[np.float32]:
    grey = DecodedFrame(frame, 0, False, converter).luma()
    return grey[: len(grey) // 2 * 2, :: max(1, frame.width // _COLUMNS)].astype(np.float32)


def _vote(first: NDArray[np.float32], second: NDArray[np.float32]) -> Fields:
    """Weave each frame's top field with the other's bottom field, and compare the combing.

    In progressive video both weaves span one frame's time, and comb alike. In interlaced video
    one of them joins neighbouring fields, and combs no more than a frame itself does.
    """
    if first.shape != second.shape:
        return "auto"
    is_moving = _block_means(np.square(second[1:-1:2] - first[1:-1:2])) > _MOVING
    if np.count_nonzero(is_moving) < _FEWEST_BLOCKS:
        return "auto"

    def combing(top: NDArray[np.float32], bottom: NDArray[np.float32]) -> float:
        between = (top[:-2:2] + top[2::2]) / 2
        return float(_block_means(np.square(bottom[1:-1:2] - between))[is_moving].mean())

    own = (combing(first, first) + combing(second, second)) / 2
    if_top_first, if_bottom_first = combing(second, first) - own, combing(first, second) - own
    smaller, larger = sorted([if_top_first, if_bottom_first])
    if larger < _MOVING / 4:
        return "auto"
    if abs(smaller) < _LOPSIDED * larger:
        return "top" if if_top_first < if_bottom_first else "bottom"
    return "none" if smaller > _EVEN * larger else "auto"


def _block_means(values: NDArray[np.float32]) -> NDArray[np.float32]:
    down, across = len(values) // _BLOCK, values.shape[1] // _BLOCK
    blocks = values[: down * _BLOCK, : across * _BLOCK].reshape(down, _BLOCK, across, _BLOCK)
    return np.asarray(blocks.sum(axis=1).sum(axis=2) / _BLOCK**2, np.float32)
