"""The numbers in Lucey et al. (2000)."""

from typing import NamedTuple

N_STATES, N_MIXTURES = 5, 2
"""Of each word's HMM."""

N_TOKENS = 19
"""Of each word, and so the number of folds."""


class FeatureSet(NamedTuple):
    """A row of Table 1: so many eigenlips, and so many eigencontours.

    Attributes
    ----------
    name : str
        As the tables show it.
    n_area, n_contour : int
        How many eigenlips, and how many eigencontours.
    n_mixtures : int
        Of the mapping that estimates the eigencontours. With 0 they are the tracker's.
    accuracy : float
        The paper's result.
    """

    name: str
    n_area: int
    n_contour: int
    n_mixtures: int
    accuracy: float


AREA = FeatureSet("area (10)", 10, 0, 0, 0.953)
TRACKED = FeatureSet("area and contour", 10, 6, 0, 0.976)
ESTIMATED = FeatureSet("direct estimation (2 mixtures)", 10, 6, 2, 0.989)
"""The paper's best row. Its finding is that this beats `TRACKED`, and needs no tracker."""

TABLE1 = (
    AREA,
    FeatureSet("area (20)", 20, 0, 0, 0.955),
    FeatureSet("contour", 0, 6, 0, 0.972),
    TRACKED,
    FeatureSet("direct estimation (1 mixture)", 10, 6, 1, 0.9789),
    ESTIMATED,
    FeatureSet("direct estimation (4 mixtures)", 10, 6, 4, 0.9789),
    FeatureSet("direct estimation (8 mixtures)", 10, 6, 8, 0.9634),
)
