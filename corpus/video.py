"""Any recording as upright frames at a constant rate."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from eigenlips.corpus.media import MAX_PIXELS, numbered_stills, open_media
from eigenlips.corpus.pictures import Fields, Image, Picture, Straightener
from eigenlips.errors import InputError
from eigenlips.files import StrPath

MAX_SECONDS = 6 * 3600
MAX_FPS = 1000
MAX_BYTES_AT_ONCE = 4_000_000_000
"""The most that `read_video` returns as one array."""

FREEZE = 0.25
"""Seconds without a new frame, beyond which the repeats that fill the gap count as damaged."""

_LARGEST = f"{MAX_PIXELS / 1e6:.0f} million pixels (8192×4320)"
_HEAD_PACKETS, _HEAD_BYTES = 600, 48_000_000  # read ahead, to measure the rate
_HELD_PIXELS = 60_000_000  # a recording this small is decoded once and kept

Decoded = tuple[av.VideoFrame, float, bool]
"""A frame, its time in the file, and whether it is damaged."""


class _Movie:
    """The frames of a video file."""

    def __init__(self, path: Path, container: InputContainer, threads: int) -> None:
        covers = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & covers]
        if not streams or streams[0].codec_context is None:
            raise InputError(f"{path} has no picture that can be decoded. Give a video.")
        self.path, self.stream = path, streams[0]
        _check_size(path, self.stream.codec_context.width, self.stream.codec_context.height)
        self.stream.codec_context.options = {"max_pixels": str(MAX_PIXELS)}
        self.stream.thread_type, self.stream.thread_count = "AUTO", threads
        self.pixel_aspect = self.stream.sample_aspect_ratio
        self.comment = {k.lower(): v for k, v in container.metadata.items()}.get("comment", "")
        self._has_no_pts = container.format.name in ("avi", "asf")  # FFmpeg's guesses are shuffled
        self._packets = self._demux(container)
        self._head = []
        size = 0
        for packet in self._packets:
            self._head.append(packet)
            size += packet.size
            if len(self._head) == _HEAD_PACKETS or size > _HEAD_BYTES:
                self.seconds = (container.duration or 0) / av.time_base
                self.count = None
                break
        else:
            self.count = len(self._head)
        stamps = np.unique([p.pts for p in self._head if p.pts is not None])
        self._tick = float(self.stream.time_base or 0)
        times = stamps * self._tick
        self.rate = _rate(times, [self.stream.guessed_rate, self.stream.average_rate])
        if self.count is not None:
            self.seconds = float(np.ptp(times)) if len(times) else self.count / self.rate

    def frames(self) -> Iterator[Decoded]:
        """Decode the file, once. Damage lasts until the next sound key frame."""
        damaged, time = False, -1 / self.rate
        head, self._head = self._head, []
        for packet in chain(head, self._packets):
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError as error:
                if isinstance(error, MemoryError):
                    raise
                damaged = True
                continue
            for frame in frames:
                damaged = frame.is_corrupt or (damaged and not frame.key_frame)
                stamp = frame.dts if self._has_no_pts else frame.pts
                time = time + 1 / self.rate if stamp is None else stamp * self._tick
                yield frame, time, damaged

    def spread(self, count: int) -> Iterator[Decoded]:
        """Decode the key frames nearest before `count` evenly spaced times."""
        with open_media(self.path) as container:
            stream = container.streams[self.stream.index]
            assert isinstance(stream, av.VideoStream)
            stream.thread_count, stream.codec_context.skip_frame = 1, "NONKEY"
            last = None
            for part in range(count):
                offset = int((part + 0.5) / count * self.seconds * av.time_base)
                try:
                    container.seek((container.start_time or 0) + offset)
                    packet = next((p for p in container.demux(stream) if p.is_keyframe), None)
                    if packet is None or packet.pos == last:
                        continue
                    last = packet.pos
                    for frame in (stream.decode(packet) + stream.decode(None))[:1]:
                        yield frame, frame.time or 0.0, frame.is_corrupt
                except av.FFmpegError:  # a stream that cannot seek, or a damaged place
                    continue

    def _demux(self, container: InputContainer) -> Iterator["av.Packet[av.VideoStream]"]:
        try:
            yield from container.demux(self.stream)
        except (av.InvalidDataError, av.EOFError):  # the file is cut short: keep what came before
            yield av.Packet()


class _Stills:
    """The frames of a folder of numbered pictures."""

    pixel_aspect = None
    comment = ""

    def __init__(self, folder: Path, rate: float) -> None:
        self._files = list(numbered_stills(folder).items())
        numbers = [number for number, _ in self._files]
        self.rate, self.count = rate, len(numbers)
        self._period = 1 / rate / float(np.median(np.diff(numbers)))
        self.seconds = (numbers[-1] - numbers[0]) * self._period

    def frames(self) -> Iterator[Decoded]:
        """Decode every still. One that is missing or unreadable leaves a gap in time."""
        return self._decode(self._files)

    def spread(self, count: int) -> Iterator[Decoded]:
        """Decode `count` evenly spaced stills."""
        return self._decode([self._files[i] for i in _evenly(self.count, count)])

    def _decode(self, files: list[tuple[int, Path]]) -> Iterator[Decoded]:
        for number, path in files:
            with suppress(InputError), open_media(path) as container:
                for frame, _, damaged in _Movie(path, container, 1).frames():
                    yield frame, number * self._period, damaged
                    break


class Video:
    """An open recording. Its clock starts at its first frame."""

    def __init__(self, path: Path, source: _Movie | _Stills, fields: Fields) -> None:
        self.path, self._source, self.comment = path, source, source.comment
        frames = source.frames()
        first = next(frames, None)
        if first is None:
            raise InputError(
                f"{path} has no frame that can be decoded: it is damaged, or its frames are over "
                f"the limit of {_LARGEST}. Copy it again, or save it at a smaller size."
            )
        self._start = first[1]
        self._straighten = Straightener(first[0], source.pixel_aspect, fields)
        self.size = self._straighten.size
        """Width and height."""
        self.frame_rate = source.rate
        """The file's frames a second, which is half of `fps` for interlaced video."""
        self.fps = source.rate * (2 if self._straighten.interlaced else 1)
        self._fields = fields
        _check_size(path, *self.size)
        self._check_length(source.seconds)
        decoded = self._straighten(self._in_order(chain([first], frames)), 1 / source.rate)
        self._pictures: Iterable[Picture] = self._constant(decoded)

    @property
    def seconds(self) -> float:
        """About how long the recording is."""
        return self._source.seconds

    def __iter__(self) -> Iterator[Picture]:
        """Yield one picture for each tick of the clock. A long recording does so only once."""
        return iter(self._pictures)

    def sample(self, count: int) -> list[Picture]:
        """Return up to `count` undamaged pictures from all through. Call it before iterating."""
        ticks = (self._source.seconds + 1) * self.fps
        if self._source.count and ticks * math.prod(self.size) <= _HELD_PIXELS:
            self._pictures = list(self._pictures)
            sound = [picture for picture in self._pictures if not picture.damaged]
            return [sound[index] for index in _evenly(len(sound), count)]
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

    def _constant(self, pictures: Iterable[Picture]) -> Iterator[Picture]:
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
        yield Video(path, _Stills(path, still_fps), fields)
    else:
        with open_media(path) as container:
            yield Video(path, _Movie(path, container, threads), fields)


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


def _rate(times: np.ndarray, claimed: list[Fraction | None]) -> float:
    """Return the usual rate of the timestamps: a claimed or a whole one, if it fits them."""
    rates = [float(rate) for rate in claimed if rate]
    if len(times) < 3:
        return rates[0] if rates else 25.0
    steps = np.diff(times)
    usual = np.sort(steps)[(len(steps) - 1) // 2]
    measured = 1 / float(steps[np.abs(steps - usual) < 0.4 * usual].mean())
    for rate in [*rates, round(measured)]:
        if abs(rate - measured) < 0.02 * measured:
            return float(rate)
    return round(measured, 3)


def _evenly(total: int, count: int) -> list[int]:
    count = min(count, total)
    return [int((part + 0.5) * total / count) for part in range(count)]


def _check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path} has frames of {width}×{height}, and the limit is {_LARGEST}. "
            "Save it at a smaller size."
        )
