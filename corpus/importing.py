"""A folder of recordings to mouth clips with their words, redoing only what changed."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from typing import Any

from eigenlips import files, parallel
from eigenlips.corpus import store as storage
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.labels.sidecars import find_words, label_files
from eigenlips.corpus.media.containers import clip_name, find_recordings, landmarks_file, open_media
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

_METHOD = 5  # raised whenever the same file and settings would give another clip or other words
_BATCH_BYTES = 2_000_000  # of recordings in one task
_FILE_BYTES = 100_000  # of video, which cost as much as finding one talker
_MOST_THREADS = 16  # FFmpeg's advice for one decoder; each holds a frame
_POOL_BYTES = 20_000_000  # of recordings, from which worker processes repay their start
_AUTOMATIC, _DIGITS = MouthSettings(), Vocabulary()


@dataclass(frozen=True)
class LeftOut:
    """A recording that cannot be used."""

    name: str
    source: Path
    reason: str
    """The cause and the fix."""


@dataclass(frozen=True)
class Corpus:
    """What an import made."""

    clips: list[Clip]
    left_out: list[LeftOut]
    facts: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    """By name, for the contact sheet: the frame's size, the way the mouth was found, and doubts."""

    def require_clips(self, hint: str) -> None:
        """Raise the reasons, if every recording was left out."""
        if not self.clips:
            reasons = [left.reason for left in self.left_out]
            more = [f"... and {len(reasons) - 3} more."] if len(reasons) > 3 else []
            raise InputError(
                "\n".join([f"No recording can be used. {hint}".strip(), *reasons[:3], *more])
            )


@dataclass(frozen=True)
class _Job:
    name: str
    source: Path
    folder: Path
    """The folder from which messages name files, so that they still hold after it is moved."""
    store: Path
    mouth: MouthSettings
    vocabulary: Vocabulary
    fallback: Path | None
    need_words: bool
    stamps: Mapping[str, str]
    size: int


def import_recordings(
    recordings: files.StrPath,
    store: files.StrPath,
    mouth: MouthSettings = _AUTOMATIC,
    vocabulary: Vocabulary = _DIGITS,
    *,
    labels: Path | None = None,
    need_words: bool = True,
) -> Corpus:
    """Crop the mouth, and read the words, of every recording at or under `recordings`.

    The folder `store` keeps the results, so that only new and changed files cost any work; what
    it holds of other recordings is deleted. A recording with no label file beside it takes
    ``<labels>/<its name>.TextGrid``, and failing that is left out if `need_words`.
    """
    root, store = Path(recordings).absolute(), Path(store).absolute()
    sources = find_recordings(root)
    if not sources:
        raise InputError(
            f"{root} holds no recordings. Put videos (.mp4, .mov, .avi, .mts and so on) or "
            "folders of numbered stills in it, or name another folder."
        )
    jobs: dict[str, _Job] = {}
    left_out = []
    for source in sources:
        name = clip_name(source, root)
        if name in jobs:
            reason = (
                f"{source.name} has the name of {jobs[name].source.name}. Rename or remove one."
            )
            left_out.append(LeftOut(name + source.suffix, source, reason))
        else:
            jobs[name] = _job(name, source, root, store, mouth, vocabulary, labels, need_words)
    _check_patterns(mouth, jobs, root)
    records = {name: storage.load_record(store, name) for name in jobs}
    records |= _run([job for job in jobs.values() if _due(job, records[job.name])])
    storage.sweep(store, records)

    clips = []
    for name, job in jobs.items():
        try:
            clips.append(_clip(job, records[name]))
        except InputError as error:
            left_out.append(LeftOut(name, job.source, str(error)))
    return Corpus(clips, left_out, {name: record["picture"] for name, record in records.items()})


def _check_patterns(mouth: MouthSettings, names: Iterable[str], root: Path) -> None:
    for pattern in mouth.recordings or ():
        if not any(name == pattern or fnmatchcase(name, pattern) for name in names):
            logging.getLogger(__name__).warning(
                '[mouth.recordings."%s"] fits no recording in %s. A name has no suffix, and "/" '
                "between folders.",
                pattern,
                root,
            )


def _job(
    name: str,
    source: Path,
    root: Path,
    store: Path,
    mouth: MouthSettings,
    vocabulary: Vocabulary,
    labels: Path | None,
    need_words: bool,
) -> _Job:
    mouth = mouth.of(name)
    fallback = labels.absolute() / f"{name}.TextGrid" if labels else None
    own = _states(sorted(source.iterdir()) if source.is_dir() else [source])
    tables = _states([landmarks_file(source, mouth.landmarks)] if mouth.landmarks else [])
    sidecars = _states([*label_files(source), *([fallback] if fallback else [])])
    stamps = {
        "picture": files.fingerprint(_METHOD, own, tables, mouth.model_dump_json()),
        "words": files.fingerprint(_METHOD, own, sidecars, vocabulary.model_dump_json()),
    }
    folder = root.parent if source == root else root
    size = _FILE_BYTES + sum(size for _, size, _ in own)
    return _Job(name, source, folder, store, mouth, vocabulary, fallback, need_words, stamps, size)


def _states(paths: list[Path]) -> list[tuple[str, int, int]]:
    stats = ((path.name, path.stat()) for path in paths if path.exists())
    return [(name, stat.st_size, stat.st_mtime_ns) for name, stat in stats]


def _due(job: _Job, record: storage.Record) -> bool:
    if record["words"].get("stamp") != job.stamps["words"]:
        return True
    return _wanted(job, record) and record["picture"].get("stamp") != job.stamps["picture"]


def _wanted(job: _Job, record: storage.Record) -> bool:
    """Whether the words are such that the video is worth decoding."""
    words = record["words"]
    return "reason" not in words and (words.get("words") is not None or not job.need_words)


def _run(jobs: list[_Job]) -> dict[str, storage.Record]:
    """Do the jobs in batches, the largest first. Spare cores help to decode."""
    if not jobs:
        return {}
    from eigenlips.corpus.mouth.extraction import one_thread

    total, cores = sum(job.size for job in jobs), parallel.cores()
    batches: list[list[_Job]] = []
    for job in sorted(jobs, key=lambda job: -job.size):
        if not batches or sum(j.size for j in batches[-1]) >= min(_BATCH_BYTES, total / cores / 8):
            batches.append([])
        batches[-1].append(job)
    alone = len(batches) == 1
    work = partial(_run_batch, threads=min(cores // len(batches) or 1, _MOST_THREADS), alone=alone)
    with one_thread():
        done = parallel.each(
            work, batches, title=None if alone else "Importing", threads=total < _POOL_BYTES
        )
    return {name: record for batch in done for name, record in batch.items()}


def _run_batch(jobs: list[_Job], threads: int, alone: bool) -> dict[str, storage.Record]:
    from eigenlips.corpus.mouth.extraction import one_thread

    records = {}
    for job in jobs:
        record = records[job.name] = storage.load_record(job.store, job.name)
        if record["words"].get("stamp") != job.stamps["words"]:
            record["words"] = _words(job)
        if record["picture"].get("stamp") != job.stamps["picture"]:
            storage.view_file(job.store, job.name).unlink(missing_ok=True)
            with one_thread():
                record["picture"] = _picture(job, threads, alone) if _wanted(job, record) else {}
        storage.save_record(job.store, job.name, record)
    return records


def _words(job: _Job) -> dict[str, Any]:
    with _noting_failure(job, "words") as facts:
        words = find_words(job.source, job.vocabulary, fallback=job.fallback)
        facts["words"] = None if words is None else [[w.text, w.start, w.end] for w in words]
        if words is None and job.need_words and not job.source.is_dir():
            with open_media(job.source):  # that it is no video at all is the better reason
                pass
    return facts


def _picture(job: _Job, threads: int, alone: bool) -> dict[str, Any]:
    from eigenlips.corpus.mouth.extraction import extract_clip

    with _noting_failure(job, "picture") as facts:
        view = storage.view_file(job.store, job.name)
        extract_clip(job.source, view, job.mouth, facts, threads=threads, show_progress=alone)
    return facts


@contextmanager
def _noting_failure(job: _Job, part: str) -> Iterator[dict[str, Any]]:
    """Yield facts to fill in. A fault in the recording becomes their reason, and stops nothing."""
    facts: dict[str, Any] = {"stamp": job.stamps[part]}
    try:
        yield facts
    except InputError as error:
        facts["reason"] = str(error).replace(f"{job.folder}{os.sep}", "")
        if isinstance(error.__cause__, PermissionError | FileNotFoundError):
            facts["stamp"] = ""  # it may be mended with no change to the file
    except Exception as error:
        if isinstance(error, OSError) and part == "picture":  # such as a full disk
            raise
        facts["reason"] = f"{job.source.name} could not be imported ({error!r}). Check the file."
        facts["stamp"] = ""


def _clip(job: _Job, record: storage.Record) -> Clip:
    words, picture = record["words"].get("words"), record["picture"]
    shown = job.source.relative_to(job.folder)
    if "reason" in record["words"]:
        raise InputError(record["words"]["reason"])
    if words is None and job.need_words:
        stem = job.name.rpartition("/")[2]
        raise InputError(
            f"{shown} has no labels. Put its word times beside it as {stem}.TextGrid, .txt, .lab, "
            f".align or .csv (start,end,word). In a study, the list that was read will do, as "
            f"{stem}.txt."
        )
    if "reason" in picture:
        raise InputError(picture["reason"])
    talker = job.name.partition("/")[0] if "/" in job.name else ""
    facts = {**picture, "name": job.name, "talker": talker, "words": words or ()}
    clip = storage.load_clip(job.store, job.source, facts, job.mouth)
    seconds = len(clip.usable) / clip.fps
    if sum(word.start >= seconds for word in clip.words) > len(clip.words) / 2:
        raise InputError(
            f"{shown} lasts {seconds:.1f} s, and its labels run to {clip.words[-1].end:.1f} s. "
            "Check that they are this take's, in the right unit, and that the video is whole."
        )
    return clip
