"""Training a recogniser on imported clips."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import replace
from tempfile import TemporaryDirectory

from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.corpus.labels.spelling import UNWANTED
from eigenlips.errors import InputError
from eigenlips.recognition.lipreader.lookalikes import tell_apart
from eigenlips.recognition.lipreader.takes import OTHER, Take
from eigenlips.recognition.lucey.sampling import tokens_to_track
from eigenlips.recognition.settings import Preset
from eigenlips.storage.files import StrPath

_MOST_WORDS = 1000

log = logging.getLogger(__name__)


def learnable_tokens(
    clips: Sequence[Clip], words: Collection[str] | None, *, source: StrPath
) -> list[Token]:
    """Return the tokens from which words can be learned.

    Parameters
    ----------
    clips : sequence of Clip
        Labelled recordings.
    words : collection of str or None
        The words that are wanted, or None for all.
    source : str or path
        Where the clips came from, for the message if they hold too few or too many words.

    Returns
    -------
    list of Token
        Each is one named word, with no damaged frame.
    """
    named = [
        token
        for utterance in find_utterances(clips)
        for token in utterance.tokens()
        if token.word.text != UNWANTED and len(token.word.text.split()) == 1
    ]
    tokens = [token for token in named if words is None or token.word.text in words]
    found = {token.word.text for token in tokens}
    if not 2 <= len(found) <= _MOST_WORDS:
        labelled = " ".join(sorted({token.word.text for token in named})[:60]) or "nothing"
        raise InputError(
            f"{source} has usable tokens of {len(found)} of the words to be learned, and 2 to "
            f"{_MOST_WORDS} are needed. Its labels hold: {labelled}. Choose words with --words."
        )
    if missing := set(words or ()) - found:
        log.warning("There is no token of %s, so it is left out.", ", ".join(sorted(missing)))
    return tokens


def training_takes(clips: Sequence[Clip], tokens: Sequence[Token], preset: Preset) -> list[Take]:
    """Turn clips into what `Recogniser.fit` learns from.

    Parameters
    ----------
    clips : sequence of Clip
        Labelled recordings. A word with damaged frames, or no name, goes to the garbage model.
    tokens : sequence of Token
        Those of the words to be learned. For ``"lucey"``, the lips of some are tracked.
    preset : {"best", "lucey"}
        The recogniser that is to learn.

    Returns
    -------
    list of Take
        One for each clip.
    """
    takes = [_labelled_take(clip) for clip in clips]
    if preset == "best":
        return tell_apart(takes)
    from eigenlips.recognition.tracking.clips import track_clips  # OpenCV loads slowly

    with TemporaryDirectory(prefix="eigenlips-") as scratch:
        contours = track_clips(clips, scratch, tokens=tokens_to_track(tokens))
    return [
        replace(take, contours=contours[clip.name]) for take, clip in zip(takes, clips, strict=True)
    ]


def _labelled_take(clip: Clip) -> Take:
    words = []
    for word in clip.words:
        token = Token(clip, word, clip.name)
        if token.usable and word.text != UNWANTED:
            words.append(word)
        elif token.span.stop > token.span.start:
            words.append(replace(word, text=OTHER))
    return Take.of(clip, words)
