"""What the user is told when the recordings cannot fill a design, or cannot balance it."""

import logging
from collections import Counter
from collections.abc import Sequence
from itertools import chain

from eigenlips.errors import InputError
from eigenlips.stimuli.design.items import Item
from eigenlips.stimuli.design.layout import Split
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.design.stock import Stock
from eigenlips.stimuli.settings import StimulusSettings

_LEAST_SHARE = 0.75  # of an even share, below which a word is too rare to call the set balanced
_MOST_LISTED = 20  # words in a message

log = logging.getLogger(__name__)


def why_too_few(stock: Stock, splits: Sequence[Split], settings: StimulusSettings) -> str:
    """Say why the recordings cannot fill the sets, and what would help."""
    wanted = settings.items_per_condition
    need_train, need_test, need_all = (wanted * count for count in stock.need(splits))
    have_train, have_test, have_all = stock.counts.sum(axis=0).tolist()
    possible = min(wanted - 1, have_all // stock.need(splits)[-1])
    while possible and min(map(len, stock.share_out(splits, possible))) < possible:
        possible -= 1

    fixes = ["Add recordings"]
    if possible:
        fixes.append(f"set items_per_condition = {possible} under [stimuli]")
    if not have_all and stock.pool.slots:
        fixes.append("list [vocabulary.slots] in the order in which their words are said")
    elif not have_all:
        fixes.append("make [vocabulary] words and [stimuli] words_per_item match the labels")
    elif have_all >= need_all and (have_train < need_train or have_test < need_test):
        share = _fair_share(need_train, need_test, need_all)
        fixes.append(f"set test_share = {share:.3f} under [coder]")
    elif not possible:
        fixes.append("list fewer conditions under [stimuli]")
    kind = f"whole utterances of {stock.length} words" if stock.pool.whole else "tokens"
    talkers = ", and an item never mixes talkers" if len(stock.counts) > 1 else ""
    return (
        f"There are too few tokens for the design. {len(splits)} sets of {wanted} items need "
        f"{need_all} {kind}, with at least {need_train} from the coder's training utterances and "
        f"{need_test} from its test utterances. The recordings have {have_all} usable ones "
        f"({have_train} and {have_test}){talkers}. {', or '.join(fixes)}."
    )


def _fair_share(train: int, test: int, total: int) -> float:
    """Return the test share that leaves both sides equally much to spare."""
    either = total - train - test
    share = (test + either / 2) / total
    return min(max(share, 0.02), 0.98)


def _uses(pool: Pool, items: Sequence[Item]) -> list[dict[str, int]]:
    """Count how often each word is used: in each slot, or with no slots in all."""
    said = [[token.word.text for token in item.tokens] for item in items]
    if not pool.slots:
        used = Counter(chain(*said))
        return [{word: used[word] for word in pool.words}]
    counters = [Counter(words[n] for words in said) for n in range(len(pool.slots))]
    return [{w: used[w] for w in words} for used, words in zip(counters, pool.slots, strict=True)]


def _recorded(pool: Pool) -> Counter[str]:
    return Counter(token.word.text for piece in chain(*pool.pieces.values()) for token in piece)


def check_words(pool: Pool, items: Sequence[Item]) -> None:
    """Refuse items in which a word falls far below an even share."""
    have = _recorded(pool)
    for used in _uses(pool, items):
        share = sum(used.values()) // len(used)
        least = 0 if pool.whole else int(_LEAST_SHARE * share)
        rare = [word for word in used if (share and not have[word]) or used[word] < least]
        if rare:
            counts = _some([f"{word} has {have[word]}" for word in rare])
            raise InputError(
                f"There are too few tokens of some words for a balanced design: each needs {share}"
                f", but {counts}. Add recordings of them, take them out of [vocabulary], or "
                "lower items_per_condition under [stimuli]."
            )


def mention_imbalance(pool: Pool, items: Sequence[Item]) -> None:
    """Log the words that no item has, and any that are used more often than others."""
    have = _recorded(pool)
    if absent := [word for word in pool.words if not have[word]]:
        log.warning("No item has these words, which have no usable token: %s.", _some(absent))
    for used in _uses(pool, items):
        least, most = min(used.values()), max(used.values())
        if not pool.whole and most - least > 1:
            log.warning(
                "The recordings do not allow an exact balance: each word is used %d to %d times.",
                least,
                most,
            )


def _some(texts: Sequence[str]) -> str:
    more = len(texts) - _MOST_LISTED
    return ", ".join(texts[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")
