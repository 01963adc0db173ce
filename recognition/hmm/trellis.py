"""The forward-backward algorithm for left-to-right HMMs, compiled and batched.

A chain is a run of states, each of which either stays or moves to the next: one word's model, or
several words' joined. The kernels allocate nothing, so their callers hand them arrays to fill.
"""

import math
from typing import NamedTuple

import numpy as np

from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.jit import kernel


class LogParameters(NamedTuple):
    """The parameters of every state, in the form that the recursions use.

    Attributes
    ----------
    means : ndarray, shape (n_states, n_mixtures, n_features)
        Of each Gaussian.
    half_precisions : ndarray, shape (n_states, n_mixtures, n_features)
        One over twice the variance.
    constants : ndarray, shape (n_states, n_mixtures)
        The log of each Gaussian's weight and normaliser.
    log_stay, log_move : ndarray, shape (n_states,)
        The log probabilities of staying in a state, and of leaving it.
    end_state : bool
        Whether a sequence must leave by its chain's last state.
    """

    means: Floats
    half_precisions: Floats
    constants: Floats
    log_stay: Floats
    log_move: Floats
    end_state: bool


def log_likelihoods(
    frames: Floats, chains: Integers, bounds: Integers, parameters: LogParameters
) -> Floats:
    """Score sequences under chains, by the forward algorithm.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, n_features)
        The sequences, end to end.
    chains : ndarray, shape (n_links,)
        The numbers of the chains' states, end to end.
    bounds : ndarray, shape (n_scores, 4)
        What to score: a start and stop in `frames`, then a start and stop in `chains`.
    parameters : LogParameters
        The states.

    Returns
    -------
    ndarray, shape (n_scores,)
    """
    return _run(frames, chains, bounds, parameters, moments=np.empty((0, 0, 0)))


def expected_moments(
    frames: Floats, chains: Integers, bounds: Integers, parameters: LogParameters
) -> Floats:
    """Share the frames among the Gaussians, and sum them: the E-step of Baum-Welch.

    Parameters
    ----------
    frames, chains, bounds, parameters
        As for `log_likelihoods`.

    Returns
    -------
    ndarray, shape (n_states, n_mixtures, 1 + 2 * n_features)
        Each Gaussian's expected count of frames, then their sums, then their sums of squares.
    """
    n_states, n_mixtures, n_features = parameters.means.shape
    moments = np.zeros((n_states, n_mixtures, 1 + 2 * n_features))
    _run(frames, chains, bounds, parameters, moments)
    return moments


def state_posteriors(frames: Floats, chain: Integers, parameters: LogParameters) -> Floats:
    """Return the probability of each state of a chain at each frame of one sequence.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, n_features)
        The sequence.
    chain : ndarray, shape (n_links,)
        The numbers of the chain's states.
    parameters : LogParameters
        The states.

    Returns
    -------
    ndarray, shape (n_frames, n_links)
    """
    shares, stayed, posteriors, alpha = _workspace(len(frames), len(chain), parameters)
    _forward(frames, chain, parameters, shares, stayed, alpha)
    _backward(len(frames), len(chain), stayed, alpha, posteriors)
    return posteriors


def _workspace(
    n_frames: int, n_links: int, parameters: LogParameters
) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the `shares`, `stayed`, `posteriors` and `alpha` that the kernels fill."""
    n_mixtures = parameters.means.shape[1]
    return (
        np.empty((n_frames, n_links, n_mixtures)),
        np.empty((n_frames, n_links)),
        np.empty((n_frames, n_links)),
        np.empty(n_links),
    )


def _run(
    frames: Floats, chains: Integers, bounds: Integers, parameters: LogParameters, moments: Floats
) -> Floats:
    longest_sequence = np.max(bounds[:, 1] - bounds[:, 0])
    longest_chain = np.max(bounds[:, 3] - bounds[:, 2])
    workspace = _workspace(longest_sequence, longest_chain, parameters)
    scores = np.empty(len(bounds))
    _sweep(frames, chains, bounds, parameters, *workspace, moments, scores)
    return scores


@kernel
def _forward(
    frames: Floats,
    chain: Integers,
    parameters: LogParameters,
    shares: Floats,
    stayed: Floats,
    alpha: Floats,
) -> float:
    """Return the log-likelihood of `frames` under `chain`, and fill what `_backward` needs.

    `shares` (frame, state, mixture) gets each Gaussian's share of its state's density, and
    `stayed` (frame, state) the probability of having come from the same state. `alpha` holds the
    log forward probabilities of one frame, and ends as the posterior of the last frame's state.
    """
    means, half_precisions, constants, log_stay, log_move, end_state = parameters
    n_frames, n_states = len(frames), len(chain)
    for j in range(n_states):
        alpha[j] = -np.inf
    alpha[0] = 0.0
    first = 0
    for t in range(n_frames):
        # Only states that can be reached by now, and from which the end can be reached, count.
        # They are taken last first, so that alpha[j - 1] is still that of the frame before.
        first = max(0, n_states - n_frames + t) if end_state else 0
        for j in range(min(t, n_states - 1), first - 1, -1):
            state = chain[j]

            # The state's density at this frame is exp(peak) × density.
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

            # The two ways into the state sum to exp(max(stay, move)) × ways.
            stay = alpha[j] + log_stay[state] if t else 0.0
            move = alpha[j - 1] + log_move[chain[j - 1]] if j else -np.inf
            gap = abs(stay - move)
            ways = 1.0 + math.exp(-gap) if gap < 40 else 1.0
            stayed[t, j] = 1 / ways if stay >= move else 1 - 1 / ways
            alpha[j] = max(stay, move) + peak + math.log(ways * density)

    # Sum over the states in which the sequence may end.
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
def _backward(
    n_frames: int, n_states: int, stayed: Floats, last: Floats, posteriors: Floats
) -> None:
    """Fill `posteriors` (frame, state), from the `last` frame's.

    Each state hands its posterior back to the two from which it could have come.
    """
    for j in range(n_states):
        posteriors[n_frames - 1, j] = last[j]
    for t in range(n_frames - 1, 0, -1):
        for j in range(n_states):
            here = posteriors[t, j]
            kept = here * stayed[t, j] if here > 1e-100 else 0.0  # subnormal numbers are slow
            posteriors[t - 1, j] = kept
            if j and here > 1e-100:
                posteriors[t - 1, j - 1] += here - kept


@kernel
def _sweep(
    frames: Floats,
    chains: Integers,
    bounds: Integers,
    parameters: LogParameters,
    shares: Floats,
    stayed: Floats,
    posteriors: Floats,
    alpha: Floats,
    moments: Floats,
    scores: Floats,
) -> None:
    """Fill `scores` for each row of `bounds`, and add to `moments` unless that is empty."""
    n_features = frames.shape[1]
    for i in range(len(bounds)):
        x = frames[bounds[i, 0] : bounds[i, 1]]
        chain = chains[bounds[i, 2] : bounds[i, 3]]
        scores[i] = _forward(x, chain, parameters, shares, stayed, alpha)
        if len(moments) == 0:
            continue
        _backward(len(x), len(chain), stayed, alpha, posteriors)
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
