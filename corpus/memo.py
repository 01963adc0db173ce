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
        self._stored = load_answers(path) if path else {}
        self._asked: dict[str, Any] = {}

    def recall(self, work: Callable[[], Answer], *inputs: object) -> Answer:
        """Return ``work()``, or what it gave before for these `inputs`. All are JSON values."""
        key = files.fingerprint(_METHOD, *inputs)[:32]
        answer: Answer = self._stored[key] if key in self._stored else work()
        self._asked[key] = answer
        return answer

    def save(self) -> None:
        """Keep the answers that were asked for, and no others."""
        if self._path and self._asked.keys() != self._stored.keys():
            save_answers(self._path, self._asked)


def load_answers(path: Path) -> dict[str, Any]:
    """Return what `save_answers` stored, or nothing if the file is lost or altered."""
    with suppress(OSError, InputError, KeyError):
        stored = files.load_json(path, _KIND, _VERSION)
        if stored["checksum"] == files.fingerprint(stored["answers"]):
            return dict(stored["answers"])
    return {}


def save_answers(path: Path, answers: dict[str, Any]) -> None:
    """Store JSON values that can be worked out again."""
    content = {"checksum": files.fingerprint(answers), "answers": answers}
    files.save_json(path, _KIND, _VERSION, content, compact=True)


def identity(clip: Clip) -> list[Any]:
    """Return all that an answer about a clip can depend on. Its file is named by its checksum."""
    return [clip.name, clip.store.name, clip.fps, [[w.text, w.start, w.end] for w in clip.words]]
