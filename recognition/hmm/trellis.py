"""The forward-backward recursions of left-to-right HMMs, compiled and batched.

A chain is a run of states, each of which either stays or moves to the next: one word's model,
or several words' joined. `Tables` holds the parameters of every state that a chain can name.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.jit import kernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]


class Tables(NamedTuple):
    """The parameters in the form that the recursions use."""

    means: Floats
    """(states, mixtures, features)"""
    half_precisions: Floats
    """(states, mixtures, features)"""
    constants: Floats
    """(states, mixtures) the log of each Gaussian's weight and normaliser."""
    log_stay: Floats
    log_move: Floats
    end_state: bool


@kernel
def forward(
    frames: Floats, chain: Integers, tables: Tables, shares: Floats, stayed: Floats, alpha: Floats
) -> float:
    """Return the log-likelihood of `frames` under `chain`, and fill what `backward` needs.

    `shares` (time, state, mixture) gets each Gaussian's share of its state's density, `stayed`
    (time, state) the probability of having come from the same state, and `alpha` the
    posterior of the last frame's state.
    """
    means, half_precisions, constants, log_stay, log_move, end_state = tables
    length, n_states = len(frames), len(chain)
    for j in range(n_states):
        alpha[j] = -np.inf
    alpha[0] = 0.0
    first = 0
    for t in range(length):
        first = max(0, n_states - length + t) if end_state else 0
        for j in range(min(t, n_states - 1), first - 1, -1):
            state = chain[j]
            peak = -np.inf
            for m in range(means.shape[1]):
                distance = 0.0
                for d in range(means.shape[2]):
                    error = frames[t, d] - means[state, m, d]
                    distance += error * error * half_precisions[state, m, d]
                shares[t, j, m] = constants[state, m] - distance
                peak = max(peak, shares[t, j, m])
            density = 0.0
            for m in range(means.shape[1]):
                below = shares[t, j, m] - peak
                shares[t, j, m] = 1.0 if below == 0 else math.exp(below)
                density += shares[t, j, m]
            for m in range(means.shape[1]):
                shares[t, j, m] /= density

            stay = alpha[j] + log_stay[state] if t else 0.0
            move = alpha[j - 1] + log_move[chain[j - 1]] if j else -np.inf
            gap = abs(stay - move)
            ways = 1.0 + math.exp(-gap) if gap < 40 else 1.0
            stayed[t, j] = 1 / ways if stay >= move else 1 - 1 / ways
            alpha[j] = max(stay, move) + peak + math.log(ways * density)

    peak = -np.inf
    for j in range(first, n_states):
        peak = max(peak, alpha[j])
    total = 0.0
    for j in range(n_states):
        alpha[j] = math.exp(alpha[j] - peak) if j >= first else 0.0
        total += alpha[j]
    for j in range(n_states):
        alpha[j] /= total
    return peak + math.log(total) + (log_move[chain[-1]] if end_state else 0.0)


@kernel
def backward(length: int, n_states: int, stayed: Floats, last: Floats, posteriors: Floats) -> None:
    """Fill `posteriors` (time, state) from `forward`'s `stayed` and last posterior."""
    for j in range(n_states):
        posteriors[length - 1, j] = last[j]
    for t in range(length - 1, 0, -1):
        for j in range(n_states):
            here = posteriors[t, j]
            kept = here * stayed[t, j] if here > 1e-100 else 0.0
            posteriors[t - 1, j] = kept
            if j and here > 1e-100:
                posteriors[t - 1, j - 1] += here - kept


@kernel
def sweep(
    frames: Floats,
    chains: Integers,
    pairs: Integers,
    tables: Tables,
    shares: Floats,
    stayed: Floats,
    posteriors: Floats,
    alpha: Floats,
    moments: Floats,
    scores: Floats,
) -> None:
    """Score each of `pairs`: the start and stop in `frames`, then the start and stop in `chains`.

    Unless it is empty, `moments` (state, mixture, 1 + 2 × features) gains each Gaussian's
    expected count, sums and sums of squares. The four arrays before it are scratch space.
    """
    n_features = frames.shape[1]
    for i in range(len(pairs)):
        x, chain = frames[pairs[i, 0] : pairs[i, 1]], chains[pairs[i, 2] : pairs[i, 3]]
        scores[i] = forward(x, chain, tables, shares, stayed, alpha)
        if len(moments) == 0:
            continue
        backward(len(x), len(chain), stayed, alpha, posteriors)
        for t in range(len(x)):
            for j in range(len(chain)):
                if posteriors[t, j] < 1e-10:
                    continue
                for m in range(moments.shape[1]):
                    weight = posteriors[t, j] * shares[t, j, m]
                    row = moments[chain[j], m]
                    row[0] += weight
                    sums, squares = row[1:], row[1 + n_features :]
                    for d in range(n_features):
                        sums[d] += weight * x[t, d]
                        squares[d] += weight * x[t, d] * x[t, d]


def run(
    frames: Floats, chains: Integers, pairs: Integers, tables: Tables, *, learn: bool = False
) -> tuple[Floats, Floats]:
    """Return `sweep`'s log-likelihoods, and its moments if `learn`."""
    n_states, n_mixtures, n_features = tables.means.shape
    shape = (np.max(pairs[:, 1] - pairs[:, 0]), np.max(pairs[:, 3] - pairs[:, 2]))
    scratch = np.empty((*shape, n_mixtures)), np.empty(shape), np.empty(shape), np.empty(shape[1])
    moments = np.zeros((n_states if learn else 0, n_mixtures, 1 + 2 * n_features))
    scores = np.empty(len(pairs))
    sweep(frames, chains, pairs, tables, *scratch, moments, scores)
    return scores, moments
