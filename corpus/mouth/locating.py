"""Finding the mouth with no help, from a few frames of a recording."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eigenlips.corpus.faces.detector import faces_in
from eigenlips.corpus.faces.drawn import LIKE_LIPS, SURELY_LIPS, fit_mouth, lip_likeness
from eigenlips.corpus.faces.mesh import SURE_PRESENCE, Mesh
from eigenlips.corpus.faces.talkers import (
    Talker,
    WhichFaceError,
    choose_talker,
    mean_image,
    talkers_at_first_look,
    talkers_on_searching,
    talkers_upside_down,
)
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.mouth.lower_face import search_lips
from eigenlips.corpus.mouth.views import MouthView, mouth_window, settle_on_lips
from eigenlips.corpus.pixels import Frame, size_of
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Size, Window, spanning
from eigenlips.errors import InputError

_TINY = 100  # pixels: a frame with no face that is no larger than this was cropped by someone
_AS_GOOD = 0.08  # in likeness to lips: an earlier guess wins unless a later is better by this
_CROPPED = (1.75, 1.1)  # eye distances: a frame that is narrower or lower is a window already
_LIPS_TO_BROWS = 1.5  # eye distances
_FRAME_WIDTHS = (1.25, 1.9, 2.8)  # in eye distances, at which a mouth with no face is looked for


class FixedWindow(NamedTuple):
    """The window for footage that shows no whole face.

    Attributes
    ----------
    window : Window
    view : MouthView
    mesh : Mesh
        Of the mouth's mean picture.
    cropped : bool
        Whether the footage is cropped to the mouth already, and so the window is its whole frame.
    """

    window: Window
    view: MouthView
    mesh: Mesh
    cropped: bool


def find_mouth(sample: Sequence[Frame], mouth: MouthSettings) -> Talker | FixedWindow | None:
    """Return the talker in frames from all through a recording, or else a fixed window."""
    size = size_of(sample[0])
    tiny = max(size) <= _TINY
    fixed = _without_face(sample, mouth.width) if tiny else None
    if fixed and _fills(fixed, size):  # as lips most likely do, which spares the search for a face
        return fixed
    talkers = talkers_at_first_look(sample)
    if not talkers:
        if not tiny:
            fixed = _without_face(sample, mouth.width)
        if fixed and _is_sure(fixed, size):
            return fixed
        talkers = talkers_on_searching(sample)
    # A face that is upside down is not found, or passes for a poor upright one.
    if not any(talker.mesh and _is_plainly_a_face(talker.mesh) for talker in talkers):
        inverted = talkers_upside_down(sample)
        if _best_presence(inverted) > max(SURE_PRESENCE, _best_presence(talkers)):
            talkers = inverted
    return choose_talker(sample, talkers, mouth.face) if talkers else fixed


def locate_mouth(image: Image, mouth: MouthSettings | None = None) -> Window | None:
    """Find the mouth in one picture.

    Parameters
    ----------
    image : ndarray of uint8, shape (height, width, 3)
        RGB.
    mouth : MouthSettings, optional
        Its `width` is the window's. Of several faces, its `face` is taken, or else the largest.

    Returns
    -------
    Window or None
        None if the picture shows no mouth. ``window.crop(image, (96, 72))`` is framed as a clip
        is, and ``window.to_source((96, 72))`` maps that crop's x and y back to the picture's.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> frames, fps = eigenlips.corpus.read_video("talker/triple001.mp4")
    >>> locate_mouth(frames[0]).crop(frames[0], (96, 72)).shape
    (72, 96, 3)
    """
    image = np.ascontiguousarray(image)
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise InputError(
            f"image must be uint8 (height, width, 3) RGB, not {image.dtype} {image.shape}."
        )
    mouth = mouth or MouthSettings()
    if mouth.face is None and (faces := faces_in(image)):
        largest = max(faces, key=lambda face: abs(face.lips.across))
        return mouth_window(largest.lips, mouth.width)
    try:
        found = find_mouth([image], mouth)
    except WhichFaceError as error:
        raise InputError(f"image {error}. Give MouthSettings(face=1), say.") from None
    if isinstance(found, Talker):
        return mouth_window(found.rest, mouth.width)
    return found.window if found else None


def whole_window(size: Size) -> Window:
    """Return the smallest 4:3 window that holds a frame."""
    return Window(spanning(size).centre, max(size[0], size[1] * 4 / 3))


def _is_plainly_a_face(mesh: Mesh) -> bool:
    return mesh.presence > SURE_PRESENCE and lip_likeness(mesh) >= SURELY_LIPS


def _best_presence(talkers: Sequence[Talker]) -> float:
    return max((talker.mesh.presence for talker in talkers if talker.mesh), default=0)


def _guesses(sample: Sequence[Frame]) -> Iterator[tuple[Window, Mesh]]:
    """Yield places for lips: by their colour and movement, and by the mesh, from the middle.

    The search by colour is dear, and comes last in a tiny frame, which lips most likely fill.
    """
    colours = [frame.rgb() if isinstance(frame, DecodedFrame) else frame for frame in sample]
    mean, size = mean_image(colours), size_of(sample[0])
    tiny = max(size) <= _TINY
    if not tiny and (lips := search_lips(colours)):
        yield lips, fit_mouth(mean, lips)
    for frame_width in _FRAME_WIDTHS:
        start = Window(spanning(size).centre, _fitting_width(size) / frame_width)
        yield settle_on_lips(mean, start)
    if tiny and (lips := search_lips(colours)):
        yield lips, fit_mouth(mean, lips)


def _without_face(sample: Sequence[Frame], width: float) -> FixedWindow | None:
    """Return the window round the best of the `_guesses`, if it is like lips at all."""
    guesses, size = [], size_of(sample[0])
    for lips, mesh in _guesses(sample):
        guesses.append((lips, mesh))
        if lip_likeness(mesh) >= SURELY_LIPS:
            break
    best = max(lip_likeness(mesh) for _, mesh in guesses)
    lips, mesh = next(guess for guess in guesses if lip_likeness(guess[1]) > best - _AS_GOOD)
    if lip_likeness(mesh) < LIKE_LIPS:
        return None
    width_shown, height_shown = (side / abs(lips.across) for side in size)
    cropped = max(size) <= _TINY or width_shown < _CROPPED[0] or height_shown < _CROPPED[1]
    if cropped:
        window = whole_window(size)
    else:
        window = mouth_window(lips, width)
        window = Window(window.centre, min(abs(window.across), _fitting_width(size)))
    return FixedWindow(window, MouthView(window.relative(lips), None), mesh, cropped)


def _fitting_width(size: Size) -> float:
    """Return the width of the largest 4:3 window inside a frame."""
    return min(size[0], size[1] * 4 / 3)


def _fills(fixed: FixedWindow, size: Size) -> bool:
    """Whether these are plainly lips, and so large that the brows cannot be in the frame."""
    eye_distance = abs(fixed.window.part(fixed.view.lips).across)
    return _LIPS_TO_BROWS * eye_distance > max(size) and lip_likeness(fixed.mesh) >= SURELY_LIPS


def _is_sure(fixed: FixedWindow, size: Size) -> bool:
    """Whether no face need be searched for: these are lips, too large to leave room for one."""
    large = abs(fixed.window.part(fixed.view.lips).across) > 0.3 * min(size)
    return large and (max(size) <= _TINY or lip_likeness(fixed.mesh) >= SURELY_LIPS)
