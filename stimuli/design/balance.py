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
        Each piece's talker and side of the split, as numbers.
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
    tallies, traits = tallies.copy(), traits.copy()
    order = np.arange(len(tallies))
    # The cost is quadratic, so a swap's change follows from its gradient and its curvature.
    gradient = coupling[:, groups] @ tallies
    own = np.diag(coupling)
    curvature = (own[:, None] + own - 2 * coupling)[:, groups]
    takes_any = demands < 0
    idle_sweeps = 0
    for _ in range(_MOST_SWEEPS):
        idle_sweeps += 1
        for place in np.flatnonzero(groups < len(coupling) - 1):
            group = groups[place]
            gained = tallies - tallies[place]
            slope = 2 * (gradient[group] - gradient)[groups] + curvature[group, :, None] * gained
            change = np.einsum("ij,ij->i", gained, slope)
            fits_here = takes_any[place] | (traits == demands[place])
            fits_there = takes_any | (demands == traits[place])
            change[~(fits_here & fits_there).all(axis=1)] = np.inf

            best = np.flatnonzero(change == change.min())
            moving = best[gained[best].any(axis=1) & (groups[best] != group)]
            if len(moving) and rng.integers(2):
                best = moving  # few, but they pass a surplus on to a group that can shed it
            other = best[rng.integers(len(best))]
            if change[other] < 0:
                idle_sweeps = 0
            gradient += np.outer(coupling[group] - coupling[groups[other]], gained[other])
            for column in (tallies, traits, order):
                column[[place, other]] = column[[other, place]]
        if idle_sweeps == _IDLE_SWEEPS:
            break
    return order
