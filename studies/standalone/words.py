"""The ``--words`` option of the commands that need no study."""

from collections.abc import Sequence

from eigenlips.errors import InputError
from eigenlips.study.folder import Study
from eigenlips.vocabulary import DIGITS, Vocabulary

WordsOption = str | Sequence[str] | None
"""``"digits"``, ``"all"``, some words, or None for a study's vocabulary or else the digits."""


def choose_vocabulary(words: WordsOption, study: Study | None) -> Vocabulary:
    """Return the vocabulary that `words` names. For ``"all"`` it only serves to spell labels."""
    usual = study.settings.vocabulary if study else Vocabulary()
    if words is None or words == "all":
        return usual
    listed = words.replace(",", " ").split() if isinstance(words, str) else words
    try:
        chosen = DIGITS if words == "digits" else tuple(map(usual.spell, listed))
        return Vocabulary(words=chosen)
    except ValueError:
        raise InputError(
            f"words is {words!r}. Give digits, all, or two or more different words, such as "
            "red,green,blue."
        ) from None
