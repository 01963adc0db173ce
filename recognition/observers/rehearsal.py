"""A tiny training, after which numba has compiled and kept all that the machines need."""

from eigenlips.corpus.clips import Word
from eigenlips.numerics.seeds import stream

_WORDS = (Word("one", 0.2, 0.6), Word("two", 0.6, 1.0))
_SHAPE = (6, 30, 24, 32)  # takes, frames, height and width


def rehearse() -> None:
    """Train a recogniser on noise, and have it weigh that."""
    # Only the process that rehearses should load numba.
    from eigenlips.recognition.lipreader.keywords import Keywords
    from eigenlips.recognition.lipreader.recogniser import Recogniser
    from eigenlips.recognition.lipreader.takes import Take

    noise = stream(0, "rehearsal").integers(0, 256, _SHAPE, "uint8")
    takes = [Take(frames, 25, _WORDS) for frames in noise]
    said = [word.text for word in _WORDS]
    Recogniser.fit(takes, isolated=False).weigh(takes, Keywords.learn([said], [said, said]))
