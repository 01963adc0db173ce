"""Words and whole items right, with intervals that allow for subjects and items."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.bootstrap import columns
from eigenlips.analysis.inference.quasi_f import Sample, proportion
from eigenlips.analysis.trials.scored import ALL, Scores


def accuracy_by_condition(scores: Scores) -> pd.DataFrame:
    """Return each observer's proportion of words, and of whole items, right in each condition."""
    rows = [
        key
        | _row(sample)
        | {"subjects": sample.n_subjects, "items": sample.n_items, "trials": len(sample.words)}
        for key, sample in split(scores.trials, ["observer", "condition"])
    ]
    return pd.DataFrame(rows)


def accuracy_by(trials: pd.DataFrame, column: str, *, whole: bool = True) -> pd.DataFrame:
    """Return accuracy for each value of `column`, over all conditions and in each one."""
    groupings = [["observer", column], ["observer", "condition", column]]
    rows = [
        {"observer": "", "condition": ALL} | key | _row(sample, whole=whole)
        for grouping in groupings[: min(trials["condition"].nunique(), 2)]
        for key, sample in split(trials, grouping)
    ]
    return pd.DataFrame(rows)


def split(trials: pd.DataFrame, columns: list[str]) -> Iterator[tuple[dict[str, Any], Sample]]:
    """Yield each combination of the `columns`' values, in order, with its trials."""
    if trials.empty:
        return
    everything, groups = Sample.of(trials), trials.groupby(columns)
    sizes = groups.size()
    parts = np.split(np.argsort(groups.ngroup().to_numpy(), kind="stable"), np.cumsum(sizes)[:-1])
    for key, rows in zip(sizes.index.to_frame().to_dict("records"), parts, strict=True):
        yield key, everything.take(rows)


def _row(sample: Sample, *, whole: bool = True) -> dict[str, float]:
    row = dict(zip(("accuracy", "ci_low", "ci_high"), proportion(sample), strict=True))
    row |= columns("whole", proportion(sample.whole())) if whole else {}
    return row | {"words": sample.words.sum()}
