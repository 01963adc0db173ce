"""What a person decided about each recording on the contact sheet, and the file that keeps it."""

import unicodedata
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter, ValidationError

from eigenlips.corpus.settings import Place
from eigenlips.errors import InputError
from eigenlips.storage import files, listings

_KIND, _VERSION = "marks", 1

HEADER = {"format": f"eigenlips-{_KIND}", "format_version": _VERSION}
"""How a file of marks begins, for the contact sheet to write one."""


class Mark(Place):
    """One recording's marks. A window, points or a face here wins over those of the settings."""

    accepted: tuple[str, ...] = ()
    """The kinds of doubt that someone has looked at, and found harmless."""
    dropped: bool = False
    """Whether the recording is left out."""
    file: str = ""
    """The checksum of the recording that was looked at. If empty, the marks hold for any."""

    def for_file(self, checksum: str) -> Self:
        """Return the marks that hold for a recording as it now is.

        What was accepted, or clicked in a face, was seen in one file and lapses with it. A fixed
        window belongs to the camera, and a recording that was dropped stays so.

        Parameters
        ----------
        checksum : str
            The recording's, as `file` has it.

        Returns
        -------
        Mark
        """
        if self.file in ("", checksum):
            return self
        return self.model_copy(update={"accepted": (), "points": None, "face": None})

    def as_json(self) -> dict[str, Any]:
        """Return what is marked.

        Returns
        -------
        dict
        """
        return self.model_dump(mode="json", exclude_defaults=True)


NO_MARK = Mark()


def mark_of(marks: Mapping[str, Mark], name: str) -> Mark:
    """Return a recording's marks, whichever way this system spells a letter such as "ë"."""
    return marks.get(_composed(name)) or marks.get(name, NO_MARK)


def recording_checksum(source: Path, known: listings.Listing) -> str:
    """Return the checksum of a video or a folder of stills. Files in `known` are not read again."""
    return listed_checksum(listings.take(source.parent, [source], known))


def listed_checksum(own: listings.Listing) -> str:
    """Return a recording's checksum, given the listing of its file or its stills."""
    return files.fingerprint(list(listings.checksums(own).values()))[:32]


def load_marks(path: Path) -> dict[str, Mark]:
    """Return each recording's marks, by its name. There are none if the file does not exist."""
    if not path.exists():
        return {}
    try:
        stored = files.load_json(path, _KIND, _VERSION).get("recordings")
        return TypeAdapter(dict[str, Mark]).validate_python(stored)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(
            f"{path} has a fault at {'/'.join(map(str, first['loc']))}: {first['msg']}. "
            "Restore the file, or delete it and mark the recordings again."
        ) from error


def save_marks(path: Path, marks: Mapping[str, Mark]) -> None:
    """Store the marks, whole or not at all. Of two spellings of a name, the later counts."""
    content = {_composed(name): mark.as_json() for name, mark in marks.items()}
    marked = {name: content[name] for name in sorted(content) if content[name].keys() - {"file"}}
    files.save_json(path, _KIND, _VERSION, {"recordings": marked}, sync=True)


def _composed(name: str) -> str:
    return unicodedata.normalize("NFC", name)
