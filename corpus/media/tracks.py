"""Decoding a recording's soundtracks, each channel's samples end to end."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.sound_clock import (
    Block,
    Run,
    SoundReader,
    decode_packet,
    find_runs,
)
from eigenlips.errors import InputError

MAX_SOUND_HOURS = 4

_MOST_HELD = 100_000_000  # samples of all channels; beyond this the voice is sought at a low rate
_SEARCH_RATE = 4000

Samples = NDArray[np.float32]


@dataclass(frozen=True)
class DecodedTrack:
    """A decoded soundtrack.

    Attributes
    ----------
    number : int
        Counted from 1, as its channels are.
    rate : int
        Samples a second.
    channels : dict of int to ndarray, shape (n_samples,)
    runs : list of Run
        Where the samples belong on the picture's clock. Empty if none could be decoded.
    """

    number: int
    rate: int
    channels: dict[int, Samples]
    runs: list[Run]


def decode_tracks(
    recording: Path, rate: int | None, track: int | None, channel: int | None
) -> tuple[list[DecodedTrack], bool]:
    """Decode the tracks that may hold the voice, and say whether they are at the wanted rate."""
    with open_media(recording) as container:
        streams = dict(enumerate(container.streams.audio, start=1))
        if streams and track is not None and track not in streams:
            raise InputError(f"{recording} has no track {track}. Give 1 to {len(streams)}.")
        codecs = {
            number: stream.codec_context
            for number, stream in streams.items()
            if stream.codec_context is not None and track in (None, number)
        }
        if not codecs:
            return [], True
        seconds = (container.duration or 0) / av.time_base
        each_second = sum((rate or c.sample_rate) * c.layout.nb_channels for c in codecs.values())
        is_whole = seconds * each_second <= _MOST_HELD
        rate = rate if is_whole else _SEARCH_RATE
        first, *others = codecs
        tracks = [decode_track(recording, container, first, rate, channel)]
    for number in others:
        with open_media(recording) as container:
            tracks.append(decode_track(recording, container, number, rate, channel))
    return [decoded for decoded in tracks if decoded.runs], is_whole


def decode_track(
    recording: Path, container: InputContainer, track: int, rate: int | None, channel: int | None
) -> DecodedTrack:
    """Decode one channel of a track, or all of them."""
    blocks: list[Block] = []
    buffers: dict[int, bytearray] = {}
    reader = SoundReader(recording, container, container.streams.audio[track - 1])
    frames = chain.from_iterable(map(decode_packet, reader.packets()))
    for piece in _as_floats(frames, rate, blocks):
        planes, rate = piece.planes, piece.sample_rate
        if not buffers:
            if channel is not None and not 1 <= channel <= len(planes):
                raise InputError(f"{recording} has no channel {channel}. Give 1 to {len(planes)}.")
            buffers = {n: bytearray() for n in range(1, len(planes) + 1) if channel in (None, n)}
        for number, buffer in buffers.items():
            # The number of channels may change where files were joined.
            buffer += memoryview(planes[(number - 1) % len(planes)])[: 4 * piece.samples]
        _check_length(recording, len(buffer) / 4 / rate)
    runs = find_runs(reader, blocks)
    _check_length(recording, max((run.on_picture for run in runs), default=0))
    channels = {number: np.frombuffer(buffer, np.float32) for number, buffer in buffers.items()}
    for samples in channels.values():
        samples[~np.isfinite(samples)] = 0
    return DecodedTrack(track, rate or 0, channels, runs if buffers else [])


def _as_floats(
    frames: Iterator[av.AudioFrame], rate: int | None, blocks: list[Block]
) -> Iterator[av.AudioFrame]:
    """Yield the sound as planes of floats at one rate, and add each frame's times to `blocks`."""
    for (_, _, own_rate), alike in groupby(frames, _form):
        rate = rate or own_rate
        resampler = av.AudioResampler("fltp", rate=rate)
        for frame in alike:
            blocks.append(Block(frame.time, frame.samples / own_rate))
            yield from resampler.resample(frame)
        yield from resampler.resample(None)


def _form(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _check_length(recording: Path, seconds: float) -> None:
    if seconds > MAX_SOUND_HOURS * 3600:
        raise InputError(f"{recording} is over {MAX_SOUND_HOURS} hours long. Split it.")
