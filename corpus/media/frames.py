"""Decoded frames made progressive, upright and square-pixelled by FFmpeg's filters."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal

import av
import numpy as np
from av.video.reformatter import ColorRange, Interpolation, VideoReformatter
from numpy.typing import NDArray

from eigenlips.corpus.media import hdr

Image = NDArray[np.uint8]
Fields = Literal["auto", "top", "bottom", "none"]

_LUMA_FIRST = frozenset(
    {"gray", "nv12", "nv21"}
    | {f"yuv{j}{layout}p" for j in ("", "j") for layout in (410, 411, 420, 422, 440, 444)}
)
_TURNS = {  # the signs of a display matrix's upper left 2×2, as in FFmpeg's autorotate
    (0, 1, -1, 0): ["transpose=clock"],
    (0, -1, 1, 0): ["transpose=cclock"],
    (0, 1, 1, 0): ["transpose=cclock_flip"],
    (0, -1, -1, 0): ["transpose=clock_flip"],
    (-1, 0, 0, -1): ["hflip", "vflip"],
    (-1, 0, 0, 1): ["hflip"],
    (1, 0, 0, -1): ["vflip"],
}
_TICK = Fraction(1, 1_000_000)


@dataclass(frozen=True)
class DecodedFrame:
    """One frame, converted no further than its user asks.

    Attributes
    ----------
    frame : av.VideoFrame
    time : float
        Seconds from the recording's first frame.
    damaged : bool
        Whether the decoder reported damage, or the frame fills a freeze.
    converter : av.video.reformatter.VideoReformatter
        Shared by a recording's frames, since it is slow to set up.
    tone_curve : ndarray, shape (256,), optional
        For high dynamic range video.
    """

    frame: av.VideoFrame
    time: float
    damaged: bool
    converter: VideoReformatter
    tone_curve: Image | None = None

    def rgb(self) -> Image:
        """Return the (height, width, 3) colours, in the full range."""
        return self._converted("rgb24")

    def luma(self) -> Image:
        """Return the (height, width) brightness, with no copy where the decoder holds it so."""
        return self._luma

    @cached_property
    def _luma(self) -> Image:
        if self.frame.format.name not in _LUMA_FIRST or self.tone_curve is not None:
            return self._converted("gray")
        plane = self.frame.planes[0]
        if plane.line_size < 0:
            return self._converted("gray", ColorRange(self.frame.color_range))
        shape, strides = (plane.height, plane.width), (plane.line_size, 1)
        return np.ndarray(shape, np.uint8, memoryview(plane), 0, strides)

    @property
    def limited(self) -> bool:
        """Whether `luma` runs from 16 to 235, rather than from 0 to 255."""
        name = self.frame.format.name
        full = self.frame.color_range == ColorRange.JPEG or name.startswith(("gray", "yuvj"))
        return name in _LUMA_FIRST and not full and self.tone_curve is None

    def _converted(self, layout: str, levels: ColorRange = ColorRange.JPEG) -> Image:
        frame = self.converter.reformat(
            self.frame,
            format=layout,
            interpolation=Interpolation.BILINEAR,
            dst_color_range=levels,
            threads=1,
        )
        image = np.asarray(frame.to_ndarray(), np.uint8)
        return image if self.tone_curve is None else hdr.tone_map(image, self.tone_curve)


class Straightener:
    """Makes every frame of a recording as its `first` frame is meant to be seen."""

    def __init__(
        self, first: av.VideoFrame, pixel_aspect: Fraction | None, fields: Fields, transfer: int
    ) -> None:
        self.interlaced = fields in ("top", "bottom") or (
            fields == "auto" and bool(first.interlaced_frame)
        )
        self._parity = {"top": "tff", "bottom": "bff"}.get(fields, "auto")
        self._square = (round(first.width * (pixel_aspect or 1)), first.height)
        self._turns = _turns(first)
        across = any(turn.startswith("transpose") for turn in self._turns)
        self.size = self._square[::-1] if across else self._square
        """Width and height of the frames that come out."""
        self._converter = VideoReformatter()
        self._tone_curve = hdr.tone_curve(transfer) if transfer in (hdr.PQ, hdr.HLG) else None

    def __call__(
        self, frames: Iterable[tuple[av.VideoFrame, float, bool]], period: float
    ) -> Iterator[DecodedFrame]:
        """Turn (frame, time, damaged) into frames to show: two, where it holds two fields."""
        graph, shape = None, None
        recent: list[tuple[float, bool]] = []
        for frame, time, damaged in frames:
            if _shape(frame) != shape:
                yield from self._drain(graph, None, recent, period)
                graph, shape = self._graph(frame), _shape(frame)
            if graph is None:
                yield DecodedFrame(frame, time, damaged, self._converter, self._tone_curve)
            else:
                frame.pts, frame.time_base = round(time / _TICK), _TICK
                recent = [*recent[-2:], (time, damaged)]
                yield from self._drain(graph, frame, recent, period)
        yield from self._drain(graph, None, recent, period)

    def _drain(
        self,
        graph: av.filter.Graph | None,
        frame: av.VideoFrame | None,
        recent: list[tuple[float, bool]],
        period: float,
    ) -> Iterator[DecodedFrame]:
        if graph is None:
            return
        graph.vpush(frame)
        outputs = []
        try:
            while True:
                outputs.append(graph.vpull())
        except (av.BlockingIOError, av.EOFError):
            pass
        time, damaged = recent[-1]
        if self.interlaced:
            # The deinterlacer lags by a frame, and draws on the frames before and after.
            damaged = any(is_damaged for _, is_damaged in recent)
            if frame is not None and len(recent) > 1:
                time, _ = recent[-2]
        for field, output in enumerate(outputs):
            yield DecodedFrame(
                output, time + field * period / 2, damaged, self._converter, self._tone_curve
            )

    def _graph(self, frame: av.VideoFrame) -> av.filter.Graph | None:
        steps = []
        if self.interlaced:
            steps.append(f"bwdif=mode=send_field:parity={self._parity}:deint=all")
        if (frame.width, frame.height) != self._square:
            steps.append("scale={}:{}:flags=bicubic".format(*self._square))
        steps += self._turns
        if not steps:
            return None
        graph = av.filter.Graph()
        source = graph.add(
            "buffer",
            video_size=f"{frame.width}x{frame.height}",
            pix_fmt=frame.format.name,
            time_base=str(_TICK),
            colorspace=str(int(frame.colorspace)),
            range=str(int(frame.color_range)),
        )
        filters = [graph.add(*step.split("=", 1)) for step in steps]
        graph.link_nodes(source, *filters, graph.add("buffersink")).configure()
        return graph


def _shape(frame: av.VideoFrame) -> tuple[int, int, str]:
    return frame.width, frame.height, frame.format.name


def _turns(frame: av.VideoFrame) -> list[str]:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return []
    corner = np.frombuffer(bytes(matrix), np.int32)[[0, 1, 3, 4]]
    a, b, c, d = (round(value / max(1, np.abs(corner).max())) for value in corner)
    return _TURNS.get((a, b, c, d), [])
