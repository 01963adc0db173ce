"""Draw sets of items in which words, positions and talkers are balanced and no token recurs."""

import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from eigenlips.arguments import check_kind
from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream
from eigenlips.stimuli.design.items import Item, tokens_of
from eigenlips.stimuli.design.layout import Layout, lay_out
from eigenlips.stimuli.design.pool import Pool
from eigenlips.stimuli.design.shortages import check_words, mention_imbalance, why_too_few
from eigenlips.stimuli.design.stock import Stock
from eigenlips.stimuli.settings import StimulusSettings

log = logging.getLogger(__name__)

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
    check_kind("pool", pool, Pool, "Pool.gather")
    check_kind("settings", settings, StimulusSettings, "study.settings.stimuli")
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
        if not practice or tokens_of([practice]) & tokens_of(sets.values()):
            stock = Stock(pool, sets.values(), test, stage.length, stream(seed, "practice"))
            [practice] = stock.deal([None], stock.share_out([None], stage.practice_items))
    if warn:
        mention_imbalance(pool, list(chain(*sets.values())))
    if warn and len(practice) < settings.practice_items:
        log.warning(
            "The recordings leave enough over for only %d of the %d practice items.",
            len(practice),
            settings.practice_items,
        )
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
        stock = Stock(pool, taken, test, settings.length, stream(seed, "items"))
        talkers = stock.share_out(splits, settings.items_per_condition) if splits else []
        if any(len(given) < settings.items_per_condition for given in talkers):
            raise InputError(why_too_few(stock, splits, settings))
        added = dict(zip(missing, stock.deal(splits, talkers), strict=True))
        check_words(pool, list(chain(*added.values())))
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
    return any(token.utterance in utterances for token in tokens_of([items]))
