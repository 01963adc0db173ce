"""A folder of recordings to mouth clips with their words, redoing only what changed."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from eigenlips import parallel
from eigenlips.corpus import store as storage
from eigenlips.corpus.clips import Clip, Clips, find_copies
from eigenlips.corpus.doubts import Doubt, copy_doubt, find_doubts, why_held
from eigenlips.corpus.labels.listing import Sidecars, find_sidecars
from eigenlips.corpus.labels.sidecars import explain_no_words, find_words
from eigenlips.corpus.labels.words import UntimedWordsError
from eigenlips.corpus.media.containers import clip_name, find_recordings, landmarks_file, open_media
from eigenlips.corpus.settings import MouthSettings, is_named
from eigenlips.errors import InputError
from eigenlips.storage import files, listings
from eigenlips.vocabulary import Vocabulary

_METHOD = 7  # raised whenever the same file and settings would give another clip or other words
_BATCH_BYTES = 2_000_000  # of recordings in one task
_FILE_BYTES = 100_000  # of video, which cost as much as finding one talker
_MOST_THREADS = 16  # FFmpeg's advice for one decoder; each holds a frame
_POOL_BYTES = 20_000_000  # of recordings, from which worker processes repay their start
_AUTOMATIC, _DIGITS = MouthSettings(), Vocabulary()


@dataclass(frozen=True)
class LeftOut:
    """A recording that is not used.

    Attributes
    ----------
    name : str
    source : Path
    reason : str
        The cause and the fix.
    """

    name: str
    source: Path
    reason: str


@dataclass(frozen=True)
class Corpus:
    """What an import made.

    Attributes
    ----------
    clips : list of Clip
        Those that may be used.
    left_out : list of LeftOut
        Every other recording: it failed, was dropped, or is held back.
    held : list of Clip
        The clips that wait for ``[mouth] accept``, to be looked at.
    doubts : dict of str to list of Doubt
        By name, for each clip that has any, whether it is held back or not.
    facts : dict of str to dict
        By name, for the contact sheet: the frame's size, the way the mouth was found, and so on.
    """

    clips: list[Clip]
    left_out: list[LeftOut]
    held: list[Clip] = field(default_factory=list)
    doubts: dict[str, list[Doubt]] = field(default_factory=dict)
    facts: dict[str, dict[str, Any]] = field(default_factory=dict)

    def require_clips(self, hint: str) -> None:
        """Raise an `InputError` with the reasons, if every recording was left out.

        Parameters
        ----------
        hint : str
            A sentence on where to look.
        """
        if self.clips:
            return
        lines = [f"No recording can be used. {hint}".strip()]
        lines += [left.reason for left in self.left_out[:3]]
        if len(self.left_out) > 3:
            lines.append(f"... and {len(self.left_out) - 3} more.")
        raise InputError("\n".join(lines))

    def __repr__(self) -> str:
        return (
            f"<Corpus: {len(self.clips)} clips, {len(self.left_out)} left out "
            f"({len(self.held)} of them held back)>"
        )


@dataclass(frozen=True)
class _Job:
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
    whole: bool = False  # whether to take the whole frame, as for the talker's other recordings


def import_recordings(
    recordings: files.StrPath,
    store: files.StrPath,
    mouth: MouthSettings = _AUTOMATIC,
    vocabulary: Vocabulary = _DIGITS,
    *,
    labels: Path | None = None,
    need_words: bool = True,
) -> Corpus:
    """Crop the mouth, and read the words, of some recordings.

    Parameters
    ----------
    recordings : path
        A recording, or a folder with recordings at any depth.
    store : path
        The folder that keeps the results, so that only new and changed files cost any work. What
        it holds of other recordings is deleted.
    mouth : MouthSettings
        How to crop, and which recordings to accept or drop.
    vocabulary : Vocabulary
        Spells the labels' words.
    labels : Path, optional
        A recording with no label file beside it takes ``<labels>/<its name>.TextGrid``.
    need_words : bool
        Whether a recording with no labels is left out.

    Returns
    -------
    Corpus
        A recording whose window missed, whose mouth is covered, or that cuts to another person is
        not among its clips unless ``mouth.accept`` names it.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=2)
    >>> import_recordings("talker", "clips", MouthSettings(drop=["triple002"]))
    <Corpus: 1 clips, 1 left out (0 of them held back)>
    """
    root, store = Path(recordings).absolute(), Path(store).absolute()
    sources, left_out = _name_recordings(root)
    _check_patterns(mouth, sources, root)
    records = {name: storage.load_record(store, name) for name in sources}
    folder = root.parent if root in sources.values() else root
    sidecars = find_sidecars(sources.values())
    jobs = []
    for name, source in sources.items():
        if is_named(name, mouth.drop):
            left_out.append(LeftOut(name, source, f"{name} is dropped, by drop under [mouth]."))
            continue
        own = mouth.of(name)
        fallback = labels.absolute() / f"{name}.TextGrid" if labels else None
        inputs = _inputs(sidecars[source], fallback, own, vocabulary, records[name]["files"])
        jobs.append(
            _Job(
                name,
                source,
                sidecars[source],
                folder,
                store,
                own,
                vocabulary,
                fallback,
                need_words,
                *inputs,
            )
        )
    records |= _run([job for job in jobs if _due(job, records[job.name])])
    records |= _run(_framed_otherwise(jobs, records))
    storage.sweep(store, records)

    clips = []
    for job in jobs:
        try:
            clips.append(_clip(job, records[job.name]))
        except InputError as error:
            left_out.append(LeftOut(job.name, job.source, str(error)))
    facts = {job.name: records[job.name]["picture"] for job in jobs}
    return _reviewed(clips, left_out, facts, mouth, vocabulary.words)


def _name_recordings(root: Path) -> tuple[dict[str, Path], list[LeftOut]]:
    """Return the recordings by name, and those whose name another has taken."""
    sources: dict[str, Path] = {}
    left_out = []
    for source in find_recordings(root):
        name = clip_name(source, root)
        if name in sources:
            reason = f"{source.name} has the name of {sources[name].name}. Rename or remove one."
            left_out.append(LeftOut(name + source.suffix, source, reason))
        else:
            sources[name] = source
    if not sources:
        raise InputError(
            f"{root} holds no recordings. Put videos (.mp4, .mov, .avi, .mts and so on) or "
            "folders of numbered stills in it, or name another folder."
        )
    return sources, left_out


def _check_patterns(mouth: MouthSettings, names: Collection[str], root: Path) -> None:
    for setting in ("recordings", "accept", "drop"):
        for pattern in getattr(mouth, setting) or ():
            if pattern not in names and not any(is_named(name, [pattern]) for name in names):
                logging.getLogger(__name__).warning(
                    '"%s" in [mouth] %s fits no recording in %s. A name has no suffix, and "/" '
                    "between folders.",
                    pattern,
                    setting,
                    root,
                )


def _inputs(
    sidecars: Sidecars,
    fallback: Path | None,
    mouth: MouthSettings,
    vocabulary: Vocabulary,
    known: listings.Listing,
) -> tuple[listings.Listing, dict[str, str], int]:
    """Return the listing of a recording's files, the stamps of what it gives, and its size."""
    source, beside = sidecars.recording, sidecars.recording.parent
    own = listings.take(beside, [source], known)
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


def _reviewed(
    clips: list[Clip],
    left_out: list[LeftOut],
    facts: dict[str, dict[str, Any]],
    mouth: MouthSettings,
    vocabulary: Collection[str],
) -> Corpus:
    """Raise the doubts, and hold back each clip that has a grave one and is not accepted."""
    from eigenlips.corpus.copies import mark_copies

    doubts = {clip.name: find_doubts(clip, facts[clip.name], vocabulary) for clip in clips}
    used, held = Clips(), Clips()
    for clip in clips:
        grave = any(doubt.holds for doubt in doubts[clip.name])
        if grave and not is_named(clip.name, mouth.accept):
            held.append(clip)
        else:
            used.append(clip)
    used = Clips(mark_copies(used))
    for name, original in find_copies(used).items():
        doubts[name].append(copy_doubt(original))
    waiting = [LeftOut(c.name, c.source, why_held(c.name, doubts[c.name])) for c in held]
    doubts = {name: raised for name, raised in doubts.items() if raised}
    return Corpus(used, waiting + left_out, held, doubts, facts)


def _due(job: _Job, record: storage.Record) -> bool:
    if record["words"].get("stamp") != job.stamps["words"]:
        return True
    return _wanted(job, record) and record["picture"].get("stamp") != job.stamps["picture"]


def _wanted(job: _Job, record: storage.Record) -> bool:
    """Whether the words are such that the video is worth decoding."""
    words = record["words"]
    return "reason" not in words and (words.get("words") is not None or not job.need_words)


def _framed_otherwise(jobs: list[_Job], records: Mapping[str, storage.Record]) -> list[_Job]:
    """Return the jobs to do again, so that a talker's cropped footage has one framing.

    If most of a talker's recordings of one size are cropped to the mouth, all are taken whole.
    """
    groups = defaultdict(list)
    for job in jobs:
        picture = records[job.name]["picture"]
        if "size" in picture and job.mouth.is_automatic:
            groups[_talker(job.name), tuple(picture["size"])].append((job, picture))
    again = []
    for group in groups.values():
        mostly = sum(picture.get("cropped", False) for _, picture in group) > len(group) / 2
        for job, picture in group:
            whole = mostly and not picture.get("cropped") and not picture.get("has_face")
            if whole != picture["whole"]:
                again.append(replace(job, whole=whole))
    return again


def _talker(name: str) -> str:
    return name.partition("/")[0] if "/" in name else ""


def _run(jobs: list[_Job]) -> dict[str, storage.Record]:
    """Do the jobs in batches, the largest first. Spare cores help to decode."""
    if not jobs:
        return {}
    from eigenlips.corpus.windows import one_thread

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
    from eigenlips.corpus.windows import one_thread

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


def _words(job: _Job) -> dict[str, Any]:
    with _noting_failure(job, "words") as facts:
        try:
            words = find_words(
                job.source, job.vocabulary, fallback=job.fallback, sidecars=job.sidecars
            )
        except UntimedWordsError as error:
            facts["untimed"], words = _from_folder(job, str(error)), None
        facts["words"] = None if words is None else [[w.text, w.start, w.end] for w in words]
        if words is None and job.need_words and not job.source.is_dir():
            with open_media(job.source):  # that it is no video at all is the better reason
                pass
    return facts


def _picture(job: _Job, threads: int, alone: bool) -> dict[str, Any]:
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
def _noting_failure(job: _Job, part: str) -> Iterator[dict[str, Any]]:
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


def _from_folder(job: _Job, message: str) -> str:
    """Name the files in a message from the recordings' folder, so that it holds after a move."""
    return message.replace(f"{job.folder}{os.sep}", "")


def _clip(job: _Job, record: storage.Record) -> Clip:
    words, picture = record["words"].get("words"), record["picture"]
    shown = job.source.relative_to(job.folder)
    if "reason" in record["words"]:
        raise InputError(record["words"]["reason"])
    if words is None and job.need_words:
        reason = record["words"].get("untimed") or explain_no_words(job.sidecars, job.vocabulary)
        raise InputError(_from_folder(job, reason))
    if "reason" in picture:
        raise InputError(picture["reason"])
    facts = {**picture, "name": job.name, "talker": _talker(job.name), "words": words or ()}
    clip = storage.load_clip(job.store, job.source, facts, job.mouth)
    seconds = len(clip.usable) / clip.fps
    if sum(word.start >= seconds for word in clip.words) > len(clip.words) / 2:
        raise InputError(
            f"{shown} lasts {seconds:.1f} s, and its labels run to {clip.words[-1].end:.1f} s. "
            "Check that they are this take's, in the right unit, and that the video is whole."
        )
    return clip
