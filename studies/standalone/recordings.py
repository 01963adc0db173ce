"""Recordings for the commands that need no study."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.corpus.importing import Corpus, import_recordings
from eigenlips.corpus.settings import MouthSettings
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import study_at
from eigenlips.study.pipeline.running import locked, run_step
from eigenlips.study.pipeline.stamps import is_frozen
from eigenlips.study.steps.importing import check_sources, load_corpus
from eigenlips.vocabulary import Vocabulary


@contextmanager
def open_recordings(
    path: StrPath,
    *,
    need_words: bool = True,
    mouth: MouthSettings | None = None,
    vocabulary: Vocabulary | None = None,
    store: Path | None = None,
) -> Iterator[Corpus]:
    """Import some recordings for as long as a ``with`` block lasts.

    It is an error if every recording is left out. Otherwise the caller reports those that are.

    Parameters
    ----------
    path : path
        A recording or a folder. A study's folder gives that study's clips, by its own settings,
        and no other command changes them during the block.
    need_words, mouth, vocabulary
        As for `eigenlips.corpus.import_recordings`. A study has its own.
    store : Path, optional
        A folder that keeps the clips. The default is deleted when the block ends.

    Yields
    ------
    Corpus
    """
    path = as_path("recordings", path)
    if study := study_at(path):
        with locked(study):
            run_step(study, "import")
            corpus = load_corpus(study)
            check_sources(study, corpus.clips)
            if not is_frozen(study):
                yield corpus
                return
        yield corpus  # frozen clips need no lock, and a sitting must not wait for one
        return
    with tempfile.TemporaryDirectory(prefix="eigenlips-", ignore_cleanup_errors=True) as scratch:
        corpus = import_recordings(
            path,
            as_path("store", store or scratch),
            mouth or MouthSettings(),
            vocabulary or Vocabulary(),
            need_words=need_words,
        )
        corpus.require_clips(f"They are in {path}." if path.is_dir() else "")
        yield corpus
