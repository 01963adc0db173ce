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
    order = np.arange(len(tallies))
    # A piece has few words, however many the vocabulary has, so only those columns are read.
    most = np.count_nonzero(tallies, axis=1).max()
    columns = np.argpartition(-tallies, most - 1, axis=1)[:, :most].T.copy()
    counts = np.take_along_axis(tallies.T, columns, axis=0)
    squares = np.square(counts).sum(axis=0)
    barred, place_kinds, piece_kinds = _barred(demands, traits)
    # The cost is quadratic, so a swap's change follows from its gradient and its curvature.
    gradient = coupling[:, groups] @ tallies
    own = np.diag(coupling)
    curvature = own[:, None] + own - 2 * coupling
    row_starts = groups * tallies.shape[1]  # in an array of the gradient's shape
    idle_sweeps = 0
    for _ in range(_MOST_SWEEPS):
        idle_sweeps += 1
        for place in np.flatnonzero(groups < len(coupling) - 1).tolist():
            group, leaving = groups[place], tallies[order[place]]
            slope, bend = gradient[group] - gradient, curvature[group]
            # With d = arriving - leaving, the change is 2 * slope @ d + bend * d @ d.
            for_each_word = 2 * (slope - bend[:, None] * leaving)
            for_any_piece = bend * squares[place] - 2 * (slope @ leaving)
            change = (counts * for_each_word.take(row_starts + columns)).sum(axis=0)
            change += for_any_piece[groups] + bend[groups] * squares
            change += barred[place_kinds[place]][piece_kinds]
            change += barred[:, piece_kinds[place]][place_kinds]

            [best] = (change == change.min()).nonzero()
            shared = (counts[:, best] * leaving[columns[:, best]]).sum(axis=0)
            differs = squares[best] + squares[place] > 2 * shared
            moving = best[differs & (groups[best] != group)]
            if len(moving) and rng.integers(2):
                best = moving  # few, but they pass a surplus on to a group that can shed it
            other = best[rng.integers(len(best))]
            if change[other] < 0:
                idle_sweeps = 0
            gained = tallies[order[other]] - leaving
            gradient += (coupling[group] - coupling[groups[other]])[:, None] * gained
            for by_place in (*columns, *counts, squares, piece_kinds, order):
                by_place[place], by_place[other] = by_place[other], by_place[place]
        if idle_sweeps == _IDLE_SWEEPS:
            break
    return order


def _barred(
    demands: NDArray[np.int_], traits: NDArray[np.int_]
) -> tuple[NDArray[np.float64], NDArray[np.int_], NDArray[np.int_]]:
    """Sort places and pieces into kinds, and return which may not meet, then each one's kind.

    The table has a row for each kind of place, and is infinite where a piece does not suit it.
    """
    asked, place_kinds = np.unique(demands, axis=0, return_inverse=True)
    offered, piece_kinds = np.unique(traits, axis=0, return_inverse=True)
    suits = ((asked[:, None] < 0) | (asked[:, None] == offered)).all(axis=2)
    return np.where(suits, 0, np.inf), place_kinds.ravel(), piece_kinds.ravel()
