"""The one writer of video files, with or without sound. Equal input gives equal bytes."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import chain
from typing import Any, BinaryIO, cast

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from eigenlips.storage.files import StrPath, atomic

# Browsers and slide programs expect 4:2:0 video whose luma runs from 16 to 235.
_LIMITED_LUMA = np.rint(16 + np.arange(256) * 219 / 255).astype(np.uint8)
_BT709, _BT601 = 1, 6  # FFmpeg's numbers for the two sets of colours
_ONE_KEY_FRAME = 2**30  # frames between key frames


@dataclass(frozen=True)
class Encoding:
    """A kind of video file. Vary one of the three below with `dataclasses.replace`.

    Attributes
    ----------
    container, video_codec, sound_codec : str
        FFmpeg's names for them.
    video_options, sound_options, container_options : mapping of str to str
        FFmpeg's options for each.
    sample_rate : int or None
        The rate that sound is brought to. None keeps its own.
    """

    container: str
    video_codec: str
    sound_codec: str
    video_options: Mapping[str, str] = field(default_factory=dict)
    sound_options: Mapping[str, str] = field(default_factory=dict)
    container_options: Mapping[str, str] = field(default_factory=dict)
    sample_rate: int | None = None


LOSSLESS = Encoding("matroska", "ffv1", "flac", video_options={"flags": "+bitexact"})
"""The lab's files: every pixel and every sample, as FFV1 and FLAC in Matroska (``.mkv``)."""

MP4 = Encoding(
    "mp4",
    "libx264",
    "aac",
    # Enlarged pixels are flat blocks: 4×4 prediction pays, and slower presets' searches do not.
    video_options={
        "preset": "ultrafast",
        "qp": "20",
        "x264-params": "cabac=1:partitions=i4x4:merange=4",
    },
    # AAC would otherwise swap a noisy band for a noise of its own, and lose the speech in it.
    sound_options={"b": "192k", "aac_coder": "fast", "aac_pns": "0"},
    container_options={"movflags": "+faststart"},
    sample_rate=48_000,
)
"""H.264 and AAC, for browsers, slides and other programs. The sides must be even."""

WEBM = Encoding(
    "webm",
    "libvpx",
    "libopus",
    video_options={
        "crf": "8",
        "b": "1M",
        "deadline": "realtime",
        "cpu-used": "-8",
        "flags": "+bitexact",
    },
    sound_options={"b": "96k"},
    sample_rate=48_000,
)
"""VP8 and Opus, which a browser plays even if it has no H.264. The sides must be even."""


def write_video(
    target: StrPath | BinaryIO,
    frames: Iterable[NDArray[np.uint8]],
    fps: float,
    encoding: Encoding = LOSSLESS,
    *,
    size: tuple[int, int] | None = None,
    sound: NDArray[Any] | None = None,
    sample_rate: int | None = None,
    comment: str = "",
) -> None:
    """Write frames, sound or both as one file, in which they start together.

    Parameters
    ----------
    target : path or binary file
        A path is written whole or not at all. MP4 needs a path.
    frames : iterable of ndarray of uint8, shape (height, width) or (height, width, 3)
        Grey levels or RGB, from 0 to 255. With no frames, the file has sound alone.
    fps : float
        Frames a second.
    encoding : Encoding
        `LOSSLESS`, `MP4` or `WEBM`.
    size : tuple of int, optional
        The width and height to enlarge the frames to, each pixel a sharp block.
    sound : ndarray, shape (n_samples,), optional
        Either int16, or floats from -1 to 1, of which `LOSSLESS` keeps 24 bits.
    sample_rate : int, optional
        The samples a second of `sound`.
    comment : str
        Goes in the file's metadata.

    Examples
    --------
    >>> import io
    >>> file = io.BytesIO()
    >>> frames = np.zeros((25, 24, 32), np.uint8)
    >>> write_video(file, frames, 25, sound=np.zeros(16_000), sample_rate=16_000)
    >>> [stream.type for stream in av.open(io.BytesIO(file.getvalue())).streams]
    ['video', 'audio']
    """
    write_dubs(
        [(target, sound)],
        frames,
        fps,
        encoding,
        size=size,
        sample_rate=sample_rate,
        comment=comment,
    )


def write_dubs(
    dubs: Iterable[tuple[StrPath | BinaryIO, NDArray[Any] | None]],
    frames: Iterable[NDArray[np.uint8]],
    fps: float,
    encoding: Encoding = LOSSLESS,
    *,
    size: tuple[int, int] | None = None,
    sample_rate: int | None = None,
    comment: str = "",
) -> None:
    """Write the files that `write_video` would for one picture and several sounds.

    The picture is encoded once.

    Parameters
    ----------
    dubs : iterable of (path or binary file, ndarray or None)
        Each file's `target` and `sound`.
    frames, fps, encoding, size, sample_rate, comment
        As for `write_video`.
    """
    images = iter(frames)
    first = next(images, None)
    dubs = list(dubs)
    pictures: Iterable[av.Packet[Any]] = ()
    for number, (target, sound) in enumerate(dubs):
        if first is None and sound is None:
            raise ValueError("A video needs frames or sound.")
        with _open(target, encoding) as container:
            if comment:
                container.metadata["comment"] = comment
            if first is not None:
                size = size or (first.shape[1], first.shape[0])
                stream = _add_video(container, encoding, fps, size, colour=first.ndim == 3)
                if number == 0:
                    packets = _encode_frames(stream, chain([first], images))
                    pictures = list(packets) if len(dubs) > 1 else packets  # a lone file streams
            sounds = [] if sound is None else _encode_sound(container, encoding, sound, sample_rate)
            _interleave(container, pictures, fps, sounds)


@contextmanager
def _open(target: StrPath | BinaryIO, encoding: Encoding) -> Iterator[OutputContainer]:
    options = {"fflags": "+bitexact", **encoding.container_options}
    with ExitStack() as stack:
        if isinstance(target, str | os.PathLike):
            target = str(stack.enter_context(atomic(target)))
        yield stack.enter_context(
            av.open(target, "w", encoding.container, container_options=options)
        )


def _interleave(
    container: OutputContainer,
    pictures: Iterable["av.Packet[Any]"],
    fps: float,
    sounds: list["av.Packet[Any]"],
) -> None:
    """Write the packets in the order of their times."""
    tick = Fraction(sounds[0].time_base or 0) if sounds else Fraction(0)
    waiting = deque(((each.pts or 0) * tick.numerator / tick.denominator, each) for each in sounds)
    for number, packet in enumerate(pictures):
        while waiting and waiting[0][0] <= number / fps:
            container.mux_one(waiting.popleft()[1])
        container.mux_one(packet)
    container.mux([packet for _, packet in waiting])


def frame_rate(fps: float) -> Fraction:
    """Return a frame rate as a container stores it.

    Parameters
    ----------
    fps : float
        Frames a second.

    Returns
    -------
    Fraction
    """
    return Fraction(fps).limit_denominator(1001)


def enlarge(image: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    """Return an image at another size, each pixel a sharp block.

    Parameters
    ----------
    image : ndarray, shape (height, width) or (height, width, 3)
    size : tuple of int
        The new width and height.

    Returns
    -------
    ndarray, shape (size[1], size[0]) or (size[1], size[0], 3)
    """
    for axis, new in ((1, size[0]), (0, size[1])):
        old = image.shape[axis]
        if new != old:
            image = image.take(_nearest(old, new), axis=axis)
    return image


@lru_cache(maxsize=16)
def _nearest(old: int, new: int) -> NDArray[np.int_]:
    """Return which of `old` pixels in a row lies under the middle of each of `new` ones."""
    return (2 * np.arange(new) + 1) * old // (2 * new)


def _add_video(
    container: OutputContainer, encoding: Encoding, fps: float, size: tuple[int, int], colour: bool
) -> av.VideoStream:
    options = dict(encoding.video_options)
    stream = cast(
        av.VideoStream, container.add_stream(encoding.video_codec, frame_rate(fps), options)
    )
    stream.width, stream.height = size
    codec = stream.codec_context
    codec.thread_count = 1
    if encoding.video_codec == LOSSLESS.video_codec:
        stream.pix_fmt = "bgr0" if colour else "gray"
        codec.color_range = ColorRange.JPEG
        codec.gop_size = _ONE_KEY_FRAME
    else:
        stream.pix_fmt = "yuv420p"
        codec.color_range = ColorRange.MPEG
        codec.color_primaries = _BT709
        codec.colorspace = _BT601 if colour else _BT709  # OpenCV converts colours by BT.601
    return stream


def _encode_frames(
    stream: av.VideoStream, images: Iterable[NDArray[np.uint8]]
) -> Iterator["av.Packet[Any]"]:
    size = stream.width, stream.height
    for image in images:
        if stream.pix_fmt == "yuv420p":
            frame = av.VideoFrame.from_numpy_buffer(_yuv420(image, size), "yuv420p")
        else:
            layout = "gray" if image.ndim == 2 else "rgb24"
            frame = av.VideoFrame.from_numpy_buffer(
                np.ascontiguousarray(enlarge(image, size)), layout
            )
        yield from stream.encode(frame)
    yield from stream.encode()


def _yuv420(image: NDArray[np.uint8], size: tuple[int, int]) -> NDArray[np.uint8]:
    """Return the (height * 3 / 2, width) array of the luma plane, then the two chroma planes."""
    if image.ndim == 3:
        import cv2

        return np.asarray(cv2.cvtColor(enlarge(image, size), cv2.COLOR_RGB2YUV_I420), np.uint8)
    width, height = size
    planes = np.empty((height * 3 // 2, width), np.uint8)
    planes[:height] = enlarge(_LIMITED_LUMA.take(image), size)
    planes[height:] = 128
    return planes


def _encode_sound(
    container: OutputContainer, encoding: Encoding, sound: NDArray[Any], sample_rate: int | None
) -> list["av.Packet[Any]"]:
    if not sample_rate or sound.ndim != 1 or not len(sound):
        raise ValueError("sound must have the shape (n_samples,), and needs its sample_rate.")
    is_float = sound.dtype.kind == "f"
    if sound.dtype != np.int16 and not (is_float and np.abs(sound).max() <= 1):
        raise ValueError("sound must be int16, or floats from -1 to 1. It would clip.")
    options = {"flags": "+bitexact", **encoding.sound_options}
    rate = encoding.sample_rate or sample_rate
    stream = cast(
        av.AudioStream, container.add_stream(encoding.sound_codec, rate, options, layout="mono")
    )
    stream.codec_context.thread_count = 1
    if encoding.sound_codec == LOSSLESS.sound_codec:
        stream.format = "s32" if is_float else "s16"
    samples: NDArray[Any] = np.ascontiguousarray(sound[None], np.float32 if is_float else np.int16)
    frame = av.AudioFrame.from_ndarray(samples, "flt" if is_float else "s16", "mono")
    frame.sample_rate, frame.time_base, frame.pts = sample_rate, Fraction(1, sample_rate), 0
    return stream.encode(frame) + stream.encode()
