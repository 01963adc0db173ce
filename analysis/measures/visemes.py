"""Words that look alike, grouped by what they are taken for."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage

from eigenlips.analysis.inference.bootstrap import ratio
from eigenlips.analysis.inference.quasi_f import Floats

WITHIN = 0.75
"""A group is a viseme when this share of its responses stay inside it (Walden et al. 1977)."""


def viseme_tree(matrix: pd.DataFrame) -> tuple[list[str], Floats]:
    """Return the words that were shown, and their average-linkage tree on φ² distance.

    φ² between two words' response proportions runs from 0 (alike) to 1 (no response in common).
    """
    shown = matrix[matrix.sum(axis=1) > 0]
    if len(shown) < 2:
        return list(shown.index), np.empty((0, 4))
    p = shown.div(shown.sum(axis=1), axis=0).to_numpy()
    one, other = (p[rows] for rows in np.triu_indices(len(p), 1))
    distances = np.nansum(ratio((one - other) ** 2, one + other), axis=1) / 2
    return list(shown.index), linkage(distances, "average")


def visemes(matrix: pd.DataFrame) -> list[tuple[str, float]]:
    """Return the tree's finest cut into visemes, and the share of responses that stay in each."""
    words, tree = viseme_tree(matrix)

    def within(group: list[str]) -> float:
        return float(matrix.loc[group, group].to_numpy().sum() / matrix.loc[group].to_numpy().sum())

    groups = {k: [word] for k, word in enumerate(words)}
    shares = {k: within(group) for k, group in groups.items()}
    for k, (left, right) in enumerate(tree[:, :2].astype(int).tolist(), start=len(words)):
        if min(shares[node] for node in groups) >= WITHIN:
            break
        groups[k] = sorted(groups.pop(left) + groups.pop(right), key=words.index)
        shares[k] = within(groups[k])
    order = sorted(groups, key=lambda k: words.index(groups[k][0]))
    return [(" ".join(groups[k]), shares[k]) for k in order]
