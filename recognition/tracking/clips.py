"""Lip contours for clips. Clips are grey, so their recordings are decoded again for colour."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips import files, parallel
from eigenlips.corpus.clips import Clip, Token
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.mouth.extraction import one_thread
from eigenlips.corpus.mouth.locating import DROP
from eigenlips.corpus.windows import Window, whole
from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking.evidence import EYE_DISTANCES, WINDOW, Windows, colour_window
from eigenlips.recognition.tracking.shapes import POINTS, Contours
from eigenlips.recognition.tracking.tracker import RUN, LipTracker

_KIND, _VERSION = "contours", 1
_METHOD = 6  # raise it whenever the tracker's answers change

Frames = NDArray[np.int64]


def track_clips(
    clips: Iterable[Clip],
    store: files.StrPath,
    *,
    tokens: Iterable[Token] | None = None,
    preset: Preset = "best",
) -> dict[str, Contours]:
    """Return each clip's (time, 20, 2) outer lip, by its name, in the clip's own pixels.

    A frame with no mouth is NaN. With `tokens`, so are all frames but theirs, and the tracker
    adapts to each utterance alone, so that no test token bears on a training token's contours.
    Results are kept in the folder `store`.
    """
    clips, tracker = list(clips), LipTracker(preset)
    spoken: dict[str, dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
    for token in tokens or ():
        spoken[token.clip.name][token.utterance].update(range(token.span.start, token.span.stop))
    jobs = [
        (clip, None if tokens is None else sorted(map(sorted, spoken[clip.name].values())))
        for clip in clips
    ]
    work = partial(_stored, tracker=tracker, store=Path(store).absolute())
    with one_thread():
        found = parallel.each(work, jobs, title="Tracking lips", threads=True)
    return {clip.name: contours for clip, contours in zip(clips, found, strict=True)}


def _stored(job: tuple[Clip, list[list[int]] | None], tracker: LipTracker, store: Path) -> Contours:
    clip, groups = job
    key = files.fingerprint(_METHOD, clip.store.stem, tracker.preset, groups)
    path = store / f"{key[:32]}.npz"
    with suppress(FileNotFoundError, InputError, KeyError):
        return files.load_arrays(path, _KIND, _VERSION)[0]["contours"]
    contours = np.full((len(clip.usable), POINTS, 2), np.nan, np.float32)
    to_clip = _view(clip).to_source(WINDOW)
    for frames, windows in _colour_windows(clip, to_clip, _runs(clip, groups)):
        contours[frames] = tracker.track(windows).contours @ to_clip[:, :2].T + to_clip[:, 2]
    files.save_arrays(path, _KIND, _VERSION, {"contours": contours})
    return contours


def _runs(clip: Clip, groups: Sequence[Sequence[int]] | None) -> list[Frames]:
    usable = np.flatnonzero(clip.usable)
    chosen = [usable] if groups is None else [np.intersect1d(usable, group) for group in groups]
    return [
        run
        for frames in chosen
        if len(frames)
        for run in np.array_split(frames, math.ceil(len(frames) / RUN))
    ]


def _view(clip: Clip) -> Window:
    """Return, in the clip's pixels, the window that frames the mouth as the tracker expects."""
    zoom = 1 if clip.mouth.window else EYE_DISTANCES / clip.mouth.width
    return whole(clip.frames[0]).part(Window(DROP * (zoom - 1), zoom))


def _colour_windows(
    clip: Clip, to_clip: NDArray[np.float64], runs: list[Frames]
) -> Iterator[tuple[Frames, Windows]]:
    """Yield each run with its windows, as soon as the decoder has passed its last frame."""
    if not runs:
        return
    to_source = clip.to_source @ np.vstack([to_clip, [0, 0, 1]])
    wanted = np.bincount(np.concatenate(runs))
    waiting = sorted(runs, key=lambda run: -run[-1])
    held = {}
    with open_video(clip.source, fields=clip.mouth.fields, still_fps=clip.mouth.still_fps) as video:
        for index, picture in zip(range(len(wanted)), video, strict=False):
            if wanted[index]:
                held[index] = colour_window(picture, to_source[index])
            while waiting and waiting[-1][-1] == index:
                run = waiting.pop()
                yield run, np.array([held[frame] for frame in run])
                wanted[run] -= 1
                held = {frame: crop for frame, crop in held.items() if wanted[frame]}
    if waiting:
        raise InputError(f"{clip.source} has changed since it was imported. Import it again.")
