"""The contrasts that a design asks for, corrected for their number."""

from collections.abc import Iterator
from dataclasses import fields
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.contrasts import Contrast, clip_codes, compare_all, same_clips
from eigenlips.analysis.inference.design import MAX_PAIRED, Design, Pair
from eigenlips.analysis.inference.estimates import ALPHA, corrected
from eigenlips.analysis.inference.quasi_f import Sample
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.sample_size.power import (
    Components,
    Goal,
    by_assignment,
    infer_lists,
    smallest_study,
)
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.groups import Groups
from eigenlips.analysis.trials.scored import ALL, Scores

_FIRST_COLUMNS = ["a", "b", "difference", "ci_low", "ci_high", "p", "p_holm"]


class _Planned(NamedTuple):
    """The columns that name a contrast."""

    a: str
    b: str
    observer: str
    family: str
    question: str
    condition: str


_Sides = tuple[Sample, Sample]


def condition_pairs(design: Design, settings: AnalysisSettings) -> list[Pair]:
    """Return the pairs of conditions to compare: the user's, or those that differ in one factor."""
    return [Pair(a, b, "chosen") for a, b in settings.contrasts] or design.pairs()


def planned_contrasts(scores: Scores, settings: AnalysisSettings) -> pd.DataFrame:
    """Test conditions within each observer, each panel against each machine, and groups.

    Without a panel, the first machine stands in for one. Holm's correction runs over each
    ``family``, as `corrected` describes.

    Parameters
    ----------
    scores : Scores
    settings : AnalysisSettings

    Returns
    -------
    DataFrame
        The table ``contrasts``.
    """
    planned = [
        *_between_conditions(scores, settings),
        *_between_observers(scores),
        *_between_groups(scores),
    ]
    contrasts = compare_all([sides for _, sides in planned], settings.margin)
    table = pd.DataFrame(
        [(*names, *vars(c).values()) for (names, _), c in zip(planned, contrasts, strict=True)],
        columns=[*_Planned._fields, *(field.name for field in fields(Contrast))],
    )
    families, observers = table["family"].to_numpy(), table["observer"].to_numpy()
    for name in ("p", "p_equivalence"):
        p = table[name].to_numpy(float, copy=True)
        for family in set(families):
            own = families == family
            p[own] = corrected(p[own], observers[own], scores.observers[0])
        table[f"{name}_holm"] = p
    different, equivalent = table["p_holm"] < ALPHA, table["p_equivalence_holm"] < ALPHA
    table["verdict"] = np.select(
        [table["p"].isna(), different & equivalent, different, equivalent],
        ["untestable", "different, within the margin", "different", "equivalent"],
        "undecided",
    )
    needed = _needed(table, [sides for _, sides in planned], scores, settings.margin)
    return table[[*_FIRST_COLUMNS, *table.columns.drop(_FIRST_COLUMNS)]].join(needed)


def _all_pairs(names: list[str]) -> list[tuple[str, str]]:
    if len(names) > MAX_PAIRED:
        return [(names[0], name) for name in names[1:]]
    return list(combinations(names, 2))


def _between_conditions(
    scores: Scores, settings: AnalysisSettings
) -> Iterator[tuple[_Planned, _Sides]]:
    pairs = condition_pairs(Design.of(scores), settings)
    cells = dict(samples_by(scores.trials, ["observer", "condition"]))
    for observer, (a, b, question) in product(scores.observers, pairs):
        if (observer, a) in cells and (observer, b) in cells:
            sides = cells[observer, a], cells[observer, b]
            yield _Planned(a, b, observer, "conditions", question, ""), sides


def _between_observers(scores: Scores) -> Iterator[tuple[_Planned, _Sides]]:
    """Compare in each condition, and then over them all if both observers saw every one."""
    everything, clip = Sample.of(scores.trials), clip_codes(scores.trials)
    rows = Groups(scores.trials, "observer", "condition").rows()
    conditions = present(scores.trials["condition"])
    machines = scores.machines if scores.panels else scores.machines[1:]
    for panel, machine in product(scores.panels or scores.machines[:1], machines):
        either = [c for c in conditions if (panel, c) in rows or (machine, c) in rows]
        both = [c for c in either if (panel, c) in rows and (machine, c) in rows]
        scopes = {condition: [condition] for condition in both}
        if len(both) > 1 and both == either:
            scopes[ALL] = both
        for name, scope in scopes.items():
            places = (np.concatenate([rows[who, c] for c in scope]) for who in (panel, machine))
            if sides := same_clips(everything, clip, *places):
                yield _Planned(panel, machine, panel, "observers", "machine", name), sides


def _between_groups(scores: Scores) -> Iterator[tuple[_Planned, _Sides]]:
    """Compare in each condition, and then over them all if every group saw every one."""
    everything = Sample.of(scores.trials)
    rows = Groups(scores.trials, "observer", "group", "condition").rows()
    for panel in scores.panels:
        own = {(g, c): places for (who, g, c), places in rows.items() if who == panel and g}
        groups = list(dict.fromkeys(group for group, _ in own))
        conditions = present(scores.trials["condition"])
        seen = [c for c in conditions if any((group, c) in own for group in groups)]
        scopes = {condition: [condition] for condition in seen}
        if len(seen) > 1 and len(own) == len(groups) * len(seen):
            scopes[ALL] = seen
        for name, scope in scopes.items():
            samples = {
                group: everything.take(np.concatenate([own[group, c] for c in scope]))
                for group in groups
                if (group, scope[0]) in own
            }
            for a, b in _all_pairs(list(samples)):
                yield _Planned(a, b, panel, "groups", "groups", name), (samples[a], samples[b])


def _needed(
    table: pd.DataFrame, sides: list[_Sides], scores: Scores, margin: float
) -> pd.DataFrame:
    """Return the study that would settle each undecided contrast of a panel's conditions."""
    needed = np.full((len(table), 2), np.nan)
    is_undecided = (table["verdict"] == "undecided").to_numpy()
    for panel in scores.panels:
        family = np.flatnonzero((table["family"] == "conditions") & (table["observer"] == panel))
        goal = Goal(margin=margin, tests=len(family))
        for places in by_assignment([sides[row] for row in family]).values():
            alike = family[places]
            if not is_undecided[alike].any():
                continue
            lists = infer_lists(scores.trials[scores.trials["observer"] == panel])
            components = Components.estimate([sides[row] for row in alike], lists=lists)
            if components and (size := smallest_study(components, goal)):
                needed[alike[is_undecided[alike]]] = size
    return pd.DataFrame(needed, columns=["subjects_needed", "items_needed"]).astype("Int64")
