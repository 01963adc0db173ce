"""Scored trials in groups, such as each observer's in each condition."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eigenlips.analysis.trials.cells import first_rows, numbered
from eigenlips.numerics.arrays import Floats, Integers


class Groups:
    """The rows that have the same values in some columns, in the order of those values.

    On a study's few thousand trials, this takes a tenth of the time of pandas' ``groupby``.

    Parameters
    ----------
    trials : DataFrame
    *columns : str
        Each holds categories, or whole numbers from 0.

    Attributes
    ----------
    codes : ndarray of int, shape (n_trials,)
        Each trial's group, from 0.
    values : dict of str to list
        Each group's value in each of the columns.
    """

    def __init__(self, trials: pd.DataFrame, *columns: str) -> None:
        arrays = {name: trials[name].array for name in columns}
        self.codes = numbered(*map(_codes, arrays.values()))
        first = first_rows(self.codes)
        self.values = {name: np.asarray(array[first]).tolist() for name, array in arrays.items()}

    @property
    def keys(self) -> list[Any]:
        """Each group's value, or a tuple of its values in several columns."""
        columns = list(self.values.values())
        return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))

    @property
    def sizes(self) -> Integers:
        """How many trials each group has."""
        return np.bincount(self.codes)

    def rows(self) -> dict[Any, Integers]:
        """Return the places of each group's trials, by its key."""
        in_order = np.argsort(self.codes, kind="stable")
        return dict(zip(self.keys, np.split(in_order, self.sizes.cumsum())[:-1], strict=True))

    def sums(self, values: ArrayLike) -> Floats:
        """Add up a value of each trial within each group."""
        return np.bincount(self.codes, np.asarray(values)).astype(float)

    def distinct(self, codes: ArrayLike) -> Integers:
        """Count each group's different `codes`, such as its subjects."""
        return np.bincount(self.codes[first_rows(numbered(self.codes, np.asarray(codes)))])


def _codes(array: Any) -> Integers:
    return np.asarray(array.codes if isinstance(array, pd.Categorical) else array)
