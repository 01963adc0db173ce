"""Training word models: an even split, then Baum-Welch with mixtures grown by splitting."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from eigenlips.errors import InputError
from eigenlips.recognition.hmm import trellis
from eigenlips.recognition.hmm.sequences import pack, spans
from eigenlips.recognition.hmm.trellis import Floats, Integers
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
    """Fit a model of each word to (time, features) `sequences`.

    A transcript is the sequence's one word, or its words in order, with no times. A sequence with
    fewer frames than its words have states is stretched. Nothing is random.

    `n_states` is for all words, or for each. Each variance is drawn towards the variance pooled
    over all states, as if by `smoothing` frames. Given `start`, training goes on from those
    models, whose words and states are kept.
    """
    said = [(words,) if isinstance(words, str) else tuple(words) for words in transcripts]
    if len(said) != len(sequences) or not all(said):
        raise InputError(f"Each of the {len(sequences)} sequences needs a label; got {len(said)}.")
    models = start or _untrained(sorted({word for words in said for word in words}), n_states)
    if min(n_mixtures, models.n_states.min(initial=1)) < 1 or n_iter < 0 or smoothing <= 0:
        raise InputError(
            "n_states, n_mixtures and smoothing must be over 0, and n_iter at least 0."
        )
    known = {words: np.concatenate([models.states(w) for w in words]) for words in set(said)}
    sizes = [len(known[words]) for words in said]
    frames, tokens = pack(sequences, sizes, start.means.shape[2] if start else None)
    chains = np.concatenate([known[words] for words in said])
    pairs = np.hstack([tokens, spans(sizes)])

    origin, spread = frames.mean(axis=0), frames.var(axis=0)
    frames -= origin
    floor = VARIANCE_FLOOR * np.where(spread > (1e-12 * origin) ** 2, spread, 1.0)
    visits = np.bincount(chains, minlength=models.n_states.sum()).astype(float)
    if start:
        models = replace(start, means=start.means - origin, end_state=True)
    else:
        moments = _even_split(frames, chains, pairs, len(visits))
        models = _maximise(models, moments, visits, floor, smoothing)
    stages = max(1, n_mixtures - models.weights.shape[1] + 1)
    for stage in range(stages):
        models = _split(models) if stage else models
        for _ in range((n_iter + stage) // stages):
            _, moments = trellis.run(frames, chains, pairs, models.tables, learn=True)
            models = _maximise(models, moments, visits, floor, smoothing)
    return replace(models, means=models.means + origin, end_state=end_state)


def _untrained(words: Sequence[str], n_states: int | Mapping[str, int]) -> WordModels:
    counts = [n_states[word] if isinstance(n_states, Mapping) else n_states for word in words]
    nothing = np.zeros(1)
    return WordModels(tuple(words), np.array(counts, np.int64), nothing, nothing, nothing, nothing)


def _even_split(frames: Floats, chains: Integers, pairs: Integers, n_states: int) -> Floats:
    """Return the moments when each sequence spends equally long in each of its states."""
    start, stop, first, last = np.repeat(pairs, pairs[:, 1] - pairs[:, 0], axis=0).T
    states = chains[first + (np.arange(len(frames)) - start) * (last - first) // (stop - start)]
    columns = [np.ones(len(frames)), *frames.T, *(frames**2).T]
    return np.column_stack([np.bincount(states, c, n_states) for c in columns]).astype(float)[
        :, None
    ]


def _maximise(
    models: WordModels, moments: Floats, visits: Floats, floor: Floats, smoothing: float
) -> WordModels:
    """The M-step. A Gaussian that no frame reached keeps its mean, and a little weight."""
    counts, sums, squares = np.split(moments, [1, 1 + len(floor)], axis=2)
    means = (sums + 1e-9 * models.means) / (counts + 1e-9)
    scatter = np.maximum(squares - sums * means, 0)
    pooled = scatter.sum(axis=(0, 1)) / counts.sum()
    variances = np.maximum((scatter + smoothing * pooled) / (counts + smoothing), floor)
    weights = counts[..., 0] + 0.01
    frames = counts.sum(axis=(1, 2))
    stay = (frames - visits + 0.5) / (frames + 1)  # every visit to a state leaves it once
    weights /= weights.sum(axis=1, keepdims=True)
    return replace(models, weights=weights, means=means, variances=variances, stay=stay)


def _split(models: WordModels) -> WordModels:
    """Split each state's heaviest Gaussian in two, a fifth of a deviation to either side."""
    heaviest = np.arange(len(models.stay)), models.weights.argmax(axis=1)
    weights, means, variances = (
        np.concatenate([array, array[heaviest][:, None]], axis=1)
        for array in (models.weights, models.means, models.variances)
    )
    weights[heaviest] /= 2
    weights[:, -1] /= 2
    nudge = 0.2 * np.sqrt(variances[:, -1])
    means[heaviest] -= nudge
    means[:, -1] += nudge
    return replace(models, weights=weights, means=means, variances=variances)
