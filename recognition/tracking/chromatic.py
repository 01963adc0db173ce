"""The paper's fit: an adaptive chromatic threshold, gradient vector flow, and the shape model."""

import cv2
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.frames import Image
from eigenlips.recognition.tracking.shapes import Contours, ShapeModel

_MIDDLE = np.s_[22:74, 12:84]
_CROSS = np.array([[0, 1, 0], [1, -4, 1], [0, 1, 0]], dtype=np.float32)
_MIN_COLOUR = 0.01  # the spread of red over green, below which a picture counts as grey


def fit_by_flow(pictures: Image, model: ShapeModel) -> Contours:
    """Fit the standard `model` to the lip-coloured region of each 96×96 RGB picture."""
    return np.array([_fit(lip_region(image), model) for image in pictures], dtype=np.float32)


def lip_region(window: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Return a mask of the mouth: red over green, or else darkness, above Otsu's threshold."""
    smooth = cv2.GaussianBlur(window, (5, 5), 1)[_MIDDLE].astype(np.float32) + 1
    ratio = smooth[..., 0] / smooth[..., 1]
    levels = np.empty(ratio.shape, np.uint8)
    cue = ratio if ratio.std() > _MIN_COLOUR else -smooth[..., 1]
    cv2.normalize(np.maximum(cue, np.median(cue)), levels, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    _, above = cv2.threshold(levels, 0, 1, cv2.THRESH_OTSU)
    joined = cv2.morphologyEx(above, cv2.MORPH_CLOSE, np.ones((7, 3), np.uint8))
    outlines, _ = cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    mask = np.zeros(window.shape[:2], np.uint8)
    if outlines:
        hull = cv2.convexHull(max(outlines, key=cv2.contourArea))
        cv2.fillConvexPoly(mask[_MIDDLE], hull, (1,))
    return mask


def gradient_vector_flow(
    edges: NDArray[np.float32], *, mu: float = 0.2, steps: int = 20
) -> NDArray[np.float32]:
    """Return the (height, width, 2) field that spreads the gradient of `edges` into flat parts.

    It descends towards ``mu ∇²v = |∇f|² (v − ∇f)``, for an edge map f between 0 and 1.
    """
    gradient = np.dstack([np.gradient(edges, axis=1), np.gradient(edges, axis=0)])
    strength = (gradient**2).sum(axis=-1, keepdims=True).repeat(2, axis=-1)
    flow = gradient.copy()
    for _ in range(steps):
        spread = cv2.filter2D(flow, -1, mu * _CROSS, borderType=cv2.BORDER_REPLICATE)
        flow += spread - strength * (flow - gradient)
    return flow


def _fit(mask: NDArray[np.uint8], model: ShapeModel) -> NDArray[np.float32]:
    x, y, width, height = cv2.boundingRect(mask)
    model = model.placed(complex(x + (width - 1) / 2, y + (height - 1) / 2), max(width, 24) / 2)
    soft = cv2.GaussianBlur(mask.astype(np.float32), (5, 5), 1)
    flow = gradient_vector_flow(4 * soft * (1 - soft))
    modes = model.modes.reshape(len(model.modes), -1)
    to_weights = np.linalg.solve(modes @ modes.T + np.eye(len(modes)), modes)
    contour = model.mean
    for _ in range(15):
        force = cv2.remap(flow, contour[None, :, 0], contour[None, :, 1], cv2.INTER_LINEAR)[0]
        moved = contour + force / (np.hypot(*force.T)[:, None] + 0.05)
        weights = (to_weights @ (moved - model.mean).ravel()).clip(-3, 3)
        contour = model.mean + (weights @ modes).reshape(-1, 2).astype(np.float32)
    return contour
