"""Training word models: a flat start, then Baum-Welch with mixtures grown by splitting."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.recognition.hmm import trellis
from eigenlips.recognition.hmm.sequences import end_to_end, pack
from eigenlips.recognition.hmm.word_models import WordModels

VARIANCE_FLOOR = 0.01
"""The least variance of a Gaussian, as a share of its feature's variance over all frames."""


def fit_word_models(
    sequences: Sequence[ArrayLike],
    transcripts: Sequence[str | Sequence[str]],
    *,
    n_states: int | Mapping[str, int] = 5,
    n_mixtures: int = 2,
    n_iter: int = 20,
    smoothing: float = 10.0,
    end_state: bool = True,
    start: WordModels | None = None,
) -> WordModels:
    """Fit an HMM to each word. Nothing is random.

    Parameters
    ----------
    sequences : sequence of array_like, each of shape (n_frames, n_features)
        The features. A sequence with fewer frames than its words have states is stretched.
    transcripts : sequence of str or of sequences of str
        Each sequence's one word, or its words in order. No times are needed.
    n_states : int or mapping of str to int
        The number of states of every word, or of each.
    n_mixtures : int
        The number of Gaussians in a state.
    n_iter : int
        The number of Baum-Welch iterations, which are shared among the sizes of mixture.
    smoothing : float
        Each variance is drawn towards the variance pooled over all states, as if by this many
        frames.
    end_state : bool
        Whether a token that is scored later must leave by its word's last state. One that is
        trained on always does.
    start : WordModels, optional
        Models from which training goes on. Their words and states are kept.

    Returns
    -------
    WordModels

    Examples
    --------
    >>> up, down = np.arange(8.0)[:, None], -np.arange(8.0)[:, None]
    >>> fit_word_models([up, np.vstack([down, up])], ["up", ["down", "up"]], n_states=3)
    <WordModels: 2 words, 6 states in all, 2 mixtures, 1 features>
    """
    said = [(words,) if isinstance(words, str) else tuple(words) for words in transcripts]
    if len(said) != len(sequences) or not all(said):
        raise InputError(f"Each of the {len(sequences)} sequences needs a label; got {len(said)}.")
    models = start or _untrained(sorted({word for words in said for word in words}), n_states)
    if min(n_mixtures, models.n_states.min(initial=1)) < 1 or n_iter < 0 or smoothing <= 0:
        raise InputError(
            "n_states, n_mixtures and smoothing must be over 0, and n_iter at least 0."
        )

    # Each sequence is explained by one chain: the states of its words, joined.
    chain_of = {words: np.concatenate([models.states(w) for w in words]) for words in set(said)}
    chain_lengths = [len(chain_of[words]) for words in said]
    n_features = start.means.shape[2] if start else None
    frames, sequence_bounds = pack(sequences, chain_lengths, n_features)
    chains = np.concatenate([chain_of[words] for words in said])
    bounds = np.hstack([sequence_bounds, end_to_end(chain_lengths)])
    visits = np.bincount(chains, minlength=models.n_states.sum()).astype(float)

    # Sums of squares lose their precision far from zero, so training works about the mean.
    origin, spread = frames.mean(axis=0), frames.var(axis=0)
    frames -= origin
    varies = spread > (1e-12 * origin) ** 2
    floor = VARIANCE_FLOOR * np.where(varies, spread, 1.0)

    if start:
        models = replace(start, means=start.means - origin, end_state=True)
    else:
        moments = _flat_start(frames, chains, bounds, len(visits))
        models = _maximise(models, moments, visits, floor, smoothing)
    n_stages = max(1, n_mixtures - models.weights.shape[1] + 1)
    for stage in range(n_stages):
        if stage > 0:
            models = _add_mixture(models)
        for _ in range((n_iter + stage) // n_stages):  # these sum to n_iter
            moments = trellis.expected_moments(frames, chains, bounds, models.log_parameters)
            models = _maximise(models, moments, visits, floor, smoothing)
    return replace(models, means=models.means + origin, end_state=end_state)


def _untrained(words: Sequence[str], n_states: int | Mapping[str, int]) -> WordModels:
    """Return models that number their states, and have no parameters yet."""
    counts = [n_states[word] if isinstance(n_states, Mapping) else n_states for word in words]
    return WordModels(
        tuple(words),
        np.array(counts, np.int64),
        weights=np.zeros((1, 1)),
        means=np.zeros((1, 1, 1)),
        variances=np.zeros((1, 1, 1)),
        stay=np.zeros(1),
    )


def _flat_start(frames: Floats, chains: Integers, bounds: Integers, n_states: int) -> Floats:
    """Return the moments of one Gaussian a state, if each sequence is split evenly among them."""
    bounds_by_frame = np.repeat(bounds, bounds[:, 1] - bounds[:, 0], axis=0)
    start, stop, chain_start, chain_stop = bounds_by_frame.T
    elapsed = np.arange(len(frames)) - start
    states = chains[chain_start + elapsed * (chain_stop - chain_start) // (stop - start)]
    summed = [np.ones(len(frames)), *frames.T, *(frames**2).T]
    moments = np.column_stack([np.bincount(states, values, n_states) for values in summed])
    return moments[:, None].astype(float)


def _maximise(
    models: WordModels, moments: Floats, visits: Floats, floor: Floats, smoothing: float
) -> WordModels:
    """The M-step. A Gaussian that no frame reached keeps its mean, and a little weight."""
    n_features = len(floor)
    counts, sums, squares = np.split(moments, [1, 1 + n_features], axis=2)
    means = (sums + 1e-9 * models.means) / (counts + 1e-9)

    scatter = np.maximum(squares - sums * means, 0)
    pooled = scatter.sum(axis=(0, 1)) / counts.sum()
    variances = np.maximum((scatter + smoothing * pooled) / (counts + smoothing), floor)

    weights = counts[..., 0] + 0.01
    weights /= weights.sum(axis=1, keepdims=True)

    n_frames = counts.sum(axis=(1, 2))
    stay = (n_frames - visits + 0.5) / (n_frames + 1)  # every visit to a state leaves it once
    return replace(models, weights=weights, means=means, variances=variances, stay=stay)


def _add_mixture(models: WordModels) -> WordModels:
    """Split each state's heaviest Gaussian in two, a fifth of a deviation to either side."""
    heaviest = np.arange(len(models.stay)), models.weights.argmax(axis=1)

    def with_copy(array: Floats) -> Floats:
        return np.concatenate([array, array[heaviest][:, None]], axis=1)

    weights = with_copy(models.weights)
    weights[heaviest] /= 2
    weights[:, -1] /= 2

    variances = with_copy(models.variances)
    nudge = 0.2 * np.sqrt(variances[:, -1])
    means = with_copy(models.means)
    means[heaviest] -= nudge
    means[:, -1] += nudge
    return replace(models, weights=weights, means=means, variances=variances)
