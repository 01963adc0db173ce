"""Which of a study's stimuli are answered together, and what is left to train on meanwhile."""

import logging
import math
import textwrap
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Sequence

import numpy as np

from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.observers.holdout import Fold, Question, make_fold
from eigenlips.recognition.observers.training_items import TrainingItem
from eigenlips.recognition.settings import MachineSettings
from eigenlips.response_sets import ResponseSet
from eigenlips.stimuli.design.pool import Piece, Pool

_SPARE_ONE_IN, _MOST_SPARE_WORDS = 6, 300

log = logging.getLogger(__name__)


def study_folds(
    pool: Pool,
    questions: Sequence[Question],
    settings: MachineSettings,
    answers: ResponseSet,
    *,
    seed: int,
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
    answers : ResponseSet
        Spliced training items keep to it, as far as their words reach.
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
            test_sets = pack_questions(asked, n_utterances, settings.folds)
            if not answers.open:  # there most words are rare, and each item would get a fold
                test_sets = [
                    part for test in test_sets for part in _leave_every_word(allowed, test)
                ]
        rng = stream(seed, "machine", talker)
        for test in test_sets:
            train, _ = make_fold(allowed, test)
            folds.append(Fold(train if pool.whole else _splice(train, answers, rng), test))
    _check_words(folds, pool.words)
    return folds


def set_aside(
    train: Sequence[TrainingItem], answers: ResponseSet, rng: np.random.Generator
) -> tuple[list[TrainingItem], list[TrainingItem]]:
    """Set some of a fold's training utterances aside, to find how far each sense can be trusted.

    Parameters
    ----------
    train : sequence of TrainingItem
    answers : ResponseSet
    rng : numpy.random.Generator

    Returns
    -------
    kept : list of TrainingItem
        They hold every word that `train` does.
    spare : list of TrainingItem
        Each could be a stimulus, and shares no utterance with `kept`.
    """
    by_utterance = defaultdict(list)
    for item in train:
        for piece in item.pieces:
            by_utterance[piece[0].utterance].append(TrainingItem((piece,)))
    left = Counter(word for item in train for word in item.words)
    wanted = min(left.total() // _SPARE_ONE_IN, _MOST_SPARE_WORDS)

    kept: list[TrainingItem] = []
    spare: list[TrainingItem] = []
    for name in rng.permutation(sorted(by_utterance)):
        said = Counter(word for item in by_utterance[name] for word in item.words)
        if wanted > 0 and all(left[word] > count for word, count in said.items()):
            spare += by_utterance[name]
            left -= said
            wanted -= said.total()
        else:
            kept += by_utterance[name]
    if any(len(item.pieces) > 1 for item in train):
        kept, spare = _splice(kept, answers, rng), _splice(spare, answers, rng)
    return kept, [item for item in spare if answers.allows(item.words)]


def thin_out(
    items: list[TrainingItem], most_words: int, rng: np.random.Generator
) -> list[TrainingItem]:
    """Choose items at random, but those with the rarest words first, up to a number of words.

    Parameters
    ----------
    items : list of TrainingItem
    most_words : int
        How many tokens may be kept. Every word keeps one even so.
    rng : numpy.random.Generator

    Returns
    -------
    list of TrainingItem
        In their order.
    """
    met: Counter[str] = Counter()
    times_met = {}  # of each item's least familiar word
    for number in rng.permutation(len(items)):
        times_met[number] = min(met[word] for word in items[number].words)
        met.update(items[number].words)
    kept, n_words = [], 0
    for number in sorted(times_met, key=times_met.__getitem__):
        n_words += len(items[number].words)
        if n_words <= most_words or not times_met[number]:
            kept.append(number)
    return [items[number] for number in sorted(kept)]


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
    tokens: Sequence[TrainingItem], answers: ResponseSet, rng: np.random.Generator
) -> list[TrainingItem]:
    """Join single tokens at random, a word for each position. One that runs out is left empty."""
    queues = {choices: deque[Piece]() for choices in answers.choices}
    for number in rng.permutation(len(tokens)):
        [piece], [word] = tokens[number].pieces, tokens[number].words
        min((queue for choices, queue in queues.items() if word in choices), key=len).append(piece)
    items = []
    while any(queues.values()):
        pieces = [queues[choices].popleft() for choices in answers.choices if queues[choices]]
        items.append(TrainingItem(tuple(pieces)))
    return items


def _check_words(folds: Sequence[Fold[TrainingItem, Question]], words: Collection[str]) -> None:
    if not all(fold.train for fold in folds):
        raise InputError(
            "no utterance is left to train a recogniser on, once those that it must answer are "
            'set aside. Add recordings; talkers = "unseen" needs two talkers.'
        )
    if missing := sorted({word for fold in folds for word in set(words) - _words(fold.train)}):
        log.warning(
            "Some recogniser has no token of %s to learn from, so it cannot give that answer. "
            "Add recordings of it.",
            textwrap.shorten(", ".join(missing), 200, placeholder=" and others"),
        )
