"""Decoded frames with their times, from a video file or from a folder of stills."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from eigenlips.corpus.media.containers import MAX_PIXELS, numbered_stills, open_media
from eigenlips.errors import InputError

LARGEST = f"{MAX_PIXELS / 1e6:.0f} million pixels (8192×4320)"
_HEAD_PACKETS, _HEAD_BYTES = 600, 48_000_000  # read ahead, to measure the rate

Decoded = tuple[av.VideoFrame, float, bool]
"""A frame, its time in the file, and whether it is damaged."""


class Movie:
    """The frames of a video file."""

    def __init__(self, path: Path, container: InputContainer, threads: int) -> None:
        covers = av.stream.Disposition.attached_pic
        streams = [s for s in container.streams.video if not s.disposition & covers]
        if not streams or streams[0].codec_context is None:
            raise InputError(f"{path} has no picture that can be decoded. Give a video.")
        self.path, self.stream = path, streams[0]
        check_size(path, self.stream.codec_context.width, self.stream.codec_context.height)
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

    def _demux(self, container: InputContainer) -> Iterator["av.Packet[Any]"]:
        try:
            yield from container.demux(self.stream)
        except (av.InvalidDataError, av.EOFError):  # the file is cut short: keep what came before
            yield av.Packet()


class Stills:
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
        return self._decode([self._files[i] for i in evenly(self.count, count)])

    def _decode(self, files: list[tuple[int, Path]]) -> Iterator[Decoded]:
        for number, path in files:
            with suppress(InputError), open_media(path) as container:
                for frame, _, damaged in Movie(path, container, 1).frames():
                    yield frame, number * self._period, damaged
                    break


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


def evenly(total: int, count: int) -> list[int]:
    count = min(count, total)
    return [int((part + 0.5) * total / count) for part in range(count)]


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path} has frames of {width}×{height}, and the limit is {LARGEST}. "
            "Save it at a smaller size."
        )
