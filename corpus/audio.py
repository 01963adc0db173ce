"""A recording's soundtrack, and how its clock stands to the picture's."""

import wave
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eigenlips.corpus.media import open_media
from eigenlips.errors import InputError
from eigenlips.files import StrPath, atomic

SAMPLE_RATE = 16_000
MAX_SOUND_HOURS = 4

_JITTER = 0.03  # seconds by which timestamps may stray before sound counts as lost


def read_sound(recording: StrPath) -> NDArray[np.float32]:
    """Return the loudest channel of the first soundtrack at 16 kHz, on the picture's clock.

    Sample 0 goes with the first frame: sound before it is cut, and missing sound is silence.
    Channels are not mixed, since one may be empty or wired the other way round.
    """
    recording = Path(recording)
    with open_media(recording) as container:
        if not container.streams.audio:
            raise InputError(f"{recording} has no soundtrack. Give it a label file with times.")
        zero = _starts(container).get("video", 0.0)
    with open_media(recording) as container:
        pieces, position = [], None
        for time, samples in _resampled(container):
            due = round((time - zero) * SAMPLE_RATE)
            if position is None or due - position > _JITTER * SAMPLE_RATE:
                position = due
            if position > MAX_SOUND_HOURS * 3600 * SAMPLE_RATE:
                raise InputError(f"{recording} is over {MAX_SOUND_HOURS} hours long. Split it.")
            pieces.append((position, samples))
            position += samples.shape[1]
    sound = np.zeros(max(position or 0, 0), np.float32)
    channel = np.argmax(sum(np.square(samples).sum(axis=1) for _, samples in pieces))
    for start, samples in pieces:
        kept = samples[channel, max(0, -start) :]
        sound[max(0, start) :][: len(kept)] = kept
    return np.nan_to_num(sound, copy=False, posinf=0, neginf=0)


def write_sound(path: StrPath, sound: NDArray[np.float32]) -> None:
    """Write `read_sound`'s samples as a WAV file, which Praat opens."""
    with atomic(path) as partial, wave.open(str(partial), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(sound), "NONE", ""))
        file.writeframes((sound.clip(-1, 1) * 32767).astype(np.int16).tobytes())


def sound_delay(recording: Path) -> float:
    """Return the seconds from the first frame to the first sample: 0 if there is no sound."""
    with open_media(recording) as container:
        if not container.streams.audio:
            return 0.0
        starts = _starts(container)
    return starts["audio"] - starts["video"] if len(starts) == 2 else 0.0


def _decoded(packet: "av.Packet[Any]") -> list[Any]:
    try:
        return list(packet.decode())
    except av.InvalidDataError:
        return []


def _starts(container: InputContainer) -> dict[str, float]:
    """The times of the first frame and the first sample that decode."""
    streams = [*container.streams.video[:1], *container.streams.audio[:1]]
    starts: dict[str, float] = {}
    for packet in container.demux(streams):
        if packet.stream.type not in starts and (frames := _decoded(packet)):
            starts[packet.stream.type] = frames[0].time or 0.0
        if len(starts) == len(streams):
            break
    return starts


def _resampled(container: InputContainer) -> Iterator[tuple[float, NDArray[Any]]]:
    """Yield the time and the (channel, sample) values of each piece of sound."""
    resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE)
    packets = container.demux(container.streams.audio[0])
    for frame in chain(chain.from_iterable(map(_decoded, packets)), [None]):
        for piece in resampler.resample(frame):
            yield piece.time or 0.0, piece.to_ndarray()
