"""The sizes of study that would meet a goal, as a table and as text."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from eigenlips import parallel
from eigenlips.analysis.sample_size.power import Components, Goal, power, smallest_study
from eigenlips.analysis.sample_size.simulation import Assumptions, Comparison

_ITEMS = (10, 25, 50, 100, 200, 400)
_TITLES = {
    "different": "Two conditions with different items",
    "same": "Two conditions with the same items",
    "rotated": "Two conditions with rotated items",
    "machine": "People against a machine",
    "groups": "Two groups of subjects (subjects are counted for each group)",
}


def plan_study(
    components: Components, goal: Goal, *, subjects: int | None = None, items: int | None = None
) -> pd.DataFrame:
    """Find the studies that meet a goal.

    Parameters
    ----------
    components : Components
        From `Components.assume` or `pilot_components`.
    goal : Goal
    subjects, items : int, optional
        In a group, and in a condition. Give one to find the other, or both for that study's
        power. With neither, the subjects are found for several numbers of items.

    Returns
    -------
    DataFrame
        ``subjects``, ``items`` and ``power``. A count is missing where no number would do.
        Subjects that are found are a multiple of a rotation's lists.

    Examples
    --------
    >>> plan = plan_study(Components.assume("same"), Goal(difference=0.09), items=25)
    >>> plan[["subjects", "items"]]
       subjects  items
    0        13     25
    """
    counts = [items] if subjects or items else _ITEMS
    rows = parallel.each(partial(_plan, components, goal, subjects), counts, threads=True)
    table = pd.DataFrame(rows, columns=["subjects", "items", "power"])
    return table.astype({"subjects": "Int64", "items": "Int64", "power": float})


def _plan(
    components: Components, goal: Goal, subjects: int | None, items: int | None
) -> tuple[int | None, int | None, float | None]:
    """Return a row of `plan_study`."""
    if subjects and items:
        return subjects, items, power(components, goal, subjects, items)
    if size := smallest_study(components, goal, subjects=subjects, items=items):
        return *size, power(components, goal, *size)
    return subjects, items, None


def assumed_components(comparison: Comparison, assumptions: Assumptions) -> dict[str, Components]:
    """Return `Components.assume` under a description, as `pilot_components` does for a pilot.

    Parameters
    ----------
    comparison : {"different", "same", "rotated", "machine", "groups"}
    assumptions : Assumptions

    Returns
    -------
    dict of str to Components
    """
    title = f"{_TITLES[comparison]}, assuming {assumptions}"
    return {title: Components.assume(comparison, assumptions)}


def describe_plans(
    cases: Mapping[str, Components],
    goal: Goal,
    *,
    subjects: int | None = None,
    items: int | None = None,
    lists: int | None = None,
) -> str:
    """Return the goal and each case's `plan_study`, as ``eigenlips power`` prints them.

    Parameters
    ----------
    cases : mapping of str to Components
        By their descriptions.
    goal, subjects, items
        As for `plan_study`.
    lists : int, optional
        The lists of the rotation that is planned, in place of each case's own.

    Returns
    -------
    str
    """
    lines = [str(goal)]
    for title, own in cases.items():
        components = replace(own, lists=lists or own.lists)
        lines += ["", f"{title}:"]
        if components.lists > 1 and not subjects:
            lines.append(f"Subjects are a multiple of the rotation's {components.lists} lists.")
        lines.append(f"{'items a condition':>19}{'subjects':>17}{'power':>8}")
        for row in plan_study(components, goal, subjects=subjects, items=items).itertuples():
            achieved = "" if pd.isna(row.power) else f"{row.power:8.0%}"
            lines.append(f"{_count(row.items):>19}{_count(row.subjects):>17}{achieved}")
    return "\n".join(lines)


def _count(count: int | None) -> str:
    return "none will do" if pd.isna(count) else str(count)
