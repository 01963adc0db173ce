"""An import's work on each recording: what is due, doing it, and the clip that comes of it."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from eigenlips import parallel
from eigenlips.corpus import store as storage
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.labels.listing import Sidecars
from eigenlips.corpus.labels.sidecars import explain_no_words, labelled_words, part_at_first_frame
from eigenlips.corpus.labels.words import UntimedWordsError
from eigenlips.corpus.media.containers import landmarks_file, open_media, talker_of
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.storage import files, listings
from eigenlips.vocabulary import Vocabulary

_METHOD = 8  # raised whenever the same file and settings would give another clip or other words
_BATCH_BYTES = 2_000_000  # of recordings in one task
_FILE_BYTES = 100_000  # of video, which cost as much as finding one talker
_POOL_BYTES = 20_000_000  # of recordings, from which worker processes repay their start


@dataclass(frozen=True)
class Job:
    """One recording to import.

    Attributes
    ----------
    name : str
    source : Path
    sidecars : Sidecars
    folder, store : Path
        The folders of all the recordings, and of their clips.
    mouth : MouthSettings
        This recording's own.
    vocabulary : Vocabulary
    fallback : Path or None
        The TextGrid to read if no file beside the recording has word times.
    need_words : bool
    listing, stamps, size
        As `list_inputs` gives them.
    whole : bool
        Whether to take the whole frame, as for the talker's other recordings.
    """

    name: str
    source: Path
    sidecars: Sidecars
    folder: Path
    store: Path
    mouth: MouthSettings
    vocabulary: Vocabulary
    fallback: Path | None
    need_words: bool
    listing: listings.Listing
    stamps: Mapping[str, str]
    size: int
    whole: bool = False


def list_inputs(
    own: listings.Listing,
    sidecars: Sidecars,
    fallback: Path | None,
    mouth: MouthSettings,
    vocabulary: Vocabulary,
    known: listings.Listing,
) -> tuple[listings.Listing, dict[str, str], int]:
    """Return the listing of a recording's files, the stamps of what it gives, and its size.

    `own` lists the video alone, or the stills.
    """
    source, beside = sidecars.recording, sidecars.recording.parent
    tables = [landmarks_file(source, mouth.landmarks)] if mouth.landmarks else []
    for_picture = own | listings.take(beside, tables, known)
    for_words = own | listings.take(beside, sidecars.paths, known)
    aligned = files.sha256(fallback) if fallback and fallback.is_file() else ""
    stamps = {
        "picture": files.fingerprint(
            _METHOD, listings.checksums(for_picture), mouth.model_dump_json(exclude_defaults=True)
        ),
        "words": files.fingerprint(
            _METHOD,
            listings.checksums(for_words),
            aligned,
            vocabulary.model_dump_json(exclude_defaults=True),
        ),
    }
    return for_picture | for_words, stamps, _FILE_BYTES + sum(size for size, _, _ in own.values())


def do_jobs(jobs: list[Job], records: dict[str, storage.Record]) -> dict[str, storage.Record]:
    """Do whatever is due, and return the recordings' `records` as they are afterwards."""
    records = records | _run([job for job in jobs if _due(job, records[job.name])])
    return records | _run(_framed_otherwise(jobs, records))


def clip_of(job: Job, record: storage.Record) -> Clip:
    """Return the clip of a job that is done, or raise an `InputError` that says why it has none."""
    words, picture = record["words"].get("words"), record["picture"]
    if "reason" in record["words"]:
        raise InputError(record["words"]["reason"])
    if words is None and job.need_words:
        reason = record["words"].get("untimed") or explain_no_words(job.sidecars, job.vocabulary)
        raise InputError(_from_folder(job, reason))
    if "reason" in picture:
        raise InputError(picture["reason"])
    facts = {**picture, "name": job.name, "talker": talker_of(job.name), "words": words or ()}
    clip = storage.load_clip(job.store, job.source, facts, job.mouth)
    seconds = len(clip.usable) / clip.fps
    if sum(word.start >= seconds for word in clip.words) > len(clip.words) / 2:
        shown = job.source.relative_to(job.folder)
        raise InputError(
            f"{shown} lasts {seconds:.1f} s, and its labels run to {clip.words[-1].end:.1f} s. "
            "Check that they are this take's, in the right unit, and that the video is whole."
        )
    return clip


def _due(job: Job, record: storage.Record) -> bool:
    if record["words"].get("stamp") != job.stamps["words"]:
        return True
    return _wanted(job, record) and record["picture"].get("stamp") != job.stamps["picture"]


def _wanted(job: Job, record: storage.Record) -> bool:
    """Whether the words are such that the video is worth decoding."""
    words = record["words"]
    return "reason" not in words and (words.get("words") is not None or not job.need_words)


def _framed_otherwise(jobs: list[Job], records: Mapping[str, storage.Record]) -> list[Job]:
    """Return the jobs to do again, so that a talker's cropped footage has one framing.

    If most of a talker's recordings of one size are cropped to the mouth, all are taken whole.
    """
    groups = defaultdict(list)
    for job in jobs:
        picture = records[job.name]["picture"]
        if "size" in picture and job.mouth.is_automatic:
            groups[talker_of(job.name), tuple(picture["size"])].append((job, picture))
    again = []
    for group in groups.values():
        mostly = sum(picture.get("cropped", False) for _, picture in group) > len(group) / 2
        for job, picture in group:
            whole = mostly and not picture.get("cropped") and not picture.get("has_face")
            if whole != picture["whole"]:
                again.append(replace(job, whole=whole))
    return again


def _run(jobs: list[Job]) -> dict[str, storage.Record]:
    """Do the jobs in batches, the largest first. Spare cores help to decode."""
    if not jobs:
        return {}
    from eigenlips.corpus.pixels import one_thread

    total, cores = sum(job.size for job in jobs), parallel.cores()
    batches: list[list[Job]] = []
    for job in sorted(jobs, key=lambda job: -job.size):
        if not batches or sum(j.size for j in batches[-1]) >= min(_BATCH_BYTES, total / cores / 8):
            batches.append([])
        batches[-1].append(job)
    alone = len(batches) == 1
    work = partial(_run_batch, threads=cores // len(batches) or 1, alone=alone)
    with one_thread():
        done = parallel.each(
            work, batches, title=None if alone else "Importing", threads=total < _POOL_BYTES
        )
    return {name: record for batch in done for name, record in batch.items()}


def _run_batch(jobs: list[Job], threads: int, alone: bool) -> dict[str, storage.Record]:
    from eigenlips.corpus.pixels import one_thread

    records = {}
    for job in jobs:
        record = records[job.name] = storage.load_record(job.store, job.name)
        record["files"] = dict(job.listing)
        if record["words"].get("stamp") != job.stamps["words"]:
            record["words"] = _words(job)
        picture = record["picture"]
        if (picture.get("stamp"), picture.get("whole")) != (job.stamps["picture"], job.whole):
            storage.view_file(job.store, job.name).unlink(missing_ok=True)
            with one_thread():
                record["picture"] = _picture(job, threads, alone) if _wanted(job, record) else {}
        storage.save_record(job.store, job.name, record)
    return records


def _words(job: Job) -> dict[str, Any]:
    with _noting_failure(job, "words") as facts:
        try:
            words = labelled_words(job.source, job.vocabulary, job.fallback, job.sidecars)
        except UntimedWordsError as error:
            facts["untimed"], words = _from_folder(job, str(error)), None
        if words:
            words, too_early = part_at_first_frame(words)
            facts["too_early"] = [[w.text, w.start, w.end] for w in too_early]
        facts["words"] = None if words is None else [[w.text, w.start, w.end] for w in words]
        if words is None and job.need_words and not job.source.is_dir():
            with open_media(job.source):  # that it is no video at all is the better reason
                pass
    return facts


def _picture(job: Job, threads: int, alone: bool) -> dict[str, Any]:
    from eigenlips.corpus.mouth.extraction import extract_clip

    with _noting_failure(job, "picture") as facts:
        view = storage.view_file(job.store, job.name)
        facts["whole"], mouth = job.whole, job.mouth
        if job.whole:
            size = storage.load_record(job.store, job.name)["picture"]["size"]
            mouth = mouth.model_copy(update={"window": (0, 0, *size)})
        extract_clip(job.source, view, mouth, facts, threads=threads, show_progress=alone)
    return facts


@contextmanager
def _noting_failure(job: Job, part: str) -> Iterator[dict[str, Any]]:
    """Yield facts to fill in. A fault in the recording becomes their reason, and stops nothing."""
    facts: dict[str, Any] = {"stamp": job.stamps[part]}
    try:
        yield facts
    except InputError as error:
        facts["reason"] = _from_folder(job, str(error))
        if isinstance(error.__cause__, PermissionError | FileNotFoundError):
            facts["stamp"] = ""  # it may be mended with no change to the file
    except Exception as error:
        if isinstance(error, OSError) and part == "picture":  # such as a full disk
            raise
        facts["reason"] = f"{job.source.name} could not be imported ({error!r}). Check the file."
        facts["stamp"] = ""


def _from_folder(job: Job, message: str) -> str:
    """Name the files in a message from the recordings' folder, so that it holds after a move."""
    return message.replace(f"{job.folder}{os.sep}", "")
