"""The four ways of knowing where the mouth's window is in each frame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from eigenlips.corpus.media.containers import landmarks_file
from eigenlips.corpus.media.frames import DecodedFrame, Image
from eigenlips.corpus.media.video import Video
from eigenlips.corpus.mouth.landmarks import read_landmarks
from eigenlips.corpus.mouth.lips import measure_lips, search_lips
from eigenlips.corpus.mouth.locating import (
    DROP,
    Talker,
    find_mouth,
    mark_talker,
    mean_crop,
    mouth_window,
)
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.windows import Window, between, whole
from eigenlips.errors import InputError

_SEARCHES_A_SECOND = 5  # of the whole frame, while the talker is lost


@dataclass(frozen=True)
class Trajectory:
    """The window's path through one recording."""

    way: str
    """How it was found, in words for the contact sheet."""
    follow: Callable[[int, Image], Window | None]
    """The window in a frame, from its number and its grey levels. Call it in order."""
    sampled: list[Window | None]
    """The window in each sampled frame."""
    has_lips: bool
    """Whether what it holds looks like a mouth."""


def plan_trajectory(
    video: Video, sample: Sequence[DecodedFrame], mouth: MouthSettings
) -> Trajectory:
    """Choose the way that the settings ask for. Given points are in the middle of the `sample`."""
    greys, colours = [p.luma() for p in sample], [p.rgb() for p in sample]
    if mouth.window:
        window = _given_window(video, *mouth.window)
        lips = search_lips([window.crop(colour, (144, 108)) for colour in colours])
        return _fixed("window given", window, len(sample), has_lips=lips is not None)
    if mouth.landmarks:
        table = read_landmarks(landmarks_file(video.path, mouth.landmarks), video)

        def look_up(index: int, _: Image | None = None) -> Window | None:
            place = table[index] if 0 <= index < len(table) else None
            return place and mouth_window(place, mouth.width)

        sampled = [look_up(round(picture.time * video.fps)) for picture in sample]
        return Trajectory("landmarks", look_up, sampled, _lips_in(colours, sampled, mouth.width))
    if mouth.points:
        left, right, middle = (complex(*mouth.points[i : i + 2]) for i in (0, 2, 4))
        _check_inside(video, "points", max(mouth.points[::2]), max(mouth.points[1::2]))
        talker = mark_talker(greys, len(sample) // 2, between(left, right), middle)
        follow, sampled = _follow(talker, mouth.width, video.fps)
        return Trajectory("points given", follow, sampled, _lips_in(colours, sampled, mouth.width))
    found = find_mouth(greys, colours, mouth.width)
    if isinstance(found, Talker):
        return Trajectory("face found", *_follow(found, mouth.width, video.fps), found.has_lips)
    if found is None:
        raise InputError(
            f"{video.path} shows neither a face nor a mouth. If there is one, click it on the "
            "contact sheet, or give window or points under [mouth] in study.toml."
        )
    return _fixed("no whole face: window proposed", found, len(sample), has_lips=True)


def _fixed(way: str, window: Window, count: int, *, has_lips: bool) -> Trajectory:
    return Trajectory(way, lambda *_: window, [window] * count, has_lips)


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
            "Click the mouth on the contact sheet to get the right numbers."
        )


def _follow(
    talker: Talker, width: float, fps: float
) -> tuple[Callable[[int, Image], Window | None], list[Window | None]]:
    in_face = mouth_window(Window(talker.lips, 1), width)
    home = last = next(face for face in talker.faces if face)
    interval = max(1, round(fps / _SEARCHES_A_SECOND))

    def follow(index: int, grey: Image) -> Window | None:
        nonlocal last
        face = talker.head.find(grey, last, far=False)
        if face is None and index % interval == 0:
            face = talker.head.find(grey, home, far=True)
        last = face or last
        return face and face.part(in_face)

    return follow, [face and face.part(in_face) for face in talker.faces]


def _lips_in(colours: Sequence[Image], windows: Sequence[Window | None], width: float) -> bool:
    if not any(windows):
        return False
    around = mean_crop(colours, windows, Window(-DROP, 2 / width), (80, 64))
    guess = whole(around).part(Window(0, 0.5))
    lips = measure_lips(around, guess)
    return lips.likely and abs(guess.relative(lips.place).centre) < 0.25
