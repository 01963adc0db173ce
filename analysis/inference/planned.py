"""The contrasts that a design asks for, corrected for their number."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, fields, replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.contrasts import Contrast, compare, same_clips
from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.analysis.measures.accuracy import split
from eigenlips.analysis.sample_size.power import Components, Goal, by_design, smallest_study
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.scored import ALL, Scores, present
from eigenlips.conditions import Condition
from eigenlips.errors import InputError

ALPHA = 0.05
MAX_PAIRED = 10
"""More conditions of the user's own, or groups, than this are each compared with the first."""


class Pair(NamedTuple):
    """Two conditions, and what their difference asks about."""

    a: str
    b: str
    question: str


class _Planned(NamedTuple):
    a: str
    b: str
    observer: str
    family: str
    question: str
    condition: str
    samples: tuple[Sample, Sample]


def condition_pairs(conditions: list[str], chosen: tuple[tuple[str, str], ...] = ()) -> list[Pair]:
    """Return the `chosen` pairs, or else those that the conditions' names call for."""
    if chosen:
        return [Pair(a, b, "chosen") for a, b in chosen]
    parsed = {name: c for name in conditions if (c := Condition.parse(name))}
    pairs = [
        Pair(a, b, question)
        for (a, first), (b, second) in product(parsed.items(), repeat=2)
        if (question := _question(first, second, set(parsed.values())))
    ]
    pairs.sort(key=lambda pair: pair.question)
    own = [(a, b) for a, b in _all_pairs(conditions) if not {a, b} <= set(parsed)]
    return pairs + [Pair(b, a, "conditions") for a, b in own]


def planned_contrasts(scores: Scores, settings: AnalysisSettings) -> pd.DataFrame:
    """Test conditions within each observer, each panel against each machine, and groups.

    Without a panel, the first machine stands in for one. Holm's correction runs over each
    `family` of each `observer`.
    """
    plans = [
        *_between_conditions(scores, settings),
        *_between_observers(scores),
        *_between_groups(scores),
    ]
    table = pd.DataFrame(
        [plan._asdict() | asdict(compare(*plan.samples, settings.margin)) for plan in plans],
        columns=[*_Planned._fields, *(field.name for field in fields(Contrast))],
    )
    for name in ("p", "p_equivalence"):
        table[f"{name}_holm"] = table.groupby(["observer", "family"])[name].transform(holm)
    different, equivalent = table["p_holm"] < ALPHA, table["p_equivalence_holm"] < ALPHA
    table["verdict"] = np.select(
        [table["p"].isna(), different & equivalent, different, equivalent],
        ["untestable", "different, within the margin", "different", "equivalent"],
        "undecided",
    )
    table[["subjects_needed", "items_needed"]] = _needed(table, settings.margin)
    first = ["a", "b", "difference", "ci_low", "ci_high", "p", "p_holm"]
    return table[[*first, *table.columns.drop([*first, "samples"])]]


def holm(p: pd.Series) -> pd.Series:
    """Return Holm's adjusted p values. A missing one stays missing, and is not counted."""
    ordered = p.dropna().sort_values()
    return (ordered * np.arange(len(ordered), 0, -1)).cummax().clip(upper=1).reindex(p.index)


def _all_pairs(names: list[str]) -> list[tuple[str, str]]:
    if len(names) > MAX_PAIRED:
        return [(names[0], name) for name in names[1:]]
    return list(combinations(names, 2))


def _question(a: Condition, b: Condition, design: set[Condition]) -> str | None:
    """Say what a − b asks about, if it is a planned contrast in that order."""
    if a.channels and not b.channels:
        own = replace(a, channels=None, items=None)
        return "original" if b == (own if own in design else Condition()) else None
    differ = [f.name for f in fields(Condition) if getattr(a, f.name) != getattr(b, f.name)]
    if differ == ["items"]:
        return "training" if a.items == "train" else None
    if len(differ) != 1:
        return None
    first, second = (getattr(c, differ[0]) for c in (a, b))
    return differ[0] if second is None or (first is not None and first > second) else None


def _between_conditions(scores: Scores, settings: AnalysisSettings) -> Iterator[_Planned]:
    pairs = condition_pairs(present(scores.trials["condition"]), settings.contrasts)
    cells = {tuple(key.values()): s for key, s in split(scores.trials, ["observer", "condition"])}
    for observer, (a, b, question) in product(scores.observers, pairs):
        if (observer, a) in cells and (observer, b) in cells:
            both = cells[observer, a], cells[observer, b]
            yield _Planned(a, b, observer, "conditions", question, "", both)


def _between_observers(scores: Scores) -> Iterator[_Planned]:
    others = scores.machines if scores.panels else scores.machines[1:]
    for panel, machine in product(scores.panels or scores.machines[:1], others):
        for condition, trials in _by_condition(scores.trials, [panel, machine]):
            try:
                both = same_clips(*(trials[trials["observer"] == n] for n in (panel, machine)))
            except InputError:
                continue
            yield _Planned(panel, machine, panel, "observers", "machine", condition, both)


def _between_groups(scores: Scores) -> Iterator[_Planned]:
    grouped = scores.trials[scores.trials["group"] != ""]
    for panel in scores.panels:
        for condition, trials in _by_condition(grouped, [panel]):
            groups = {key["group"]: sample for key, sample in split(trials, ["group"])}
            for a, b in _all_pairs(list(groups)):
                yield _Planned(a, b, panel, "groups", "groups", condition, (groups[a], groups[b]))


def _by_condition(trials: pd.DataFrame, observers: list[str]) -> list[tuple[str, pd.DataFrame]]:
    """Return each condition's trials, and then all of them if everyone saw every condition."""
    trials = trials[trials["observer"].isin(observers)]
    parts = list(trials.groupby("condition"))
    seen = trials.groupby(["observer", "group"])["condition"].nunique()
    return [*parts, (ALL, trials)] if len(parts) > 1 and (seen == len(parts)).all() else parts


def _needed(table: pd.DataFrame, margin: float) -> pd.DataFrame:
    """Return the study that would settle each undecided contrast of a panel's conditions."""
    needed = pd.DataFrame(index=table.index, columns=["subjects", "items"], dtype="Int64")
    for _, family in table[table["family"] == "conditions"].groupby("observer"):
        goal = Goal(margin=margin, tests=len(family))
        for members in by_design(list(family["samples"])).values():
            alike = family.iloc[members]
            if len(undecided := alike.index[alike["verdict"] == "undecided"]):
                with suppress(InputError):  # there were no errors to estimate from
                    size = smallest_study(Components.of(list(alike["samples"])), goal)
                    needed.loc[undecided] = size or pd.NA
    return needed
