"""The words that each position of a sentence may hold: GRID's, or those of a grammar file."""

import logging
import re
from collections.abc import Collection, Sequence
from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, read_text
from eigenlips.vocabulary import DIGITS, Vocabulary

Slots = Sequence[Collection[str]]
"""The words that are allowed at each position."""

GRID = (
    ("bin", "lay", "place", "set"),
    ("blue", "green", "red", "white"),
    ("at", "by", "in", "with"),
    tuple("abcdefghijklmnopqrstuvxyz"),
    DIGITS,
    ("again", "now", "please", "soon"),
)
"""The sentences of the GRID corpus (Cooke et al. 2006)."""

_MOST_SLOTS, _MOST_BYTES = 100, 1_000_000
_WORD = re.compile(r'[^\s,;"]+')  # a spreadsheet may add semicolons and quotes


def read_slots(grammar: StrPath, vocabulary: Vocabulary) -> list[list[str]]:
    """Return the words that each position of a sentence may hold.

    Parameters
    ----------
    grammar : str or path
        ``"grid"``, or a text file with a slot on each line and ``#`` before comments.
    vocabulary : Vocabulary
        The words that the model knows. Others are left out, with a warning.

    Returns
    -------
    list of list of str
    """
    slots = GRID if str(grammar).lower() == "grid" else _read_file(as_path("grammar", grammar))
    spelt = [sorted({vocabulary.spell(word) for word in slot}) for slot in slots]
    known = [[word for word in slot if word in vocabulary.words] for slot in spelt]
    for slot, kept in zip(spelt, known, strict=True):
        if not kept:
            raise InputError(
                f"The grammar {grammar} needs one of {_listed(slot)}, and the model knows only "
                f"{_listed(vocabulary.words)}. Train it on those words, as with --words all."
            )
    if unknown := {word for slot in spelt for word in slot} - set(vocabulary.words):
        logging.getLogger(__name__).warning(
            "The model was not trained on %s, so it cannot find them.", _listed(unknown)
        )
    return known


def _read_file(path: Path) -> list[list[str]]:
    if not path.is_file():
        raise InputError(f"There is no grammar {path}. Give grid, or a file with a slot a line.")
    text = read_text(path) if path.stat().st_size <= _MOST_BYTES else ""
    lines = (_WORD.findall(line.partition("#")[0]) for line in text.splitlines())
    slots = [line for line in lines if line]
    if not 1 <= len(slots) <= _MOST_SLOTS:
        raise InputError(
            f"{path} is no grammar. Give it 1 to {_MOST_SLOTS} lines, each with the words that "
            "may come at that place in a sentence."
        )
    return slots


def _listed(words: Collection[str]) -> str:
    return ", ".join(sorted(words)[:60]) + (", ..." if len(words) > 60 else "")
