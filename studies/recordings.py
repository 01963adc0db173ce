"""Recordings for the commands that need no study."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenlips.corpus.importing import Corpus, import_recordings
from eigenlips.corpus.settings import MouthSettings
from eigenlips.files import StrPath
from eigenlips.study.folder import Study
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
    """Import a file or a folder into a store that lasts as long as the block."""
    path = Path(path)
    if (path / "study.toml").is_file():
        study = Study(path)
        yield import_recordings(
            study.recordings,
            study.clips,
            study.settings.mouth,
            study.settings.vocabulary,
            labels=study.labels,
            need_words=need_words,
        )
        return
    with tempfile.TemporaryDirectory(prefix="eigenlips-", ignore_cleanup_errors=True) as scratch:
        yield import_recordings(
            path,
            store or scratch,
            mouth or MouthSettings(),
            vocabulary or Vocabulary(),
            need_words=need_words,
        )
