"""How many subjects and items the quasi-F needs to show a difference, or that there is none."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from eigenlips.analysis.inference.estimates import ALPHA
from eigenlips.analysis.inference.quasi_f import Means, Sample, Spread
from eigenlips.analysis.sample_size.simulation import Assumptions, Comparison, draw_study
from eigenlips.analysis.trials.cells import numbered
from eigenlips.analysis.trials.groups import Groups
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Integers
from eigenlips.numerics.seeds import stream

LARGEST = 5000
"""The most subjects, or items a condition, that a plan considers."""

_DRAWN_TESTS = 2000
_CRITICAL_VALUES = 100  # of t, between which those of the drawn tests are interpolated


@dataclass(frozen=True)
class Components:
    """The parts of a contrast's variance, which is subject / S + item / I + residual / (S × I).

    S counts the subjects in a group, and I the items that one of them sees in a condition.

    Attributes
    ----------
    subject, item, residual : float
        The variance components.
    subject_sets, item_sets : float
        Degrees of freedom for each of the S − 1 and I − 1: 2 if the sides have different ones.
    subjects, items : float
        The size of the study that they were estimated from.
    lists : int
        The lists of a rotated design. A plan's subjects are a multiple of it.

    Examples
    --------
    >>> Components.assume("rotated").lists
    2
    """

    subject: float
    item: float
    residual: float
    subject_sets: float
    item_sets: float
    subjects: float
    items: float
    lists: int = 1

    @classmethod
    def estimate(cls, contrasts: Sequence[tuple[Sample, Sample]], lists: int = 1) -> Self | None:
        """Average the components of some contrasts.

        Parameters
        ----------
        contrasts : sequence of (Sample, Sample)
            The two sides of each. They should all share their items, or none should.
        lists : int
            The lists of a rotated design.

        Returns
        -------
        Components or None
            None unless there are two subjects, two items and some errors to estimate from.
        """
        estimates = [_components(*sides) for sides in contrasts]
        usable = np.array([row for row in estimates if row and np.isfinite(row).all()])
        if len(usable) == 0 or not usable[:, :3].any():
            return None
        subject, item, residual, *sizes = np.maximum(usable.mean(axis=0), 0).tolist()
        subject_sets, item_sets, subjects, items = sizes
        return cls(subject, item, residual, subject_sets, item_sets, subjects, items, lists)

    @classmethod
    def assume(cls, design: Comparison, assumptions: Assumptions | None = None) -> Self:
        """Work the components out from stated assumptions, by drawing studies.

        Parameters
        ----------
        design : {"different", "same", "rotated", "machine", "groups"}
            Two conditions with different, the same or rotated items; people against a machine; or
            two groups of subjects on the same items.
        assumptions : Assumptions, optional

        Returns
        -------
        Components
        """
        rng = stream(0, "assumptions")
        assumptions = assumptions or Assumptions()
        studies = [draw_study(rng, design, 30, 30, assumptions) for _ in range(400)]
        components = cls.estimate(studies, lists=2 if design == "rotated" else 1)
        if components is None:
            raise InputError(
                f"With an accuracy of {assumptions.accuracy:g}, scores do not vary. Assume another."
            )
        return components


@dataclass(frozen=True)
class Goal:
    """What a study is to show: a difference or, given a margin, that there is none beyond it.

    Attributes
    ----------
    difference : float
        The true difference in the proportion of words right.
    margin : float or None
        The largest difference that counts as equivalent.
    power : float
        The chance of showing it that is wanted.
    tests : int
        How many tests share α = 0.05. Holm's correction costs at most this much.

    Examples
    --------
    >>> print(Goal(difference=0.09))
    To detect a difference of 9 points (power 80%, alpha 0.05).
    """

    difference: float = 0.0
    margin: float | None = None
    power: float = 0.8
    tests: int = 1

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
        shared = f" over {self.tests} tests" if self.tests > 1 else ""
        return f"To {aim} (power {self.power:.0%}, alpha 0.05{shared})."


def by_assignment(contrasts: Sequence[tuple[Sample, Sample]]) -> dict[str, list[int]]:
    """Sort contrasts into those whose sides have ``shared`` items, and ``different`` ones.

    Parameters
    ----------
    contrasts : sequence of (Sample, Sample)

    Returns
    -------
    dict of str to list of int
        The contrasts' places. One with a single subject or item is left out.
    """
    places: dict[str, list[int]] = {}
    for place, (a, b) in enumerate(contrasts):
        if min(a.n_subjects, b.n_subjects, a.n_items, b.n_items) > 1:
            assignment = "shared" if np.isin(a.item, b.item).any() else "different"
            places.setdefault(assignment, []).append(place)
    return places


def infer_lists(trials: pd.DataFrame) -> int:
    """Return how many lists a rotation of these trials has, as far as its subjects show.

    Parameters
    ----------
    trials : DataFrame
        One panel's rows of `Scores.trials`.

    Returns
    -------
    int
        1 unless subjects saw several conditions, and each item in just one of those that have it.
    """
    subject, item = trials["subject_code"].to_numpy(), trials["item_code"].to_numpy()
    condition = trials["condition"].array.codes

    def count(*columns: Integers) -> int:
        return int(numbered(*columns).max()) + 1

    n_subjects = count(subject)
    sees_items_again = count(subject, item, condition) > count(subject, item)
    if sees_items_again or count(subject, condition) == n_subjects:
        return 1
    turns = set(Groups(trials, "item_code").distinct(condition).tolist())
    return int(math.lcm(*turns) if math.lcm(*turns) <= n_subjects else max(turns))


def power(components: Components, goal: Goal, subjects: int, items: int) -> float:
    """Return the chance that a study of this size meets a goal.

    The test's mean squares are drawn and its floors applied, so this is the power of the very test
    that `contrast` makes.

    Parameters
    ----------
    components : Components
    goal : Goal
    subjects, items : int
        In a group, and in a condition.

    Returns
    -------
    float
    """
    df_subjects = np.asarray((subjects - 1) * components.subject_sets)
    df_items = np.asarray((items - 1) * components.item_sets)
    vr = components.residual / (subjects * items)
    vs, vi = components.subject / subjects + vr, components.item / items + vr
    dfs = np.array([df_subjects, df_items, df_subjects * df_items])
    drawn = np.array([vs, vi, vr]) * stream(0, "power").chisquare(dfs, (_DRAWN_TESTS, 3)) / dfs
    variance, df = Spread(drawn[:, 0], drawn[:, 1], drawn[:, 2], df_subjects, df_items).combined()

    tails = 1 if goal.margin else 2
    some_df = np.geomspace(df.min(), df.max(), _CRITICAL_VALUES)
    critical = np.interp(df, some_df, stdtrit(some_df, 1 - ALPHA / goal.tests / tails))
    reach = critical * np.sqrt(variance)
    limit = np.maximum(goal.margin - reach, 0) if goal.margin else reach
    true_error = math.sqrt(vs + vi - vr)
    upper, lower = (limit - goal.difference) / true_error, (-limit - goal.difference) / true_error
    within_limits = float(np.mean(ndtr(upper) - ndtr(lower)))
    return within_limits if goal.margin else 1 - within_limits


def smallest_study(
    components: Components, goal: Goal, *, subjects: int | None = None, items: int | None = None
) -> tuple[int, int] | None:
    """Return the fewest subjects and items that meet a goal, with the subjects in whole rotations.

    Parameters
    ----------
    components : Components
    goal : Goal
    subjects, items : int, optional
        Give one to hold it fixed. Otherwise both grow, in the pilot's proportion.

    Returns
    -------
    (int, int) or None
        None if no number will do.
    """

    def size(n: int) -> tuple[int, int]:
        if subjects:
            return subjects, n
        return n, items or max(2, math.ceil(n * components.items / components.subjects))

    def is_enough(n: int) -> bool:
        return power(components, goal, *size(n)) >= goal.power

    step = 1 if subjects else components.lists
    candidates = range(max(step, 2), LARGEST + 1, step)
    place = bisect_left(candidates, True, key=is_enough)
    return size(candidates[place]) if place < len(candidates) else None


def _components(a: Sample, b: Sample) -> list[float]:
    """Return one contrast's fields of `Components`, or none if neither side has two subjects."""
    panels = [sample for sample in (a, b) if sample.n_subjects > 1]
    if not panels:
        return []
    subjects = float(np.mean([sample.n_subjects for sample in panels]))
    items = float(np.mean([len(sample.item) for sample in panels])) / subjects
    spread = Means(a, b).spread([1, -1])
    return [
        float(spread.subjects - spread.residual) * subjects,
        float(spread.items - spread.residual) * items,
        float(spread.residual) * subjects * items,
        float(spread.df_subjects) / (subjects - 1),
        float(spread.df_items) / (items - 1) if items > 1 else math.nan,
        subjects,
        items,
    ]
