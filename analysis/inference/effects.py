"""Main effects and interactions, by the quasi-F, in designs that need not be fully crossed.

An effect is a set of contrasts between the conditions' means: whatever its factors explain together
that is not explained with any one of them left out. Every condition counts alike. In a fully
crossed design these are the contrasts of the analysis of variance.
"""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import orth

from eigenlips.analysis.inference.design import Design, level_name
from eigenlips.analysis.inference.estimates import corrected
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.cells import numbered
from eigenlips.analysis.trials.scored import Scores
from eigenlips.numerics.arrays import Floats, Integers

HIGHEST_ORDER = 3
"""The most factors in an interaction."""

_COLUMNS = ["observer", "effect", "p", "p_holm", "f", "df_effect", "df_error"]
_COLUMNS += ["p_proportions", "p_logits", "conditions", "levels"]
_ROUNDING = 1e-8


class Effect(NamedTuple):
    """A main effect or an interaction that a design can show.

    Attributes
    ----------
    factors : tuple of str
    contrasts : ndarray, shape (n_contrasts, n_conditions)
        Orthonormal weights of the conditions' means.
    """

    factors: tuple[str, ...]
    contrasts: Floats

    def test(self, means: Means) -> dict[str, float]:
        """Return its test's columns. An interaction of proportions must hold in their logits too.

        Near a floor or a ceiling, effects that simply add on one scale interact on the other.
        """
        test, row = means.joint_test(self.contrasts), {}
        if len(self.factors) > 1 and means.are_proportions:
            in_logits = means.joint_test(self.contrasts, in_logits=True)
            row = {"p_proportions": test.p, "p_logits": in_logits.p}
            test = max(test, in_logits, key=lambda each: each.p)
        return row | test._asdict() | {"p": test.p}


def effects(scores: Scores, design: Design) -> pd.DataFrame:
    """Test every main effect and interaction of the proportion right, for each observer.

    Parameters
    ----------
    scores : Scores
    design : Design

    Returns
    -------
    DataFrame
        The table ``effects``.
    """
    table = effect_tests(scores.trials, design, Means)
    return table.assign(p_holm=corrected(table["p"], table["observer"], scores.observers[0]))


def effect_tests(
    trials: pd.DataFrame, design: Design, means_of: Callable[..., Means]
) -> pd.DataFrame:
    """Test the effects in any measure, with no correction for their number.

    Parameters
    ----------
    trials : DataFrame
        Rows of `Scores.trials`, whose ``right`` and ``words`` hold the measure.
    design : Design
    means_of : callable
        Makes the `Means` of the conditions' samples.

    Returns
    -------
    DataFrame
    """
    rows = []
    by_observer: dict[str, dict[str, Sample]] = {}
    for (observer, condition), sample in samples_by(trials, ["observer", "condition"]):
        by_observer.setdefault(observer, {})[condition] = sample
    known: dict[tuple[str, ...], list[tuple[Effect, dict[str, Any]]]] = {}
    for observer, samples in by_observer.items():
        seen = design.among(list(samples))
        conditions = tuple(seen.conditions)
        if conditions not in known:
            known[conditions] = [(effect, _scope(effect, seen)) for effect in design_effects(seen)]
        means = means_of(*(samples[name] for name in conditions))
        for effect, scope in known[conditions]:
            rows.append({"observer": observer} | scope | effect.test(means))
    return pd.DataFrame(rows, columns=_COLUMNS)


def design_effects(design: Design) -> Iterator[Effect]:
    """Yield the effects that a design does not confound with others, from the simplest.

    Parameters
    ----------
    design : Design

    Yields
    ------
    Effect
    """
    alike = {factor: design.alike(factor) for factor in design.factors}
    level = {factor: design.codes[factor].to_numpy() for factor in design.factors}
    found: set[tuple[str, ...]] = {()}
    for order in range(1, HIGHEST_ORDER + 1):
        for factors in combinations(design.factors, order):
            if not found.issuperset(combinations(factors, order - 1)):
                continue
            used = np.all([level[factor] >= 0 for factor in factors], axis=0)
            if "snr" in factors and design.is_numeric("snr"):  # silence is no ratio
                used &= design.levels["snr"].notna().to_numpy()
            if used.sum() < 2:
                continue
            codes = {factor: level[factor][used] for factor in factors}
            together = _indicators(codes)
            each_left_out = [codes | {factor: alike[factor][used]} for factor in factors]
            apart = orth(np.hstack(list(map(_indicators, each_left_out))))
            unexplained = together - apart @ (apart.T @ together)
            if np.abs(unexplained).max() > _ROUNDING:
                basis = orth(unexplained, _ROUNDING)
                contrasts = np.zeros((basis.shape[1], len(used)))
                contrasts[:, used] = np.where(np.abs(basis.T) > _ROUNDING, basis.T, 0)
                found.add(factors)
                yield Effect(factors, contrasts)


def _indicators(codes: dict[str, Integers]) -> Floats:
    """Return a column of ones and zeros for each combination of some factors' `codes`."""
    place = numbered(*codes.values())
    return np.asarray(np.eye(place.max() + 1)[place])


def _scope(effect: Effect, design: Design) -> dict[str, Any]:
    """Say which conditions, and which levels, bear on an effect."""
    used = np.flatnonzero(effect.contrasts.any(axis=0))
    levels = []
    for factor in effect.factors:
        _, first = np.unique(design.codes[factor].to_numpy()[used], return_index=True)
        levels.append(", ".join(map(level_name, design.levels[factor].to_numpy()[used[first]])))
    return {
        "effect": ":".join(effect.factors),
        "conditions": len(used),
        "levels": " × ".join(levels),
    }
