"""Naming a whole word by its likeness to the training tokens: kernel ridge regression."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from eigenlips.numerics.arrays import Floats, Floats32, Integers
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.features import TYPICAL_DURATION
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.segments import Instants, Segments

_N_THIRDS, _N_PARTS, _N_SAMPLES = 3, 6, 18
_BOUNDARY_ERROR = 0.06  # the deviation in an augmented copy, as a share of the word
_PART_WIDTH = 0.6  # in parts: the deviation of the Gaussian window over which each is averaged
_N_DISCRIMINANTS = 50
_SHRINKAGE = 300  # over the number of tokens
_EMPHASIS = 0.1  # the power of its variance by which a discriminant is scaled
_SPREAD, _DURATION_WEIGHT = 2.0, 1.2  # a third's total variance, and the scale of the log duration
_RIDGE = 0.03
_BALANCE = 0.25  # the power of its rarity by which a word's target is raised
_TARGET = 10.0  # which makes scores about as far apart as log probabilities
_MOST_ROWS = 5000  # of one regression, whose time grows as their cube
_BATCH = 512  # segments


@dataclass(frozen=True, eq=False)
class WordClassifier:
    """Scores segments of coded frames as words.

    A word is cut into six parts, whose mean codes are reduced by LDA. Two words are alike by the
    mean of three Gaussian kernels, one for each third. So a token is still known when its start is
    like one training token's and its end like another's. The duration counts in each.

    Attributes
    ----------
    words : tuple of str
        In the order of their scores.
    context : ndarray, shape (n_context,)
        The seconds from an instant at which codes are stacked to describe it.
    projection : ndarray, shape (n_context * n_channels, n_discriminants)
        The LDA.
    examples : ndarray, shape (n_examples, 3, n_features)
        The thirds of every training token.
    weights : ndarray, shape (n_examples, n_words)
        What likeness to each example adds to each word's score.
    """

    words: tuple[str, ...]
    context: Floats
    projection: Floats32
    examples: Floats32
    weights: Floats32

    def __repr__(self) -> str:
        return f"<WordClassifier: {len(self.words)} words, {len(self.examples)} examples>"

    @classmethod
    def fit(cls, tokens: Segments, context: Floats) -> Self:
        """Learn from every copy of some tokens, in closed form.

        Parameters
        ----------
        tokens : Segments
            One word each.
        context : ndarray, shape (n_context,)
            As the attribute.

        Returns
        -------
        WordClassifier
        """
        words, classes, counts = np.unique(tokens.labels, return_inverse=True, return_counts=True)
        copies = [_copy(tokens, number) for number in range(tokens.n_copies)]
        projection = _fit_projection(copies, classes, context)
        targets = np.diag(_TARGET * (counts.mean() / counts) ** _BALANCE).astype(np.float32)

        # A large corpus is dealt into shares, and their regressions are averaged.
        n_shares = math.ceil(len(tokens) * tokens.n_copies / _MOST_ROWS)
        by_word = np.argsort(classes, kind="stable")
        examples, weights = [], []
        for share in (by_word[first::n_shares] for first in range(n_shares)):
            own = np.concatenate([_thirds(copy[share], context, projection) for copy in copies])
            wanted = np.tile(targets[classes[share]], (tokens.n_copies, 1))
            examples.append(own)
            weights.append(_regress(own, wanted, _RIDGE * tokens.n_copies) / n_shares)
        return cls(
            tuple(words.tolist()), context, projection, np.vstack(examples), np.vstack(weights)
        )

    def score(self, segments: Segments) -> Floats:
        """Return how well each word fits each of the `segments`, as (n_segments, n_words)."""
        thirds = _thirds(segments, self.context, self.projection)
        scores = np.zeros((len(segments), len(self.words)))
        for rows in _batches(len(thirds)):
            for share in _batches(len(self.examples), _MOST_ROWS):
                scores[rows] += _likeness(thirds[rows], self.examples[share]) @ self.weights[share]
        return scores


def _batches(length: int, size: int = _BATCH) -> list[slice]:
    return [slice(start, start + size) for start in range(0, length, size)]


def _copy(tokens: Segments, number: int) -> Segments:
    """Return one copy of the tokens. An augmented one has its boundaries moved at random too."""
    copy = replace(tokens, codes=tokens.codes[number : number + 1])
    if number == 0:
        return copy
    errors = stream(number, "boundaries").normal(0, _BOUNDARY_ERROR, (2, len(tokens)))
    early, late = errors * (tokens.ends - tokens.starts)
    return replace(copy, starts=tokens.starts + early, ends=tokens.ends + late)


def _parts(segments: Segments, context: Floats) -> Floats32:
    """Return the (n_segments * 6, n_context * n_channels) mean codes of each segment's parts."""
    instants = Instants.evenly(np.full(len(segments), _N_SAMPLES))
    samples = segments.around(instants, context).reshape(len(segments), _N_SAMPLES, -1)
    shares = _shares(samples)[:, np.newaxis]  # segment, part, sample
    progress = shares.cumsum(axis=2) - shares / 2
    middles = np.arange(_N_PARTS, dtype=np.float32)[:, np.newaxis] + 0.5
    weights = shares * np.exp(-0.5 * ((_N_PARTS * progress - middles) / _PART_WIDTH) ** 2)
    parts = weights / weights.sum(axis=2, keepdims=True) @ samples
    return np.asarray(parts.reshape(-1, samples.shape[2]))


def _shares(samples: Floats32) -> Floats32:
    """Return how much of its word each sample is: half by the clock, and half by the movement.

    So a pause at either end, or a vowel that is held, moves the parts less.
    """
    steps = np.diff(samples, axis=1)
    lengths = np.sqrt(np.einsum("ijk,ijk->ij", steps, steps)) + 1e-6
    lengths = np.pad(lengths, ((0, 0), (1, 1)), mode="edge")
    speeds = lengths[:, :-1] + lengths[:, 1:]
    return np.asarray((1 / _N_SAMPLES + speeds / speeds.sum(axis=1, keepdims=True)) / 2)


def _fit_projection(copies: Sequence[Segments], classes: Integers, context: Floats) -> Floats32:
    """Return the LDA whose classes are the parts of each word, scaled for the kernel."""
    part_classes = classes[:, None] * _N_PARTS + np.arange(_N_PARTS)
    batches = (
        (_parts(tokens[batch], context), part_classes[batch].ravel())
        for tokens in copies
        for batch in _batches(len(classes))
    )
    shrinkage = np.clip(_SHRINKAGE / len(classes), 0.02, 1)
    projection = fit_lda(batches, part_classes.max() + 1, _N_DISCRIMINANTS, shrinkage)

    sample = copies[0][np.argsort(classes, kind="stable")[:: len(classes) // _BATCH + 1]]
    variances = (_parts(sample, context) @ projection).var(axis=0) + 1e-9
    scales = variances**_EMPHASIS
    of_a_third = _N_PARTS / _N_THIRDS * np.sum(variances * scales**2)
    return np.asarray(projection * scales * np.sqrt(_SPREAD / of_a_third), np.float32)


def _thirds(segments: Segments, context: Floats, projection: Floats32) -> Floats32:
    """Return (n_segments, 3, n_features): each third's projected parts, and the duration."""
    parts = [_parts(segments[batch], context) @ projection for batch in _batches(len(segments))]
    thirds = np.concatenate(parts).reshape(len(segments), _N_THIRDS, -1)
    duration = _DURATION_WEIGHT * np.log(segments.durations / TYPICAL_DURATION)
    duration = np.broadcast_to(duration[:, None, None], (len(segments), _N_THIRDS, 1))
    return np.concatenate([thirds, duration], axis=2, dtype=np.float32)


def _likeness(some: Floats32, others: Floats32) -> Floats32:
    """Return the (n_some, n_others) mean, over the thirds, of exp(-distance² / 2)."""
    total = np.zeros((len(some), len(others)), np.float32)
    for a, b in zip(some.swapaxes(0, 1), others.swapaxes(0, 1), strict=True):
        exponents = a @ b.T
        exponents -= 0.5 * np.einsum("ij,ij->i", a, a)[:, None]
        exponents -= 0.5 * np.einsum("ij,ij->i", b, b)
        np.maximum(exponents, -20, out=exponents)  # subnormal numbers are slow
        total += np.exp(exponents, out=exponents)
    total /= _N_THIRDS
    return total


def _regress(examples: Floats32, targets: Floats32, ridge: float) -> Floats32:
    """Solve ``(likeness + ridge * I) @ weights = targets``. One triangle of it is enough."""
    gram = np.zeros((len(examples), len(examples)), np.float32)
    for rows in _batches(len(examples)):
        gram[rows, : rows.stop] = _likeness(examples[rows], examples[: rows.stop])
    gram[np.diag_indices_from(gram)] += ridge
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    return np.asarray(cho_solve(factor, targets, check_finite=False))
