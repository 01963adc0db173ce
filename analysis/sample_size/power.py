"""How many subjects and items the quasi-F needs to show a difference, or that there is none."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtrit

from eigenlips.analysis.inference.quasi_f import Sample, combine, spread
from eigenlips.analysis.sample_size.simulation import Assumptions, Comparison, draw_study
from eigenlips.errors import InputError
from eigenlips.seeds import stream

LARGEST = 5000
"""The most subjects, or items a condition, that a plan considers."""


@dataclass(frozen=True)
class Components:
    """A contrast's variance, which is subject / S + item / I + residual / (S × I).

    S counts the subjects in a group, and I the items that one of them sees in a condition.
    """

    subject: float
    item: float
    residual: float
    subject_sets: float
    item_sets: float
    """Degrees of freedom for each of the S − 1 and I − 1: 2 if the sides have different ones."""
    subjects: float
    items: float
    """The size of the study that they were estimated from."""

    @classmethod
    def of(cls, contrasts: Sequence[tuple[Sample, Sample]]) -> Self:
        """Average the estimates from contrasts of one design."""
        rows = np.array([_estimates(*pair) for pair in contrasts]).reshape(-1, 7)
        rows = rows[np.isfinite(rows).all(axis=1)]
        if not len(rows) or not rows[:, :3].any():
            raise InputError(
                "The pilot cannot show how subjects and items vary: that takes two of each, and "
                "some errors. Run more of it, or plan from assumptions."
            )
        return cls(*np.maximum(rows.mean(axis=0), 0).tolist())

    @classmethod
    def assume(cls, design: Comparison, assumptions: Assumptions | None = None) -> Self:
        """Work them out from stated assumptions, by drawing studies."""
        rng = stream(0, "assumptions")
        assumptions = assumptions or Assumptions()
        return cls.of([draw_study(rng, design, 30, 30, assumptions) for _ in range(400)])


@dataclass(frozen=True)
class Goal:
    """To detect a true `difference` or, given a `margin`, to show that it lies within that."""

    difference: float = 0.0
    margin: float | None = None
    power: float = 0.8
    tests: int = 1
    """How many tests share α = 0.05. Holm's correction costs at most this much."""

    def __post_init__(self) -> None:
        if self.margin is not None and abs(self.difference) >= self.margin:
            raise InputError(
                f"A true difference of {self.difference:g} is not within a margin of "
                f"{self.margin:g}. Give a smaller difference, or only one of the two."
            )

    def __str__(self) -> str:
        aim = f"detect a difference of {100 * self.difference:g} points"
        if self.margin:
            aim = (
                f"show equivalence within {100 * self.margin:g} points, when the true difference "
                f"is {100 * self.difference:g}"
            )
        shared = f" over {self.tests} tests" * (self.tests > 1)
        return f"To {aim} (power {self.power:.0%}, alpha 0.05{shared})."


def by_design(contrasts: Sequence[tuple[Sample, Sample]]) -> dict[str, list[int]]:
    """Sort contrasts, by their places, into those with ``shared`` and ``different`` items."""
    designs: dict[str, list[int]] = {}
    for k, (a, b) in enumerate(contrasts):
        if min(a.n_subjects, b.n_subjects, a.n_items, b.n_items) > 1:
            design = "shared" if np.isin(a.item, b.item).any() else "different"
            designs.setdefault(design, []).append(k)
    return designs


def power(components: Components, goal: Goal, subjects: int, items: int) -> float:
    """Return the chance that a study of this size meets the `goal`.

    The test's mean squares are drawn and its floors applied, so this is the power of the very test
    that `contrast` makes.
    """
    df = (subjects - 1) * components.subject_sets, (items - 1) * components.item_sets
    vr = components.residual / (subjects * items)
    vs, vi = components.subject / subjects + vr, components.item / items + vr
    dfs = np.array([*df, df[0] * df[1]])
    drawn = np.array([vs, vi, vr]) * stream(0, "power").chisquare(dfs, (2000, 3)) / dfs
    variance, freedom = combine(drawn[:, 0], drawn[:, 1], drawn[:, 2], *df)
    alpha = 0.05 / goal.tests / (1 if goal.margin else 2)
    reach = stdtrit(freedom, 1 - alpha) * np.sqrt(variance)
    limit = np.maximum(goal.margin - reach, 0) if goal.margin else reach
    upper, lower = ((end - goal.difference) / math.sqrt(vs + vi - vr) for end in (limit, -limit))
    within = float(np.mean(ndtr(upper) - ndtr(lower)))
    return within if goal.margin else 1 - within


def smallest_study(
    components: Components, goal: Goal, *, subjects: int | None = None, items: int | None = None
) -> tuple[int, int] | None:
    """Return the fewest subjects and items that meet the `goal`, or None if no number will.

    Give `subjects` or `items` to hold it fixed. Otherwise both grow, in the pilot's proportion.
    """
    ratio = components.items / components.subjects

    def size(n: int) -> tuple[int, int]:
        return subjects or n, items or (n if subjects else max(2, math.ceil(n * ratio)))

    def enough(n: int) -> bool:
        return power(components, goal, *size(n)) >= goal.power

    n = bisect_left(range(LARGEST + 1), True, lo=2, key=enough)
    return size(n) if n <= LARGEST else None


def _estimates(a: Sample, b: Sample) -> list[float]:
    panels = [sample for sample in (a, b) if sample.n_subjects > 1]
    if not panels:
        return [math.nan] * 7
    subjects = float(np.mean([sample.n_subjects for sample in panels]))
    items = float(np.mean([len(sample.item) for sample in panels])) / subjects
    v = spread(a, b)
    return [
        (v.subjects - v.residual) * subjects,
        (v.items - v.residual) * items,
        v.residual * subjects * items,
        v.df_subjects / (subjects - 1),
        v.df_items / (items - 1) if items > 1 else math.nan,
        subjects,
        items,
    ]
