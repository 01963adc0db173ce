"""Draw sets of items in which words, positions and talkers are balanced and no token recurs."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Token
from eigenlips.errors import InputError
from eigenlips.seeds import stream
from eigenlips.stimuli.design.balance import balance
from eigenlips.stimuli.design.layout import Source, lay_out
from eigenlips.stimuli.design.pool import Piece, Pool
from eigenlips.stimuli.settings import StimulusSettings

_SIDES = {"train": 0, "test": 1, None: -1}
_LEAST_SHARE = 0.75  # of an even share, below which a word is too rare to call the set balanced

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    """The words that one stimulus shows."""

    name: str
    """Its utterance's name, or those of a spliced item's utterances joined with ``+``."""
    tokens: tuple[Token, ...]

    @property
    def target(self) -> str:
        """The right answer."""
        return " ".join(token.word.text for token in self.tokens)


def draw_items(
    pool: Pool, test: Collection[str], settings: StimulusSettings, *, seed: int
) -> tuple[list[list[Item]], list[Item]]:
    """Return the design's sets of items, and practice items made of what they leave over.

    `test` names the utterances that the coder has not seen.
    """
    sources, wanted = lay_out(settings).sources, settings.items_per_condition
    pieces = [piece for pieces in pool.pieces.values() for piece in pieces]
    stock = _Stock(pool, pieces, test, settings.length, stream(seed, "items"))
    talkers = stock.share_out(sources, wanted)
    if min(map(len, talkers)) < wanted:
        raise InputError(_too_few(stock, sources, settings))
    sets = stock.deal(sources, talkers)
    _check_words(pool, pieces, [item for items in sets for item in items])

    used = {token for items in sets for item in items for token in item.tokens}
    spare = [piece for piece in pieces if piece[0] not in used]
    stock = _Stock(pool, spare, test, settings.length, stream(seed, "practice"))
    [practice] = stock.deal([None], stock.share_out([None], settings.practice_items))
    if len(practice) < settings.practice_items:
        log.warning("The recordings leave enough over for only %d practice items.", len(practice))
    return sets, practice


class _Stock:
    """Pieces in a random order, each with its talker and its side of the split."""

    def __init__(
        self,
        pool: Pool,
        pieces: Sequence[Piece],
        test: Collection[str],
        length: int,
        rng: np.random.Generator,
    ) -> None:
        self.pool, self.length, self.rng = pool, length, rng
        self.per_item = 1 if pool.whole else length
        self.pieces = [pieces[n] for n in rng.permutation(len(pieces))]
        talkers = dict.fromkeys(piece[0].clip.talker for piece in self.pieces)
        number = {talker: n for n, talker in enumerate(talkers)}
        traits = [(number[p[0].clip.talker], p[0].utterance in test) for p in self.pieces]
        self.traits = np.array(traits, int).reshape(-1, 2)
        self.counts = np.zeros((len(talkers), 3), int)
        """For each talker: training pieces, test pieces, and both."""
        np.add.at(self.counts, tuple(self.traits.T), 1)
        self.counts[:, -1] = self.counts.sum(axis=1)

    def need(self, sources: Sequence[Source]) -> list[int]:
        """Return the training, test and total pieces in one item from each of `sources`."""
        counts = sources.count("train"), sources.count("test"), len(sources)
        return [self.per_item * count for count in counts]

    def share_out(self, sources: Sequence[Source], wanted: int) -> list[list[int]]:
        """Return each set's talkers, one for each item: fewer than `wanted` if pieces run out.

        As far as they can, talkers give an item to every set at once, so that sets have the same
        talkers equally often. The rest is filled a set at a time, the choosiest first.
        """
        left = self.counts.copy()
        talkers: list[list[int]] = [[] for _ in sources]
        every = sorted(range(len(sources)), key=lambda n: sources[n] is None)
        for sets in (every, *([n] for n in every)):
            need = self.need([sources[n] for n in sets])
            given = np.bincount(talkers[sets[0]], minlength=len(left))
            while len(talkers[sets[0]]) < wanted and (able := (left >= need).all(axis=1)).any():
                talker = int(np.where(able, given, wanted).argmin())
                left[talker] -= need
                given[talker] += 1
                for n in sets:
                    talkers[n].append(talker)
        return talkers

    def deal(self, sources: Sequence[Source], talkers: list[list[int]]) -> list[list[Item]]:
        """Fill every item's places with pieces of its talker, and balance the sets' words."""
        places = [
            (n * self.per_item + position, talker, _SIDES[source])
            for n, source in enumerate(sources)
            for talker in talkers[n]
            for position in range(self.per_item)
        ]
        if not places:
            return [[] for _ in sources]
        n_groups = len(sources) * self.per_item
        table = np.array(places + [(n_groups, -1, -1)] * (len(self.pieces) - len(places)))
        start = self._first_fit(table[:, 1:])
        start = np.array(
            [*start[: len(places)], *self._worth_trying(start[len(places) :], talkers)]
        )
        table = table[: len(start)]
        # Even words in a set count most, then in each of its positions, then over all sets.
        set_of = np.arange(n_groups) // self.per_item
        coupling = np.pad(8 * (set_of[:, None] == set_of) + 3 * np.eye(n_groups) + 1, (0, 1))
        tallies = self.pool.tally(self.pieces, self.length // self.per_item)[start]
        order = balance(tallies, self.traits[start], table[:, 0], table[:, 1:], coupling, self.rng)
        dealt = start[order]
        # The order of the swaps must leave no trace of one word in its neighbour.
        for place in np.unique(table[: len(places)], axis=0):
            alike = np.flatnonzero((table == place).all(axis=1))
            dealt[alike] = self.rng.permutation(dealt[alike])
        items = (self._item(row) for row in dealt[: len(places)].reshape(-1, self.per_item))
        return [[next(items) for _ in set_talkers] for set_talkers in talkers]

    def _first_fit(self, demands: NDArray[np.int_]) -> NDArray[np.int_]:
        """Return a piece for each place that meets its demands, serving the choosiest first."""
        waiting = defaultdict(list)
        for place, demand in enumerate(demands.tolist()):
            waiting[tuple(demand)].append(place)
        start = np.empty(len(demands), int)
        for piece, (talker, side) in enumerate(self.traits.tolist()):
            start[(waiting[talker, side] or waiting[talker, -1] or waiting[-1, -1]).pop()] = piece
        return start

    def _worth_trying(self, spare: NDArray[np.int_], talkers: list[list[int]]) -> Iterator[int]:
        """Yield no more spare pieces of a kind than could be used, however large the corpus."""
        items = Counter(chain(*talkers))
        seen: Counter[tuple[object, ...]] = Counter()
        for piece in spare.tolist():
            talker, side = self.traits[piece].tolist()
            kind = (talker, side, *(token.word.text for token in self.pieces[piece]))
            seen[kind] += 1
            if seen[kind] <= 2 + 2 * items[talker] * self.per_item // len(self.pool.words):
                yield piece

    def _item(self, numbers: NDArray[np.int_]) -> Item:
        pieces = [self.pieces[n] for n in numbers]
        names = []
        for piece in pieces:
            name = piece[0].utterance
            siblings = self.pool.pieces[name]
            names.append(name if len(siblings) == 1 else f"{name}:{siblings.index(piece) + 1}")
        return Item("+".join(names), tuple(token for piece in pieces for token in piece))


def _too_few(stock: _Stock, sources: Sequence[Source], settings: StimulusSettings) -> str:
    wanted = settings.items_per_condition
    need, have = [wanted * n for n in stock.need(sources)], stock.counts.sum(axis=0)
    possible = min(wanted - 1, int(have[-1]) // stock.need(sources)[-1])
    while possible and min(map(len, stock.share_out(sources, possible))) < possible:
        possible -= 1
    kind = f"whole utterances of {stock.length} words" if stock.pool.whole else "tokens"
    fixes = ["Add recordings"]
    if possible:
        fixes.append(f"set items_per_condition = {possible} under [stimuli]")
    if not have[-1]:
        fixes.append("make [vocabulary] words and [stimuli] words_per_item match the labels")
    elif have[-1] >= need[-1] and (have[:2] < need[:2]).any():
        fixes.append(f"set test_share = {_fair_share(need):.3f} under [coder]")
    elif not possible:
        fixes.append("list fewer conditions under [stimuli]")
    return (
        f"There are too few tokens for the design. {len(sources)} sets of {wanted} items need "
        f"{need[-1]} {kind}, of which {need[0]} from the coder's training utterances and {need[1]} "
        f"from its test utterances. The recordings have {have[-1]} usable ones ({have[0]} and "
        f"{have[1]}){', and an item never mixes talkers' if len(stock.counts) > 1 else ''}. "
        f"{', or '.join(fixes)}."
    )


def _fair_share(need: Sequence[int]) -> float:
    """The test share that leaves both sides equally much to spare."""
    train, test, total = need
    return min(max((test + (total - train - test) / 2) / total, 0.02), 0.98)


def _check_words(pool: Pool, pieces: Sequence[Piece], items: Sequence[Item]) -> None:
    have = Counter(token.word.text for piece in pieces for token in piece)
    used = Counter(token.word.text for item in items for token in item.tokens)
    share = used.total() // len(pool.words)
    least = 0 if pool.whole else int(_LEAST_SHARE * share)
    if rare := [word for word in pool.words if not have[word] or used[word] < least]:
        counts = ", ".join(f"{word} has {have[word]}" for word in rare)
        raise InputError(
            f"There are too few tokens of some words for a balanced design: each needs {share or 1}"
            f", but {counts}. Add recordings of them, take them out of [vocabulary] words, or "
            "lower items_per_condition under [stimuli]."
        )
    counts_used = [used[word] for word in pool.words]
    if not pool.whole and max(counts_used) - min(counts_used) > 1:
        log.warning(
            "The recordings do not allow an exact balance: each word is used %d to %d times.",
            min(counts_used),
            max(counts_used),
        )
