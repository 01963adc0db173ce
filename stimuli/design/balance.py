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
    """Return the piece for each place, starting from piece n in place n.

    A piece has `tallies` (n, features) and `traits` (n, k). A place is in one of the `groups`,
    the last of which holds the unused pieces, and `demands` (n, k) traits, with -1 for any.
    With C the groups' summed tallies, swaps lower the sum of ``coupling[g, h] * C[g] @ C[h]``,
    which is least when counts are even. Swaps that change nothing are made too, since they lead
    out of dead ends. All numbers are whole, so every machine makes the same swaps.
    """
    tallies, traits, order = tallies.copy(), traits.copy(), np.arange(len(tallies))
    pull = coupling[:, groups] @ tallies
    own = np.diag(coupling)
    curvature = (own[:, None] + own - 2 * coupling)[:, groups]
    free = demands < 0
    idle = 0
    for _ in range(_MOST_SWEEPS):
        idle += 1
        for place in np.flatnonzero(groups < len(coupling) - 1):
            group = groups[place]
            gained = tallies - tallies[place]
            slope = 2 * (pull[group] - pull)[groups] + curvature[group, :, None] * gained
            change = np.einsum("ij,ij->i", gained, slope)
            allowed = (free[place] | (traits == demands[place])) & (
                free | (demands == traits[place])
            )
            change[~allowed.all(axis=1)] = np.inf
            best = np.flatnonzero(change == change.min())
            moving = best[gained[best].any(axis=1) & (groups[best] != group)]
            if len(moving) and rng.integers(2):
                best = moving  # few, but they pass a surplus on to a group that can shed it
            other = best[rng.integers(len(best))]
            idle = 0 if change[other] < 0 else idle
            pull += np.outer(coupling[group] - coupling[groups[other]], gained[other])
            for column in (tallies, traits, order):
                column[[place, other]] = column[[other, place]]
        if idle == _IDLE_SWEEPS:
            break
    return order
