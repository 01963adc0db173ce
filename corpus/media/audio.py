"""A recording's soundtrack, and how its clock stands to the picture's."""

import wave
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.media.containers import open_media
from eigenlips.corpus.media.video import FREEZE
from eigenlips.errors import InputError
from eigenlips.files import StrPath, atomic

SAMPLE_RATE = 16_000
MAX_SOUND_HOURS = 4

_JITTER = 0.02  # seconds by which timestamps may stray from the count of samples


class _Run(NamedTuple):
    """Sound that has no break in it, and where it starts on each clock."""

    on_sound: float
    on_picture: float
    form: tuple[str, str, int]


def picture_clock(recording: Path) -> Callable[[float], float]:
    """Return the map from seconds in the extracted soundtrack to seconds from the first frame.

    An audio editor lays the samples end to end from 0. The recording's timestamps may start them
    before or after the picture, and may skip or overlap where sound was lost or files were joined.
    """
    runs = [run for run, _ in groupby(run for run, _ in _frames(recording))]

    def convert(time: float) -> float:
        run = runs[max(0, bisect_right(runs, time, key=lambda run: run.on_sound) - 1)]
        return time + (run.on_picture - run.on_sound)

    return convert if runs else float


def read_sound(recording: StrPath) -> NDArray[np.float32]:
    """Return the loudest channel of the first soundtrack at 16 kHz, on the picture's clock.

    Sample 0 goes with the first frame: sound before it is cut, and missing sound is silence.
    Channels are not mixed, since one may be empty or wired the other way round.
    """
    pieces = []
    energies: Counter[int] = Counter()
    for start, samples in _pieces(Path(recording)):
        energies.update(dict(enumerate(np.square(samples).sum(axis=1).tolist())))
        pieces.append((start, samples.astype(np.float16)))
    if not pieces:
        raise InputError(f"{recording} has no soundtrack. Give it a label file with times.")
    sound = np.zeros(max(0, *(start + piece.shape[1] for start, piece in pieces)), np.float32)
    channel = max(energies, key=energies.__getitem__)
    for start, samples in pieces:
        kept = samples[channel % len(samples), max(0, -start) :]
        sound[max(0, start) :][: len(kept)] = kept
    sound[~np.isfinite(sound)] = 0
    return sound


def write_sound(path: StrPath, sound: NDArray[np.float32]) -> None:
    """Write `read_sound`'s samples as a WAV file, which Praat opens."""
    with atomic(path) as partial, wave.open(str(partial), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(sound), "NONE", ""))
        for piece in np.array_split(sound, 1 + len(sound) // 2**20):
            file.writeframes((piece.clip(-1, 1) * 32767).astype(np.int16).tobytes())


def _pieces(recording: Path) -> Iterator[tuple[int, NDArray[Any]]]:
    """Yield the place on the picture's clock and the (channel, sample) values of each piece."""
    for run, frames in groupby(_frames(recording), key=lambda pair: pair[0]):
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE)
        start = round(run.on_picture * SAMPLE_RATE)
        for frame in chain((frame for _, frame in frames), [None]):
            for piece in resampler.resample(frame):
                if start > MAX_SOUND_HOURS * 3600 * SAMPLE_RATE:
                    raise InputError(f"{recording} is over {MAX_SOUND_HOURS} hours long. Split it.")
                yield start, piece.to_ndarray()
                start += piece.samples


def _frames(recording: Path) -> Iterator[tuple[_Run, av.AudioFrame]]:
    with open_media(recording) as container, closing(_picture_origins(recording)) as origins:
        run, elapsed, origin = None, 0.0, None
        for frame in _decode(container, container.streams.audio[:1]):
            origin = next(origins, 0.0) if origin is None else origin
            due = expected = run.on_picture + elapsed - run.on_sound if run else 0.0
            if frame.time is not None:
                if run and frame.time - origin < expected - FREEZE:
                    origin = next(origins, frame.time - expected)
                due = frame.time - origin
            form = frame.format.name, frame.layout.name, frame.sample_rate
            if run is None or run.form != form or abs(due - expected) > _JITTER:
                run = _Run(elapsed, due, form)
            yield run, frame
            elapsed += frame.samples / frame.sample_rate


def _picture_origins(recording: Path) -> Generator[float, None, None]:
    """Yield the timestamp that means the first frame, and again whenever timestamps restart."""
    with open_media(recording) as container:
        origin, last, step = None, 0.0, 0.0
        for frame in _decode(container, container.streams.video[:1]):
            time = frame.time or 0.0
            if origin is None or time - origin < last - FREEZE:
                origin = time - last - step
                yield origin
            last, step = time - origin, time - origin - last


def _decode(container: Any, streams: Any) -> Iterator[Any]:
    """Yield what can be decoded, passing over damaged packets and a cut end."""
    with suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(streams) if streams else ():
            with suppress(av.FFmpegError):
                yield from packet.decode()
