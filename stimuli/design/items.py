"""Draw sets of items in which words, positions and talkers are balanced and no token recurs."""

import logging
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from html import escape
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Token
from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream
from eigenlips.stimuli.design.balance import balance
from eigenlips.stimuli.design.layout import Layout, Split, lay_out
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.settings import StimulusSettings

_ANY = -1  # in place of a talker's or a side's number
_SIDES = {"train": 0, "test": 1, None: _ANY}
_LEAST_SHARE = 0.75  # of an even share, below which a word is too rare to call the set balanced
_MOST_LISTED = 20  # words in a message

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


_Sets = dict[str, list[Item]]
"""By their names in a `Layout`."""


def draw_items(
    pool: Pool,
    test: Collection[str],
    settings: StimulusSettings,
    *,
    seed: int,
    track: str | None = None,
    unheard: Collection[str] = (),
    warn: bool = True,
) -> tuple[list[list[Item]], list[Item]]:
    """Draw the sets of items that the conditions show, and practice items from what is left.

    A design that has grown is drawn stage by stage, so that its earlier conditions keep their
    items as far as the recordings reach.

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
    track : str, optional
        The factor that adaptive tracks vary.
    unheard : collection of str
        The names of utterances whose sound cannot be used. A design with sound does without them.
    warn : bool
        Whether to log where the recordings fall short.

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
    sets: _Sets = {}
    practice: list[Item] = []
    for stage in settings.stages:
        layout = lay_out(stage, track)
        if any(condition.snr is not None for condition in stage.crossed):
            pool = replace(pool, pieces=pool.pieces | {name: [] for name in unheard})
            sets = _keep_for_sound(sets, layout, unheard)
            practice = [] if _has_any(practice, unheard) else practice
        kept = {name: items for name, items in sets.items() if name in layout.sets}
        sets = _grow(pool, test, stage, layout, kept, practice, seed)
        if not practice or _tokens([practice]) & _tokens(sets.values()):
            stock = _Stock(pool, sets.values(), test, stage.length, stream(seed, "practice"))
            [practice] = stock.deal([None], stock.share_out([None], stage.practice_items))
    if warn:
        _mention_imbalance(pool, list(chain(*sets.values())))
    if warn and len(practice) < settings.practice_items:
        log.warning("The recordings leave enough over for only %d practice items.", len(practice))
    return list(sets.values()), practice


def _grow(
    pool: Pool,
    test: Collection[str],
    settings: StimulusSettings,
    layout: Layout,
    kept: _Sets,
    practice: list[Item],
    seed: int,
) -> _Sets:
    """Add the sets that a layout lacks, and give up no more of the others than that takes."""

    def add_to(sets: _Sets, reserved: list[Item]) -> _Sets:
        missing = {name: split for name, split in layout.sets.items() if name not in sets}
        splits = list(missing.values())
        taken = [*sets.values(), reserved]
        stock = _Stock(pool, taken, test, settings.length, stream(seed, "items"))
        talkers = stock.share_out(splits, settings.items_per_condition) if splits else []
        if any(len(given) < settings.items_per_condition for given in talkers):
            raise InputError(_too_few(stock, splits, settings))
        added = dict(zip(missing, stock.deal(splits, talkers), strict=True))
        _check_words(pool, list(chain(*added.values())))
        return {name: (sets | added)[name] for name in layout.sets}

    # A set that can come from either side of the split may hold what a choosier one needs.
    choosy = {name: items for name, items in kept.items() if layout.sets[name]}
    if kept:
        for sets, reserved in ((kept, practice), (kept, []), (choosy, [])):
            with suppress(InputError):
                return add_to(sets, reserved)
    return add_to({}, [])


def _keep_for_sound(sets: _Sets, layout: Layout, unheard: Collection[str]) -> _Sets:
    """Drop the sets that are to be heard from now on, if an item of theirs cannot be."""
    names = list(layout.sets)
    heard = {names[each.item_set] for each in layout.showings if each.condition.snr is not None}
    lost = {name for name in heard if _has_any(sets.get(name, []), unheard)}
    return {name: items for name, items in sets.items() if name not in lost}


def _has_any(items: list[Item], utterances: Collection[str]) -> bool:
    return any(token.utterance in utterances for token in _tokens([items]))


def _tokens(sets: Iterable[list[Item]]) -> set[Token]:
    return {token for items in sets for item in items for token in item.tokens}


class _Stock:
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
        used = _tokens(taken)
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
        f"{need_all} {kind}, of which {need_train} from the coder's training utterances and "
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


def _check_words(pool: Pool, items: Sequence[Item]) -> None:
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


def _mention_imbalance(pool: Pool, items: Sequence[Item]) -> None:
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
