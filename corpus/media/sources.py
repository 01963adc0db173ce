"""Decoded frames with their times, from a video file or from a folder of stills."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress
from fractions import Fraction
from functools import cached_property
from itertools import chain, dropwhile, islice, pairwise
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from av.video.frame import PictureType
from numpy.typing import NDArray

from eigenlips.corpus.media import h265
from eigenlips.corpus.media.containers import MAX_PIXELS, numbered_stills, open_media
from eigenlips.corpus.media.key_frames import RESUMABLE_CODECS, key_stamps
from eigenlips.errors import InputError

LARGEST = f"{MAX_PIXELS / 1e6:.0f} million pixels (8192×4320)"
FREEZE = 0.25
"""Seconds without a new frame, beyond which the repeats that fill the gap count as damaged."""

_HEAD_PACKETS, _HEAD_BYTES = 600, 48_000_000  # read ahead, to measure the rate
_HEAD_FRAMES = 25  # decoded ahead, where a packet may hold only one field of a frame
_MOST_B_FRAMES = 16  # in a row, which is x264's limit
_FIELD_RATE = 47  # packets a second, above which they may be fields

Decoded = tuple[av.VideoFrame, float, bool]
"""A frame, its time in the file, and whether it is damaged."""


class DamageInThreadsError(Exception):
    """A decoder that has several threads met damage, and what it makes of that varies."""


class Movie:
    """The frames of a video file.

    Parameters
    ----------
    path : Path
    container : av.container.InputContainer
    threads : int
        For the decoder.
    packets : iterable of av.Packet, optional
        To decode in place of all the picture's, if they have been read already.

    Attributes
    ----------
    rate : float
        Its usual frames a second, going by the timestamps and not by the header.
    seconds : float
        About how long it is.
    is_short : bool
        Whether all its packets are in memory.
    pixel_aspect : Fraction or None
    transfer : int
        FFmpeg's number for the curve from light to levels.
    comment : str
        From its metadata.
    """

    def __init__(
        self,
        path: Path,
        container: InputContainer,
        threads: int,
        packets: Iterable["av.Packet[Any]"] | None = None,
    ) -> None:
        streams = video_streams(container)
        if not streams:
            raise InputError(f"{path} has no picture that can be decoded. Give a video.")
        self.path, self.stream = path, streams[0]
        check_size(path, self.stream.codec_context.width, self.stream.codec_context.height)
        self._is_h265 = self.stream.codec_context.name == "hevc"
        options = h265.DECODER_OPTIONS if self._is_h265 else {}
        self.stream.codec_context.options = options | {"max_pixels": str(MAX_PIXELS)}
        self.stream.thread_type, self.stream.thread_count = "AUTO", threads
        self._has_threads = threads > 1
        self.pixel_aspect = self.stream.sample_aspect_ratio
        self.comment = {k.lower(): v for k, v in container.metadata.items()}.get("comment", "")
        self._has_no_pts = container.format.name in ("avi", "asf")  # FFmpeg's guesses are shuffled
        self._tick = float(self.stream.time_base or 0)
        self._is_avi = container.format.name == "avi"

        packets = self._demux(container) if packets is None else iter(packets)
        head, self.is_short = _read_ahead(packets)
        times = np.unique([packet.pts for packet in head if packet.pts is not None]) * self._tick
        claimed = [rate for rate in (self.stream.guessed_rate, self.stream.average_rate) if rate]
        self.rate = _usual_rate(times, claimed)
        if not self.is_short:
            self.seconds = (container.duration or 0) / av.time_base
        else:
            self.seconds = float(np.ptp(times)) if len(times) else len(head) / self.rate

        self._all_packets = head if self.is_short else None
        self._packets = chain(head, packets)  # those that the decoder has not had
        self._latest = -math.inf  # the latest timestamp of those that it has had
        frames = self._checked(self._packets)
        opening = list(islice(frames, 1))
        if self.stream.codec_context.name == "h264" and self.rate > _FIELD_RATE:
            opening += islice(frames, 2)
        if _has_fields(opening, times):
            # Camcorders put each field in a packet of its own, and the header may count those.
            opening += islice(frames, _HEAD_FRAMES)
            halves = [rate / 2 for rate in claimed]
            self.rate = _usual_rate(np.unique([time for _, time, _ in opening]), claimed + halves)
        self._frames = chain(opening, frames)
        self.transfer = int(self.stream.codec_context.color_trc)

    def frames(self) -> Iterator[Decoded]:
        """Decode the file, once. Damage lasts until the next undamaged key frame."""
        return self._frames

    def close(self) -> None:
        """Let go of the decoder, whose buffers take megabytes."""
        del self._frames, self._packets  # they refer back, so would wait for the garbage collector

    def skip_towards(self, time: float) -> Iterator[Decoded] | None:
        """Carry on from the last key frame up to a `time`, in place of `frames`.

        Returns None, and changes nothing, if there is no such frame ahead of the decoder. Yields
        nothing if the frame turns out to depend on earlier ones.
        """
        n_earlier = bisect_right(self._keys, time, key=lambda stamp: stamp * self._tick)
        if not n_earlier or self._keys[n_earlier - 1] <= self._latest:
            return None
        return self._from_key(self._keys[n_earlier - 1])

    @cached_property
    def _keys(self) -> list[int]:
        decoder = self.stream.codec_context
        if decoder.codec.canonical_name not in RESUMABLE_CODECS:
            return []
        if not self._tick or (self._has_no_pts and decoder.has_b_frames):
            return []
        period = 1 / self.rate / self._tick
        if self._all_packets is not None:
            return key_stamps(self._all_packets, period)
        with open_media(self.path) as container:
            return key_stamps(self._demux(container), period)

    def _from_key(self, key: int) -> Iterator[Decoded]:
        frames = self._checked(self._packets_from(key))
        # In an open group of pictures, those shown before the key frame draw on the last group.
        frames = dropwhile(lambda decoded: decoded[1] < key * self._tick, frames)
        for frame, time, damaged in islice(frames, 1):
            if frame.pts == key and frame.key_frame and frame.pict_type == PictureType.I:
                yield frame, time, damaged
                yield from frames

    def _packets_from(self, key: int) -> Iterator["av.Packet[Any]"]:
        """Pass over the packets before a key frame, and have the decoder forget its pictures.

        It still reads the headers of the key frames on the way, since a file that was joined from
        parts may give each part's settings only once.
        """
        decoder = self.stream.codec_context
        decoder.skip_frame = "ALL"
        for packet in self._packets:
            if packet.pts == key:
                decoder.flush_buffers()
                decoder.skip_frame = "DEFAULT"
                return chain([packet], self._packets)
            if packet.is_keyframe and not decoder.codec.intra_only:
                with suppress(av.FFmpegError):
                    decoder.decode(packet)
        return iter(())

    def _checked(self, packets: Iterable["av.Packet[Any]"]) -> Iterator[Decoded]:
        return _with_borrowed_damage(_without_strays(self._decode(packets)))

    def _decode(self, packets: Iterable["av.Packet[Any]"]) -> Iterator[Decoded]:
        damaged, time = False, -1 / self.rate
        first_key, delay = None, None
        spoilt = h265.SpoiltPackets()
        for packet in packets:
            if self._is_h265:
                spoilt.look_at(packet)
            if packet.pts is not None:
                self._latest = max(self._latest, packet.pts)
            if first_key is None and packet.is_keyframe:
                first_key = packet.dts
            if self._has_threads and packet.is_corrupt:  # its error may be lost among the threads
                raise DamageInThreadsError
            try:
                frames = self.stream.decode(packet)
            except av.FFmpegError as error:
                if isinstance(error, MemoryError):
                    raise
                if self._has_threads:
                    raise DamageInThreadsError from error
                damaged = True
                continue
            for frame in frames:
                is_corrupt = spoilt.gave(frame) or frame.is_corrupt
                if self._is_h265 and frame.is_corrupt and delay is None:
                    continue  # the file was cut before a key frame, and its clock starts there
                if self._has_threads and is_corrupt:
                    raise DamageInThreadsError
                damaged = is_corrupt or (damaged and not frame.key_frame)
                stamp = frame.dts if self._has_no_pts else frame.pts
                if delay is None:
                    # In AVI, the sound does not wait while the decoder puts frames in order.
                    delay = (stamp or 0) - (first_key or 0) if self._is_avi else 0
                time = time + 1 / self.rate if stamp is None else (stamp - delay) * self._tick
                yield frame, time, damaged

    def spread(self, count: int) -> Iterator[Decoded]:
        """Decode the key frames nearest before `count` evenly spaced times."""
        for run in self.runs(count, length=1):
            yield from ((frame, frame.time or 0.0, frame.is_corrupt) for frame in run)

    def runs(self, count: int, length: int) -> Iterator[Iterator[av.VideoFrame]]:
        """Decode `length` frames from each of the key frames of `spread`. Use each run in turn."""
        with open_media(self.path) as container:
            stream = container.streams[self.stream.index]
            assert isinstance(stream, av.VideoStream)
            stream.thread_count = 1
            if length == 1:
                stream.codec_context.skip_frame = "NONKEY"
            last = None
            for part in range(count):
                offset = int((part + 0.5) / count * self.seconds * av.time_base)
                with suppress(av.FFmpegError):  # a stream that cannot seek
                    container.seek((container.start_time or 0) + offset)
                    packets = container.demux(stream)
                    key = next((packet for packet in packets if packet.is_keyframe), None)
                    if key is None or key.pos == last:
                        continue
                    last = key.pos
                    # One more is given, since a frame's second field may have its own packet.
                    given = chain([key], islice(packets, 2 * length - 1), [None])
                    yield islice(_decode_until_damage(stream, given), length)

    def _demux(self, container: InputContainer) -> Iterator["av.Packet[Any]"]:
        try:
            yield from container.demux(container.streams[self.stream.index])
        except (av.InvalidDataError, av.EOFError):  # the file is cut short: keep what came before
            yield av.Packet()


class Stills:
    """The frames of a folder of numbered pictures, with the attributes of a `Movie`."""

    is_short = True
    pixel_aspect = None
    transfer = 0
    comment = ""

    def __init__(self, folder: Path, rate: float) -> None:
        self._files = list(numbered_stills(folder).items())
        numbers = [number for number, _ in self._files]
        self.rate = rate
        self._period = 1 / rate / float(np.median(np.diff(numbers)))
        self.seconds = (numbers[-1] - numbers[0]) * self._period

    def frames(self) -> Iterator[Decoded]:
        """Decode every still. One that is missing or unreadable leaves a gap in time."""
        return self._decode(self._files)

    def skip_towards(self, time: float) -> Iterator[Decoded] | None:
        """Carry on from the last still up to a `time`, in place of `frames`."""
        n_earlier = bisect_right(self._files, time, key=lambda file: file[0] * self._period)
        return self._decode(self._files[n_earlier - 1 :]) if n_earlier else None

    def spread(self, count: int) -> Iterator[Decoded]:
        """Decode `count` evenly spaced stills."""
        return self._decode([self._files[i] for i in evenly(len(self._files), count)])

    def _decode(self, files: list[tuple[int, Path]]) -> Iterator[Decoded]:
        for number, path in files:
            with (
                suppress(InputError),
                open_media(path) as container,
                closing(Movie(path, container, 1)) as still,
            ):
                for frame, _, damaged in still.frames():
                    yield frame, number * self._period, damaged
                    break


def video_streams(container: InputContainer) -> list[av.VideoStream]:
    """Return the streams of moving pictures that can be decoded, without any cover picture."""
    cover = av.stream.Disposition.attached_pic
    streams = [stream for stream in container.streams.video if not stream.disposition & cover]
    return [stream for stream in streams if stream.codec_context is not None]


def with_origins(frames: Iterable[Decoded], rate: float) -> Iterator[tuple[Decoded, float]]:
    """Yield each frame with the timestamp that means time 0 for it.

    That is the first frame's, until a joined file restarts its timestamps and the clock runs on.
    """
    origin, last = None, 0.0
    for decoded in frames:
        stamp = decoded[1]
        if origin is None:
            origin = stamp
        elif stamp - origin < last - FREEZE:
            origin = stamp - last - 1 / rate
        last = stamp - origin
        yield decoded, origin


def _without_strays(frames: Iterator[Decoded]) -> Iterator[Decoded]:
    """Leave out a frame whose time is far from between those of its neighbours.

    A spoilt timestamp or a lost key frame gives one. It would pass for a restart of the clock, and
    so move all the later frames off their labels.
    """
    before = math.inf
    for this, following in pairwise(chain(frames, [None])):
        assert this is not None
        time, after = this[1], following[1] if following else -math.inf
        if before < after and not before - FREEZE <= time <= after + FREEZE:
            continue
        before = time
        yield this


def _with_borrowed_damage(frames: Iterable[Decoded]) -> Iterator[Decoded]:
    """Mark the B frames just before a damaged frame: they are drawn from it, and not reported."""
    waiting: list[Decoded] = []
    for decoded in frames:
        frame, _, damaged = decoded
        if damaged:
            waiting = [(earlier, time, True) for earlier, time, _ in waiting]
        waiting.append(decoded)
        if frame.pict_type != PictureType.B or len(waiting) > _MOST_B_FRAMES:
            yield from waiting
            waiting = []
    yield from waiting


def _decode_until_damage(
    stream: av.VideoStream, packets: Iterable["av.Packet[Any] | None"]
) -> Iterator[av.VideoFrame]:
    with suppress(av.FFmpegError):
        for packet in packets:
            yield from stream.decode(packet)


def _read_ahead(packets: Iterator["av.Packet[Any]"]) -> tuple[list["av.Packet[Any]"], bool]:
    """Return the first packets, and whether they are all that there are."""
    head, size = [], 0
    for packet in packets:
        head.append(packet)
        size += packet.size
        if len(head) == _HEAD_PACKETS or size > _HEAD_BYTES:
            return head, False
    return head, True


def _has_fields(opening: list[Decoded], packet_times: NDArray[np.float64]) -> bool:
    """Whether the first frames are interlaced, or have taken more packets than they number."""
    if not opening:
        return False
    first, last = opening[0][1], opening[-1][1]
    n_packets = np.count_nonzero((packet_times >= first) & (packet_times <= last))
    return bool(opening[0][0].interlaced_frame or n_packets > len(opening) + 1)


def _usual_rate(times: NDArray[np.float64], claimed: list[Fraction]) -> float:
    """Return the usual rate of the timestamps: a claimed or a whole one, if it fits them."""
    rates = [float(rate) for rate in claimed]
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
    """Return up to `count` indices, spread evenly over `total` things."""
    count = min(count, total)
    return [int((part + 0.5) * total / count) for part in range(count)]


def check_size(path: Path, width: int, height: int) -> None:
    """Refuse frames that are over the limit."""
    if width * height > MAX_PIXELS:
        raise InputError(
            f"{path} has frames of {width}×{height}, and the limit is {LARGEST}. "
            "Save it at a smaller size."
        )
