"""A recording's sound, on the picture's clock."""

import math
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, groupby, pairwise
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eigenlips.corpus.media.clipping import is_clipped
from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.sound_clock import (
    BREAK,
    Block,
    Run,
    audio_packets,
    decode_packet,
    find_runs,
)
from eigenlips.corpus.media.voices import Channel, choose_channel, speech_levels
from eigenlips.errors import InputError
from eigenlips.files import StrPath, atomic

SAMPLE_RATE = 16_000
"""The rate of `read_sound`."""

MAX_SOUND_HOURS = 4

_MOST_HELD = 100_000_000  # samples of all channels; beyond this the voice is sought at a low rate
_SEARCH_RATE = 4000
_SLIP = 0.002  # seconds; the sound is faded across a smaller jump, where a gap would click
_FADE = 0.005  # seconds
_SILENT = -70  # dB from full scale
_HISS = -40  # dB from full scale, below which a steady sound is taken for no sound

Samples = NDArray[np.float32]


class NoSoundError(InputError):
    """The recording has no soundtrack that can be decoded."""


@dataclass(frozen=True, eq=False)
class Soundtrack:
    """The talker's channel of a recording. `read_soundtrack` makes one.

    Attributes
    ----------
    recording : Path
    samples : ndarray of float32, shape (n_samples,)
        Sample n sounds n / `rate` seconds after the first frame appears. Full scale is 1, which
        a lossy codec may overshoot. Where the recording has no sound, they are 0.
    rate : int
        Samples a second.
    track, channel : int
        Where the voice was found, each counted from 1.
    gaps : tuple of (float, float)
        The start and end, in seconds, of each stretch in which the recording has no sound. The
        last runs to infinity.
    """

    recording: Path
    samples: Samples
    rate: int
    track: int
    channel: int
    gaps: tuple[tuple[float, float], ...]

    def excerpt(self, start: float, end: float) -> Samples:
        """Return a copy of the sound of an interval, with silence where there is none.

        Parameters
        ----------
        start, end : float
            Seconds from the first frame. They may lie outside the recording.

        Returns
        -------
        ndarray of float32, shape (round(end * rate) - round(start * rate),)
        """
        return _cut(self.samples, round(start * self.rate), round(end * self.rate))

    def fault(self, start: float, end: float) -> str | None:
        """Say why the speech in an interval cannot go into a stimulus.

        Parameters
        ----------
        start, end : float
            Seconds from the first frame to the start of an utterance's first word, and to the
            end of its last.

        Returns
        -------
        str or None
            A message that names the recording, if the sound there is missing, silent or clipped.
        """
        when = f"from {start:.2f} to {end:.2f} s"
        is_missing = any(min(end, to) - max(start, since) > BREAK for since, to in self.gaps)
        # The pauses round the words show whether a quiet sound is speech or hiss.
        words = Channel(
            self.track, self.channel, speech_levels(self.excerpt(start, end), self.rate)
        )
        around = self.samples[max(0, round((start - 1) * self.rate)) : round((end + 1) * self.rate)]
        with_pauses = Channel(self.track, self.channel, speech_levels(around, self.rate))
        is_hiss = words.loudness < _HISS and not with_pauses.has_voice
        if is_missing or is_hiss or words.loudness < _SILENT:
            part = "all of " if is_missing else ""
            return (
                f"{self.recording} has no sound for {part}the words {when}. "
                "Put the sound into the video, or record it again."
            )
        if is_clipped(self.excerpt(start, end)):
            return f"{self.recording} has clipped sound {when}. Record it again at a lower level."
        return None

    def __repr__(self) -> str:
        seconds = len(self.samples) / self.rate
        return f"<Soundtrack of {self.recording.name!r}: {seconds:.2f} s at {self.rate} Hz>"


@dataclass(frozen=True)
class _Track:
    """A decoded soundtrack: the samples of each channel end to end, and where they belong."""

    number: int
    rate: int
    channels: dict[int, Samples]
    runs: list[Run]


def read_soundtrack(
    recording: StrPath,
    *,
    rate: int | None = None,
    track: int | None = None,
    channel: int | None = None,
) -> Soundtrack:
    """Read the talker's voice from a recording, at its own quality and on the picture's clock.

    Sound before the first frame is cut. Read a recording once, and take excerpts of it.

    Parameters
    ----------
    recording : path
        A video, or a sound file, whose clock starts with its first sample.
    rate : int, optional
        Samples a second to resample it to. The default is its own.
    track, channel : int, optional
        Counted from 1. By default the one with the voice is found.

    Returns
    -------
    Soundtrack

    Raises
    ------
    NoSoundError
        If the recording has no soundtrack.
    InputError
        If two channels have different voices, or the sound is over 4 hours long.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> sound = read_soundtrack("talker/triple001.mp4")
    >>> word = eigenlips.corpus.find_words("talker/triple001.mp4")[0]
    >>> sound.rate, sound.excerpt(0.2, 0.7).shape, sound.fault(word.start, word.end)
    (16000, (8000,), None)
    """
    recording = Path(recording)
    tracks, is_whole = (
        ([], True) if recording.is_dir() else _survey(recording, rate, track, channel)
    )
    if not tracks:
        raise NoSoundError(f"{recording} has no soundtrack. Put the sound into the video.")
    decoded, channel = _find_voice(recording, tracks)
    if not is_whole:
        with open_media(recording) as container:
            decoded = _decode(recording, container, decoded.number, rate, channel)
    samples, gaps = _on_picture_clock(decoded.channels[channel], decoded.rate, decoded.runs)
    return Soundtrack(recording, samples, decoded.rate, decoded.number, channel, gaps)


def read_sound(recording: StrPath) -> Samples:
    """Read the talker's voice from a recording at 16 kHz, as speech recognisers take it.

    Parameters
    ----------
    recording : path

    Returns
    -------
    ndarray of float32, shape (n_samples,)
        Sample 0 goes with the first frame: sound before it is cut, and missing sound is silence.

    See Also
    --------
    read_soundtrack : The same at any rate, and whether the sound is fit for a stimulus.
    """
    try:
        return read_soundtrack(recording, rate=SAMPLE_RATE).samples
    except NoSoundError as error:
        raise NoSoundError(
            f"{recording} has no soundtrack. Give it a label file with times."
        ) from error


def write_sound(path: StrPath, sound: Samples) -> None:
    """Write `read_sound`'s samples as a WAV file, which Praat opens."""
    with atomic(path) as partial, wave.open(str(partial), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(sound), "NONE", ""))
        for piece in np.array_split(sound, 1 + len(sound) // 2**20):
            file.writeframes((piece.clip(-1, 1) * 32767).astype(np.int16).tobytes())


def _survey(
    recording: Path, rate: int | None, track: int | None, channel: int | None
) -> tuple[list[_Track], bool]:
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
        tracks = [_decode(recording, container, first, rate, channel)]
    for number in others:
        with open_media(recording) as container:
            tracks.append(_decode(recording, container, number, rate, channel))
    return [decoded for decoded in tracks if decoded.runs], is_whole


def _decode(
    recording: Path, container: InputContainer, track: int, rate: int | None, channel: int | None
) -> _Track:
    """Decode one channel of a track, or all of them."""
    blocks: list[Block] = []
    buffers: dict[int, bytearray] = {}
    stream = container.streams.audio[track - 1]
    frames = chain.from_iterable(map(decode_packet, audio_packets(container, stream)))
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
    runs = find_runs(recording, blocks)
    _check_length(recording, max((run.on_picture for run in runs), default=0))
    channels = {number: np.frombuffer(buffer, np.float32) for number, buffer in buffers.items()}
    for samples in channels.values():
        samples[~np.isfinite(samples)] = 0
    return _Track(track, rate or SAMPLE_RATE, channels, runs if buffers else [])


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


def _find_voice(recording: Path, tracks: list[_Track]) -> tuple[_Track, int]:
    if len(tracks) == 1 and len(tracks[0].channels) == 1:
        return tracks[0], min(tracks[0].channels)
    channels = []
    for track in tracks:
        start = track.runs[0].on_picture
        for number, samples in track.channels.items():
            levels = speech_levels(samples, track.rate)
            channels.append(Channel(track.number, number, levels, start))
    chosen = choose_channel(recording, channels)
    return next(track for track in tracks if track.number == chosen.track), chosen.number


def _on_picture_clock(
    samples: Samples, rate: int, runs: list[Run]
) -> tuple[Samples, tuple[tuple[float, float], ...]]:
    """Move each run to its place, over any that it overlaps. Return the sound and its gaps."""
    edges = [*(round(run.on_sound * rate) for run in runs), len(samples)]
    shifts = [round((run.on_picture - run.on_sound) * rate) for run in runs]
    length = max(0, *(stop + shift for stop, shift in zip(edges[1:], shifts, strict=True)))
    if shifts == [0]:
        return samples, ((length / rate, math.inf),)
    placed = np.zeros(length, np.float32)
    fade = np.linspace(0, 1, round(_FADE * rate), dtype=np.float32)
    gaps, filled, last_shift = [], 0, None
    for (first, stop), shift in zip(pairwise(edges), shifts, strict=True):
        start = max(0, first + shift)
        is_slip = last_shift is not None and abs(shift - last_shift) <= _SLIP * rate
        if is_slip and start >= 2 * len(fade):
            start -= len(fade)
            old = placed[start - len(fade) : start]
            old += fade * (_cut(samples, start - shift - len(fade), start - shift) - old)
        elif start > filled:
            gaps.append((filled / rate, start / rate))
        if stop + shift > start:
            placed[start : stop + shift] = _cut(samples, start - shift, stop)
        filled, last_shift = max(filled, stop + shift), shift
    return placed, (*gaps, (length / rate, math.inf))


def _cut(samples: Samples, first: int, stop: int) -> Samples:
    """Return a copy of ``samples[first:stop]``, with zeros for those before or after them all."""
    cut = np.zeros(max(0, stop - first), np.float32)
    inside = samples[max(0, first) : max(0, stop)]
    cut[max(0, -first) :][: len(inside)] = inside
    return cut
