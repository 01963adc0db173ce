"""The outer lip through a whole recording, in one pass and in the recording's own pixels."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.media.video import Video
from eigenlips.corpus.mouth.cropping import crop_pictures
from eigenlips.corpus.mouth.extraction import SAMPLE
from eigenlips.corpus.mouth.trajectories import plan_trajectory
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.recognition.tracking.evidence import EYE_DISTANCES, WINDOW, colour_window
from eigenlips.recognition.tracking.shapes import POINTS, Contours
from eigenlips.recognition.tracking.tracker import RUN, LipTracker

_Seen = tuple[Image, NDArray[np.float64]] | None
"""A frame's colour window and the affine map from it to the frame, or None if it is unusable."""


class Snapshot(NamedTuple):
    """One tracked frame, to be looked at."""

    confidence: float
    frame: int
    window: Image
    contour: Contours
    """In the window's pixels."""


class Tracked(NamedTuple):
    """What was found in a recording."""

    contours: Contours
    """(time, 20, 2), NaN where there is no mouth."""
    confidence: NDArray[np.float32]
    least_sure: Snapshot | None
    problem: str
    """Why no frame has a contour, if none has."""


def track_video(
    video: Video, mouth: MouthSettings, tracker: LipTracker, *, show_progress: bool = False
) -> Tracked:
    """Find the mouth as an import does, and track it a run of frames at a time."""
    mouth = mouth.model_copy(update={"size": WINDOW, "width": EYE_DISTANCES})
    pictures: Iterable[DecodedFrame] = video
    if show_progress:
        pictures = parallel.progress(video, video.path.name, round(video.seconds * video.fps))
    problem = f"{video.path} shows no lips that can be tracked. Check that they are in view."
    try:
        seen = _mouths(video, pictures, mouth)
    except InputError as error:
        seen, problem = (None for _ in pictures), str(error)

    all_contours: list[Contours] = []
    all_confidence: list[NDArray[np.float32]] = []
    examples: list[Snapshot] = []
    while run := list(islice(seen, RUN)):
        contours, confidence, example = _track_run(run, RUN * len(all_contours), tracker)
        all_contours.append(contours)
        all_confidence.append(confidence)
        examples = sorted(filter(None, [*examples, example]), key=lambda e: e.confidence)[:1]
    found = np.concatenate(all_contours), np.concatenate(all_confidence)
    return Tracked(*found, examples[0], "") if examples else Tracked(*found, None, problem)


def _mouths(
    video: Video, pictures: Iterable[DecodedFrame], mouth: MouthSettings
) -> Iterator[_Seen]:
    sample = video.sample(SAMPLE)
    trajectory = plan_trajectory(video, sample, mouth) if sample else None
    if trajectory is None or not any(trajectory.sampled):
        raise InputError(f"{video.path} has too few sound frames with a mouth. Check the file.")
    waiting: deque[DecodedFrame] = deque()  # crops lag behind the decoder while a gap is bridged

    def noted() -> Iterator[DecodedFrame]:
        for picture in pictures:
            waiting.append(picture)
            yield picture

    def in_colour(to_source: NDArray[np.float64], usable: bool) -> _Seen:
        picture = waiting.popleft()
        return (colour_window(picture, to_source), to_source) if usable else None

    crops = crop_pictures(noted(), video.fps, trajectory, sample, mouth)
    return (in_colour(to_source, usable) for _, to_source, usable in crops)


def _track_run(
    run: list[_Seen], first: int, tracker: LipTracker
) -> tuple[Contours, NDArray[np.float32], Snapshot | None]:
    contours = np.full((len(run), POINTS, 2), np.nan, np.float32)
    confidence = np.zeros(len(run), np.float32)
    usable = [index for index, seen in enumerate(run) if seen]
    if not usable:
        return contours, confidence, None
    windows, maps = (np.array(part) for part in zip(*filter(None, run), strict=True))
    found, sure = tracker.track(windows)
    contours[usable] = found @ maps[:, :, :2].swapaxes(1, 2) + maps[:, None, :, 2]
    confidence[usable] = sure
    if np.isnan(found).all():
        return contours, confidence, None
    least = np.where(np.isnan(found[:, 0, 0]), np.inf, sure).argmin()
    example = Snapshot(
        sure[least], first + usable[least], windows[least].copy(), found[least].copy()
    )
    return contours, confidence, example
