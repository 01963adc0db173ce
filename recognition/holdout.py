"""Folds of items, each answered by a recogniser that never saw the utterances they are made of."""

from collections.abc import Sequence


def pack_folds(
    items: Sequence[frozenset[str]], n_utterances: int, folds: int
) -> list[set[frozenset[str]]]:
    """Pack `items`, each a set of utterances, into few and even folds, keeping neighbours together.

    A fold is full once its items use 1 in `folds` of all the utterances. Items that share
    utterances go together where they can, since that leaves more to train on.
    """
    n_used = len(set().union(*items))
    full = n_used / -(-n_used * folds // n_utterances)
    packed: list[tuple[set[str], set[frozenset[str]]]] = []
    for item in items:
        room = [fold for fold in packed if len(fold[0]) < full or item <= fold[0]]
        if not room:
            packed.append((set(), set()))
        used, members = min(room or packed[-1:], key=lambda fold: len(item - fold[0]))
        used |= item
        members.add(item)
    return [members for _, members in packed]
