"""Lip contours for clips. Clips are grey, so their recordings are decoded again for colour."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from eigenlips import parallel
from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Clip, Token
from eigenlips.corpus.media.frames import DecodedFrame
from eigenlips.corpus.mouth.covering import stretches
from eigenlips.corpus.mouth.recutting import source_frames
from eigenlips.corpus.mouth.views import MouthView, find_view
from eigenlips.corpus.pixels import one_thread, size_of
from eigenlips.corpus.windows import window_of
from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking.lips import Lips, map_lips, no_lips, put_lips
from eigenlips.recognition.tracking.shapes import Contours
from eigenlips.recognition.tracking.tracker import LipTracker, run_length, track_run
from eigenlips.storage import files

_KIND, _VERSION = "contours", 1
_METHOD = 10  # raise it whenever the tracker's answers change
_VIEW_LASTS = 2.0  # seconds for which an utterance's later words need not look for the face again


class _Span(NamedTuple):
    """Consecutive frames, and the number of the utterance that they belong to."""

    start: int
    stop: int
    group: int


def track_lips(
    clips: Iterable[Clip],
    store: files.StrPath,
    *,
    tokens: Iterable[Token] | None = None,
    preset: Preset = "best",
) -> dict[str, Lips]:
    """Find the outer and inner lips of imported clips.

    Parameters
    ----------
    clips : iterable of Clip
    store : path
        A folder that keeps the results, so that nothing is tracked twice.
    tokens : iterable of Token, optional
        Track their frames only, and each utterance from its own frames alone, so that no test
        token bears on a training token's contours. The default is every usable frame.
    preset : {"best", "lucey"}

    Returns
    -------
    dict of str to Lips
        By the clip's name, with a row for each of its frames, in its own pixels.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> clips = eigenlips.corpus.import_recordings("talker", "clips").clips
    >>> lips = track_lips(clips, "contours")["triple001"]
    >>> lips.inner.shape == (len(clips[0].frames), 20, 2)
    True
    """
    clips, tracker = list(clips), LipTracker(preset)
    spoken: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for token in tokens or ():
        spoken[token.clip.name][token.utterance].update(range(token.span.start, token.span.stop))
    jobs = [
        (clip, None if tokens is None else sorted(map(sorted, spoken[clip.name].values())))
        for clip in clips
    ]
    work = partial(_stored, tracker=tracker, store=as_path("store", store).absolute())
    with one_thread():
        found = parallel.each(work, jobs, title="Tracking lips", threads=True)
    return {clip.name: lips for clip, lips in zip(clips, found, strict=True)}


def track_clips(
    clips: Iterable[Clip],
    store: files.StrPath,
    *,
    tokens: Iterable[Token] | None = None,
    preset: Preset = "best",
) -> dict[str, Contours]:
    """Find the outer lips of imported clips, from which eigencontours are made.

    Parameters
    ----------
    clips, store, tokens, preset
        As for `track_lips`.

    Returns
    -------
    dict of str to ndarray, shape (n_frames, 20, 2)
        By the clip's name, in its own pixels. A frame that is not tracked is NaN.
    """
    found = track_lips(clips, store, tokens=tokens, preset=preset)
    return {name: lips.contours for name, lips in found.items()}


def _stored(job: tuple[Clip, list[list[int]] | None], tracker: LipTracker, store: Path) -> Lips:
    clip, groups = job
    lips = no_lips(len(clip.usable))
    spans = _spans(clip, groups)
    if not spans:
        return lips
    key = files.fingerprint(_METHOD, clip.store.stem, tracker.preset, groups)
    path = store / f"{key[:32]}.npz"
    with suppress(FileNotFoundError, InputError, TypeError):
        return Lips(**files.load_arrays(path, _KIND, _VERSION)[0])
    views: dict[int, tuple[MouthView, int]] = {}  # by group, with the frame at which it lapses
    for span, frames in _runs(clip, spans):
        numbers = slice(span.start, span.stop)
        windows = [window_of(to_source, clip.mouth.size) for to_source in clip.to_source[numbers]]
        if span.group not in views or span.start >= views[span.group][1]:
            middle = len(frames) // 2
            view, _ = find_view(frames[middle], windows[middle], clip.mouth.width)
            views[span.group] = view, span.start + round(_VIEW_LASTS * clip.fps)
        found = track_run(tracker, frames, windows, views[span.group][0])
        to_clip = np.array([cv2.invertAffineTransform(m) for m in clip.to_source[numbers]])
        put_lips(lips, numbers, map_lips(found, to_clip))
    files.save_arrays(path, _KIND, _VERSION, vars(lips))
    return lips


def _spans(clip: Clip, groups: Sequence[Sequence[int]] | None) -> list[_Span]:
    """Return each unbroken run of usable frames within a group."""
    numbers = np.arange(len(clip.usable))
    wanted = [clip.usable] if groups is None else [np.isin(numbers, group) for group in groups]
    return [
        _Span(start, stop, group)
        for group, flags in enumerate(wanted)
        for start, stop in stretches(flags & clip.usable)
    ]


def _runs(clip: Clip, spans: list[_Span]) -> Iterator[tuple[_Span, list[DecodedFrame]]]:
    """Yield the spans in parts, each with its frames, as the decoder passes them."""
    starting = defaultdict(list)
    for span in spans:
        starting[span.start].append(span)
    held: dict[_Span, list[DecodedFrame]] = {}
    numbers = sorted({number for span in spans for number in range(span.start, span.stop)})
    for number, frame in zip(numbers, source_frames(clip, numbers), strict=True):
        held |= {span: [] for span in starting[number]}
        stop = number + 1
        for span, frames in list(held.items()):
            frames.append(frame)
            if stop == span.stop or len(frames) == run_length(size_of(frame)):
                yield _Span(stop - len(frames), stop, span.group), frames
                held[span] = []
            if stop == span.stop:
                del held[span]
