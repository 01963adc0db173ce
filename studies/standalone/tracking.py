"""Lip contours of videos and stills, as a table for each."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.media.containers import (
    STILL_SUFFIXES,
    clip_name,
    find_recordings,
    numbered_stills,
)
from eigenlips.corpus.media.video import open_video
from eigenlips.corpus.mouth.extraction import one_thread
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking import tables as lip_tables
from eigenlips.recognition.tracking.overview import draw_overview
from eigenlips.recognition.tracking.shapes import family_model
from eigenlips.recognition.tracking.tracker import LipTracker
from eigenlips.recognition.tracking.video import Snapshot, track_video
from eigenlips.study.folder import study_at

log = logging.getLogger(__name__)

_OVERVIEW = "overview.png"
_SHORTEST_TAKE = 10  # frames
_CUT = 8.0  # the mean change in grey level between two pictures that are not one take


@dataclass(frozen=True)
class _Outcome:
    problem: str
    frames: int = 0
    tracked: int = 0
    least_sure: Snapshot | None = None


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
    if study := study_at(root):
        root, mouth = study.recordings, study.settings.mouth
    model = family_model()
    if landmarks is not None:
        model = model.refined(lip_tables.read_shapes(landmarks))
    sources = _sources(root, output)
    for name, source in sources.items():
        _check_target(output / f"{name}.csv", source, landmarks)

    alone = len(sources) == 1  # then the progress bar counts frames
    tracker = LipTracker(preset, model)
    work = partial(_track_one, tracker=tracker, mouth=mouth, output=output, alone=alone)
    with one_thread():
        if alone:
            outcomes = [work(*sources.items())]
        else:
            outcomes = parallel.each(work, sources.items(), title="Tracking lips", threads=True)
    done = [outcome for outcome in outcomes if outcome.frames]
    if not done:
        raise InputError(outcomes[0].problem)
    for outcome in outcomes:
        if outcome.problem:
            log.warning("%s", outcome.problem)
    examples = {n: o.least_sure for n, o in zip(sources, outcomes, strict=True) if o.least_sure}
    summary = (
        f"Found the lips in {sum(o.tracked for o in done):,} of {sum(o.frames for o in done):,} "
        f"frames. Tables for {len(done):,} of {len(outcomes):,} recordings are in {output}."
    )
    if not examples:
        return summary
    draw_overview(output / _OVERVIEW, examples)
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
    job: tuple[str, Path], tracker: LipTracker, mouth: MouthSettings, output: Path, alone: bool
) -> _Outcome:
    name, source = job
    try:
        with open_video(
            source, fields=mouth.fields, still_fps=mouth.still_fps, threads=parallel.cores()
        ) as video:
            found = track_video(video, mouth.of(name), tracker, show_progress=alone)
    except InputError as error:
        return _Outcome(str(error))
    lip_tables.write_confidence(output / "confidence" / f"{name}.tsv", found.confidence)
    lip_tables.write_contours(output / f"{name}.csv", found.contours)
    tracked = int(np.isfinite(found.contours[:, 0, 0]).sum())
    return _Outcome(found.problem, len(found.contours), tracked, found.least_sure)
