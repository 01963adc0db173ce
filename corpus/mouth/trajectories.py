"""The ways of knowing where the mouth's window is in each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eigenlips.corpus.faces.following import HeadFollower
from eigenlips.corpus.faces.mesh import Mesh
from eigenlips.corpus.faces.shots import Shots
from eigenlips.corpus.faces.talkers import Talker, WhichFaceError, mark_talker
from eigenlips.corpus.media.containers import landmarks_file
from eigenlips.corpus.media.frames import DecodedFrame
from eigenlips.corpus.media.video import Video
from eigenlips.corpus.mouth.landmarks import read_landmarks
from eigenlips.corpus.mouth.locating import find_mouth
from eigenlips.corpus.mouth.views import MouthView, find_view, mouth_window, view_of_face
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Window, between
from eigenlips.errors import InputError


@dataclass(frozen=True)
class Trajectory:
    """The window's path through one recording.

    Attributes
    ----------
    way : str
        How it was found, in words for the contact sheet.
    follow : callable
        Gives the window, or None, from a frame's number and the frame. Call it in order.
    sampled : list of Window or None
        The window in each sampled frame. There is one at least.
    view : MouthView
        Where the mouth is in the window.
    mesh : Mesh
        Of a typical picture of the mouth.
    shots : Shots or None
        The cuts that `follow` has met, if it follows a face.
    cropped : bool
        Whether the footage was cropped to the mouth already, and is taken whole.
    """

    way: str
    follow: Callable[[int, DecodedFrame], Window | None]
    sampled: list[Window | None]
    view: MouthView
    mesh: Mesh
    shots: Shots | None = None
    cropped: bool = False


def plan_trajectory(
    video: Video, sample: Sequence[DecodedFrame], mouth: MouthSettings
) -> Trajectory:
    """Choose the way that the settings ask for. Given points are in the middle of the `sample`."""
    middle = len(sample) // 2
    if mouth.window:
        window = _given_window(video, *mouth.window)
        view, mesh = find_view(sample[middle], window, mouth.width)
        return Trajectory("window given", lambda *_: window, [window] * len(sample), view, mesh)
    if mouth.landmarks:
        return _from_landmarks(video, sample, mouth.landmarks, mouth.width)
    if mouth.points:
        left, right, centre = (complex(*mouth.points[i : i + 2]) for i in (0, 2, 4))
        _check_inside(video, "points", max(mouth.points[::2]), max(mouth.points[1::2]))
        talker = mark_talker(sample, middle, between(left, right), centre)
        view, mesh = find_view(sample[middle], mouth_window(talker.rest, mouth.width), mouth.width)
        return _following("points given", talker, view, mesh, mouth.width, video.fps)
    try:
        found = find_mouth(sample, mouth)
    except WhichFaceError as error:
        raise WhichFaceError(
            f"{video.path} {error}. Say which is the talker: mark the mouth in `eigenlips review "
            "STUDY`. Or count from 1 on the left, and put face = 1, say, under [mouth] in "
            "study.toml, or give `eigenlips track` --face 1."
        ) from None
    if found is None:
        raise InputError(
            f"{video.path} shows neither a face nor a mouth. If there is one, mark it in "
            "`eigenlips review STUDY`, or give window or points under [mouth] in study.toml."
        )
    if isinstance(found, Talker):
        assert found.mesh is not None
        view = view_of_face(found.mesh, mouth_window(found.rest, mouth.width))
        return _following("face found", found, view, found.mesh, mouth.width, video.fps)
    way = "already cropped to the mouth" if found.cropped else "no whole face: window proposed"
    window, view, mesh, cropped = found
    return Trajectory(way, lambda *_: window, [window] * len(sample), view, mesh, cropped=cropped)


def _following(
    way: str, talker: Talker, view: MouthView, mesh: Mesh, width: float, fps: float
) -> Trajectory:
    head = HeadFollower(talker, fps)

    def follow(number: int, frame: DecodedFrame) -> Window | None:
        lips = head.follow(number, frame)
        return mouth_window(lips, width) if lips else None

    sampled = [mouth_window(e.part(talker.lips), width) if e else None for e in talker.eyes]
    return Trajectory(way, follow, sampled, view, mesh, head.shots)


def _from_landmarks(
    video: Video, sample: Sequence[DecodedFrame], ending: str, width: float
) -> Trajectory:
    table = read_landmarks(landmarks_file(video.path, ending), video)

    def look_up(number: int, _: DecodedFrame) -> Window | None:
        lips = table[number] if 0 <= number < len(table) else None
        return mouth_window(lips, width) if lips else None

    sampled = [look_up(round(frame.time * video.fps), frame) for frame in sample]
    seen = [(frame, window) for frame, window in zip(sample, sampled, strict=True) if window]
    if not seen:
        raise InputError(f"{video.path} has landmarks for too few frames. Track all of it.")
    return Trajectory("landmarks", look_up, sampled, *find_view(*seen[len(seen) // 2], width))


def _given_window(video: Video, left: float, top: float, width: float, height: float) -> Window:
    """Return the smallest 4:3 window that holds the given one."""
    _check_inside(video, "window", left + width, top + height)
    centre = complex(left + (width - 1) / 2, top + (height - 1) / 2)
    return Window(centre, max(width, height * 4 / 3))


def _check_inside(video: Video, setting: str, x: float, y: float) -> None:
    width, height = video.size
    if x > width + 1 or y > height + 1:
        raise InputError(
            f"{video.path} is {width}×{height}, and [mouth] {setting} reaches {x:g}, {y:g}. "
            "Mend those numbers, or mark the mouth in `eigenlips review STUDY`."
        )
