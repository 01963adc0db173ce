"""Words and whole items right, with intervals that allow for subjects and items."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.quasi_f import Sample, proportions
from eigenlips.analysis.trials.scored import ALL, Scores


def accuracy_by_condition(scores: Scores) -> pd.DataFrame:
    """Return each observer's proportion of words, and of whole items, right in each condition.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    DataFrame
        The table ``accuracy``.
    """
    keys = ["observer", "condition"]
    groups = scores.trials.groupby(keys)
    return _accuracy(scores.trials, keys, whole=True).assign(
        subjects=groups["subject_code"].nunique().to_numpy(),
        items=groups["item_code"].nunique().to_numpy(),
        trials=groups.size().to_numpy(),
    )


def accuracy_by(trials: pd.DataFrame, column: str, *, whole: bool = True) -> pd.DataFrame:
    """Return accuracy for each value of a column, over all conditions and in each one.

    Parameters
    ----------
    trials : DataFrame
        `Scores.trials` or `Scores.words`.
    column : str
    whole : bool
        Whether to give whole items right too.

    Returns
    -------
    DataFrame
    """
    overall = _accuracy(trials, ["observer", column], whole=whole)
    overall.insert(1, "condition", ALL)
    if trials["condition"].nunique() == 1:
        return overall
    by_condition = _accuracy(trials, ["observer", "condition", column], whole=whole)
    return pd.concat([overall, by_condition], ignore_index=True)


def samples_by(trials: pd.DataFrame, columns: list[str]) -> Iterator[tuple[Any, Sample]]:
    """Split trials by the values of some columns.

    Parameters
    ----------
    trials : DataFrame
        Rows of `Scores.trials` or `Scores.words`.
    columns : list of str

    Yields
    ------
    key : object or tuple
        A value of the column, or a tuple of one from each of several, in the categories' order.
    sample : Sample
    """
    if trials.empty:
        return
    everything, groups = Sample.of(trials), trials.groupby(columns)
    sizes = groups.size()
    in_order = np.argsort(groups.ngroup().to_numpy(), kind="stable")
    for key, rows in zip(sizes.index, np.split(in_order, np.cumsum(sizes)[:-1]), strict=True):
        yield key, everything.take(rows)


def _accuracy(trials: pd.DataFrame, keys: list[str], *, whole: bool) -> pd.DataFrame:
    sample, group = Sample.of(trials), trials.groupby(keys).ngroup().to_numpy()
    _, first = np.unique(group, return_index=True)
    columns: dict[str, Any] = {key: trials[key].array[first].tolist() for key in keys}
    columns["accuracy"], columns["ci_low"], columns["ci_high"] = proportions(sample, group)
    if whole:
        names = "whole", "whole_ci_low", "whole_ci_high"
        columns.update(zip(names, proportions(sample.whole(), group), strict=True))
    return pd.DataFrame(columns | {"words": np.bincount(group, sample.words).astype(int)})
