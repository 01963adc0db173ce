"""Even out the words of groups of pieces, by swapping two pieces at a time."""

import numpy as np
from numpy.typing import NDArray

_IDLE_SWEEPS = 5
_MOST_SWEEPS = 40


def balance(
    tallies: NDArray[np.float64],
    traits: NDArray[np.int_],
    groups: NDArray[np.int_],
    demands: NDArray[np.int_],
    coupling: NDArray[np.float64],
    rng: np.random.Generator,
) -> NDArray[np.int_]:
    """Swap pieces between places until each group's words are as even as they can be made.

    With C the groups' summed tallies, swaps lower the sum of ``coupling[g, h] * C[g] @ C[h]``,
    which is least when counts are even. Swaps that change nothing are made too, since they lead
    out of dead ends. All numbers are whole, so every machine makes the same swaps.

    Parameters
    ----------
    tallies : ndarray, shape (n, n_features)
        Each piece's counts of words. Piece n starts in place n.
    traits : ndarray, shape (n, n_traits)
        Each piece's talker, side of the split and slot, as numbers.
    groups : ndarray, shape (n,)
        Each place's group. The last group holds the unused pieces.
    demands : ndarray, shape (n, n_traits)
        The traits that each place's piece must have, with -1 for any.
    coupling : ndarray, shape (n_groups, n_groups)
        How much it costs when two groups have the same word.
    rng : Generator
        Chooses among equally good swaps.

    Returns
    -------
    ndarray, shape (n,)
        The piece for each place.
    """
    traits = traits.copy()
    order = np.arange(len(tallies))
    # A piece has few words, however many the vocabulary has, so only those columns are read.
    most = np.count_nonzero(tallies, axis=1).max()
    columns = np.argpartition(-tallies, most - 1, axis=1)[:, :most].copy()
    counts = np.take_along_axis(tallies, columns, axis=1)
    squares = np.square(counts).sum(axis=1)
    # The cost is quadratic, so a swap's change follows from its gradient and its curvature.
    gradient = coupling[:, groups] @ tallies
    own = np.diag(coupling)
    curvature = (own[:, None] + own - 2 * coupling)[:, groups]
    takes_any = demands < 0
    idle_sweeps = 0
    for _ in range(_MOST_SWEEPS):
        idle_sweeps += 1
        for place in np.flatnonzero(groups < len(coupling) - 1):
            group, leaving = groups[place], tallies[order[place]]
            slope = gradient[group] - gradient
            climb = np.einsum("ij,ij->i", counts, slope[groups[:, None], columns])
            climb -= (slope @ leaving)[groups]
            shared = np.einsum("ij,ij->i", counts, leaving[columns])
            distance = squares + squares[place] - 2 * shared
            change = 2 * climb + curvature[group] * distance
            fits_here = takes_any[place] | (traits == demands[place])
            fits_there = takes_any | (demands == traits[place])
            change[~(fits_here & fits_there).all(axis=1)] = np.inf

            best = np.flatnonzero(change == change.min())
            moving = best[(distance[best] > 0) & (groups[best] != group)]
            if len(moving) and rng.integers(2):
                best = moving  # few, but they pass a surplus on to a group that can shed it
            other = best[rng.integers(len(best))]
            if change[other] < 0:
                idle_sweeps = 0
            gained = tallies[order[other]] - leaving
            gradient += np.outer(coupling[group] - coupling[groups[other]], gained)
            for rows in (columns, counts, squares, traits, order):
                rows[[place, other]] = rows[[other, place]]
        if idle_sweeps == _IDLE_SWEEPS:
            break
    return order
