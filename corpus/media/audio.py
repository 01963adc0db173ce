"""A recording's sound, on the picture's clock."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from eigenlips.arguments import as_path
from eigenlips.corpus.media.clipping import is_clipped
from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.sound_clock import (
    BREAK,
    Run,
    SoundReader,
    find_runs,
    read_blocks,
    to_picture,
)
from eigenlips.corpus.media.tracks import DecodedTrack, Samples, decode_track, decode_tracks
from eigenlips.corpus.media.voices import Channel, choose_channel, speech_levels
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath

SAMPLE_RATE = 16_000
"""The rate of `read_sound`."""

_SLIP = 0.002  # seconds; the sound is faded across a smaller jump, where a gap would click
_FADE = 0.005  # seconds
_SILENT = -70  # dB from full scale
_HISS = -40  # dB from full scale, below which a steady sound is taken for no sound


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
    recording = as_path("recording", recording)
    tracks, is_whole = (
        ([], True) if recording.is_dir() else decode_tracks(recording, rate, track, channel)
    )
    if not tracks:
        raise NoSoundError(f"{recording} has no soundtrack. Put the sound into the video.")
    decoded, channel = _find_voice(recording, tracks)
    if not is_whole:
        with open_media(recording) as container:
            decoded = decode_track(recording, container, decoded.number, rate, channel)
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


def picture_clock(recording: Path) -> Callable[[float], float]:
    """Return the map from seconds in the extracted soundtrack to seconds from the first frame.

    Timestamps are enough, unless tracks start apart and the one with the voice must be found.
    """
    with open_media(recording) as container:
        streams = container.streams.audio
        starts = [float((s.start_time or 0) * (s.time_base or 0)) for s in streams]
        if not streams:
            return float
        track = 1
        if max(starts) - min(starts) > BREAK:
            track = read_soundtrack(recording, rate=SAMPLE_RATE).track
        reader = SoundReader(recording, container, streams[track - 1])
        return partial(to_picture, find_runs(reader, list(read_blocks(reader))))


def _find_voice(recording: Path, tracks: list[DecodedTrack]) -> tuple[DecodedTrack, int]:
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
