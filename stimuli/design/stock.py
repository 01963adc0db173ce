"""The pieces that no item has taken yet, and dealing them out so that sets are balanced."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eigenlips.stimuli.design.balance import balance
from eigenlips.stimuli.design.items import Item, tokens_of
from eigenlips.stimuli.design.layout import Split
from eigenlips.stimuli.design.pool import Pool

_ANY = -1  # in place of a talker's or a side's number
_SIDES = {"train": 0, "test": 1, None: _ANY}


class Stock:
    """The pieces that are not taken, in a random order, each with its talker, side and slot."""

    def __init__(
        self,
        pool: Pool,
        taken: Iterable[list[Item]],
        test: Collection[str],
        length: int,
        rng: np.random.Generator,
    ) -> None:
        self.pool, self.length, self.rng = pool, length, rng
        self.per_item = 1 if pool.whole else length
        self.n_slots = 1 if pool.whole else len(pool.slots) or 1
        """The kinds of piece that an item is spliced from."""
        used = tokens_of(taken)
        pieces = [piece for piece in chain(*pool.pieces.values()) if piece[0] not in used]
        self.pieces = [pieces[n] for n in rng.permutation(len(pieces))]

        talker_numbers: dict[str, int] = {}
        turns: Counter[tuple[int, int, str]] = Counter()
        traits = []
        for token, *_ in self.pieces:
            talker = talker_numbers.setdefault(token.clip.talker, len(talker_numbers))
            side = _SIDES["test" if token.utterance in test else "train"]
            word, slots = token.word.text, [0]
            if self.n_slots > 1:  # a word's tokens go in turn to each slot that has it
                slots = [n for n, words in enumerate(pool.slots) if word in words]
            traits.append((talker, side, slots[turns[talker, side, word] % len(slots)]))
            turns[talker, side, word] += 1
        self.traits = np.array(traits, int).reshape(-1, 3)
        """For each piece: the numbers of its talker, its side and its slot."""
        counts = np.zeros((len(talker_numbers), 3, self.n_slots), int)
        np.add.at(counts, tuple(self.traits.T), 1)
        counts[:, -1] = counts.sum(axis=1)
        self.counts = counts.min(axis=2) * self.n_slots
        """For each talker: training pieces, test pieces, and both, that the slots can use."""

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
            (n * self.per_item + position, talker, _SIDES[split], position % self.n_slots)
            for n, split in enumerate(splits)
            for talker in talkers[n]
            for position in range(self.per_item)
        ]
        if not places:
            return [[] for _ in splits]
        n_places, n_groups = len(places), len(splits) * self.per_item
        unused = [(n_groups, _ANY, _ANY, _ANY)] * (len(self.pieces) - n_places)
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
        slot_of = np.arange(n_groups) % self.n_slots
        same_set, same_slot = set_of[:, None] == set_of, slot_of[:, None] == slot_of
        coupling = (8 * same_set + 3 * np.eye(n_groups) + 1) * same_slot
        return np.pad(coupling, (0, 1))  # the unused pieces count for nothing

    def _first_fit(self, demands: NDArray[np.int_]) -> NDArray[np.int_]:
        """Return a piece for each place that meets its demands, serving the choosiest first."""
        waiting = defaultdict(list)
        for place, demand in enumerate(demands.tolist()):
            waiting[tuple(demand)].append(place)
        start = np.empty(len(demands), int)
        for piece, (talker, side, slot) in enumerate(self.traits.tolist()):
            places = waiting[talker, side, slot] or waiting[talker, _ANY, slot]
            places = places or waiting[_ANY, _ANY, _ANY]
            start[places.pop()] = piece
        return start

    def _worth_trying(self, spare: NDArray[np.int_], talkers: list[list[int]]) -> Iterator[int]:
        """Yield no more spare pieces of a kind than could be used, however large the corpus."""
        n_items = Counter(chain(*talkers))
        seen: Counter[tuple[object, ...]] = Counter()
        fewest_words = min(map(len, self.pool.slots or [self.pool.words]))
        for piece in spare.tolist():
            traits = self.traits[piece].tolist()
            kind = (*traits, *(token.word.text for token in self.pieces[piece]))
            seen[kind] += 1
            twice_even_share = 2 * n_items[traits[0]] * self.per_item // fewest_words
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
