"""Cutting a clip's steadied window from its recording again: in colour, or with more in view."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal

import numpy as np

from eigenlips import parallel
from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.faces.detector import faces_in
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.media.video import Video, open_video, pick_frames
from eigenlips.corpus.mouth.views import usual_lips
from eigenlips.corpus.pixels import crop_colour, crop_grey
from eigenlips.corpus.windows import Size, Window, window_of
from eigenlips.errors import InputError

_FACE = Window(-0.75j, 3.6)  # a square from the hairline to under the chin, relative to the lips
_THROAT = Window(0.5j, 1.2)  # upright, from above the lips to the larynx
THROAT_SIZE = (48, 64)
_SIZES = {"face": (256, 256), "throat": THROAT_SIZE}


def cut_frames(
    clip: Clip,
    span: slice = slice(None),
    *,
    region: Literal["mouth", "face", "throat"] = "mouth",
    colour: bool = False,
    size: Size | None = None,
    version: Path | None = None,
) -> Image:
    """Cut some of a clip's frames from its recording again, along the same steadied path.

    Parameters
    ----------
    clip : Clip
    span : slice
        The frames, as `Clip.span` gives them.
    region : {"mouth", "face", "throat"}
        The clip's own window, one that holds the whole face, or one that holds the mouth, the
        chin and the throat.
    colour : bool
    size : tuple of int, optional
        The width and height. The default is the clip's for the mouth, 256×256 for the face and
        48×64 for the throat. The face's square of 3.6 eye distances spans the shorter side.
    version : Path, optional
        A copy of the recording that another program changed, to cut from in its place. It must
        have the same frames, at any size. Nothing is searched for in it.

    Returns
    -------
    ndarray of uint8, shape (n_frames, height, width) or (n_frames, height, width, 3)
        Grey or RGB. The lighting is as it was recorded, whatever ``correct_lighting`` says.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> clip = eigenlips.corpus.import_recordings("talker", "clips").clips[0]
    >>> cut_frames(clip, slice(5, 13), colour=True).shape
    (8, 72, 96, 3)
    """
    if region not in ("mouth", "face", "throat"):
        raise InputError(f"region must be 'mouth', 'face' or 'throat', not {region!r}.")
    if (span.step or 1) < 0:
        raise InputError(f"span must run forwards, not be {span}. Reverse the result instead.")
    version = None if version is None else as_path("version", version)
    size = size or _SIZES.get(region, clip.mouth.size)
    shape = (size[1], size[0], 3) if colour else (size[1], size[0])
    frames = cut_each_frame(clip, span, region, colour, size, version)
    return np.fromiter(frames, np.dtype((np.uint8, shape)))


def cut_each_frame(
    clip: Clip, span: slice, region: str, colour: bool, size: Size, version: Path | None
) -> Iterator[Image]:
    """Do as `cut_frames` does a frame at a time, for a take that is too long to hold."""
    part = Window(0, 1)
    if region == "face":
        part = face_window(clip).part(Window(0, max(1, size[0] / size[1])))
    elif region == "throat":
        part = usual_lips(clip.mouth.width).part(_THROAT)
    resized = _resizing(clip, version) if version else Window(0, 1)
    crop = crop_colour if colour else crop_grey
    frames = source_frames(clip, range(len(clip.usable))[span], version)
    for frame, to_source in zip(frames, clip.to_source[span], strict=True):
        yield crop(frame, resized.part(window_of(to_source, clip.mouth.size)).part(part), size)


def face_window(clip: Clip) -> Window:
    """Return the square that holds a clip's whole face, relative to the clip's window."""
    if clip.synthetic:  # it is drawn from the nose down, where a face would be
        return usual_lips(clip.mouth.width).part(_FACE)
    first = int(clip.usable.argmax())
    window = window_of(clip.to_source[first], clip.mouth.size)
    [frame] = source_frames(clip, [first])
    if not clip.mouth.window:
        face = usual_lips(clip.mouth.width).part(_FACE)
        if any(_holds(window, mesh.lips) for mesh in faces_in(frame, [window.part(face)])):
            return face
    for mesh in faces_in(frame):
        if _holds(window, mesh.lips):
            lips = window.relative(mesh.lips)
            return Window(lips.centre, abs(lips.across)).part(_FACE)
    raise InputError(f"{clip.source} shows no whole face. Use its mouth, or record the face.")


def source_frames(
    clip: Clip, numbers: Sequence[int], version: Path | None = None
) -> Iterator[DecodedFrame]:
    """Decode some frames of a clip's recording or its `version`, as its import did.

    Their `numbers` must rise.
    """
    is_undamaged = version is None and clip.usable[list(numbers)].all()
    n_missing = len(numbers)
    for frame in pick_frames(
        version or clip.source,
        numbers,
        fields=clip.mouth.fields,
        still_fps=clip.mouth.still_fps,
        threads=parallel.cores() if is_undamaged else 1,
    ):
        n_missing -= 1
        yield frame
    if not n_missing:
        return
    if version:
        raise InputError(f"{version} is shorter than {clip.source}. Keep all its frames.")
    raise InputError(f"{clip.source} has changed since it was imported. Import it again.")


def _open(clip: Clip, path: Path) -> AbstractContextManager[Video]:
    return open_video(path, fields=clip.mouth.fields, still_fps=clip.mouth.still_fps)


def _resizing(clip: Clip, version: Path) -> Window:
    """Return the shift and scale from the recording's pixels to its version's."""
    with _open(clip, clip.source) as original, _open(clip, version) as changed:
        scale = changed.size[0] / original.size[0]
        same_shape = abs(changed.size[1] - scale * original.size[1]) <= 2
        if not same_shape or abs(changed.fps / clip.fps - 1) > 0.002:
            raise InputError(
                f"{version} is {changed.size[0]}×{changed.size[1]} at {changed.fps:.4g} frames a "
                f"second, and {clip.source} is {original.size[0]}×{original.size[1]} at "
                f"{clip.fps:.4g}. Save it with the same shape and rate."
            )
    return Window((scale - 1) * (0.5 + 0.5j), scale)


def _holds(window: Window, lips: Window) -> bool:
    return abs(window.relative(lips).centre) < 0.5
