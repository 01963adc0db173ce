"""The import step: a study's recordings to mouth clips with their words."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from eigenlips import files, listings
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.importing import Corpus, LeftOut, import_recordings
from eigenlips.corpus.store import describe_clip, load_clip
from eigenlips.errors import InputError
from eigenlips.study.folder import Study
from eigenlips.study.pipeline.stamps import load_stamp
from eigenlips.tables import read_rows

_KIND, _VERSION = "clip-index", 1


def import_study(study: Study) -> str:
    """Find the mouths and the words, and write the contact sheet and the list of those left out."""
    from eigenlips.corpus.contact_sheet import find_doubts, write_contact_sheet
    from eigenlips.study.steps.aligning import align_study

    unaligned = align_study(study)
    settings = study.settings
    corpus = import_recordings(
        study.recordings, study.clips, settings.mouth, settings.vocabulary, labels=study.labels
    )
    left_out = [replace(x, reason=unaligned.get(x.name, x.reason)) for x in corpus.left_out]
    corpus = replace(corpus, left_out=left_out)
    words = settings.vocabulary.words
    sheet = write_contact_sheet(corpus, study.clips, study.import_results, words)
    if not corpus.clips:
        study.clip_index.unlink(missing_ok=True)
        corpus.require_clips(f"See {sheet}.")
    entries = [
        describe_clip(clip) | {"source": clip.source.relative_to(study.recordings).as_posix()}
        for clip in corpus.clips
    ]
    files.save_json(study.clip_index, _KIND, _VERSION, {"clips": entries})

    tokens = sum(word.text in words for clip in corpus.clips for word in clip.words)
    synthetic = " of a synthetic talker" if all(clip.synthetic for clip in corpus.clips) else ""
    summary = (
        f"{len(corpus.clips)} recording{'s' * (len(corpus.clips) > 1)}{synthetic} "
        f"with {tokens} of the vocabulary's words; "
        f"{len(find_doubts(corpus, words))} doubtful, {len(left_out)} left out. "
        f"See {sheet.relative_to(study.root)}."
    )
    return f"{summary}\nThe first left out: {left_out[0].reason}" if left_out else summary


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


def load_clips(study: Study) -> list[Clip]:
    """Return the clips of the study's last import."""
    mouth = study.settings.mouth
    try:
        return [
            load_clip(study.clips, _source(study, entry["source"]), entry, mouth.of(entry["name"]))
            for entry in files.load_json(study.clip_index, _KIND, _VERSION)["clips"]
        ]
    except InputError:
        raise
    except (FileNotFoundError, EOFError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{study.clips} does not hold the study's clips, or not all of them. "
            f"Run `eigenlips import {study.root}`."
        ) from error


def _source(study: Study, relative: str) -> Path:
    path = study.recordings / relative
    if ".." in path.parts or not path.is_relative_to(study.recordings):
        raise InputError(f"{study.clip_index} names {relative!r}. Delete it, and import again.")
    return path
