"""The video work for one recording: its clip, its picture for the contact sheet, and doubts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenlips import files, parallel
from eigenlips.corpus.media.containers import SYNTHETIC
from eigenlips.corpus.media.frames import DecodedFrame
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.mouth.cropping import crop_pictures
from eigenlips.corpus.mouth.trajectories import plan_trajectory
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.store import save_frames
from eigenlips.corpus.windows import Window, whole
from eigenlips.errors import InputError

SAMPLE = 12
"""The frames from which the talker and the resting mouth are found."""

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
    with open_video(
        source, fields=mouth.fields, still_fps=mouth.still_fps, threads=threads
    ) as video:
        sample = video.sample(SAMPLE)
        if not sample:
            raise InputError(f"{source} has no undamaged frame. Copy it again from the camera.")
        _save_view(view, sample[len(sample) // 2])
        facts.update(size=video.size, fps=video.fps, synthetic=video.comment == SYNTHETIC)

        trajectory = plan_trajectory(video, sample, mouth)
        shown = trajectory.sampled[len(sample) // 2] or next(filter(None, trajectory.sampled), None)
        if shown is None:
            raise InputError(f"{source} has landmarks for too few frames. Track all of it.")
        corners = [shown.at(corner) for corner in _CORNERS]
        facts.update(
            way=trajectory.way, corners=[[round(c.real, 1), round(c.imag, 1)] for c in corners]
        )
        if _outside(shown.part(Window(0, 0.4)), video.size):
            raise InputError(
                f"{source} shows a face whose mouth is out of the frame. Record it again."
            )
        facts["doubts"] = []
        if not trajectory.has_lips:
            facts["doubts"].append("What the window holds does not look like a mouth.")
        if _outside(shown.part(Window(0, 0.85)), video.size):
            facts["doubts"].append("The window runs off the frame, whose edge is repeated.")

        pictures: Iterable[DecodedFrame] = video
        if show_progress:
            pictures = parallel.progress(video, source.name, round(video.seconds * video.fps))
        crops = crop_pictures(pictures, video.fps, trajectory, sample, mouth)
        facts["checksum"], usable = save_frames(view.parent, crops)
    if not usable.any():
        del facts["checksum"]
        raise InputError(f"{source} has no frame that shows a mouth in the window. Check both.")


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep OpenCV from sharing out tiny images among cores that are busy already."""
    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


def _outside(window: Window, size: tuple[int, int]) -> bool:
    points = np.array([window.at(corner) for corner in _CORNERS])
    return bool(
        (
            (points.real < -1)
            | (points.real > size[0])
            | (points.imag < -1)
            | (points.imag > size[1])
        ).any()
    )


def _save_view(path: Path, picture: DecodedFrame) -> None:
    image = picture.rgb()
    height, width = image.shape[:2]
    if (shrink := max(height, width) / _VIEW_SIDE) > 1:
        image = whole(image).crop(image, (round(width / shrink) or 1, round(height / shrink) or 1))
    bgr = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    with files.atomic(path) as partial:
        partial.write_bytes(cv2.imencode(".jpg", bgr, (cv2.IMWRITE_JPEG_QUALITY, 60))[1].data)
