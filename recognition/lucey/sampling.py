"""The few tokens whose lips a `lucey` recogniser needs tracked.

It reads no tracked contour. It only learns from them how to estimate contours from the picture,
and that mapping, of some 300 numbers, is settled long before a corpus runs out.
"""

from collections import defaultdict
from collections.abc import Iterable

from eigenlips.corpus.clips import Token
from eigenlips.storage.files import fingerprint

_ENOUGH_FRAMES = 1000  # of each talker
_ENOUGH_UTTERANCES = 30  # so that no fold holds them all out
_LEAST_SHARE = 0.025  # of the utterances: a fold learns from only 6,000 words of a large corpus


def tokens_to_track(tokens: Iterable[Token]) -> list[Token]:
    """Return the tokens of enough of each talker's utterances.

    They are taken in the order of their names' checksums. That spreads them through the corpus,
    and a new recording changes the choice by an utterance or two at most.
    """
    talkers: dict[str, dict[str, list[Token]]] = defaultdict(lambda: defaultdict(list))
    for token in tokens:
        talkers[token.clip.talker][token.utterance].append(token)
    chosen = []
    for utterances in talkers.values():
        n_frames, least = 0, max(_ENOUGH_UTTERANCES, _LEAST_SHARE * len(utterances))
        for count, name in enumerate(sorted(utterances, key=fingerprint), start=1):
            chosen += utterances[name]
            n_frames += sum(token.span.stop - token.span.start for token in utterances[name])
            if n_frames >= _ENOUGH_FRAMES and count >= least:
                break
    return chosen
