"""The import step: a study's recordings to mouth clips with their words."""

import gc
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenlips.corpus.clips import Clip, Clips
from eigenlips.corpus.importing import Corpus, LeftOut, import_recordings
from eigenlips.corpus.review.marks import load_marks
from eigenlips.corpus.settings import MouthSettings, Place
from eigenlips.corpus.store import copy_clip, describe_clip, is_intact, load_clip
from eigenlips.errors import InputError
from eigenlips.storage import files, listings
from eigenlips.storage.tables import read_rows
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.stamps import is_frozen, load_stamp

_KIND, _VERSION = "clip-index", 1


@contextmanager
def _fewer_full_collections() -> Iterator[None]:
    """Have Python search all its objects for garbage a tenth as often.

    An import keeps a hundred for each recording, and the searches took a fifth of its time.
    """
    young, middle, old = gc.get_threshold()
    gc.set_threshold(young, middle, 10 * old)
    try:
        yield
    finally:
        gc.set_threshold(young, middle, old)


@_fewer_full_collections()
def import_study(study: Study) -> str:
    """Find the mouths and the words, and write the contact sheet and the list of those left out."""
    from eigenlips.corpus.review.contact_sheet import write_contact_sheet
    from eigenlips.study.steps.aligning import align_study

    if is_frozen(study):
        return _restore_clips(study)
    marks = load_marks(study.marks)
    unaligned = align_study(study)
    settings = study.settings
    corpus = import_recordings(
        study.recordings,
        study.clips,
        settings.mouth,
        settings.vocabulary,
        labels=study.labels,
        marks=marks,
    )
    left_out = [
        left if corpus.facts.get(left.name, {}).get("dropped") else _explained(left, unaligned)
        for left in corpus.left_out
    ]
    corpus = replace(corpus, left_out=left_out)
    words = settings.vocabulary.words
    sheet = write_contact_sheet(corpus, study.clips, study.import_results, words, settings.mouth)
    if not corpus.clips:
        study.clip_index.unlink(missing_ok=True)
        corpus.require_clips(f"See them with `eigenlips review STUDY`, or in {sheet}.")
    depth = len(study.recordings.parts)
    entries = [_index_entry(clip, depth, settings.mouth) for clip in corpus.clips]
    files.save_json(study.clip_index, _KIND, _VERSION, {"clips": entries}, compact=True)
    return _summary(corpus, words, sheet.relative_to(study.root))


def _index_entry(clip: Clip, depth: int, mouth: MouthSettings) -> dict[str, Any]:
    """Describe a clip, whose recording's path is given from `depth` folders down.

    A marked place goes in too, so that the clip does not rest on the marks.
    """
    entry = describe_clip(clip) | {"source": "/".join(clip.source.parts[depth:]) or "."}
    if clip.mouth != mouth.of(clip.name):
        entry["place"] = clip.mouth.model_dump(include=set(Place.model_fields), exclude_none=True)
    return entry


def _mouth_of(entry: Mapping[str, Any], mouth: MouthSettings) -> MouthSettings:
    return mouth.of(entry["name"], Place(**entry["place"]) if "place" in entry else None)


def _explained(left: LeftOut, unaligned: Mapping[str, str]) -> LeftOut:
    """Give the aligner's reason, for a recording that has no labels because it failed."""
    return replace(left, reason=unaligned.get(left.name, left.reason))


def _summary(corpus: Corpus, words: Collection[str], sheet: Path) -> str:
    clips = corpus.clips
    recordings = "1 recording" if len(clips) == 1 else f"{len(clips)} recordings"
    if all(clip.synthetic for clip in clips):
        recordings += " of a synthetic talker"
    tokens = sum(word.text in words for clip in clips for word in clip.words)
    doubtful = {}
    for clip in clips:
        accepted = corpus.facts[clip.name]["mark"].get("accepted", ())
        if doubts := [d for d in corpus.doubts.get(clip.name, []) if d.kind not in accepted]:
            doubtful[clip.name] = doubts
    left_out = f"{len(corpus.left_out)} left out"
    if corpus.held:
        left_out += f" ({len(corpus.held)} of them held back until you accept or drop them)"
    summary = (
        f"{recordings} with {tokens} of the vocabulary's words; {len(doubtful)} doubtful, "
        f"{left_out}. See {sheet}, or play and mark them with `eigenlips review`."
    )
    mislabelled = {
        name: doubt.finding
        for name, doubts in doubtful.items()
        for doubt in doubts
        if doubt.kind in ("labels", "outside")
    }
    if mislabelled:
        name, finding = next(iter(mislabelled.items()))
        summary += f"\nThe labels of {len(mislabelled)} seem to miss the speech. {name}: {finding}"
    if corpus.left_out:
        summary += f"\nThe first left out: {corpus.left_out[0].reason}"
    return summary


def _restore_clips(study: Study) -> str:
    """Cut again those clips of a frozen study that are lost, and touch no other."""
    for entry in files.load_json(study.clip_index, _KIND, _VERSION)["clips"]:
        if is_intact(study.clips, entry["checksum"]):
            continue
        source, mouth = _source(study, entry["source"]), _mouth_of(entry, study.settings.mouth)
        with files.scratch_folder(study.clips) as scratch:
            again = import_recordings(source, scratch, mouth, need_words=False)
            same = [c for c in (*again.clips, *again.held) if c.store.stem == entry["checksum"]]
            if not same:
                raise InputError(
                    f"The clip of {source} is lost, and this eigenlips would cut another than the "
                    f"one that subjects saw. Restore {study.clips} from a copy, or import with "
                    "the version that made the study. `eigenlips analyze` does not need the clips."
                )
            copy_clip(same[0], study.clips)
    return load_stamp(study, "import").summary or "The clips are those that subjects saw."


def load_corpus(study: Study) -> Corpus:
    """Return the clips of the study's last import, and the recordings that it left out."""
    table = study.import_results / "left-out.csv"
    rows = read_rows(table, ("recording", "reason"))[1] if table.exists() else []
    left_out = [LeftOut(cells[0], study.recordings / cells[0], cells[1]) for _, cells in rows]
    return Corpus(load_clips(study), left_out)


def check_one_kind(clips: Iterable[Clip], source: files.StrPath) -> None:
    """Refuse the clips of `source` if they are both of people and of the synthetic talker."""
    kinds = {clip.synthetic: clip.name for clip in clips}
    if len(kinds) > 1:
        raise InputError(
            f"{source} holds both people and the synthetic talker ({kinds[True]}, for one), who "
            "are never pooled. Put them in separate folders."
        )


def check_sources(study: Study, clips: Iterable[Clip]) -> None:
    """Refuse a video that is no longer the one that its frozen clip was cut from.

    The lip tracker reads the videos again, and would give the clip another take's lips.
    """
    imported = load_stamp(study, "import").recordings if study.response_files() else {}
    sources = {clip.source for clip in clips if clip.source.exists()}
    known = {
        name: file
        for name, file in imported.items()
        if {path := study.recordings / name, path.parent} & sources  # a video, or one still
    }
    if change := listings.difference(study.recordings, sources, known, new=False):
        raise InputError(
            f"In {study.recordings}, {change} since subjects began, and the study keeps the "
            "earlier clip. Put the earlier recording back."
        )


def load_clips(study: Study | files.StrPath) -> Clips:
    """Return the clips of a study's last import.

    Parameters
    ----------
    study : Study or path

    Returns
    -------
    Clips
        A list of `Clip`, without those that are held back or dropped.

    Examples
    --------
    >>> load_clips("demo")[0].frames.shape[1:]
    (72, 96)
    """
    study = as_study(study)
    mouth = study.settings.mouth
    try:
        return Clips(
            load_clip(study.clips, _source(study, entry["source"]), entry, _mouth_of(entry, mouth))
            for entry in files.load_json(study.clip_index, _KIND, _VERSION)["clips"]
        )
    except InputError:
        raise
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{study.clips} does not hold the study's clips, or not all of them. "
            f"Run `eigenlips import` on {study.root}."
        ) from error


def _source(study: Study, relative: str) -> Path:
    path = study.recordings / relative
    folders = study.recordings.parts
    if ".." in path.parts or path.parts[: len(folders)] != folders:
        raise InputError(f"{study.clip_index} names {relative!r}. Delete it, and import again.")
    return path
