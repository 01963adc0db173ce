"""The instructions of a study that gives none of its own."""

from collections.abc import Sequence

from eigenlips.conditions import QUIET, Condition
from eigenlips.experiments.answers.pages import digit_keys
from eigenlips.vocabulary import Vocabulary

FIRST_INSTRUCTIONS = (
    "You will see short, silent clips of a talking mouth.\n"
    "After each clip, give the words that were said, in order.\n"
    "If you are not sure, guess.\n\nPress Space to begin."
)
"""What eigenlips 0.1.0 wrote into every ``study.toml``. It is no choice of the user's."""

_MOST_LISTED = 30


def default_instructions(
    conditions: Sequence[Condition], vocabulary: Vocabulary, n_words: int
) -> str:
    """Say what is seen and heard, what the words are, and how many."""
    lines = [
        *_what_is_presented(conditions),
        *_what_is_asked(vocabulary, n_words),
        "If you are not sure, guess.",
        "",
        "Press Space to begin.",
    ]
    return "\n".join(lines)


def _what_is_presented(conditions: Sequence[Condition]) -> list[str]:
    seen = [condition for condition in conditions if condition.picture != "none"]
    heard = [condition for condition in conditions if condition.snr is not None]
    what = "face" if any(condition.region == "face" for condition in seen) else "mouth"
    if not heard:
        return [f"You will see short, silent clips of a talking {what}."]
    noise = ", in noise" if any(condition.snr != QUIET for condition in heard) else ""
    if not seen:
        return [f"You will hear short clips of speech{noise}."]
    lines = [f"You will see and hear short clips of a talking {what}{noise}."]
    if len(seen) < len(conditions):
        lines.append("Some have no picture.")
    if len(heard) < len(conditions):
        lines.append("Some have no sound.")
    return lines


def _what_is_asked(vocabulary: Vocabulary, n_words: int) -> list[str]:
    keys = digit_keys(vocabulary)
    noun = "digit" if keys else "word"
    asked = f"the {noun} that was said"
    if n_words > 1:
        asked = f"the {n_words} {noun}s that were said, in order"
    if vocabulary.open:
        kinds = f" ({', '.join(vocabulary.slots)})" if vocabulary.slots else ""
        spaces = " Put spaces between them." if n_words > 1 else ""
        return [f"After each clip, type {asked}{kinds}.{spaces}"]
    if vocabulary.slots:
        count = f"{n_words} words that were said, one of each kind" if n_words > 1 else "the word"
        slots = [f"{slot}: {_listed(words)}" for slot, words in vocabulary.slots.items()]
        return [f"After each clip, choose {count}.", "", *slots, ""]
    verb, words = ("type", tuple(keys)) if keys else ("choose", vocabulary.words)
    return [f"After each clip, {verb} {asked}.", f"The {noun}s are: {_listed(words)}."]


def _listed(words: Sequence[str]) -> str:
    if len(words) > _MOST_LISTED:
        return f"{len(words)} that you will be shown"
    return ", ".join(words)
