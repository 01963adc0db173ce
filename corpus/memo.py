"""What an import has worked out from the clips, kept so that the next need not open them again."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from eigenlips.corpus.clips import Clip
from eigenlips.errors import InputError
from eigenlips.storage import files

Answer = TypeVar("Answer")

_KIND, _VERSION = "import-memo", 1
_METHOD = 1  # raised whenever the same clips would give another answer


class Memo:
    """Answers, each under a checksum of all that it depends on.

    Parameters
    ----------
    path : Path, optional
        The file that keeps them. If it is lost or damaged, they are worked out again.
    """

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._stored: dict[str, Any] = {}
        self._asked: dict[str, Any] = {}
        if path:
            with suppress(OSError, InputError, KeyError, TypeError, ValueError):
                self._stored = dict(files.load_json(path, _KIND, _VERSION)["answers"])

    def recall(self, work: Callable[[], Answer], *inputs: object) -> Answer:
        """Return ``work()``, or what it gave before for these `inputs`. All are JSON values."""
        key = files.fingerprint(_METHOD, *inputs)[:32]
        answer: Answer = self._stored[key] if key in self._stored else work()
        self._asked[key] = answer
        return answer

    def save(self) -> None:
        """Keep the answers that were asked for, and no others."""
        if self._path and self._asked.keys() != self._stored.keys():
            files.save_json(self._path, _KIND, _VERSION, {"answers": self._asked}, compact=True)


def identity(clip: Clip) -> list[Any]:
    """Return all that an answer about a clip can depend on. Its file is named by its checksum."""
    return [clip.name, clip.store.name, clip.fps, [[w.text, w.start, w.end] for w in clip.words]]
