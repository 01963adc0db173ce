"""Draw sets of items in which words, positions and talkers are balanced and no token recurs."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from html import escape
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Token
from eigenlips.errors import InputError
from eigenlips.seeds import stream
from eigenlips.stimuli.design.balance import balance
from eigenlips.stimuli.design.layout import Split, lay_out
from eigenlips.stimuli.design.pool import Piece, Pool
from eigenlips.stimuli.settings import StimulusSettings

_ANY = -1  # in place of a talker's or a side's number
_SIDES = {"train": 0, "test": 1, None: _ANY}
_LEAST_SHARE = 0.75  # of an even share, below which a word is too rare to call the set balanced

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    """The words that one stimulus shows. In a notebook, its tokens play as they were recorded.

    Attributes
    ----------
    name : str
        Its utterance's name, or those of a spliced item's utterances joined with ``+``.
    tokens : tuple of Token
        In the order in which they are shown.
    """

    name: str
    tokens: tuple[Token, ...]

    @property
    def target(self) -> str:
        """The right answer."""
        return " ".join(token.word.text for token in self.tokens)

    def __repr__(self) -> str:
        return f"<Item {self.name!r}: {self.target!r}>"

    def _repr_html_(self) -> str:
        videos = "".join(token._repr_html_() for token in self.tokens)
        return f'<p>{escape(repr(self))}</p><div style="display:flex;flex-wrap:wrap">{videos}</div>'


def draw_items(
    pool: Pool, test: Collection[str], settings: StimulusSettings, *, seed: int
) -> tuple[list[list[Item]], list[Item]]:
    """Draw the sets of items that the conditions show, and practice items from what is left.

    Parameters
    ----------
    pool : Pool
        What items can be made of.
    test : collection of str
        The names of the utterances that the coder has not seen.
    settings : StimulusSettings
        The ``[stimuli]`` table.
    seed : int
        The same seed, pool and settings give the same items.

    Returns
    -------
    sets : list of list of Item
        One set for each of ``lay_out(settings).splits``, of ``items_per_condition`` items.
    practice : list of Item
        At most ``practice_items``.

    Examples
    --------
    >>> study = eigenlips.study.Study("demo")
    >>> utterances = eigenlips.corpus.find_utterances(eigenlips.study.load_clips(study))
    >>> settings = StimulusSettings(conditions=["original", "pca5-test"], items_per_condition=4)
    >>> pool = Pool.gather(utterances, study.settings.vocabulary.words, settings)
    >>> test = eigenlips.study.load_coders(study).test
    >>> sets, practice = draw_items(pool, test, settings, seed=1)
    >>> [len(items) for items in sets], sets[0][0]
    ([4, 4], <Item ...>)
    """
    splits = lay_out(settings).splits
    wanted = settings.items_per_condition
    pieces = [piece for pieces in pool.pieces.values() for piece in pieces]
    stock = _Stock(pool, pieces, test, settings.length, stream(seed, "items"))
    talkers = stock.share_out(splits, wanted)
    if min(map(len, talkers)) < wanted:
        raise InputError(_too_few(stock, splits, settings))
    sets = stock.deal(splits, talkers)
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
        talker_numbers: dict[str, int] = {}
        traits = []
        for token, *_ in self.pieces:
            talker = talker_numbers.setdefault(token.clip.talker, len(talker_numbers))
            side = _SIDES["test" if token.utterance in test else "train"]
            traits.append((talker, side))
        self.traits = np.array(traits, int).reshape(-1, 2)
        """For each piece: its talker's number, and its side's."""
        self.counts = np.zeros((len(talker_numbers), 3), int)
        """For each talker: training pieces, test pieces, and both."""
        for talker, side in traits:
            self.counts[talker, side] += 1
        self.counts[:, -1] = self.counts.sum(axis=1)

    def need(self, splits: Sequence[Split]) -> list[int]:
        """Return the training, test and total pieces in one item from each of `splits`."""
        counts = splits.count("train"), splits.count("test"), len(splits)
        return [self.per_item * count for count in counts]

    def share_out(self, splits: Sequence[Split], wanted: int) -> list[list[int]]:
        """Return each set's talkers, one for each item: fewer than `wanted` if pieces run out.

        As far as they can, talkers give an item to every set at once, so that sets have the same
        talkers equally often. The rest is filled a set at a time, the choosiest first.
        """
        left = self.counts.copy()
        talkers: list[list[int]] = [[] for _ in splits]
        choosiest_first = sorted(range(len(splits)), key=lambda n: splits[n] is None)
        one_at_a_time = [[n] for n in choosiest_first]
        for sets in (choosiest_first, *one_at_a_time):
            need = self.need([splits[n] for n in sets])
            given = np.bincount(talkers[sets[0]], minlength=len(left))
            while len(talkers[sets[0]]) < wanted:
                able = (left >= need).all(axis=1)
                if not able.any():
                    break
                talker = int(np.where(able, given, wanted).argmin())
                left[talker] -= need
                given[talker] += 1
                for n in sets:
                    talkers[n].append(talker)
        return talkers

    def deal(self, splits: Sequence[Split], talkers: list[list[int]]) -> list[list[Item]]:
        """Fill every item's places with pieces of its talker, and balance the sets' words."""
        # A place is one position of one item. Its group is that position in the item's set.
        places = [
            (n * self.per_item + position, talker, _SIDES[split])
            for n, split in enumerate(splits)
            for talker in talkers[n]
            for position in range(self.per_item)
        ]
        if not places:
            return [[] for _ in splits]
        n_places, n_groups = len(places), len(splits) * self.per_item
        unused = [(n_groups, _ANY, _ANY)] * (len(self.pieces) - n_places)
        table = np.array(places + unused)
        start = self._first_fit(table[:, 1:])
        start = np.array([*start[:n_places], *self._worth_trying(start[n_places:], talkers)])
        table = table[: len(start)]
        groups, demands = table[:, 0], table[:, 1:]

        tallies = self.pool.tally(self.pieces, self.length // self.per_item)[start]
        coupling = self._coupling(n_groups)
        dealt = start[balance(tallies, self.traits[start], groups, demands, coupling, self.rng)]
        # The order of the swaps must leave no trace of one word in its neighbour.
        for place in np.unique(table[:n_places], axis=0):
            alike = np.flatnonzero((table == place).all(axis=1))
            dealt[alike] = self.rng.permutation(dealt[alike])
        items = (self._item(row) for row in dealt[:n_places].reshape(-1, self.per_item))
        return [[next(items) for _ in set_talkers] for set_talkers in talkers]

    def _coupling(self, n_groups: int) -> NDArray[np.float64]:
        """Weigh even words in a set most, then in each of its positions, then over all sets."""
        set_of = np.arange(n_groups) // self.per_item
        same_set = set_of[:, None] == set_of
        coupling = 8 * same_set + 3 * np.eye(n_groups) + 1
        return np.pad(coupling, (0, 1))  # the unused pieces count for nothing

    def _first_fit(self, demands: NDArray[np.int_]) -> NDArray[np.int_]:
        """Return a piece for each place that meets its demands, serving the choosiest first."""
        waiting = defaultdict(list)
        for place, demand in enumerate(demands.tolist()):
            waiting[tuple(demand)].append(place)
        start = np.empty(len(demands), int)
        for piece, (talker, side) in enumerate(self.traits.tolist()):
            places = waiting[talker, side] or waiting[talker, _ANY] or waiting[_ANY, _ANY]
            start[places.pop()] = piece
        return start

    def _worth_trying(self, spare: NDArray[np.int_], talkers: list[list[int]]) -> Iterator[int]:
        """Yield no more spare pieces of a kind than could be used, however large the corpus."""
        n_items = Counter(chain(*talkers))
        seen: Counter[tuple[object, ...]] = Counter()
        for piece in spare.tolist():
            talker, side = self.traits[piece].tolist()
            kind = (talker, side, *(token.word.text for token in self.pieces[piece]))
            seen[kind] += 1
            twice_even_share = 2 * n_items[talker] * self.per_item // len(self.pool.words)
            if seen[kind] <= twice_even_share + 2:
                yield piece

    def _item(self, numbers: NDArray[np.int_]) -> Item:
        pieces = [self.pieces[n] for n in numbers]
        names = []
        for piece in pieces:
            name = piece[0].utterance
            siblings = self.pool.pieces[name]
            names.append(name if len(siblings) == 1 else f"{name}:{siblings.index(piece) + 1}")
        return Item("+".join(names), tuple(token for piece in pieces for token in piece))


def _too_few(stock: _Stock, splits: Sequence[Split], settings: StimulusSettings) -> str:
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
    if not have_all:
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
        f"{need_all} {kind}, of which {need_train} from the coder's training utterances and "
        f"{need_test} from its test utterances. The recordings have {have_all} usable ones "
        f"({have_train} and {have_test}){talkers}. {', or '.join(fixes)}."
    )


def _fair_share(train: int, test: int, total: int) -> float:
    """Return the test share that leaves both sides equally much to spare."""
    either = total - train - test
    share = (test + either / 2) / total
    return min(max(share, 0.02), 0.98)


def _check_words(pool: Pool, pieces: Sequence[Piece], items: Sequence[Item]) -> None:
    have = Counter(token.word.text for piece in pieces for token in piece)
    used = Counter(token.word.text for item in items for token in item.tokens)
    share = used.total() // len(pool.words)
    least = 0 if pool.whole else int(_LEAST_SHARE * share)
    rare = [word for word in pool.words if not have[word] or used[word] < least]
    if rare:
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
