"""Words and whole items right, with intervals that allow for subjects and items."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.quasi_f import Sample, proportions
from eigenlips.analysis.trials.cells import categorize
from eigenlips.analysis.trials.scored import ALL, Scores
from eigenlips.numerics.arrays import Floats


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
        chance=_chance(scores.trials, keys),
    )


def breakdowns(scores: Scores) -> dict[str, pd.DataFrame]:
    """Return accuracy by subject, and by whichever of position, word, slot, talker and group apply.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    dict of str to DataFrame
        ``accuracy_by_subject``, ``accuracy_by_slot`` and so on.
    """
    trials, tables = scores.trials, {}
    if scores.scoring in ("position", "keywords"):
        tables["position"] = accuracy_by(scores.words, "position", whole=False)
        tables["word"] = accuracy_by(scores.words, "target", whole=False)
        if scores.slots:
            chance = scores.words.groupby("position")["chance"].mean()
            rows = tables["position"].assign(chance=tables["position"]["position"].map(chance))
            rows["position"] = [scores.slots[position - 1] for position in rows["position"]]
            tables["slot"] = rows.rename(columns={"position": "slot"})
    tables["subject"] = accuracy_by(trials, "subject")
    if "talker" in scores.table:
        trials = trials.assign(talker=categorize(scores.table["talker"]))
    for column in ("talker", "group"):
        if column in trials and (named := trials[trials[column] != ""])[column].nunique() > 1:
            tables[column] = accuracy_by(named, column)
    return {f"accuracy_by_{name}": table for name, table in tables.items()}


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


def _chance(trials: pd.DataFrame, keys: list[str]) -> Floats:
    """Return the proportion of each group's words that guessing gets right."""
    group = trials.groupby(keys).ngroup().to_numpy()
    guessed = np.bincount(group, trials["chance"] * trials["words"])
    return np.asarray(guessed / np.bincount(group, trials["words"])).round(12)


def _accuracy(trials: pd.DataFrame, keys: list[str], *, whole: bool) -> pd.DataFrame:
    sample, group = Sample.of(trials), trials.groupby(keys).ngroup().to_numpy()
    _, first = np.unique(group, return_index=True)
    columns: dict[str, Any] = {key: trials[key].array[first].tolist() for key in keys}
    columns["accuracy"], columns["ci_low"], columns["ci_high"] = proportions(sample, group)
    if whole:
        names = "whole", "whole_ci_low", "whole_ci_high"
        columns.update(zip(names, proportions(sample.whole(), group), strict=True))
    return pd.DataFrame(columns | {"words": np.bincount(group, sample.words).astype(int)})
