"""A recording's soundtrack, and how its clock stands to the picture's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from eigenlips.errors import InputError


def sound_delay(recording: Path) -> float:
    """Return the seconds from the first frame to the first sample: 0 if there is no sound."""
    with _open(recording) as container:
        if not container.streams.audio:
            return 0.0
        starts = _starts(container)
    return starts["audio"] - starts["video"] if len(starts) == 2 else 0.0


@contextmanager
def _open(recording: Path) -> Iterator[InputContainer]:
    try:
        with av.open(str(recording), metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise InputError(
            f"{recording} cannot be read ({error.strerror}). Replace it, or remove it."
        ) from error


def _starts(container: InputContainer) -> dict[str, float]:
    """The times of the first frame and the first sample that decode."""
    streams = [*container.streams.video[:1], *container.streams.audio[:1]]
    starts: dict[str, float] = {}
    for packet in container.demux(streams):
        if packet.stream.type not in starts:
            try:
                frames = packet.decode()
            except av.InvalidDataError:
                continue
            if frames:
                starts[packet.stream.type] = frames[0].time or 0.0
        if len(starts) == len(streams):
            break
    return starts
