"""Linear discriminant analysis (LDA), with shrinkage.

scikit-learn's needs all the rows at once, and those of every augmented copy would fill the memory.
"""

from collections.abc import Iterable

import numpy as np

from eigenlips.numerics.arrays import Floats, Floats32, Integers

_LEAST_RATIO = 1e-6  # of the variance between classes to that within, for a direction to count


def fit_lda(
    batches: Iterable[tuple[Floats32, Integers]], n_classes: int, most: int, shrinkage: float
) -> Floats32:
    """Find the directions that best separate some classes.

    Parameters
    ----------
    batches : iterable of (ndarray, ndarray)
        Rows of shape (n_rows, n_features), and the number of each row's class.
    n_classes : int
        How many classes there may be.
    most : int
        How many directions are wanted. There are fewer if the classes' means span fewer.
    shrinkage : float
        The covariance within classes gains this share of its mean variance in every direction.

    Returns
    -------
    ndarray, shape (n_features, n_directions)
        The best comes first. They project the covariance within classes to the identity.
    """
    products, sums, counts = np.zeros(()), np.zeros(()), np.zeros(())
    for rows, classes in batches:
        products = products + rows.T @ rows
        sums = sums + _class_sums(rows, classes, n_classes)
        counts = counts + np.bincount(classes, minlength=n_classes)[:, None]
    n_rows = counts.sum()
    means = sums / np.maximum(counts, 1)

    within = (products - sums.T @ means) / n_rows
    within += (shrinkage * np.trace(within) / len(within) + 1e-7) * np.eye(len(within))

    # The covariance between classes is spread.T @ spread. So the directions lie in the span of
    # within⁻¹ @ spread.T, which leaves an eigenproblem only as large as the number of classes.
    spread = (means - sums.sum(axis=0) / n_rows) * np.sqrt(counts / n_rows)
    span = np.linalg.solve(within, spread.T)
    ratios, vectors = np.linalg.eigh(spread @ span)  # the smallest comes first
    n_directions = max(1, min(most, np.sum(ratios > _LEAST_RATIO)))
    best = np.arange(n_classes)[::-1][:n_directions]
    directions = span @ vectors[:, best] / np.sqrt(ratios[best].clip(_LEAST_RATIO))
    return np.asarray(directions, np.float32)


def _class_sums(rows: Floats32, classes: Integers, n_classes: int) -> Floats:
    order = np.argsort(classes, kind="stable")
    present, firsts, sizes = np.unique(classes[order], return_index=True, return_counts=True)
    sums = np.zeros((n_classes, rows.shape[1]))
    for number, first, size in zip(present, firsts, sizes, strict=True):
        sums[number] = rows[order[first : first + size]].sum(axis=0)
    return sums
