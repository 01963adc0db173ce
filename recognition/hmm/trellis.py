"""The forward-backward algorithm for left-to-right HMMs, compiled and batched.

A chain is a run of states, each of which either stays or moves to the next: one word's model, or
several words' joined. The kernels allocate nothing, so their callers hand them arrays to fill.
"""

import math
from typing import NamedTuple

import numpy as np

from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.jit import kernel

_LARGEST_FACTOR, _NEGLIGIBLE = 1e4, -45.0  # so that what is neglected is below 1e-15 of a sum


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
    scores = np.empty((len(tokens), len(words)))
    exponents, factors = np.empty((2, gaussians.shape[2]))
    _score(gaussians, tokens, words, parameters, exponents, factors, scores)
    return scores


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
def _score(
    gaussians: Floats,
    tokens: Integers,
    words: Integers,
    parameters: LogParameters,
    exponents: Floats,
    factors: Floats,
    scores: Floats,
) -> None:
    """Fill `scores`. A state's forward probability is ``factors[state] * exp(exponents[state])``.

    In that form it cannot underflow, and adding two takes no logarithm.
    """
    log_stay, log_move, end_state = parameters.log_stay, parameters.log_move, parameters.end_state
    for token in range(len(tokens)):
        start, stop = tokens[token, 0], tokens[token, 1]
        for word in range(len(words)):
            first, last = words[word, 0], words[word, 1] - 1
            for state in range(first, last + 1):
                exponents[state], factors[state] = -np.inf, 1.0
            for t in range(start, stop):
                # As in `_forward`, only the states that lie on some path, and the last first.
                lowest = max(first, last + 1 - (stop - t)) if end_state else first
                for state in range(min(first + t - start, last), lowest - 1, -1):
                    exponent = exponents[state] + log_stay[state] if t > start else 0.0
                    factor = factors[state]
                    if state > first:
                        moved = exponents[state - 1] + log_move[state - 1]
                        exponent, factor = _add(exponent, factor, moved, factors[state - 1])
                    peak, density = gaussians[0, t, state], 1.0
                    for m in range(1, len(gaussians)):
                        peak, density = _add(peak, density, gaussians[m, t, state], 1.0)
                    exponent, factor = exponent + peak, factor * density
                    if factor > _LARGEST_FACTOR:
                        exponent, factor = exponent + math.log(factor), 1.0
                    exponents[state], factors[state] = exponent, factor

            exponent, factor = exponents[last], factors[last]
            if end_state:
                exponent += log_move[last]
            else:
                for state in range(first, last):
                    exponent, factor = _add(exponent, factor, exponents[state], factors[state])
            scores[token, word] = exponent + math.log(factor)


@kernel
def _add(exponent: float, factor: float, other: float, other_factor: float) -> tuple[float, float]:
    """Add two numbers of the form ``factor * exp(exponent)``."""
    if other > exponent:
        exponent, factor, other, other_factor = other, other_factor, exponent, factor
    if other - exponent > _NEGLIGIBLE:
        factor += other_factor * math.exp(other - exponent)
    return exponent, factor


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
