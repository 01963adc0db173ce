"""How a soundtrack's clock stands to the picture's.

An audio editor lays the samples end to end from 0. The recording's timestamps may start them
before or after the first frame, may skip or overlap where sound was lost or files were joined,
and may drift from the count of samples.
"""

from bisect import bisect_right
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from av.container import InputContainer
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.sources import FREEZE, Movie, video_streams, with_origins

BREAK = 0.02
"""Seconds by which one timestamp must jump for sound to have been lost or repeated there."""

_DRIFT = 0.0006  # seconds by which the two clocks may part before the sound is moved
_ROUNDING = 0.001  # seconds to which Matroska and FLV round their timestamps
_SMOOTHING = 0.5  # seconds each way, over which the jitter of timestamps is taken out
_OPENING_PACKETS = 20  # of the picture: more than a decoder holds before it gives a frame
_FIXED_FRAMES = ("aac", "ac3", "eac3", "mp2", "mp2float", "mp3", "mp3float")


class Block(NamedTuple):
    """A piece of sound as the file stores it: its timestamp, if any, and length, in seconds."""

    stamp: float | None
    seconds: float


class Run(NamedTuple):
    """Sound that runs on without a jump, and the second at which it starts on each clock."""

    on_sound: float
    on_picture: float


class SoundReader:
    """Reads a soundtrack's packets, and keeps the picture's first ones, which set its clock."""

    def __init__(self, recording: Path, container: InputContainer, stream: av.AudioStream) -> None:
        self.recording, self.stream, self._container = recording, stream, container
        self._pictures = video_streams(container)[:1]
        self._opening: list[av.Packet[Any]] = []

    def packets(self) -> Iterator["av.Packet[Any]"]:
        """Yield the sound's packets up to the end, or to where the file is cut short."""
        with suppress(av.InvalidDataError, av.EOFError):
            for packet in self._container.demux([self.stream, *self._pictures]):
                if packet.stream is self.stream:
                    yield packet
                elif len(self._opening) < _OPENING_PACKETS:
                    self._opening.append(packet)

    def picture_origins(self) -> Generator[float, None, None]:
        """Yield the timestamp that means the first frame, and again whenever timestamps restart.

        Call it after `packets`, while the file is open. Only a restart, or an opening that cannot
        be decoded, has the file read again.
        """
        if not self._pictures:
            return
        last = None
        with closing(Movie(self.recording, self._container, 1, self._opening)) as opening:
            first = next(opening.frames(), None)
        if first:
            _, last, _ = first
            yield last
        with (
            open_media(self.recording) as container,
            closing(Movie(self.recording, container, threads=1)) as movie,
        ):
            for _, origin in with_origins(movie.frames(), movie.rate):
                if origin != last:
                    yield origin
                last = origin


def find_runs(reader: SoundReader, blocks: Sequence[Block]) -> list[Run]:
    """Place a soundtrack's blocks on the picture's clock, in as few runs as keep them to time."""
    if not blocks:
        return []
    lengths = np.array([block.seconds for block in blocks])
    on_sound = np.cumsum(lengths) - lengths
    lags = np.array(_lags(reader, blocks))
    reach = max(5, round(_SMOOTHING / np.median(lengths)))
    breaks = np.flatnonzero(np.abs(np.diff(lags)) > BREAK) + 1
    runs = []
    for start, stop in pairwise([0, *breaks, len(blocks)]):
        for first, lag in _steady_lags(lags[start:stop], reach):
            begins = float(on_sound[start + first])
            runs.append(Run(begins, begins + lag))
    return runs


def to_picture(runs: Sequence[Run], time: float) -> float:
    """Turn seconds in the extracted soundtrack into seconds from the first frame."""
    if not runs:
        return time
    run = runs[max(0, bisect_right(runs, time, key=lambda run: run.on_sound) - 1)]
    return time + (run.on_picture - run.on_sound)


def decode_packet(packet: "av.Packet[Any]") -> list[av.AudioFrame]:
    """Return a packet's sound, or nothing if it is damaged."""
    try:
        return [frame for frame in packet.decode() if frame.samples]
    except av.FFmpegError:
        return []


def read_blocks(reader: SoundReader) -> Iterator[Block]:
    """Yield a soundtrack's blocks, without decoding them if the codec's packets have one length."""
    codec = reader.stream.codec_context
    if codec is None:
        return
    name, n_decoded = codec.name, 0
    is_pcm = name.startswith(("pcm_s", "pcm_u", "pcm_f"))
    seconds_a_byte = seconds_a_packet = 0.0
    for packet in reader.packets():
        # The first two are decoded: the encoder's delay is cut from one, and the next is whole.
        if n_decoded >= 2 and (is_pcm or name in _FIXED_FRAMES):
            if packet.size:
                stamp = None if packet.pts is None else float(packet.pts * packet.time_base)
                yield Block(stamp, packet.size * seconds_a_byte if is_pcm else seconds_a_packet)
            continue
        frames = decode_packet(packet)
        blocks = [Block(frame.time, frame.samples / frame.sample_rate) for frame in frames]
        if blocks and packet.size:
            n_decoded += 1
            seconds_a_packet = sum(block.seconds for block in blocks)
            seconds_a_byte = seconds_a_packet / packet.size
        yield from blocks


def _lags(reader: SoundReader, blocks: Sequence[Block]) -> list[float]:
    """Return how much later each block is on the picture's clock than on the sound's."""
    with closing(reader.picture_origins()) as origins:
        origin = next(origins, blocks[0].stamp or 0.0)
        lags: list[float] = []
        elapsed = lag = 0.0
        for stamp, seconds in blocks:
            if stamp is not None:
                if lags and stamp - origin < elapsed + lag - FREEZE:  # a joined file restarts
                    origin = next(origins, stamp - elapsed - lag)
                lag = stamp - origin - elapsed
            lags.append(lag)
            elapsed += seconds
    return lags


def _steady_lags(lags: NDArray[np.float64], reach: int) -> list[tuple[int, float]]:
    """Return the first block and the lag of each stretch in which the clocks keep together."""
    if np.ptp(lags) <= _ROUNDING + 1e-6:
        return [(0, float(lags[0]))]
    windows = sliding_window_view(np.pad(lags, reach, mode="reflect"), 2 * reach + 1)
    smooth = np.median(windows, axis=1)
    jitter = float(np.median(np.abs(lags - smooth)))
    allowed = max(_DRIFT, 2 * jitter)
    firsts = [0]
    for number, lag in enumerate(smooth.tolist()):
        if abs(lag - smooth[firsts[-1]]) > allowed:
            firsts.append(number)
    return [(a, float(np.median(lags[a:b]))) for a, b in pairwise([*firsts, len(lags)])]
