"""Lip contours of videos and stills, as a table for each."""

import logging
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.extraction import one_thread
from eigenlips.corpus.importing import import_recording
from eigenlips.corpus.media import STILL_SUFFIXES, clip_name, find_recordings, numbered_stills
from eigenlips.corpus.settings import MouthSettings
from eigenlips.corpus.video import open_video
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition import lip_tables
from eigenlips.recognition.lip_overview import draw_overview
from eigenlips.recognition.lip_shapes import POINTS, family_model
from eigenlips.recognition.lip_tracker import LipTracker, Preset
from eigenlips.recognition.tracking import track_clip
from eigenlips.study.folder import Study

log = logging.getLogger(__name__)

_OVERVIEW, _SHOWN = "overview.png", 64
_SHORTEST_TAKE = 10  # frames
_CUT = 8.0  # the mean change in grey level between two pictures that are not one take


@dataclass(frozen=True)
class _Outcome:
    frames: int = 0
    tracked: int = 0
    problem: str = ""
    weakest: tuple[str, NDArray[np.uint8], NDArray[np.float32]] | None = None
    confidence: float = 0.0


def track(
    recordings: StrPath,
    output: StrPath,
    *,
    preset: Preset = "best",
    landmarks: StrPath | None = None,
) -> str:
    """Write ``NAME.csv`` in `output` for each video or still, and return a summary.

    Each frame's confidence goes to ``confidence/NAME.tsv``, and the least sure frames to
    ``overview.png``. `landmarks` is a table of outer lips that refines the shape model.
    """
    root, output, mouth = Path(recordings).absolute(), Path(output).absolute(), MouthSettings()
    if (root / "study.toml").is_file():
        study = Study(root)
        root, mouth = study.recordings, study.settings.mouth
    model = family_model()
    if landmarks is not None:
        model = model.refined(lip_tables.read_shapes(landmarks))
    sources = _sources(root, output)
    for name, source in sources.items():
        _check_target(output / f"{name}.csv", source, landmarks)

    work = partial(_track_one, tracker=LipTracker(preset, model), mouth=mouth, output=output)
    with one_thread():
        outcomes = parallel.each(work, sources.items(), title="Tracking lips", threads=True)
    done = [outcome for outcome in outcomes if outcome.frames]
    if not done:
        raise InputError(outcomes[0].problem)
    for outcome in outcomes:
        if outcome.problem:
            log.warning("%s", outcome.problem)
    tiles = [o.weakest for o in sorted(done, key=lambda o: o.confidence) if o.weakest]
    summary = (
        f"Found the lips in {sum(o.tracked for o in done):,} of {sum(o.frames for o in done):,} "
        f"frames. Tables for {len(done):,} of {len(outcomes):,} recordings are in {output}."
    )
    if not tiles:
        return summary
    draw_overview(output / _OVERVIEW, tiles[:_SHOWN])
    return f"{summary}\nThe least sure frames, to check by eye: {output / _OVERVIEW}"


def _sources(root: Path, output: Path) -> dict[str, Path]:
    """Return the videos, stills and runs of numbered frames at or under `root`, by name."""
    sources: list[Path] = []
    for found in find_recordings(root, stills=True):
        if found.is_dir() and not _is_one_take(found):
            sources += sorted(p for p in found.glob("[!.]*") if p.suffix.lower() in STILL_SUFFIXES)
        elif found.resolve() != (output / _OVERVIEW).resolve():
            sources.append(found)
    if not sources:
        raise InputError(f"{root} holds no video or still. Give a folder that has some.")
    names = [clip_name(source, root) for source in sources]
    name, count = Counter(name.casefold() for name in names).most_common(1)[0]
    if count > 1:
        first, second, *_ = (s for s, n in zip(sources, names, strict=True) if n.casefold() == name)
        raise InputError(f"{first} and {second} would both give {name}.csv. Rename one.")
    return dict(zip(names, sources, strict=True))


def _is_one_take(folder: Path) -> bool:
    """Tell the frames of a video from portraits that happen to be numbered."""
    paths, pictures = list(numbered_stills(folder).values()), []
    if len(paths) < _SHORTEST_TAKE:
        return False
    try:
        for path in paths[:6]:
            with open_video(path) as still:
                pictures.append(next(iter(still)).luma().astype(np.int16))
    except InputError:
        return False
    changes = [np.abs(a - b).mean() if a.shape == b.shape else 255 for a, b in pairwise(pictures)]
    return bool(np.median(changes) < _CUT)


def _check_target(table: Path, source: Path, landmarks: StrPath | None) -> None:
    if table.parent.resolve() == source.parent.resolve():
        cause = f"{table} would be taken for the label file of {source.name}"
    elif not table.exists():
        return
    elif landmarks is not None and table.samefile(landmarks):
        cause = f"{table} holds your landmarks, and would be overwritten"
    else:
        with table.open("rb") as file:
            if file.readline(1000).strip() == lip_tables.HEADER.encode():
                return
        cause = f"{table} is not a table of contours, and would be overwritten"
    raise InputError(f"{cause}. Choose another folder for the output.")


def _track_one(
    job: tuple[str, Path], tracker: LipTracker, mouth: MouthSettings, output: Path
) -> _Outcome:
    name, source = job
    with tempfile.TemporaryDirectory(prefix="eigenlips-", ignore_cleanup_errors=True) as scratch:
        try:
            return _track_clip(
                import_recording(source, Path(scratch), name, mouth), tracker, output
            )
        except InputError as error:
            problem = str(error)
    try:  # a recording that decodes, but shows no mouth, still has its table
        with open_video(source, fields=mouth.fields) as video:
            zeros = np.zeros(sum(1 for _ in video), np.float32)
    except InputError:
        return _Outcome(problem=problem)
    _write(output, name, np.full((len(zeros), POINTS, 2), np.nan, np.float32), zeros)
    return _Outcome(len(zeros), problem=problem)


def _track_clip(clip: Clip, tracker: LipTracker, output: Path) -> _Outcome:
    contours, confidence = track_clip(clip, tracker)
    in_source = contours @ clip.to_source[:, :, :2].swapaxes(1, 2) + clip.to_source[:, None, :, 2]
    _write(output, clip.name, in_source, confidence)
    found = np.flatnonzero(np.isfinite(contours[:, 0, 0]))
    if not len(found):
        return _Outcome(len(contours), problem=f"{clip.source} shows no lips that can be tracked.")
    frame = found[confidence[found].argmin()]
    caption = f"{confidence[frame]:.2f}  {clip.name[-22:]}  #{frame}"
    weakest = caption, np.array(clip.frames[frame]), contours[frame].copy()
    return _Outcome(len(contours), len(found), weakest=weakest, confidence=confidence[frame])


def _write(
    output: Path, name: str, contours: NDArray[np.float32], confidence: NDArray[np.float32]
) -> None:
    lip_tables.write_confidence(output / "confidence" / f"{name}.tsv", confidence)
    lip_tables.write_contours(output / f"{name}.csv", contours)
