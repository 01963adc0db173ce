"""The lips through a whole recording, in one pass and in the recording's own pixels."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.doubts import MISSED, describe_frames
from eigenlips.corpus.faces.talkers import WhichFaceError
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.media.video import Video
from eigenlips.corpus.mouth.covering import stretches
from eigenlips.corpus.mouth.cropping import Crop, Cropper, Findings
from eigenlips.corpus.mouth.extraction import take_sample
from eigenlips.corpus.mouth.trajectories import plan_trajectory
from eigenlips.corpus.mouth.views import MouthView, mouth_window
from eigenlips.corpus.pixels import crop_colour
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.recognition.tracking.lips import Lips, no_lips, put_lips
from eigenlips.recognition.tracking.shapes import Contours
from eigenlips.recognition.tracking.tracker import LipTracker, run_length, track_run

SNAPSHOT = (192, 144)
"""The width and height of a `Snapshot`."""

_SNAPSHOT_WIDTH = 1.5  # eye distances
_MOST_SNAPSHOTS = 32  # of a recording, since some may turn out to be covered


class Snapshot(NamedTuple):
    """One tracked frame, to be looked at.

    Attributes
    ----------
    confidence : float
    frame : int
    picture : ndarray of uint8, shape (144, 192, 3)
    contours : ndarray, shape (2, 20, 2)
        The outer and the inner lip, in the picture's pixels.
    """

    confidence: float
    frame: int
    picture: Image
    contours: Contours


class Tracked(NamedTuple):
    """What was found in a recording.

    Attributes
    ----------
    lips : Lips
    least_sure : Snapshot or None
    problems : list of str
        Why frames have no contour.
    """

    lips: Lips
    least_sure: Snapshot | None
    problems: list[str]


def track_video(
    video: Video,
    mouth: MouthSettings,
    tracker: LipTracker,
    *,
    accepted: bool = False,
    show_progress: bool = False,
) -> Tracked:
    """Find the mouth as an import does, and track it a run of frames at a time.

    A window that seems to hold no mouth gives no contours, unless the recording is `accepted`.
    """
    try:
        sample = take_sample(video)
        trajectory = plan_trajectory(video, sample, mouth)
    except WhichFaceError:
        raise
    except InputError as error:
        return Tracked(no_lips(sum(1 for _ in video)), None, [str(error)])
    frames: Iterable[DecodedFrame] = video
    if show_progress:
        frames = parallel.progress(video, video.path.name, round(video.seconds * video.fps))
    cropper = Cropper(trajectory, sample, mouth, video.fps)
    crops = cropper.crops(frames)

    parts: list[tuple[slice, Lips]] = []
    snapshots: list[Snapshot] = []
    count = 0
    while run := list(islice(crops, run_length(video.size))):
        for start, stop in stretches(np.array([crop.intact for crop in run])):
            intact = run[start:stop]
            windows = [crop.window for crop in intact]
            found = track_run(tracker, [crop.frame for crop in intact], windows, trajectory.view)
            parts.append((slice(count + start, count + stop), found))
            snapshots += _snapshots(intact, found, trajectory.view, count + start)
        snapshots = sorted(snapshots, key=lambda shot: shot.confidence)[:_MOST_SNAPSHOTS]
        count += len(run)

    lips, findings = no_lips(count), cropper.findings
    for span, found in parts:
        put_lips(lips, span, found)
    unusable = np.flatnonzero(~findings.usable | (findings.missed and not accepted))
    put_lips(lips, unusable, no_lips(len(unusable)))
    least_sure = next((shot for shot in snapshots if lips.found[shot.frame]), None)
    return Tracked(lips, least_sure, _problems(video, findings, accepted, lips))


def _snapshots(crops: list[Crop], lips: Lips, view: MouthView, first: int) -> list[Snapshot]:
    """Return the least sure frame of each third of a run."""
    snapshots = []
    for third in np.array_split(np.flatnonzero(lips.found), 3):
        if not len(third):
            continue
        number = int(third[lips.confidence[third].argmin()])
        area = mouth_window(crops[number].window.part(view.lips), _SNAPSHOT_WIDTH)
        to_source = area.to_source(SNAPSHOT)
        both = np.array([lips.contours[number], lips.inner[number]]) - to_source[:, 2]
        contours = (both @ np.linalg.inv(to_source[:, :2]).T).astype(np.float32)
        picture = crop_colour(crops[number].frame, area, SNAPSHOT)
        snapshots.append(
            Snapshot(float(lips.confidence[number]), first + number, picture, contours)
        )
    return snapshots


def _problems(video: Video, findings: Findings, accepted: bool, lips: Lips) -> list[str]:
    if findings.missed and not accepted:
        return [f"{video.path}: {MISSED} Its table is empty. A study's [mouth] can mend that."]
    problems = [
        f"{video.path}: {describe_frames(kind, stretches(flags), video.fps)}"
        for kind, flags in (("covered", findings.covered), ("stranger", findings.stranger))
        if flags.any()
    ]
    if not problems and not lips.found.any():
        return [f"{video.path} shows no lips that can be tracked. Check that they are in view."]
    return problems
