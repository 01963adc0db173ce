"""A folder of recordings to mouth clips with their words, redoing only what changed."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from eigenlips import corpus, files, parallel
from eigenlips.corpus import store as storage
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.media import find_recordings
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

_METHOD = 1


@dataclass(frozen=True)
class LeftOut:
    """A recording that cannot be used."""

    name: str
    source: Path
    reason: str


@dataclass(frozen=True)
class Corpus:
    """What an import made."""

    clips: list[Clip]
    left_out: list[LeftOut]


def _work(job: tuple[Path, Path, str, str, MouthSettings]) -> dict[str, Any]:
    from eigenlips.corpus.cropping import crop_video
    from eigenlips.corpus.video import open_video

    source, store, name, stamp, mouth = job
    record: dict[str, Any] = {"stamp": stamp}
    try:
        with open_video(source) as video:
            crops = ((c, w.to_source(mouth.size), u) for c, w, u in crop_video(video, mouth))
            record["checksum"], _ = storage.save_frames(store, crops)
            record |= {"fps": video.fps, "synthetic": video.comment == "eigenlips synthetic talker"}
    except InputError as error:
        record["reason"] = str(error)
    storage.save_record(store, name, record)
    return record


def import_recordings(
    recordings: files.StrPath,
    store: files.StrPath,
    mouth: MouthSettings = MouthSettings(),  # noqa: B008
    vocabulary: Vocabulary = Vocabulary(),  # noqa: B008
    *,
    labels: Path | None = None,
    need_words: bool = True,
) -> Corpus:
    """Crop the mouth of every recording at or under `recordings` into the folder `store`."""
    root, store = Path(recordings).absolute(), Path(store).absolute()
    jobs = []
    for source in find_recordings(root):
        name = (
            source.stem if source == root else source.relative_to(root).with_suffix("").as_posix()
        )
        stat = source.stat()
        stamp = files.fingerprint(_METHOD, stat.st_size, stat.st_mtime_ns, mouth.model_dump())
        jobs.append((source, store, name, stamp, mouth))
    todo = [job for job in jobs if storage.load_record(store, job[2], job[3]) is None]
    parallel.each(_work, todo, title="Importing", threads=True)
    clips, left_out = [], []
    for source, _, name, stamp, _ in jobs:
        record = storage.load_record(store, name, stamp) or {}
        try:
            if "reason" in record:
                raise InputError(record["reason"])
            fallback = labels / f"{name}.TextGrid" if labels else None
            words = corpus.find_words(source, vocabulary, fallback=fallback)
            if words is None and need_words:
                raise InputError(f"{source} has no label file.")
        except InputError as error:
            left_out.append(LeftOut(name, source, str(error)))
            continue
        talker = name.split("/")[0] if "/" in name else ""
        clip = storage.load_clip(
            store, source, record | {"name": name, "talker": talker, "words": []}
        )
        clips.append(replace(clip, words=words or ()))
    return Corpus(clips, left_out)
