"""Any recording as upright frames at a constant rate."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.frames import DecodedFrame, Fields, Image, Straightener
from eigenlips.corpus.media.sources import LARGEST, Decoded, Movie, Stills, check_size, evenly
from eigenlips.errors import InputError
from eigenlips.files import StrPath

MAX_SECONDS = 6 * 3600
MAX_FPS = 1000
MAX_BYTES_AT_ONCE = 4_000_000_000
"""The most that `read_video` returns as one array."""

FREEZE = 0.25
"""Seconds without a new frame, beyond which the repeats that fill the gap count as damaged."""

_HELD_PIXELS = 60_000_000  # a recording this small is decoded once and kept


class Video:
    """An open recording. Its clock starts at its first frame."""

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
        self._straighten = Straightener(first[0], source.pixel_aspect, fields)
        self.size = self._straighten.size
        """Width and height."""
        self.frame_rate = source.rate
        """The file's frames a second, which is half of `fps` for interlaced video."""
        self.fps = source.rate * (2 if self._straighten.interlaced else 1)
        self._fields = fields
        check_size(path, *self.size)
        self._check_length(source.seconds)
        decoded = self._straighten(self._in_order(chain([first], frames)), 1 / source.rate)
        self._pictures: Iterable[DecodedFrame] = self._constant(decoded)

    @property
    def seconds(self) -> float:
        """About how long the recording is."""
        return self._source.seconds

    def __iter__(self) -> Iterator[DecodedFrame]:
        """Yield one picture for each tick of the clock. A long recording does so only once."""
        return iter(self._pictures)

    def sample(self, count: int) -> list[DecodedFrame]:
        """Return up to `count` undamaged pictures from all through. Call it before iterating."""
        ticks = (self._source.seconds + 1) * self.fps
        if self._source.count and ticks * math.prod(self.size) <= _HELD_PIXELS:
            self._pictures = list(self._pictures)
            sound = [picture for picture in self._pictures if not picture.damaged]
            return [sound[index] for index in evenly(len(sound), count)]
        count = max(4, min(count, 2 * _HELD_PIXELS // math.prod(self.size)))
        sound = [
            next(self._straighten([(frame, time - self._start, False)], 0))
            for frame, time, damaged in self._source.spread(count)
            if not damaged
        ]
        if len(sound) < count // 2:  # too few key frames: add pictures from the first seconds
            with open_video(self.path, fields=self._fields) as again:
                opening = zip(range(round(3 * self.fps)), again, strict=False)
                sound += [
                    p for i, p in opening if i % math.ceil(self.fps / 3) == 0 and not p.damaged
                ]
        return sorted(sound, key=lambda picture: picture.time)

    def _in_order(self, frames: Iterable[Decoded]) -> Iterator[Decoded]:
        """Count time from the first frame, and carry on where a joined file's clock restarts."""
        origin, last = self._start, 0.0
        for frame, time, damaged in frames:
            if time - origin < last - FREEZE:
                origin = time - last - 1 / self._source.rate
            last = time - origin
            self._check_length(last)
            yield frame, last, damaged

    def _constant(self, pictures: Iterable[DecodedFrame]) -> Iterator[DecodedFrame]:
        """Give each tick the last picture that is due by the middle of its interval."""
        tick, held = 0, None
        for picture in pictures:
            due = math.floor(picture.time * self.fps + 0.499)
            if held is not None:
                frozen = picture.time - held.time > max(FREEZE, 2.5 / self.fps)
                for repeat in range(due - tick):
                    yield replace(held, damaged=True) if repeat and frozen else held
                tick = max(tick, due)
            held = picture
        if held is not None:
            yield held

    def _check_length(self, seconds: float) -> None:
        if seconds > MAX_SECONDS or self.fps > MAX_FPS:
            raise InputError(
                f"{self.path} runs for {seconds / 3600:.1f} hours at {self.fps:.0f} frames a "
                f"second, and the limits are {MAX_SECONDS // 3600} hours and {MAX_FPS} frames a "
                "second. Split it, or save it at a lower rate."
            )


@contextmanager
def open_video(
    path: StrPath, *, fields: Fields = "auto", still_fps: float = 25, threads: int = 1
) -> Iterator[Video]:
    """Open a video, a still or a folder of numbered stills, to decode on `threads` threads."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check its name.")
    if path.is_dir():
        yield Video(path, Stills(path, still_fps), fields)
    else:
        with open_media(path) as container:
            yield Video(path, Movie(path, container, threads), fields)


def iter_frames(path: StrPath, *, fields: Fields = "auto") -> Iterator[Image]:
    """Yield the frames of `read_video` one at a time, for a recording of any length."""
    with open_video(path, fields=fields) as video:
        for picture in video:
            yield picture.rgb()


def read_video(
    path: StrPath, *, fields: Fields = "auto", still_fps: float = 25
) -> tuple[Image, float]:
    """Return a recording's uint8 (time, height, width, 3) RGB frames, and their rate.

    The frames are upright, with square pixels, at a constant rate. Interlaced video gives a frame
    for each field; `fields` overrides what the file says of them. `path` may be a folder of
    numbered stills, taken to run at `still_fps`.
    """
    with open_video(path, fields=fields, still_fps=still_fps) as video:
        width, height = video.size
        most = MAX_BYTES_AT_ONCE // (width * height * 3)
        frames = np.empty((0, height, width, 3), np.uint8)
        count = 0
        expected = round(video.seconds * video.fps) + 2
        for count, picture in enumerate(video, start=1):
            if max(count, expected) > most:
                raise InputError(
                    f"{path} would take over {MAX_BYTES_AT_ONCE / 1e9:.0f} GB as one array. "
                    "Read it a frame at a time with eigenlips.corpus.iter_frames."
                )
            if count > len(frames):
                frames.resize((max(expected, count * 5 // 4), height, width, 3), refcheck=False)
            frames[count - 1] = picture.rgb()
        return frames[:count], video.fps
