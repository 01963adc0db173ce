"""Folds of items, each answered by a recogniser that never saw the utterances they are made of."""

from collections.abc import Collection

import numpy as np


def pack_folds(
    items: Collection[frozenset[str]], n_utterances: int, folds: int, rng: np.random.Generator
) -> list[set[frozenset[str]]]:
    """Deal out `items`, each a set of utterances, into as few and as even folds as will do.

    A fold's items use at most 1 in `folds` of all the utterances, unless one item alone uses more.
    Items that share utterances go together where they can, since that leaves more to train on.
    """
    most = max(1, -(-n_utterances // folds))
    used: list[set[str]] = [set() for _ in range(-(-len(set().union(*items)) // most))]
    dealt: list[set[frozenset[str]]] = [set() for _ in used]
    ordered = sorted(set(items), key=sorted)
    for item in (ordered[n] for n in rng.permutation(len(ordered))):
        options = [
            (len(item - names), len(names), fold)
            for fold, names in enumerate(used)
            if len(names) + len(item - names) <= most + len(item) - 1
        ]
        fold = min(options)[2] if options else len(used)
        if not options:
            used.append(set())
            dealt.append(set())
        used[fold] |= item
        dealt[fold].add(item)
    return [fold for fold in dealt if fold]
