"""Words and whole items right, with intervals that allow for subjects and items."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from eigenlips.analysis.inference.quasi_f import Sample, proportions
from eigenlips.analysis.trials.cells import categorize, present
from eigenlips.analysis.trials.groups import Groups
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
    trials = scores.trials
    groups = Groups(trials, "observer", "condition")
    guessed = groups.sums(trials["chance"] * trials["words"]) / groups.sums(trials["words"])
    sizes = {
        "subjects": groups.distinct(trials["subject_code"]),
        "items": groups.distinct(trials["item_code"]),
        "trials": groups.sizes,
        "chance": guessed.round(12),
    }
    return pd.DataFrame(_accuracy(Sample.of(trials), groups, whole=True) | sizes)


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
    sample = Sample.of(trials)
    overall = _accuracy(sample, Groups(trials, "observer", column), whole=whole)
    parts = [{"observer": overall["observer"], "condition": ALL} | overall]
    if len(present(trials["condition"])) > 1:
        by_condition = Groups(trials, "observer", "condition", column)
        parts.append(_accuracy(sample, by_condition, whole=whole))
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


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
    everything = Sample.of(trials)
    for key, rows in Groups(trials, *columns).rows().items():
        yield key, everything.take(rows)


def _accuracy(sample: Sample, groups: Groups, *, whole: bool) -> dict[str, Any]:
    columns: dict[str, Any] = dict(groups.values)
    columns["accuracy"], columns["ci_low"], columns["ci_high"] = proportions(sample, groups.codes)
    if whole:
        names = "whole", "whole_ci_low", "whole_ci_high"
        columns.update(zip(names, proportions(sample.whole(), groups.codes), strict=True))
    return columns | {"words": groups.sums(sample.words).astype(int)}
