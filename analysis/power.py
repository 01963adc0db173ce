"""How many subjects and items the quasi-F needs to show a difference, or that there is none."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, stdtrit

from eigenlips.analysis.quasi_f import Sample, combine, spread
from eigenlips.analysis.simulation import Assumptions, Design, draw_study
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
    def assume(cls, design: Design, assumptions: Assumptions | None = None) -> Self:
        """Work them out from stated assumptions, by drawing studies."""
        rng = stream(0, "assumptions")
        assumptions = assumptions or Assumptions()
        return cls.of([draw_study(rng, design, 30, 30, assumptions) for _ in range(400)])


def power(
    components: Components,
    subjects: int,
    items: int,
    *,
    difference: float = 0.0,
    margin: float | None = None,
    alpha: float = 0.05,
) -> float:
    """Return the chance of detecting a true `difference`, or of showing it to be within `margin`.

    The test's mean squares are drawn and its floors applied, so this is the power of the very test
    that `contrast` makes.
    """
    df = (subjects - 1) * components.subject_sets, (items - 1) * components.item_sets
    vr = components.residual / (subjects * items)
    vs, vi = components.subject / subjects + vr, components.item / items + vr
    rng = stream(0, "power")
    drawn = [
        v * rng.chisquare(n, 2000) / n for v, n in ((vs, df[0]), (vi, df[1]), (vr, df[0] * df[1]))
    ]
    variance, freedom = combine(*drawn, *df)
    error = math.sqrt(vs + vi - vr)
    if margin is None:
        reach = stdtrit(freedom, 1 - alpha / 2) * np.sqrt(variance)
        return float(
            np.mean(ndtr((difference - reach) / error) + ndtr((-difference - reach) / error))
        )
    room = np.maximum(margin - stdtrit(freedom, 1 - alpha) * np.sqrt(variance), 0)
    return float(np.mean(ndtr((room - difference) / error) - ndtr((-room - difference) / error)))


def smallest_study(
    components: Components,
    *,
    subjects: int | None = None,
    items: int | None = None,
    wanted: float = 0.8,
    difference: float = 0.0,
    margin: float | None = None,
    alpha: float = 0.05,
) -> tuple[int, int] | None:
    """Return the fewest subjects and items with the `wanted` power, or None if none will do.

    Give `subjects` or `items` to hold it fixed. Otherwise both grow, in the pilot's proportion.
    """
    ratio = components.items / components.subjects

    def size(n: int) -> tuple[int, int]:
        return subjects or n, items or (n if subjects else max(2, math.ceil(n * ratio)))

    def enough(n: int) -> bool:
        chance = power(components, *size(n), difference=difference, margin=margin, alpha=alpha)
        return chance >= wanted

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
