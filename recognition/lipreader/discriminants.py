"""Linear discriminant analysis, from batches, with shrinkage."""

from collections.abc import Iterable

import numpy as np

from eigenlips.recognition.hmm.trellis import Integers
from eigenlips.recognition.lipreader.takes import Singles


def fit_discriminants(
    batches: Iterable[tuple[Singles, Integers]], n_classes: int, most: int, shrinkage: float
) -> Singles:
    """Return (features, at `most`) directions that best separate the batches' classes.

    The covariance within classes gains `shrinkage` times its mean variance in every direction,
    and is the identity after projection.
    """
    products, sums, counts = np.zeros(()), np.zeros(()), np.zeros(())
    for rows, classes in batches:
        order = np.argsort(classes, kind="stable")
        present, firsts, sizes = np.unique(classes[order], return_index=True, return_counts=True)
        totals = np.zeros((n_classes, rows.shape[1]))
        totals[present] = [
            rows[order[i : i + n]].sum(axis=0) for i, n in zip(firsts, sizes, strict=True)
        ]
        products, sums = products + rows.T @ rows, sums + totals
        counts = counts + np.bincount(classes, minlength=n_classes)[:, None]
    means = sums / np.maximum(counts, 1)
    within = (products - sums.T @ means) / counts.sum()
    within += (shrinkage * np.trace(within) / len(within) + 1e-7) * np.eye(len(within))
    # The directions lie in the span of within⁻¹ × means, which leaves only a small eigenproblem.
    apart = (means - sums.sum(axis=0) / counts.sum()) * np.sqrt(counts / counts.sum())
    span = np.linalg.solve(within, apart.T)
    ratios, mixes = np.linalg.eigh(apart @ span)
    best = np.arange(n_classes)[::-1][: max(1, min(most, (ratios > 1e-6).sum()))]
    return np.asarray(span @ mixes[:, best] / np.sqrt(ratios[best].clip(1e-6)), np.float32)
