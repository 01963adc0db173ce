"""Carrying contours between key frames by optical flow.

The mesh is slow, and each of its answers has its own error. Flow is quick, and knows the change
from one frame to the next far better, but drifts. Least squares takes the best of both.
"""

import math
from itertools import pairwise

import cv2
import numpy as np

from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.windows import Points
from eigenlips.numerics.arrays import Floats, Floats32

_SIDE = 48  # pixels of the pictures between which the flow is found
_KEY_SHARE = 0.25  # the most frames that the mesh is run on
_LONGEST_GAP = 12  # frames
_EXPLAINED = 0.2  # the misfit, over the picture's contrast, under which a frame needs no mesh
_WEIGHT, _LEAST_WEIGHT = 8.0, 0.05  # of a step of flow, where that of a key frame is 1
_MISS = 1.3  # pixels: the disagreement of the two at which a step has half the weight
_CONTINUOUS = 0.5  # the correlation of two frames under which no flow joins them


def reduce_pictures(pictures: Image) -> Image:
    """Return square (time, side, side, 3) RGB pictures as small grey ones."""
    tall = cv2.cvtColor(pictures.reshape(-1, *pictures.shape[2:]), cv2.COLOR_RGB2GRAY)
    small = cv2.resize(tall, (_SIDE, _SIDE * len(pictures)))
    return np.asarray(small, np.uint8).reshape(-1, _SIDE, _SIDE)


def continuous_parts(greys: Image) -> list[slice]:
    """Split frames wherever one is nothing like the last."""
    patterns = _patterns(greys)
    cuts = np.flatnonzero((patterns[1:] * patterns[:-1]).sum(axis=1) < _CONTINUOUS) + 1
    return [slice(start, stop) for start, stop in pairwise([0, *cuts.tolist(), len(greys)])]


def choose_key_frames(greys: Image) -> list[int]:
    """Return the frames for the mesh: the ends, and those least like a blend of their neighbours.

    Those are where the lips turn round, as at a closure or at the peak of a vowel.
    """
    patterns, last = _patterns(greys), len(greys) - 1
    keys = np.linspace(0, last, 1 + math.ceil(last / _LONGEST_GAP)).round().astype(int).tolist()
    misfits = np.zeros(len(greys))
    for before, after in pairwise(keys):
        misfits[before : after + 1] = _misfits(patterns[before : after + 1])
    while len(keys) < 2 + _KEY_SHARE * len(greys) and misfits.max() > _EXPLAINED:
        worst = int(misfits.argmax())
        place = int(np.searchsorted(keys, worst))
        keys.insert(place, worst)
        for before, after in pairwise(keys[place - 1 : place + 2]):
            misfits[before : after + 1] = _misfits(patterns[before : after + 1])
    return list(keys)


def carry_contours(
    greys: Image, keys: list[int], outer: Points, inner: Points, side: int
) -> tuple[Points, Points]:
    """Return every frame's outer and inner lip, from the key frames'.

    Contours are (frames, 20), in pictures of this `side`. Teeth and tongue hide the inner lip's
    flow, so it is blended from its key frames as the picture is, and shifted with the outer lip.
    """
    flow = _find_flow(greys)
    steps = np.zeros((len(flow), outer.shape[1]), complex)
    weights = np.full(len(flow), _LEAST_WEIGHT)
    for _ in range(2):  # the flow is read where the contour is, which the flow must say
        steps = _steps_at(flow, _join(keys, outer, steps, weights), side)
        weights = _weights_of(steps, keys, outer)
    path, blends = _join(keys, outer, steps, weights), _blends(_patterns(greys), keys)
    return path, blends @ inner + (path - blends @ outer).mean(axis=1, keepdims=True)


def _find_flow(greys: Image) -> list[Floats32]:
    """Return the (side, side, 2) flow from each frame to the next (Kroeger et al. 2016)."""
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    search.setFinestScale(0)
    search.setGradientDescentIterations(6)
    search.setVariationalRefinementIterations(0)
    search.setUseSpatialPropagation(False)
    no_guess = np.empty(0, np.float32)
    return [np.asarray(search.calc(a, b, no_guess), np.float32) for a, b in pairwise(greys)]


def _steps_at(flow: list[Floats32], contours: Points, side: int) -> Points:
    """Return how far (time, points) `contours`, in pictures of this `side`, move in each frame."""
    scale = _SIDE / side
    places = (contours[:-1] + (0.5 + 0.5j)) * scale - (0.5 + 0.5j)
    x = places.real.clip(0, _SIDE - 1)
    y = places.imag.clip(0, _SIDE - 1) + _SIDE * np.arange(len(flow))[:, None]
    steps = cv2.remap(np.vstack(flow), x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR)
    return np.asarray((steps[..., 0] + 1j * steps[..., 1]) / scale, complex)


def _weights_of(steps: Points, keys: list[int], at_keys: Points) -> Floats:
    """Return each step's weight, which falls where the steps do not lead from key to key."""
    travelled = np.add.reduceat(steps, keys[:-1], axis=0)
    misses = np.abs(travelled - np.diff(at_keys, axis=0)).mean(axis=1)
    return np.repeat(_LEAST_WEIGHT + _WEIGHT / (1 + (misses / _MISS) ** 4), np.diff(keys))


def _join(keys: list[int], at_keys: Points, steps: Points, weights: Floats) -> Points:
    """Return the (time, points) path that best fits both the key frames and the `steps`.

    `weights` are those of each step's squared error, where a key frame's is 1.
    """
    frames = np.eye(len(steps) + 1)
    chosen, differences = frames[keys], np.diff(frames, axis=0)
    system = chosen.T @ chosen + (weights * differences.T) @ differences
    wanted = chosen.T @ at_keys + (weights * differences.T) @ steps
    return np.asarray(np.linalg.solve(system, wanted), complex)


def _patterns(greys: Image) -> Floats32:
    """Return the middle of each picture, coarsely and less its mean, as a unit vector."""
    tall = np.ascontiguousarray(greys[:, 8:44, 6:42]).reshape(-1, 36)
    small = cv2.resize(tall, None, fx=0.5, fy=0.5).reshape(len(greys), -1).astype(np.float32)
    small -= small.mean(axis=1, keepdims=True)
    return np.asarray(small / (np.linalg.norm(small, axis=1, keepdims=True) + 1), np.float32)


def _blends(patterns: Floats32, keys: list[int]) -> Floats:
    """Return the (frames, keys) weights that best make each pattern of the two keys beside it."""
    weights = np.zeros((len(patterns), len(keys)))
    for key, (before, after) in enumerate(pairwise(keys)):
        shares = _shares(patterns[before : after + 1])
        weights[before : after + 1, key : key + 2] = np.column_stack([1 - shares, shares])
    weights[keys] = np.eye(len(keys))
    return weights


def _misfits(patterns: Floats32) -> Floats:
    """Return each pattern's distance from the nearest blend of the first and the last."""
    blended = patterns[0] + _shares(patterns)[:, None] * (patterns[-1] - patterns[0])
    return np.asarray(np.linalg.norm(patterns - blended, axis=1), float)


def _shares(patterns: Floats32) -> Floats32:
    """Return how far each pattern is on the way from the first to the last, from 0 to 1."""
    change = patterns[-1] - patterns[0]
    return np.asarray(((patterns - patterns[0]) @ change / (change @ change + 1e-9)).clip(0, 1))
