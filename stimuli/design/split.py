"""The split of a study's utterances into those that the coder sees and those kept for testing."""

from eigenlips.errors import InputError
from eigenlips.stimuli.design.layout import PAPER_TEST_SHARE
from eigenlips.stimuli.design.pool import Pool

_ROOM = 2  # words for each that is needed, so that the items can still be balanced
_WORDS_IN_MESSAGE = 60


def choose_test_utterances(pool: Pool, share: float, words_needed: int, *, seed: int) -> set[str]:
    """Return the names of the utterances that the coder must not see.

    Parameters
    ----------
    pool : Pool
    share : float
        The share of each talker's utterances to keep for testing.
    words_needed : int
        The tokens that the conditions need, if they are what moved `share` from the paper's third.
        Spare tokens then move it back. With 0, `share` stands.
    seed : int

    Returns
    -------
    set of str
    """
    said = sorted({word.text for utterance in pool.utterances for word in utterance.words})
    if set(pool.words).isdisjoint(said):
        raise InputError(
            "No word of [vocabulary] is in the labels, which say: "
            f"{', '.join(said[:_WORDS_IN_MESSAGE])}. List the words to be identified, with any "
            "capitals of SAMPA that the labels have, or give aliases."
        )
    if words_needed:
        share = eased_share(share, words_needed, pool.balanced_words)
    test = pool.choose_test(share, seed=seed)
    if not test:
        raise InputError(
            "A coder needs two or more labelled utterances of a talker, and the recordings have "
            "no such talker. Add recordings."
        )
    return test


def eased_share(share: float, needed: int, available: int) -> float:
    """Move a test `share` back towards the paper's, as far as spare tokens allow."""
    plenty = max(1, available / (_ROOM * needed))
    least, most = sorted((share / plenty, 1 - (1 - share) / plenty))
    return min(max(PAPER_TEST_SHARE, least), most)
