"""The lips in a run of frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, get_args

import numpy as np

from eigenlips.corpus.faces.drawn import NO_LIPS, lip_likeness
from eigenlips.corpus.faces.mesh import INNER_LIP, OUTER_LIP, Mesh
from eigenlips.corpus.media.frames import Image
from eigenlips.corpus.mouth.views import MouthView, find_view, mouth_window, view_of_face
from eigenlips.corpus.pixels import Frame, crop_colour, size_of
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Points, Size, Window, as_xy, spanning
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking import edges, motion
from eigenlips.recognition.tracking.chromatic import fit_by_flow
from eigenlips.recognition.tracking.evidence import (
    EYE_DISTANCES,
    SIDE,
    find_evidence,
    measure_confidence,
)
from eigenlips.recognition.tracking.inner import fit_inner, keep_between
from eigenlips.recognition.tracking.lips import Lips, map_lips, no_lips, put_lips
from eigenlips.recognition.tracking.shapes import ShapeModel, family_model

_LONGEST_RUN, _HELD_PIXELS = 100, 60_000_000  # frames, and their pixels
_PICTURE = spanning((SIDE, SIDE))
_LEAST_CONFIDENCE = 0.3  # under which `lucey` takes there to be no lips
_DRIFTED = 0.2  # eye distances between the lips and where the mesh was told to expect them


@dataclass(frozen=True)
class LipTracker:
    """Finds the lips in pictures of a mouth.

    Attributes
    ----------
    preset : {"best", "lucey"}
        ``best`` is MediaPipe's mesh, refined on the picture's edges and steadied by optical flow.
        ``lucey`` is the paper's chromatic threshold, gradient vector flow and active shape model.
    model : ShapeModel or None
        Shapes of the user's own, towards which either preset draws the outer lip.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> frames, fps = eigenlips.corpus.read_video("talker/triple001.mp4")
    >>> window = eigenlips.corpus.locate_mouth(frames[0])
    >>> lips = LipTracker().track(np.array([window.crop(f, (96, 72)) for f in frames[:20]]))
    >>> lips, lips.inner.shape
    (<Lips in 20 of 20 frames>, (20, 20, 2))
    """

    preset: Preset = "best"
    model: ShapeModel | None = None

    def __post_init__(self) -> None:
        if self.preset not in get_args(Preset):
            raise InputError(f"preset must be 'best' or 'lucey', not {self.preset!r}.")

    def track(self, windows: Image) -> Lips:
        """Track pictures of one mouth: a still, or the frames of a video in order.

        Parameters
        ----------
        windows : ndarray of uint8, shape (n_frames, height, width, 3)
            RGB, with the mouth near the middle and about 0.6 of the width, as `locate_mouth`
            frames it.

        Returns
        -------
        Lips
            In the windows' pixels.
        """
        if windows.shape[3:] != (3,) or windows.dtype != np.uint8 or not windows.size:
            raise InputError(
                f"windows must be uint8 (time, height, width, 3), not {windows.dtype} "
                f"{windows.shape}."
            )
        whole, lips = spanning(size_of(windows[0])), no_lips(len(windows))
        typical = np.median(windows[:: 1 + len(windows) // 12], axis=0).astype(np.uint8)
        view, _ = find_view(typical, whole, MouthSettings().width)
        for start in range(0, len(windows), _LONGEST_RUN):
            run = list(windows[start : start + _LONGEST_RUN])
            found = track_run(self, run, [whole] * len(run), view)
            put_lips(lips, slice(start, start + len(run)), found)
        return lips


class _KeyLips(NamedTuple):
    outer: Points
    inner: Points
    confidence: Floats32


def run_length(size: Size) -> int:
    """Return how many frames of this `size` are held, and tracked, together."""
    return max(4, min(_LONGEST_RUN, _HELD_PIXELS // (size[0] * size[1])))


def track_run(
    tracker: LipTracker, frames: Sequence[Frame], windows: Sequence[Window], view: MouthView
) -> Lips:
    """Return the lips, in the pixels of consecutive `frames`, that their `windows` hold."""
    areas = [mouth_window(window.part(view.lips), EYE_DISTANCES) for window in windows]
    pairs = zip(frames, areas, strict=True)
    pictures = np.array(
        [crop_colour(frame, area, (SIDE, SIDE), rough=True) for frame, area in pairs]
    )
    if tracker.preset == "lucey":
        lips = _by_threshold(pictures, tracker.model or family_model())
    else:
        lips, greys = no_lips(len(frames)), motion.reduce_pictures(pictures)
        for part in motion.continuous_parts(greys):
            keys = motion.choose_key_frames(greys[part])
            chosen = [part.start + key for key in keys]
            meshes = _fit_meshes([frames[n] for n in chosen], [windows[n] for n in chosen], view)
            points = [_in_picture(mesh, areas[n]) for mesh, n in zip(meshes, chosen, strict=True)]
            in_own_face = view.square is not None
            at_keys = _refined(pictures[chosen], np.array(points), in_own_face, tracker.model)
            put_lips(lips, part, _carried(at_keys, meshes, keys, greys[part]))
    return map_lips(lips, np.array([area.to_source((SIDE, SIDE)) for area in areas]))


def _by_threshold(pictures: Image, model: ShapeModel) -> Lips:
    contours = fit_by_flow(pictures, model)
    confidence = measure_confidence(find_evidence(pictures), contours @ np.array([1, 1j]))
    contours[confidence < _LEAST_CONFIDENCE] = np.nan
    return Lips(contours, np.full_like(contours, np.nan), confidence)


def _fit_meshes(frames: list[Frame], windows: list[Window], view: MouthView) -> list[Mesh]:
    """Keep one view for as long as it will do: a square that moves makes the mesh jitter."""
    meshes, present = [], view
    for frame, window in zip(frames, windows, strict=True):
        mesh = present.fit(frame, window)
        seen = view_of_face(mesh, window)
        if view.square is None:
            seen = MouthView(Window(seen.lips.centre, view.lips.across), None)
        elif not mesh.is_whole_face(size_of(frame)):
            seen = view
        if abs(present.lips.relative(seen.lips).centre) > _DRIFTED:
            present = seen
            mesh = present.fit(frame, window)
        meshes.append(mesh)
    return meshes


def _in_picture(mesh: Mesh, area: Window) -> Points:
    """Return the (2, 20) outer and inner lip in the pixels of the picture of `area`."""
    points = mesh.points[np.array([OUTER_LIP, INNER_LIP])]
    return np.asarray(_PICTURE.centre + SIDE * (points - area.centre) / area.across, complex)


def _refined(
    pictures: Image, points: Points, in_own_face: bool, model: ShapeModel | None
) -> _KeyLips:
    """Move the mesh's (keys, 2, 20) outer and inner lips on to the key frames' edges."""
    maps, meshed = find_evidence(pictures), points[:, 0]
    fitted = edges.fit_edges(maps, meshed)
    if in_own_face:
        outer = edges.out_to_border(fitted)
    else:  # in a drawn face the mesh makes lips too full, so they have further to go
        outer = fitted = edges.fit_edges(maps, fitted)
    inner = fit_inner(pictures, points[:, 1], meshed, outer)
    if model is not None:
        outer = model.draw_towards(outer)
    return _KeyLips(outer, inner, measure_confidence(maps, fitted))


def _carried(at_keys: _KeyLips, meshes: list[Mesh], keys: list[int], greys: Image) -> Lips:
    """Return the lips in every frame, from those in the key frames."""
    outer, inner, numbers = at_keys.outer, at_keys.inner, np.arange(len(greys))
    if len(greys) > 1:
        outer, inner = motion.carry_contours(greys, keys, outer, inner, SIDE)
    confidence = np.interp(numbers, keys, at_keys.confidence).astype(np.float32)
    lips = Lips(as_xy(outer), as_xy(keep_between(inner, outer)), confidence)
    absent = np.interp(numbers, keys, [lip_likeness(mesh) for mesh in meshes]) < NO_LIPS
    lips.contours[absent] = lips.inner[absent] = np.nan
    return lips
