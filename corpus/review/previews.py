"""The pictures and short videos that the contact sheet shows, each as an address that holds it."""

import cmath
import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count, islice
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenlips.corpus.faces.talkers import WhichFaceError
from eigenlips.corpus.media.audio import Soundtrack
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.media.timing import frame_at, frame_span
from eigenlips.corpus.media.video import Video, open_video
from eigenlips.corpus.media.writing import WEBM, write_video
from eigenlips.corpus.mouth.extraction import corners_of, shown_window, take_sample
from eigenlips.corpus.mouth.trajectories import Trajectory, plan_trajectory
from eigenlips.corpus.mouth.views import holds_mouth
from eigenlips.corpus.pixels import crop_colour, crop_grey
from eigenlips.corpus.review.cards import Card
from eigenlips.corpus.settings import MouthSettings, Place
from eigenlips.corpus.store import load_frames, view_file
from eigenlips.corpus.windows import spanning
from eigenlips.errors import InputError
from eigenlips.presentation.pages import data_uri

_CROP = (96, 72)
_PLAYED = (192, 144)
_LONGEST_PLAYED = 30  # seconds
_OPENING, _OPENING_WIDTH = 10, 400  # seconds, pixels


def card_pictures(card: Card, store: Path) -> dict[str, str]:
    """Return a recording's ``view``, and its ``strip``: the crop amid each word that is shown."""
    pictures = {}
    if (view := view_file(store, card.name)).is_file():
        pictures["view"] = data_uri(view.read_bytes(), "image/jpeg")
    if card.clip:
        frames, words = load_frames(store, card.clip["checksum"]), card.words
        middles = [(words[n].start + words[n].end) / 2 for n in card.shown] or [card.seconds / 2]
        numbers = [min(frame_at(time, card.clip["fps"]), len(frames) - 1) for time in middles]
        pictures["strip"] = _jpeg(np.hstack(list(frames[numbers])))
    return pictures


def excerpt(
    card: Card, store: Path, sound: Soundtrack | None, start: float, end: float
) -> dict[str, Any]:
    """Return the ``src`` of a video of a clip from `start` to `end` seconds, with just that sound.

    Its ``zero`` is the second of the clip at which the video begins.
    """
    if card.clip is None or not 0 <= start < min(end, card.seconds):
        raise InputError(f"{card.name} has no frames at {start:.2f} s.")
    frames, fps = load_frames(store, card.clip["checksum"]), card.clip["fps"]
    span = frame_span(start, min(end, start + _LONGEST_PLAYED), fps, len(frames))
    shown = [np.asarray(cv2.resize(frame, _PLAYED), np.uint8) for frame in frames[span]]
    zero = span.start / fps
    return {"src": _webm(shown, fps, sound, zero), "zero": zero}


def opening(source: Path, mouth: MouthSettings, sound: Soundtrack | None) -> str:
    """Return a small video of a recording's first seconds, which shows whose voice is heard."""
    with open_video(source, fields=mouth.fields, still_fps=mouth.still_fps) as video:
        size = (_OPENING_WIDTH, 2 * round(_OPENING_WIDTH * video.size[1] / video.size[0] / 2) or 2)
        frames = islice(video, round(_OPENING * video.fps))
        shown = [crop_colour(frame, spanning(video.size), size, rough=True) for frame in frames]
        return _webm(shown, video.fps, sound, 0)


def frame_to_mark(source: Path, mouth: MouthSettings) -> dict[str, Any]:
    """Return the ``image`` and ``size`` of the frame that points belong to, with every pixel."""
    with _sampled(source, mouth) as (video, sample):
        image = cv2.cvtColor(sample[len(sample) // 2].rgb(), cv2.COLOR_RGB2BGR)
        return {"image": _jpeg(np.asarray(image, np.uint8)), "size": video.size}


def try_place(source: Path, mouth: MouthSettings, meant: Place | complex) -> dict[str, Any]:
    """Show what an import would make of what was marked on `frame_to_mark`.

    Parameters
    ----------
    source : Path
    mouth : MouthSettings
    meant : Place or complex
        A window or points, or else a point in the talker's face.

    Returns
    -------
    dict
        The ``place`` to mark, the window's ``corners``, a ``strip`` of crops from all through the
        recording, and a ``warning``, which is empty if the window seems right.
    """
    with _sampled(source, mouth) as (video, sample):
        if isinstance(meant, Place):
            place, trajectory = meant, plan_trajectory(video, sample, mouth.of("", meant))
        else:
            place, trajectory = _nearest_face(video, sample, mouth, meant)
        pairs = zip(sample, trajectory.sampled, strict=True)
        crops = [crop_grey(frame, window, _CROP) for frame, window in pairs if window]
    return {
        "place": place.model_dump(mode="json", exclude_none=True),
        "corners": corners_of(shown_window(trajectory)),
        "strip": _jpeg(np.hstack(crops[:: 1 + len(crops) // 7])),
        "warning": _warning(trajectory),
    }


def _warning(trajectory: Trajectory) -> str:
    if abs(cmath.phase(shown_window(trajectory).across)) > math.pi / 4:
        return "This window lies on its side. Click the pupils first, and then the mouth."
    return "" if holds_mouth(trajectory.view) else "This window does not seem to hold the mouth."


@contextmanager
def _sampled(source: Path, mouth: MouthSettings) -> Iterator[tuple[Video, list[DecodedFrame]]]:
    with open_video(source, fields=mouth.fields, still_fps=mouth.still_fps) as video:
        yield video, take_sample(video)


def _nearest_face(
    video: Video, sample: Sequence[DecodedFrame], mouth: MouthSettings, click: complex
) -> tuple[Place, Trajectory]:
    faces = []
    with suppress(WhichFaceError):  # which ends the count
        for number in count(1):
            trajectory = plan_trajectory(video, sample, mouth.of("", Place(face=number)))
            if trajectory.view.square is None:
                break
            faces.append((Place(face=number), trajectory))
    if not faces:
        raise InputError("No whole face is found here. Mark the eyes and mouth, or a window.")
    return min(faces, key=lambda face: abs(shown_window(face[1]).centre - click))


def _webm(frames: Sequence[Image], fps: float, sound: Soundtrack | None, start: float) -> str:
    samples = sound.excerpt(start, start + len(frames) / fps).clip(-1, 1) if sound else None
    file = io.BytesIO()
    write_video(file, frames, fps, WEBM, sound=samples, sample_rate=sound.rate if sound else None)
    return data_uri(file.getvalue(), "video/webm")


def _jpeg(image: Image) -> str:
    encoded = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
    return data_uri(encoded.tobytes(), "image/jpeg")
