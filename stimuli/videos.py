"""A stimulus, and the lab's file of it: lossless picture and sound (FFV1 and FLAC in Matroska)."""

import io
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import NDArray

from eigenlips.arguments import as_numbers, as_path, check_count, refuse
from eigenlips.corpus.media.writing import LOSSLESS, write_dubs
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath

MOST_PIXELS = 1 << 30
"""In one stimulus, over all its frames."""
MOST_SAMPLES = 1 << 27
"""In one stimulus's sound."""

_CLOCK_TICK = 0.001  # seconds, to which Matroska rounds a duration


@dataclass(frozen=True, eq=False, repr=False)
class Stimulus:
    """What a subject or a machine is given: frames, sound or both, which start together.

    It unpacks as its picture, ``frames, fps``. In a notebook, it plays.

    Attributes
    ----------
    frames : ndarray of uint8, or None
        Grey levels, shape (n_frames, height, width), or RGB, shape (n_frames, height, width, 3).
        None if there is no picture.
    fps : float
        Frames a second. 0 if there is no picture.
    sound : ndarray of float32, shape (n_samples,), or None
        From -1 to 1. None if it is silent.
    sample_rate : int
        Samples a second. 0 if it is silent.

    Examples
    --------
    >>> Stimulus(np.zeros((50, 24, 32), np.uint8), 25, np.zeros(32_000, np.float32), 16_000)
    <Stimulus: 50 frames of 32x24 at 25 a second, and 2.00 s of sound at 16000 Hz>
    """

    frames: NDArray[np.uint8] | None = None
    fps: float = 0
    sound: NDArray[np.float32] | None = None
    sample_rate: int = 0

    @property
    def seconds(self) -> float:
        """How long it lasts."""
        picture = 0 if self.frames is None else len(self.frames) / self.fps
        sound = 0 if self.sound is None else len(self.sound) / self.sample_rate
        return max(picture, sound)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.frames, self.fps))

    def __getitem__(self, index: int) -> Any:
        return (self.frames, self.fps)[index]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self._summary()}>"

    def _summary(self) -> str:
        parts = []
        if self.frames is not None:
            n_frames, height, width = self.frames.shape[:3]
            kind = "colour frames" if self.frames.ndim == 4 else "frames"
            parts.append(f"{n_frames} {kind} of {width}x{height} at {self.fps:.4g} a second")
        if self.sound is not None:
            seconds = len(self.sound) / self.sample_rate
            parts.append(f"{seconds:.2f} s of sound at {self.sample_rate} Hz")
        return ", and ".join(parts)

    def _repr_html_(self) -> str:
        from eigenlips.corpus.media.notebook import video_html

        caption = f"{self._summary()}."
        return video_html(self.frames, self.fps, caption, self.sound, self.sample_rate)


def encode_stimulus(
    frames: NDArray[np.uint8] | None,
    fps: float,
    sound: NDArray[np.float32] | None = None,
    sample_rate: int = 0,
) -> bytes:
    """Return the content of the file that holds a stimulus. Equal input gives equal bytes.

    Parameters
    ----------
    frames, fps, sound, sample_rate
        As in `Stimulus`. The file keeps every pixel, and 24 bits of each sample.

    Returns
    -------
    bytes
        To be saved with the suffix ``.mkv``.
    """
    if frames is None and sound is None:
        raise InputError("A stimulus needs frames or sound, but got neither.")
    if frames is not None:
        frames = as_numbers("frames", frames)
        is_picture = frames.ndim >= 3 and frames.shape[3:] in ((), (3,))
        if not is_picture or frames.dtype != np.uint8 or not frames.size:
            refuse("frames", "uint8 of shape (n_frames, height, width), or that by 3", frames)
        if not (isinstance(fps, Real) and 0 < float(fps) < math.inf):
            refuse("fps", "a number above 0", fps)
    if sound is not None:
        check_count("sample_rate", sample_rate)
        sound = as_numbers("sound", sound)
        if sound.ndim != 1 or sound.dtype.kind != "f" or not (sound.size and abs(sound).max() <= 1):
            refuse("sound", "floats from -1 to 1, of shape (n_samples,)", sound)
    [content] = encode_dubs(frames, fps, [sound], sample_rate)
    return content


def encode_dubs(
    frames: NDArray[np.uint8] | None,
    fps: float,
    sounds: Sequence[NDArray[np.float32] | None],
    sample_rate: int,
) -> list[bytes]:
    """Do as `encode_stimulus` does for each of several sounds, and encode their picture once."""
    files = [io.BytesIO() for _ in sounds]
    images = () if frames is None else frames
    write_dubs(zip(files, sounds, strict=True), images, fps, LOSSLESS, sample_rate=sample_rate)
    return [file.getvalue() for file in files]


def read_stimulus(path: StrPath) -> Stimulus:
    """Read a stimulus's file.

    Parameters
    ----------
    path : str or path
        A ``.mkv`` file in a study's ``stimuli/``.

    Returns
    -------
    Stimulus
        The very pixels and samples that were rendered.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("grey.mkv").write_bytes(encode_stimulus(np.zeros((9, 24, 32), np.uint8), 25))
    >>> frames, fps = read_stimulus("grey.mkv")
    >>> frames.shape, fps
    ((9, 24, 32), 25.0)
    >>> read_stimulus("grey.mkv").sound is None
    True
    """
    fix = "Run `eigenlips stimuli` on its study to restore it."
    path = as_path("path", path)
    if not path.is_file():
        raise InputError(f"The stimulus {path} is missing. {fix}")
    try:
        # Naming the format keeps a playlist in disguise from opening other files.
        with path.open("rb") as file, av.open(file, "r", "matroska") as container:
            stimulus = _decode(container)
            seconds = (container.duration or 0) / av.time_base
        half_a_frame = 0.5 / stimulus.fps if stimulus.fps else 0
        if stimulus.seconds < seconds - half_a_frame - _CLOCK_TICK:
            raise ValueError("it is cut short")
    except (av.FFmpegError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path} is damaged, or is not a stimulus ({error}). {fix}") from error
    return stimulus


def _decode(container: InputContainer) -> Stimulus:
    video, audio = container.streams.video[:1], container.streams.audio[:1]
    if not video and not audio:
        raise ValueError("it has no picture and no sound")
    for stream in (*video, *audio):
        stream.codec_context.thread_count = 1
    images: list[NDArray[Any]] = []
    blocks, n_samples = [], 0
    for frame in container.decode(*video, *audio):
        if isinstance(frame, av.VideoFrame):
            if (len(images) + 1) * frame.width * frame.height > MOST_PIXELS:
                raise ValueError(f"more than {MOST_PIXELS:,} pixels")
            images.append(frame.to_ndarray(format="rgb24" if frame.format.is_rgb else "gray"))
        elif isinstance(frame, av.AudioFrame):
            n_samples += frame.samples
            if n_samples > MOST_SAMPLES:
                raise ValueError(f"more than {MOST_SAMPLES:,} samples")
            if frame.format.name != "s32" or frame.layout.nb_channels != 1:
                raise ValueError("its sound is not one channel of 24 bits")
            blocks.append(frame.to_ndarray()[0])

    frames, fps, sound, sample_rate = None, 0.0, None, 0
    if video:
        frames, fps = np.stack(images), float(video[0].guessed_rate or 0)
    if audio:
        sound, sample_rate = (np.concatenate(blocks) / 2**31).astype(np.float32), audio[0].rate
    if video and audio and abs(len(images) - n_samples / sample_rate * fps) > 0.5:
        raise ValueError("its picture and its sound differ in length")
    return Stimulus(frames, fps, sound, sample_rate)
