"""Any recording as upright frames at a constant rate."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import av
import numpy as np

from eigenlips.arguments import as_path
from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.field_order import find_field_order, is_worth_checking
from eigenlips.corpus.media.frames import DecodedFrame, Fields, Image, Straightener
from eigenlips.corpus.media.sources import (
    FREEZE,
    LARGEST,
    DamageInThreadsError,
    Decoded,
    Movie,
    Stills,
    check_size,
    evenly,
    with_origins,
)
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath

Result = TypeVar("Result")

MAX_SECONDS = 6 * 3600
MAX_FPS = 1000
MAX_BYTES_AT_ONCE = 4_000_000_000
"""The most that `read_video` returns as one array."""

_HELD_PIXELS = 220_000_000  # a recording this small, 3 s of HD, is decoded once and kept
_SAMPLED_PIXELS = 120_000_000
_MOST_THREADS = 16  # FFmpeg's advice for one decoder; each holds a frame
_FRAMES_CHECKED, _MOST_RUNS = 64, 16  # for interlacing


class Video:
    """An open recording, from `open_video`. Iterating over it yields a frame for each tick.

    Its clock starts at its first frame. A long recording can be iterated over only once.

    Attributes
    ----------
    path : Path
    size : tuple of int
        The width and height of its upright frames.
    fps : float
        Frames a second, each field of interlaced video counting as one.
    frame_rate : float
        The file's own frames a second, which is half of `fps` for interlaced video.
    comment : str
        From the file's metadata.
    """

    def __init__(self, path: Path, source: Movie | Stills, fields: Fields) -> None:
        self.path, self._source, self.comment = path, source, source.comment
        frames = source.frames()
        first = next(frames, None)
        if first is None:
            raise InputError(
                f"{path} has no frame that can be decoded: it is damaged, or its frames are over "
                f"the limit of {LARGEST}. Copy it again, or save it at a smaller size."
            )
        self._start = first[1]
        if fields == "auto" and isinstance(source, Movie):
            fields = _fields_seen(source, first[0])
        self._straighten = Straightener(first[0], source.pixel_aspect, fields, source.transfer)
        self.size = self._straighten.size
        self.frame_rate = source.rate
        self.fps = source.rate * (2 if self._straighten.interlaced else 1)
        self._fields = fields
        check_size(path, *self.size)
        self._check_length(source.seconds)
        decoded = self._straighten(self._in_order(chain([first], frames)), 1 / source.rate)
        self._frames: Iterable[DecodedFrame] = (frame for _, frame in self._constant(decoded))

    @property
    def seconds(self) -> float:
        """About how long the recording is."""
        return self._source.seconds

    def __iter__(self) -> Iterator[DecodedFrame]:
        return iter(self._frames)

    def close(self) -> None:
        """Let go of the frames that it holds, as the end of its ``with`` block does."""
        del self._frames  # they refer back to it, so would wait for the garbage collector

    def sample(self, count: int) -> list[DecodedFrame]:
        """Return undamaged frames from all through the recording. Call it before iterating.

        Parameters
        ----------
        count : int
            The most to return.

        Returns
        -------
        list of DecodedFrame
            In time order.
        """
        n_pixels = (self._source.seconds + 1) * self.fps * math.prod(self.size)
        if self._source.is_short and n_pixels <= _HELD_PIXELS:
            self._frames = list(self._frames)
            undamaged = [frame for frame in self._frames if not frame.damaged]
            return [undamaged[index] for index in evenly(len(undamaged), count)]
        count = max(4, min(count, _SAMPLED_PIXELS // math.prod(self.size)))
        chosen = [
            next(self._straighten([(frame, stamp - self._start, False)], 0))
            for frame, stamp, damaged in self._source.spread(count)
            if not damaged
        ]
        if len(chosen) < count // 2:  # too few key frames: add three frames of each first second
            with open_video(self.path, fields=self._fields) as again:
                opening = islice(again, 0, round(3 * self.fps), math.ceil(self.fps / 3))
                chosen += [frame for frame in opening if not frame.damaged]
        return sorted(chosen, key=lambda frame: frame.time)

    def _pick(self, numbers: Iterable[int]) -> Iterator[DecodedFrame]:
        """Yield the frames with these rising numbers, and skip to the key frame before each run.

        It stops early at a frame that might not be what straight decoding gives.
        """
        frames: Iterator[tuple[int, DecodedFrame]] = enumerate(self)
        following, has_skipped = 0, False
        for number in numbers:
            if number > following and (nearer := self._skip_towards(number)):
                frames, has_skipped = nearer, True
            tick, frame = next((pair for pair in frames if pair[0] >= number), (None, None))
            if frame is None or tick != number or (has_skipped and frame.damaged):
                return
            yield frame
            following = number + 1

    def _skip_towards(self, number: int) -> Iterator[tuple[int, DecodedFrame]] | None:
        """Return the ticks and frames from the last key frame that leads to this one, if any."""
        n_spoilt = 2 if self._straighten.interlaced else 0  # fields that lack the frame before
        decoded = self._source.skip_towards(self._start + (number - n_spoilt + 0.5) / self.fps)
        if decoded is None:
            return None
        timed = ((frame, stamp - self._start, damaged) for frame, stamp, damaged in decoded)
        return self._constant(islice(self._straighten(timed, 1 / self.frame_rate), n_spoilt, None))

    def _in_order(self, frames: Iterable[Decoded]) -> Iterator[Decoded]:
        """Count time from the first frame, and carry on where a joined file's clock restarts."""
        for (frame, stamp, damaged), origin in with_origins(frames, self._source.rate):
            self._check_length(stamp - origin)
            yield frame, stamp - origin, damaged

    def _constant(self, frames: Iterable[DecodedFrame]) -> Iterator[tuple[int, DecodedFrame]]:
        """Give each tick the last frame that is due by the middle of its interval."""
        tick, held = 0, None
        for frame in frames:
            due = math.floor(frame.time * self.fps + 0.499)
            if held is not None:
                frozen = frame.time - held.time > max(FREEZE, 2.5 / self.fps)
                for repeat in range(due - tick):
                    shown = replace(held, damaged=True) if frozen and repeat > 0 else held
                    yield tick + repeat, shown
            tick, held = max(tick, due), frame
        if held is not None:
            yield tick, held

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_SECONDS or self.fps > MAX_FPS:
            raise InputError(
                f"{self.path} runs for {seconds / 3600:.1f} hours at {self.fps:.0f} frames a "
                f"second, and the limits are {MAX_SECONDS // 3600} hours and {MAX_FPS} frames a "
                "second. Split it, or save it at a lower rate."
            )


def _fields_seen(movie: Movie, first: av.VideoFrame) -> Fields:
    """Return the field order that the movement shows, or "auto" to go by the file's flag."""
    if not is_worth_checking(first, movie.rate, movie.seconds):
        return "auto"
    n_runs = min(_MOST_RUNS, 1 + int(movie.seconds / 4))
    return find_field_order(movie.runs(n_runs, _FRAMES_CHECKED // n_runs))


def open_video(
    path: StrPath, *, fields: Fields = "auto", still_fps: float = 25
) -> AbstractContextManager[Video]:
    """Open a recording in a ``with`` block, to decode it a frame at a time.

    Parameters
    ----------
    path, fields, still_fps
        As for `read_video`.

    Returns
    -------
    context manager of Video
    """
    return _open(as_path("path", path), fields, still_fps, threads=1)


def work_on_video(
    work: Callable[[Video], Result], path: Path, *, fields: Fields, still_fps: float, threads: int
) -> Result:
    """Return what `work` makes of a recording, which several `threads` may decode.

    They lose frames of a damaged file, and patch others up differently each time. So at the first
    damage the work begins again with one thread, and the result never depends on their number.
    """
    with suppress(DamageInThreadsError), _open(path, fields, still_fps, threads) as video:
        return work(video)
    with _open(path, fields, still_fps, threads=1) as video:
        return work(video)


def pick_frames(
    path: Path, numbers: Sequence[int], *, fields: Fields, still_fps: float, threads: int
) -> Iterator[DecodedFrame]:
    """Yield the frames with these rising `numbers`, as far as the recording goes.

    They are those that straight decoding gives, and come from that wherever skipping is unsure.
    With several `threads`, ask only for frames that are known to be undamaged.
    """
    n_given = 0
    with suppress(DamageInThreadsError), _open(path, fields, still_fps, threads) as video:
        for frame in video._pick(numbers):
            n_given += 1
            yield frame
    if rest := set(numbers[n_given:]):
        with _open(path, fields, still_fps, threads=1) as video:
            frames = enumerate(islice(video, numbers[-1] + 1))
            yield from (frame for number, frame in frames if number in rest)


@contextmanager
def _open(path: Path, fields: Fields, still_fps: float, threads: int) -> Iterator[Video]:
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name.")
    if path.is_dir():
        with closing(Video(path, Stills(path, still_fps), fields)) as video:
            yield video
    else:
        with (
            open_media(path) as container,
            closing(Movie(path, container, min(threads, _MOST_THREADS))) as movie,
            closing(Video(path, movie, fields)) as video,
        ):
            yield video


def iter_frames(path: StrPath, *, fields: Fields = "auto") -> Iterator[Image]:
    """Yield the frames of `read_video` one at a time, for a recording of any length.

    Parameters
    ----------
    path : path
        A video, a still, or a folder of numbered stills.
    fields : {"auto", "top", "bottom", "none"}
        As for `read_video`.

    Yields
    ------
    ndarray of uint8, shape (height, width, 3)
        RGB.
    """
    with open_video(path, fields=fields) as video:
        for frame in video:
            yield frame.rgb()


def read_video(
    path: StrPath, *, fields: Fields = "auto", still_fps: float = 25
) -> tuple[Image, float]:
    """Read all of a recording as upright frames with square pixels, at a constant rate.

    Parameters
    ----------
    path : path
        A video, a still, or a folder of numbered stills.
    fields : {"auto", "top", "bottom", "none"}
        Interlaced video gives a frame for each field. Name the field that comes first, or "none"
        for progressive video, to overrule what is found.
    still_fps : float
        The rate of a folder of stills.

    Returns
    -------
    frames : ndarray of uint8, shape (n_frames, height, width, 3)
        RGB, from 0 to 255.
    fps : float
        Frames a second.

    Raises
    ------
    InputError
        If the file is no video, or its frames would take over 4 GB. `iter_frames` has no limit.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> frames, fps = read_video("talker/triple001.mp4")
    >>> frames.shape[1:], fps
    ((144, 176, 3), 25.0)
    """
    with open_video(path, fields=fields, still_fps=still_fps) as video:
        width, height = video.size
        most = MAX_BYTES_AT_ONCE // (width * height * 3)
        frames = np.empty((0, height, width, 3), np.uint8)
        count = 0
        expected = round(video.seconds * video.fps) + 2
        for count, frame in enumerate(video, start=1):
            if max(count, expected) > most:
                raise InputError(
                    f"{path} would take over {MAX_BYTES_AT_ONCE / 1e9:.0f} GB as one array. "
                    "Read it a frame at a time with eigenlips.corpus.iter_frames."
                )
            if count > len(frames):
                frames.resize((max(expected, count * 5 // 4), height, width, 3), refcheck=False)
            frames[count - 1] = frame.rgb()
        return frames[:count], video.fps
