"""Reviewing a study's recordings: the contact sheet in a browser, and the marks made on it."""

import logging
import threading
import webbrowser
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from eigenlips.arguments import as_path
from eigenlips.corpus.importing import NothingUsableError, name_recordings
from eigenlips.corpus.review import cards, previews
from eigenlips.corpus.review.cards import Card
from eigenlips.corpus.review.contact_sheet import render_sheet
from eigenlips.corpus.review.listening import listen, sound_of
from eigenlips.corpus.review.marks import NO_MARK, Mark, load_marks, mark_of, save_marks
from eigenlips.corpus.review.server import PageServer
from eigenlips.corpus.settings import Place, is_named
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, fingerprint
from eigenlips.study.folder import Study, as_study
from eigenlips.study.pipeline.running import locked, run_step
from eigenlips.study.pipeline.stamps import is_frozen, load_stamp, save_stamp

log = logging.getLogger(__name__)

_BEGUN = (
    "Subjects have begun, so the recordings can no longer be marked. Mend a wrong item under "
    "[corrections] in study.toml."
)


def review(
    study: Study | StrPath, *, browser: bool = True, report: Callable[[str], None] = print
) -> str:
    """Import, and serve the contact sheet to this computer until it is finished or interrupted.

    Each mark is saved at once in the study's ``marks.json``, which the next import obeys.

    Parameters
    ----------
    study : Study or path
    browser : bool
        Whether to open the page.
    report : callable
        Gets the page's address.

    Returns
    -------
    str
        A summary.
    """
    session = Review(as_study(study))
    with session.server as server, suppress(KeyboardInterrupt):
        report(f"The contact sheet is at {server.address}\nPress Finish there, or Ctrl-C here.")
        if browser:  # on some systems this waits for the browser to close
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.serve_forever()
    study = session.study
    if not (n_marked := len(load_marks(study.marks))):
        return "No recording is marked."
    return f"Recordings marked in {study.marks}: {n_marked}. `eigenlips build` uses the marks."


def accept_recordings(study: Study | StrPath, names: Iterable[str]) -> str:
    """Accept the doubts that some recordings have now, as the contact sheet's button does.

    Parameters
    ----------
    study : Study or path
        It is imported before, and again afterwards.
    names : iterable of str
        Names, or patterns such as ``anna/*``.

    Returns
    -------
    str
        The import's summary.
    """
    study = as_study(study)
    with locked(study):
        _refuse_if_begun(study)
        _import(study)
        marks, imported = load_marks(study.marks), cards.load_cards(study.clips)
        for name in [names] if isinstance(names, str) else names:
            named = [card for card in imported if is_named(card.name, [name])]
            if not named:
                raise InputError(
                    f"{study.recordings} has no recording {name!r}. A name has no suffix, and "
                    '"/" between folders. Nothing was accepted.'
                )
            for card in named:
                mark = mark_of(marks, card.name).for_file(card.file)
                kinds = sorted({*mark.accepted, *(doubt["kind"] for doubt in card.doubts)})
                marks[card.name] = mark.model_copy(
                    update={"accepted": tuple(kinds), "file": card.file}
                )
        save_marks(study.marks, marks)
        return run_step(study, "import")


def add_marks(study: Study | StrPath, file: StrPath) -> str:
    """Take the marks that were made on ``contact-sheet.html``, and import by them.

    Parameters
    ----------
    study : Study or path
    file : path
        As the page's **Download marks** gave it. Other recordings keep the marks that they have.

    Returns
    -------
    str
        The import's summary.
    """
    study, file = as_study(study), as_path("file", file)
    if not file.is_file():
        raise InputError(f"There is no file {file}. Look in the browser's folder of downloads.")
    added = load_marks(file)
    with locked(study):
        _refuse_if_begun(study)
        if unknown := added.keys() - name_recordings(study.recordings)[0].keys():
            raise InputError(
                f"{file} marks {min(unknown)!r}, which is not in {study.recordings}, so nothing "
                f"was marked. Download the marks from the contact sheet of {study.root}."
            )
        save_marks(study.marks, load_marks(study.marks) | added)
        return f"Recordings whose marks were taken: {len(added)}.\n{run_step(study, 'import')}"


class Review:
    """What the served contact sheet shows, and what it may ask for.

    Attributes
    ----------
    study : Study
    server : PageServer
        Not yet serving.
    """

    def __init__(self, study: Study) -> None:
        self.study = study
        self._lock = threading.RLock()
        self._loaded_at = 0
        self._cards: dict[str, Card] = {}
        self._sources: dict[str, Path] = {}
        self._history: list[tuple[str, dict[str, Mark], str]] = []  # what, before, version after
        self._sound_of = lru_cache(maxsize=1)(sound_of)
        load_marks(study.marks)  # a damaged file is reported before any work is done
        _import(study)
        self._load()
        actions = (self.pictures, self.play, self.watch, self.frame, self.preview)
        changes = (self.mark, self.undo, self.apply, self.finish)
        self.server = PageServer(self.page, {a.__name__: a for a in (*actions, *changes)})

    def page(self) -> str:
        """Return the sheet of the last import, with the marks as they are now."""
        with self._lock:
            self._load()
            settings = self.study.settings
            about = {
                "served": True,
                "name": self.study.root.name,
                "width": settings.mouth.width,
                "begun": _BEGUN if self.study.response_files() else "",
            }
            listed = list(self._cards.values())
            return render_sheet(listed, settings.vocabulary.words, about | self._state())

    def pictures(self, names: list[str]) -> list[dict[str, str]]:
        """Return the pictures of some cards."""
        return [previews.card_pictures(self._card(name), self.study.clips) for name in names]

    def play(self, name: str, start: float, end: float) -> dict[str, Any]:
        """Return a video of some seconds of a clip, with its sound."""
        card = self._card(name)
        sound = self._sound_of(self._sources[name]) if name in self._sources else None
        return previews.excerpt(card, self.study.clips, sound, start, end)

    def watch(self, name: str) -> str:
        """Return a video of a recording's opening, whole frames with their sound."""
        source = self._source(name)
        return previews.opening(source, self.study.settings.mouth, self._sound_of(source))

    def frame(self, name: str) -> dict[str, Any]:
        """Return the frame in which the mouth is marked."""
        return previews.frame_to_mark(self._source(name), self.study.settings.mouth)

    def preview(
        self, name: str, place: Mapping[str, Any] | None = None, click: Sequence[float] = ()
    ) -> dict[str, Any]:
        """Return the window that a `place` in that frame would give, or a `click` in a face."""
        meant = Place(**place) if place else complex(*click)
        return previews.try_place(self._source(name), self.study.settings.mouth, meant)

    def mark(self, what: str, marks: Mapping[str, Any], version: str) -> dict[str, Any]:
        """Replace some recordings' marks, if the page knew the `version` that it replaces."""
        with self._lock, locked(self.study):
            before = self._marks_at(version)
            save_marks(self.study.marks, before | {n: Mark(**mark) for n, mark in marks.items()})
            self._history.append((what, before, _version(load_marks(self.study.marks))))
            return self._state()

    def undo(self, version: str) -> dict[str, Any]:
        """Take back the last change of marks."""
        with self._lock, locked(self.study):
            self._marks_at(version)
            if self._history and self._history[-1][2] == version:
                save_marks(self.study.marks, self._history.pop()[1])
            return self._state()

    def apply(self) -> None:
        """Import again, by the marks, settings and labels as they are now."""
        with self._lock:
            self.study = Study(self.study.root)
            _import(self.study)
            self._load()

    def finish(self) -> None:
        """Stop serving, once this request has been answered."""
        threading.Timer(0.2, self.server.shutdown).start()

    def _load(self) -> None:
        """Read the cards, unless they are those in hand. Another command may have imported."""
        study = self.study
        changed_at = (study.clips / cards.FILE).stat().st_mtime_ns
        if changed_at == self._loaded_at:
            return
        loaded = cards.load_cards(study.clips)
        self._sources = name_recordings(study.recordings)[0] if study.recordings.exists() else {}
        listen(loaded, self._sources, study.clips)
        self._cards = {card.name: card for card in cards.in_order(loaded)}
        self._sound_of.cache_clear()
        self._loaded_at = changed_at

    def _state(self) -> dict[str, Any]:
        stored = load_marks(self.study.marks)
        marked = [(card, mark_of(stored, card.name)) for card in self._cards.values()]
        marked = [(card, mark) for card, mark in marked if mark is not NO_MARK]
        version = _version(stored)
        can_undo = self._history and self._history[-1][2] == version
        return {
            "marks": [(card.name, mark.for_file(card.file).as_json()) for card, mark in marked],
            "lapsed": [card.name for card, mark in marked if mark.file not in ("", card.file)],
            "version": version,
            "undo": self._history[-1][0] if can_undo else "",
        }

    def _marks_at(self, version: str) -> dict[str, Mark]:
        _refuse_if_begun(self.study)
        marks = load_marks(self.study.marks)
        if _version(marks) != version:
            raise InputError(
                "The marks have been changed in another window, so this change was not made. "
                "Reload the page."
            )
        return marks

    def _card(self, name: str) -> Card:
        if name not in self._cards:
            raise InputError(f"The last import has no recording {name}. Reload the page.")
        return self._cards[name]

    def _source(self, name: str) -> Path:
        if name not in self._sources:
            raise InputError(f"{self.study.recordings} has no recording {name}. Put it back.")
        return self._sources[name]


def _import(study: Study) -> None:
    """Bring the cards up to date. A study with no usable recording needs them most."""
    with locked(study):
        if not (study.clips / cards.FILE).exists():
            if is_frozen(study) or (study.clip_index.exists() and not study.recordings.exists()):
                raise InputError(
                    f"{study.root} was imported by an earlier eigenlips, and cannot be imported "
                    f"again. Open {study.import_results / 'contact-sheet.html'} instead."
                )
            if study.clip_index.exists():
                log.warning("The last import was by an earlier eigenlips, so it is made again.")
            save_stamp(study, "import", replace(load_stamp(study, "import"), finished=False))
        with suppress(NothingUsableError):
            run_step(study, "import")


def _refuse_if_begun(study: Study) -> None:
    if study.response_files():
        raise InputError(_BEGUN)


def _version(marks: Mapping[str, Mark]) -> str:
    return fingerprint({name: mark.as_json() for name, mark in marks.items()})
