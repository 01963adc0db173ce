"""Lip contours of videos and stills, as a table for each."""

import logging
from collections import Counter
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from eigenlips import parallel
from eigenlips.arguments import as_path
from eigenlips.corpus.media.containers import (
    STILL_SUFFIXES,
    clip_name,
    find_recordings,
    numbered_stills,
)
from eigenlips.corpus.media.video import open_video, work_on_video
from eigenlips.corpus.pixels import one_thread
from eigenlips.corpus.review.marks import Mark, load_marks, mark_of, recording_checksum
from eigenlips.corpus.settings import MouthSettings, is_named
from eigenlips.errors import InputError
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking import tables as lip_tables
from eigenlips.recognition.tracking.overview import draw_overview
from eigenlips.recognition.tracking.shapes import family_model
from eigenlips.recognition.tracking.tracker import LipTracker
from eigenlips.recognition.tracking.video import Snapshot, track_video
from eigenlips.storage.files import StrPath
from eigenlips.storage.outputs import check_replaceable
from eigenlips.study.destinations import check_destination, check_not_labels
from eigenlips.study.folder import study_at

log = logging.getLogger(__name__)

_OVERVIEW = "overview.png"
_SHORTEST_TAKE = 10  # frames
_CUT = 8.0  # the mean change in grey level between two pictures that are not one take


@dataclass(frozen=True)
class _Outcome:
    problems: list[str]
    frames: int = 0
    tracked: int = 0
    least_sure: Snapshot | None = None


def track(
    recordings: StrPath,
    output: StrPath,
    *,
    preset: Preset = "best",
    landmarks: StrPath | None = None,
    face: int | None = None,
) -> str:
    """Find the lips in every frame, and write ``NAME.csv`` for each video or still.

    Parameters
    ----------
    recordings : path
        A video, a still, a folder of them, or a study, whose ``[mouth]`` settings then apply.
    output : path
        The folder for the tables. Each frame's confidence goes to ``confidence/NAME.tsv`` in it,
        and the least sure frames to ``overview.png``.
    preset : {"best", "lucey"}
    landmarks : path, optional
        A table of outer lips, towards whose shape the contours are drawn.
    face : int, optional
        Which face is the talker's, counting from 1 on the left, where several talk.

    Returns
    -------
    str
        A summary.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> print(track("talker", "contours"))
    Found the lips in ... frames. Tables for 1 of 1 recordings are in ...
    """
    root = as_path("recordings", recordings).absolute()
    output = as_path("output", output).absolute()
    mouth = MouthSettings()
    marks: dict[str, Mark] = {}
    if study := study_at(root):
        root, mouth, marks = study.recordings, study.settings.mouth, load_marks(study.marks)
    if face is not None:
        if face < 1:
            raise InputError(f"face is {face}. Count the faces from 1, on the left.")
        mouth = mouth.model_copy(update={"face": face})
    check_destination(output, study)
    model, inputs = None, []
    if landmarks is not None:
        inputs = [as_path("landmarks", landmarks)]
        model = family_model().refined(lip_tables.read_shapes(landmarks))
    sources = {
        name: path
        for name, path in _sources(root, output).items()
        if not (is_named(name, mouth.drop) or mark_of(marks, name).dropped)
    }
    if not sources:
        raise InputError(f"Every recording in {root} is dropped. Change drop under [mouth].")
    for name, source in sources.items():
        _check_table(output / f"{name}.csv", source, inputs)

    alone = len(sources) == 1  # then the progress bar counts frames
    tracker = LipTracker(preset, model)
    work = partial(
        _track_one, tracker=tracker, mouth=mouth, marks=marks, output=output, alone=alone
    )
    with one_thread():
        if alone:
            outcomes = [work(*sources.items())]
        else:
            outcomes = parallel.each(work, sources.items(), title="Tracking lips", threads=True)
    return _report(dict(zip(sources, outcomes, strict=True)), output)


def _report(outcomes: dict[str, _Outcome], output: Path) -> str:
    """Warn of the problems, draw the overview, and return the summary."""
    problems = [problem for outcome in outcomes.values() for problem in outcome.problems]
    done = [outcome for outcome in outcomes.values() if outcome.frames]
    if not done:
        raise InputError(problems[0])
    for problem in problems:
        log.warning("%s", problem)
    summary = (
        f"Found the lips in {sum(o.tracked for o in done):,} of {sum(o.frames for o in done):,} "
        f"frames. Tables for {len(done):,} of {len(outcomes):,} recordings are in {output}."
    )
    snapshots = {name: o.least_sure for name, o in outcomes.items() if o.least_sure}
    if not snapshots:
        return summary
    draw_overview(output / _OVERVIEW, snapshots)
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


def _check_table(table: Path, source: Path, inputs: list[Path]) -> None:
    if table.parent.resolve() == source.parent.resolve():  # a folder of stills too
        raise InputError(
            f"{table} would be taken for the labels of {source.name}. Choose another folder for "
            "the output."
        )
    check_not_labels(table)
    check_replaceable(table, lip_tables.HEADER, "a table of contours", inputs=inputs)


def _track_one(
    job: tuple[str, Path],
    tracker: LipTracker,
    mouth: MouthSettings,
    marks: dict[str, Mark],
    output: Path,
    alone: bool,
) -> _Outcome:
    name, source = job
    mark = mark_of(marks, name)
    if mark.file:
        mark = mark.for_file(recording_checksum(source, {}))
    accepted = "missed" in mark.accepted
    mouth = mouth.of(name, mark)
    work = partial(
        track_video, mouth=mouth, tracker=tracker, accepted=accepted, show_progress=alone
    )
    try:
        lips, least_sure, problems = work_on_video(
            work, source, fields=mouth.fields, still_fps=mouth.still_fps, threads=parallel.cores()
        )
    except InputError as error:
        return _Outcome([str(error)])
    lip_tables.write_confidence(output / "confidence" / f"{name}.tsv", lips.confidence)
    lip_tables.write_contours(output / f"{name}.csv", lips)
    return _Outcome(problems, len(lips.found), int(lips.found.sum()), least_sure)
