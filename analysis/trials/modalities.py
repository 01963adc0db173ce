"""The usual names for the sound alone, the picture alone, and both."""

import re

from eigenlips.vocabulary import fold

_NAMES = {
    "heard": re.compile(r"ao|(a|aud|audio|auditory|sound)(only|alone)?"),
    "seen": re.compile(r"vo|(v|vis|video|visual|picture)(only|alone)?"),
    "both": re.compile(r"av|audio(and)?(visual|video)|auditoryvisual|both"),
}


def modality_of(level: str) -> str | None:
    """Return ``heard``, ``seen`` or ``both`` for a level such as ``A-only``, and else None."""
    letters = re.sub(r"[\W_]", "", fold(level))
    return next((modality for modality, name in _NAMES.items() if name.fullmatch(letters)), None)
