"""Which tokens are tested together: the paper's way, k-fold, and a talker at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lucey import paper
from eigenlips.recognition.lucey.examples import Example, repeated_words
from eigenlips.recognition.observers.holdout import Fold, make_fold

LEAVE_ONE_OUT, LEAVE_ONE_TALKER_OUT = "leave-one-out", "leave-one-talker-out"

Folds = list[Fold[Example, Example]]


def choose_protocols(
    examples: Sequence[Example], n_folds: int, *, seed: int, notes: list[str]
) -> dict[str, Folds]:
    """Return the folds of every protocol that the examples allow.

    Parameters
    ----------
    examples : sequence of Example
        All the tokens.
    n_folds : int
        Of the k-fold protocol.
    seed : int
        Draws the paper's 19 tokens of each word, and the folds.
    notes : list of str
        A sentence is added wherever the tokens fall short of the paper's.

    Returns
    -------
    dict of str to list of Fold
        By the protocol's name. The paper's folds are for each talker apart, as its models are.
    """
    vocabulary = {example.word for example in examples}
    by_talker = _grouped(examples, "talker")
    short = [talker for talker, own in by_talker.items() if repeated_words(own) != vocabulary]
    groups = [own for talker, own in by_talker.items() if talker not in short] or [list(examples)]
    if short:
        fate = "all talkers are pooled in" if len(short) == len(by_talker) else "are left out of"
        notes.append(
            f"These talkers do not say every word twice, and {fate} the paper's protocol: "
            f"{', '.join(talker or '(top folder)' for talker in short)}."
        )
    rarest = min(len(tokens) for own in groups for tokens in _grouped(own, "word").values())
    if rarest < paper.N_TOKENS:
        whose = " from one talker" if len(groups) > 1 else ""
        notes.append(
            f"The paper has {paper.N_TOKENS} tokens of each word, and the rarest word here has "
            f"{rarest}{whose}. Expect lower accuracies."
        )

    protocols = {LEAVE_ONE_OUT: [fold for own in groups for fold in leave_one_out(own, seed=seed)]}
    folds = k_fold(examples, n_folds, seed=seed)
    protocols[f"{len(folds)}-fold"] = folds
    if len(by_talker) > 1:
        protocols[LEAVE_ONE_TALKER_OUT] = leave_one_talker_out(examples)
    return protocols


def leave_one_out(examples: Sequence[Example], *, seed: int = 1) -> Folds:
    """Return the paper's folds: 19 tokens of each word, with one of each left out in turn.

    Where utterances hold several words and there are none to spare, a fold has about one of each.
    A word with fewer than 19 tokens gives all that it has.
    """
    commonest = max(Counter(example.word for example in examples).values())
    parts = _stratify(examples, min(paper.N_TOKENS, commonest), seed)

    # Of each word, every part gives its first token before any gives its second.
    turn = {}
    for part in parts:
        for tokens in _grouped(part, "word").values():
            turn.update({example: place for place, example in enumerate(tokens)})
    chosen: set[Example] = set()
    for tokens in _grouped(turn, "word").values():
        chosen.update(sorted(tokens, key=lambda example: turn[example])[: paper.N_TOKENS])
    return _test_in_turn([[example for example in part if example in chosen] for part in parts])


def k_fold(examples: Sequence[Example], n_folds: int = 10, *, seed: int = 1) -> Folds:
    """Return folds that test every token once, and hold each word about equally often."""
    return _test_in_turn(_stratify(examples, n_folds, seed))


def leave_one_talker_out(examples: Sequence[Example]) -> Folds:
    """Return folds that test each talker on models of all the others."""
    return _test_in_turn(list(_grouped(examples, "talker").values()))


def _grouped(examples: Iterable[Example], attribute: str) -> dict[str, list[Example]]:
    """Return the examples under each value of an attribute, in sorted order of the values."""
    groups = defaultdict(list)
    for example in examples:
        groups[getattr(example, attribute)].append(example)
    return dict(sorted(groups.items()))


def _stratify(examples: Sequence[Example], n_parts: int, seed: int) -> list[list[Example]]:
    """Give each utterance, in random order, to the part that has least of its words."""
    totals = Counter(example.word for example in examples)
    loads = {word: np.zeros(n_parts) for word in totals}
    parts: list[list[Example]] = [[] for _ in range(n_parts)]
    utterances = list(_grouped(examples, "utterance").values())
    for number in stream(seed, "folds").permutation(len(utterances)):
        load = np.sum([loads[example.word] for example in utterances[number]], axis=0)
        sizes = [len(part) for part in parts]
        emptiest = np.lexsort((sizes, load))[0]  # by load, and then by size
        for example in utterances[number]:
            parts[emptiest].append(example)
            loads[example.word][emptiest] += 1 / totals[example.word] ** 2  # rare words weigh more
    return parts


def _test_in_turn(parts: list[list[Example]]) -> Folds:
    examples = [example for part in parts for example in part]
    return [make_fold(examples, part) for part in parts if part]
