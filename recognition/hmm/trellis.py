"""The forward-backward algorithm for left-to-right HMMs, compiled and batched.

A chain is a run of states, each of which either stays or moves to the next: one word's model, or
several words' joined. The kernels allocate nothing, so their callers hand them arrays to fill.
"""

import math
from typing import NamedTuple

import numpy as np

from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.jit import kernel

_NEVER = -1e200  # a log probability of minus infinity, but two can be subtracted
_FRAMES_A_LOGARITHM = 8  # after which factors go into their exponents, so that they stay small
_TAYLOR = tuple(1 / math.factorial(power) for power in reversed(range(8)))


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
    gaussians: Floats, tokens: Integers, words: Integers, parameters: LogParameters
) -> Floats:
    """Score every token as every word, by the forward algorithm.

    Parameters
    ----------
    gaussians : ndarray, shape (n_mixtures, n_frames, n_states)
        The log of each Gaussian's weight and density, at each frame of the tokens.
    tokens : ndarray, shape (n_tokens, 2)
        The start and stop of each among the frames.
    words : ndarray, shape (n_words, 2)
        The start and stop of each among the states.
    parameters : LogParameters
        The states.

    Returns
    -------
    ndarray, shape (n_tokens, n_words)
    """
    firsts, lasts = words[:, 0].copy(), words[:, 1] - 1
    log_move = parameters.log_move.copy()
    log_move[lasts] = _NEVER  # no word leads into the next
    alphas = np.empty((len(tokens), gaussians.shape[2]))
    workspace = np.empty((3, 2, gaussians.shape[2]))
    _last_alphas(gaussians, tokens, firsts, parameters.log_stay, log_move, workspace, alphas)
    if parameters.end_state:
        return np.asarray(alphas[:, lasts] + parameters.log_move[lasts])
    return np.logaddexp.reduceat(alphas, firsts, axis=1)


def expected_moments(
    frames: Floats, chains: Integers, bounds: Integers, parameters: LogParameters
) -> Floats:
    """Share the frames among the Gaussians, and sum them: the E-step of Baum-Welch.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, n_features)
        The sequences, end to end.
    chains : ndarray, shape (n_links,)
        The numbers of the chains' states, end to end.
    bounds : ndarray, shape (n_sequences, 4)
        A start and stop in `frames`, then a start and stop in `chains`.
    parameters : LogParameters
        The states.

    Returns
    -------
    ndarray, shape (n_states, n_mixtures, 1 + 2 * n_features)
        Each Gaussian's expected count of frames, then their sums, then their sums of squares.
    """
    n_states, n_mixtures, n_features = parameters.means.shape
    moments = np.zeros((n_states, n_mixtures, 1 + 2 * n_features))
    longest_sequence = np.max(bounds[:, 1] - bounds[:, 0])
    longest_chain = np.max(bounds[:, 3] - bounds[:, 2])
    workspace = _workspace(longest_sequence, longest_chain, parameters)
    _sweep(frames, chains, bounds, parameters, *workspace, moments)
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


@kernel
def _last_alphas(
    gaussians: Floats,
    tokens: Integers,
    firsts: Integers,
    log_stay: Floats,
    log_move: Floats,
    workspace: Floats,
    alphas: Floats,
) -> None:
    """Fill `alphas` (token, state) with the log forward probabilities of each token's last frame.

    On the way, a probability is an exponent and a factor: ``exp(exponent) * factor``. In that form
    it cannot underflow, and adding two takes no logarithm.
    """
    exponents, factors = workspace[0, 0], workspace[0, 1]
    moved, moved_factors = workspace[1, 0], workspace[1, 1]
    peaks, densities = workspace[2, 0], workspace[2, 1]
    n_states = len(log_stay)
    for token in range(len(tokens)):
        start, stop = tokens[token, 0], tokens[token, 1]
        for j in range(n_states):
            exponents[j], factors[j] = _NEVER, 1.0
        for j in firsts:
            exponents[j] = 0.0
        moved[0], moved_factors[0] = _NEVER, 1.0

        for t in range(start, stop):
            if t > start:
                for j in range(n_states - 1):
                    moved[j + 1], moved_factors[j + 1] = exponents[j] + log_move[j], factors[j]
                for j in range(n_states):
                    stayed = exponents[j] + log_stay[j]
                    exponents[j], factors[j] = _add(stayed, factors[j], moved[j], moved_factors[j])
            for j in range(n_states):
                peaks[j], densities[j] = gaussians[0, t, j], 1.0
            for m in range(1, len(gaussians)):
                for j in range(n_states):
                    peaks[j], densities[j] = _add(peaks[j], densities[j], gaussians[m, t, j], 1.0)
            for j in range(n_states):
                exponents[j] += peaks[j]
                factors[j] *= densities[j]
            if (stop - 1 - t) % _FRAMES_A_LOGARITHM == 0:
                for j in range(n_states):
                    exponents[j], factors[j] = exponents[j] + math.log(factors[j]), 1.0
        for j in range(n_states):
            alphas[token, j] = exponents[j]


@kernel
def _add(exponent: float, factor: float, other: float, other_factor: float) -> tuple[float, float]:
    """Add two numbers of the form ``exp(exponent) * factor``."""
    ratio = _exp_minus(abs(exponent - other))
    total = factor + ratio * other_factor if exponent > other else other_factor + ratio * factor
    return max(exponent, other), total


@kernel
def _exp_minus(x: float) -> float:
    """Return ``exp(-x)`` to within 1e-13, for x >= 0. Unlike `math.exp`, this vectorises."""
    small, series = min(x, 64.0) / -128, 0.0
    for coefficient in _TAYLOR:
        series = series * small + coefficient
    for _ in range(7):  # to the power of 128
        series *= series
    return series


@kernel
def _forward(
    frames: Floats,
    chain: Integers,
    parameters: LogParameters,
    shares: Floats,
    stayed: Floats,
    alpha: Floats,
) -> None:
    """Pass forward through `frames` under `chain`, and fill what `_backward` needs.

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
) -> None:
    """Add each row of `bounds` to `moments`."""
    n_features = frames.shape[1]
    for i in range(len(bounds)):
        x = frames[bounds[i, 0] : bounds[i, 1]]
        chain = chains[bounds[i, 2] : bounds[i, 3]]
        _forward(x, chain, parameters, shares, stayed, alpha)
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
