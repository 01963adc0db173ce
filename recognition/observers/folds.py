"""Which of a study's stimuli are answered together, and what is left to train on meanwhile."""

import logging
import math
from collections import defaultdict
from collections.abc import Collection, Sequence

import numpy as np

from eigenlips.errors import InputError
from eigenlips.recognition.observers.holdout import Fold, Question, make_fold
from eigenlips.recognition.observers.training_items import TrainingItem
from eigenlips.recognition.settings import MachineSettings
from eigenlips.seeds import stream
from eigenlips.stimuli.design.pool import Pool

log = logging.getLogger(__name__)


def study_folds(
    pool: Pool, questions: Sequence[Question], settings: MachineSettings, *, length: int, seed: int
) -> list[Fold[TrainingItem, Question]]:
    """Divide a study's stimuli among folds.

    Parameters
    ----------
    pool : Pool
        All that items, and so training items, can be made of.
    questions : sequence of Question
        The stimuli.
    settings : MachineSettings
        Its ``folds`` and ``talkers`` are used.
    length : int
        The number of words in an item.
    seed : int
        Decides which words are spliced into one training item.

    Returns
    -------
    list of Fold
        Each question is in one. Unless the talkers are pooled, a fold's questions have one talker.
    """
    everything = [TrainingItem((piece,)) for pieces in pool.pieces.values() for piece in pieces]
    by_talker = defaultdict(list)
    for question in questions:
        by_talker["" if settings.talkers == "pooled" else question.talker].append(question)

    folds = []
    for talker, asked in by_talker.items():
        if settings.talkers == "unseen":
            allowed = [item for item in everything if item.talker != talker]
            test_sets = [asked]
        else:
            pooled = settings.talkers == "pooled"
            allowed = [item for item in everything if pooled or item.talker == talker]
            n_utterances = len({item.utterances for item in allowed})
            packed = pack_questions(asked, n_utterances, settings.folds)
            test_sets = [part for test in packed for part in _leave_every_word(allowed, test)]
        rng = stream(seed, "machine", talker)
        for test in test_sets:
            train, _ = make_fold(allowed, test)
            _check_words(train, pool.words)
            folds.append(Fold(_splice(train, 1 if pool.whole else length, rng), test))
    return folds


def pack_questions(
    questions: Sequence[Question], n_utterances: int, n_folds: int
) -> list[list[Question]]:
    """Pack questions into few and even test sets, keeping neighbours together.

    Questions that share utterances go together where they can, since that leaves more to train on.

    Parameters
    ----------
    questions : sequence of Question
        Neighbours are likely to be of one condition, and so to need the same training.
    n_utterances : int
        How many utterances there are, in the questions or not.
    n_folds : int
        A test set is full once it uses about one in this many of them.

    Returns
    -------
    list of list of Question
    """
    sources = list(dict.fromkeys(question.utterances for question in questions))
    n_used = len(frozenset().union(*sources))
    n_sets = math.ceil(n_used * n_folds / n_utterances)
    capacity = n_used / n_sets

    held_out: list[set[str]] = []
    set_of_source = {}
    for source in sources:
        with_room = [n for n, used in enumerate(held_out) if len(used) < capacity or source <= used]
        if not with_room:
            with_room = [len(held_out)]
            held_out.append(set())
        number = min(with_room, key=lambda n: len(source - held_out[n]))
        held_out[number] |= source
        set_of_source[source] = number

    test_sets: list[list[Question]] = [[] for _ in held_out]
    for question in questions:
        test_sets[set_of_source[question.utterances]].append(question)
    return test_sets


def _leave_every_word(items: Sequence[TrainingItem], test: list[Question]) -> list[list[Question]]:
    """Halve a test set for as long as it takes every token of some word away from training."""
    train, _ = make_fold(items, test)
    sources = list(dict.fromkeys(question.utterances for question in test))
    if len(sources) == 1 or _words(train) == _words(items):
        return [test]
    first_half = set(sources[: len(sources) // 2])
    first = [question for question in test if question.utterances in first_half]
    second = [question for question in test if question.utterances not in first_half]
    return _leave_every_word(items, first) + _leave_every_word(items, second)


def _words(items: Sequence[TrainingItem]) -> set[str]:
    return {word for item in items for word in item.words}


def _splice(
    items: Sequence[TrainingItem], size: int, rng: np.random.Generator
) -> list[TrainingItem]:
    """Join the items' pieces at random, `size` at a time, as a stimulus's are."""
    pieces = [items[number].pieces[0] for number in rng.permutation(len(items))]
    return [TrainingItem(tuple(pieces[n : n + size])) for n in range(0, len(pieces), size)]


def _check_words(train: Sequence[TrainingItem], words: Collection[str]) -> None:
    if not train:
        raise InputError(
            "no utterance is left to train a recogniser on, once those that it must answer are "
            'set aside. Add recordings; talkers = "unseen" needs two talkers.'
        )
    if missing := set(words) - _words(train):
        log.warning(
            "One recogniser has no token of %s to learn from, so it cannot give that answer. "
            "Add recordings of it.",
            ", ".join(sorted(missing)),
        )
