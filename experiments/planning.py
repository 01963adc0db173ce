"""Drawing a subject's trials beforehand, so that only a track's level is left to the answers.

A trial on an adaptive track is planned once for each level, under one number and with one item.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from eigenlips.adaptive.tracks import find_tracks, level_of
from eigenlips.conditions import Condition, as_condition
from eigenlips.errors import InputError
from eigenlips.experiments.orders import list_rows, shuffle_trials, sources_of, trial_order
from eigenlips.experiments.settings import SittingSettings
from eigenlips.experiments.trials import Trial
from eigenlips.numerics.seeds import stream


def plan_test(
    manifest: pd.DataFrame,
    settings: SittingSettings,
    *,
    seed: int,
    subject: str,
    list_number: int = 0,
    session: int = 1,
    seen: Iterable[str] = (),
) -> tuple[Trial, ...]:
    """Draw the test trials of one sitting, for a `Procedure`.

    Parameters
    ----------
    manifest : DataFrame
        The study's stimuli, from `eigenlips.stimuli.read_manifest`.
    settings : SittingSettings
        The ``[sitting]`` table.
    seed : int
        The study's seed.
    subject : str
        The subject's id.
    list_number : int, default 0
        The subject's list in a rotated design, from `choose_list`.
    session : int, default 1
        Each visit has an order of its own.
    seen : iterable of str
        The item of each trial of earlier visits. Tracks take the other items first.

    Returns
    -------
    tuple of Trial
        By number. Those that share a number are a track's levels, from the hardest to the easiest.
    """
    sitting = subject if session == 1 else f"{subject} session {session}"
    if settings.adaptive.factor is None:
        order = trial_order(manifest, settings, seed=seed, subject=sitting, list_number=list_number)
        return tuple(
            replace(trial, number=n) for n, trial in enumerate(unnumbered_trials(order), start=1)
        )

    turns: list[_Series] = []
    for series in _gather(list_rows(manifest, list_number), settings):
        turns += [series] * (settings.adaptive.trials if series.is_track else len(series.items))
    random = stream(seed, "order", sitting)
    no_sources = [frozenset[str]()] * len(turns)  # the items are dealt afterwards
    places = shuffle_trials([series.name for series in turns], no_sources, settings, random)
    return tuple(_deal([turns[place] for place in places], random, seen))


def plan_practice(
    practice: pd.DataFrame, settings: SittingSettings, *, seed: int, subject: str, session: int = 1
) -> tuple[Trial, ...]:
    """Draw the trials that have feedback: the practice, and then the blocks of training.

    The conditions take turns. Practice has a trial for each item, or for each kind of condition
    if those are more. A kind is a picture, with or without sound.

    Parameters
    ----------
    practice : DataFrame
        The study's practice stimuli.
    settings, seed, subject, session
        As for `plan_test`.

    Returns
    -------
    tuple of Trial
        As `plan_test` gives them.
    """
    training = settings.training
    n_blocks = training.blocks if session in training.sessions or not training.sessions else 0
    if practice.empty:
        if n_blocks:
            raise InputError(
                "[sitting.training] needs practice items, and the study has none. In study.toml, "
                "raise [stimuli] practice_items, or set blocks to 0."
            )
        return ()
    random = stream(seed, "practice", subject, session)
    everything = _gather(practice, settings)
    kinds: dict[tuple[str, bool], list[_Series]] = defaultdict(list)
    for place in random.permutation(len(everything)):
        kinds[everything[place].kind].append(everything[place])
    one_of_each_kind_first = [
        series for layer in itertools.zip_longest(*kinds.values()) for series in layer if series
    ]

    blocks = [0] * max(practice["item"].nunique(), len(kinds)) if settings.practice else []
    for block in range(1, n_blocks + 1):
        blocks += [block] * training.trials
    in_turn = itertools.cycle(one_of_each_kind_first)
    turns: list[_Series] = []
    for size in Counter(blocks).values():
        in_block = list(itertools.islice(in_turn, size))
        turns += [in_block[place] for place in random.permutation(size)]
    return tuple(
        replace(trial, practice=True, training_block=blocks[trial.number - 1])
        for trial in _deal(turns, random, seen=())
    )


@dataclass(frozen=True)
class _Series:
    """A track, or a condition that is on none."""

    name: str
    conditions: list[Condition]
    items: dict[str, list[Trial]]
    """Each item in each of the conditions."""
    sources: dict[str, frozenset[str]]
    """The recordings that each item is cut from."""

    @property
    def is_track(self) -> bool:
        return len(self.conditions) > 1

    @property
    def kind(self) -> tuple[str, bool]:
        return self.conditions[0].picture, self.conditions[0].snr is not None


def _gather(rows: pd.DataFrame, settings: SittingSettings) -> list[_Series]:
    """Sort stimuli into tracks, and conditions that are on none."""
    rows = rows.sort_values(["condition", "item"])
    versions = set(rows.get("picture", ()))
    conditions = {name: as_condition(name, versions) for name in rows["condition"].unique()}
    stimuli: dict[Condition, dict[str, Trial]] = defaultdict(dict)
    for trial in unnumbered_trials(rows):
        stimuli[conditions[trial.condition]][trial.item] = trial
    sources = dict(zip(rows["item"], sources_of(rows), strict=True))

    factor = settings.adaptive.factor
    gathered = []
    for name, levels in find_tracks(stimuli, factor).items():
        assert factor is not None
        items: dict[str, list[Trial]] = defaultdict(list)
        for condition in levels:
            for item, trial in stimuli.pop(condition).items():
                items[item].append(replace(trial, track=name, level=level_of(condition, factor)))
        if any(len(trials) != len(levels) for trials in items.values()):
            raise InputError(
                f"The track {name} needs each of its items at every {factor}, and the stimuli "
                "were not made so. Run `eigenlips stimuli` on the study. If subjects have begun, "
                "put [sitting.adaptive] factor back as it was."
            )
        gathered.append(_Series(f"track {name}", levels, items, sources))
    for condition, by_item in stimuli.items():
        items = {item: [trial] for item, trial in by_item.items()}
        gathered.append(_Series(condition.name, [condition], items, sources))
    return gathered


def _deal(
    turns: Sequence[_Series], random: np.random.Generator, seen: Iterable[str]
) -> list[Trial]:
    """Give each turn one of its least used items, and if possible not the last turn's recording."""
    uses = Counter(seen)
    uses_in_series: dict[str, Counter[str]] = defaultdict(Counter)
    just_seen: frozenset[str] = frozenset()
    trials = []
    for number, series in enumerate(turns, start=1):
        own_uses = uses_in_series[series.name]
        ranks = {
            item: (own_uses[item], uses[item], bool(just_seen & series.sources[item]), lot)
            for item, lot in zip(series.items, random.random(len(series.items)), strict=True)
        }
        item = min(ranks, key=ranks.__getitem__)
        own_uses[item] += 1
        uses[item] += 1
        just_seen = series.sources[item]
        trials += [replace(trial, number=number) for trial in series.items[item]]
    return trials


def unnumbered_trials(rows: pd.DataFrame) -> list[Trial]:
    """Return rows of a manifest as test trials that have no number yet."""
    columns = ("stim_file", "sha256", "condition", "item", "target", "fps")
    cells = zip(*(rows[column].tolist() for column in columns), strict=True)
    return [Trial(0, False, *row) for row in cells]
