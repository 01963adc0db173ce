"""The video work for one recording: its clip, its picture for the contact sheet, and its facts."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenlips import parallel
from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.corpus.media.frames import DecodedFrame
from eigenlips.corpus.media.video import Video, work_on_video
from eigenlips.corpus.mouth.cropping import Cropper
from eigenlips.corpus.mouth.locating import whole_window
from eigenlips.corpus.mouth.trajectories import Trajectory, plan_trajectory
from eigenlips.corpus.pixels import crop_colour, size_of
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.store import save_frames
from eigenlips.corpus.windows import Size, Window, is_inside, spanning
from eigenlips.errors import InputError
from eigenlips.storage import files

_SAMPLE = 12  # the frames from which the talker and the resting mouth are found
_VIEW_SIDE = 400  # pixels
_CORNERS = (-0.5 - 0.375j, 0.5 - 0.375j, 0.5 + 0.375j, -0.5 + 0.375j)


def extract_clip(
    source: Path,
    view: Path,
    mouth: MouthSettings,
    facts: dict[str, Any],
    *,
    threads: int,
    show_progress: bool,
) -> None:
    """Store the clip of `source` beside `view`, a picture of one of its frames.

    What is learnt goes into `facts` as it is learnt, so that the contact sheet can show a
    recording that then fails.
    """
    work = partial(_extract, view=view, mouth=mouth, facts=facts, show_progress=show_progress)
    work_on_video(work, source, fields=mouth.fields, still_fps=mouth.still_fps, threads=threads)


def _extract(
    video: Video, view: Path, mouth: MouthSettings, facts: dict[str, Any], show_progress: bool
) -> None:
    source = video.path
    sample = take_sample(video)
    _save_view(view, sample[len(sample) // 2])
    facts.update(size=video.size, fps=video.fps, synthetic=video.comment == SYNTHETIC)

    trajectory = plan_trajectory(video, sample, mouth)
    window = shown_window(trajectory)
    facts.update(way=trajectory.way, cropped=trajectory.cropped)
    facts["has_face"] = trajectory.view.square is not None
    facts["corners"] = corners_of(window)
    if _runs_off(window, 0.4, video.size):
        raise InputError(f"{source} shows a face whose mouth is out of the frame. Record it again.")
    taken_whole = window == whole_window(video.size)
    facts["off_frame"] = not taken_whole and _runs_off(window, 0.85, video.size)

    frames: Iterable[DecodedFrame] = video
    if show_progress:
        frames = parallel.progress(video, source.name, round(video.seconds * video.fps))
    cropper = Cropper(trajectory, sample, mouth, video.fps)
    crops = ((crop.image, crop.window.to_source(mouth.size)) for crop in cropper.crops(frames))
    checksum = save_frames(view.parent, crops, lambda: cropper.findings.usable)
    if not cropper.findings.usable.any():
        raise InputError(f"{source} has no frame that shows a mouth in the window. Check both.")
    facts.update(cropper.findings.as_facts(), checksum=checksum)


def take_sample(video: Video) -> list[DecodedFrame]:
    """Return the frames from which a recording's talker is found. Call it before iterating."""
    _keep_freed_memory()
    sample = video.sample(_SAMPLE)
    if not sample:
        raise InputError(f"{video.path} has no undamaged frame. Copy it again from the camera.")
    return sample


@cache
def _keep_freed_memory() -> None:
    """Free one large block, after which glibc keeps that much in hand.

    It would otherwise return each recording's frames to the system and ask for them again, which
    costs a tenth of the time.
    """
    np.empty(30_000_000, np.uint8)


def shown_window(trajectory: Trajectory) -> Window:
    """Return the window in the frame that the contact sheet shows, or else in another."""
    sampled = trajectory.sampled
    return sampled[len(sampled) // 2] or next(window for window in sampled if window)


def corners_of(window: Window) -> list[list[float]]:
    """Return the x and y of a window's corners, as the contact sheet draws them."""
    return [[round(c.real, 1), round(c.imag, 1)] for c in map(window.at, _CORNERS)]


def _runs_off(window: Window, share: float, size: Size) -> bool:
    """Whether the middle `share` of a window is partly outside the frame."""
    return not all(is_inside(window.at(share * corner), size) for corner in _CORNERS)


def _save_view(path: Path, frame: DecodedFrame) -> None:
    width, height = size_of(frame)
    if (shrink := max(width, height) / _VIEW_SIDE) > 1:
        size = (round(width / shrink) or 1, round(height / shrink) or 1)
        image = crop_colour(frame, spanning((width, height)), size)
    else:
        image = frame.rgb()
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    with files.atomic(path) as unfinished:
        unfinished.write_bytes(cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 60))[1].data)
