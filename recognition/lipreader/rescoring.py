"""Rescoring: an MLP that sees a whole word at once, and its duration, adds to the HMMs' score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats, Floats32, Integers
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.features import TYPICAL_DURATION
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.mlp import MLP
from eigenlips.recognition.lipreader.segments import Instants, Segments

_N_PARTS = 6  # equal parts of a word, each of which gives one code
_N_DISCRIMINANTS, _SHRINKAGE = 40, 0.15
_DURATION_WEIGHT, _DURATION_COPIES = 3, 4  # so that some copy outlasts dropout
_HIDDEN = (256, 256)
_EPOCHS_A_WORD, _FEWEST_EPOCHS, _MOST_EPOCHS = 2, 30, 100
_BATCH, _EXTRA_BATCHES, _MOST_BATCHES = 128, 20, 4000
_BOUNDARY_NOISE = 0.012  # seconds: the spread of the errors that training puts into boundaries


@dataclass(frozen=True, eq=False)
class Rescorer:
    """Gives the probability of each word for a segment whose boundaries are roughly known.

    Attributes
    ----------
    projection : ndarray, shape (n_channels, n_discriminants)
        The LDA that shortens each frame's code.
    margins : ndarray, shape (n_margins,)
        The seconds before a word's start, and after its end, at which it also looks.
    mlp : MLP
        Its inputs are the projected codes at the margins and in each part, then the duration.
    """

    projection: Floats32
    margins: Floats
    mlp: MLP

    def __repr__(self) -> str:
        return f"<Rescorer: {self.mlp!r}>"

    @classmethod
    def fit(cls, tokens: Segments, words: Sequence[str], margins: Floats) -> Self:
        """Learn from every copy of some tokens, with their boundaries moved at random.

        Parameters
        ----------
        tokens : Segments
            One word each.
        words : sequence of str
            The classes, sorted.
        margins : ndarray, shape (n_margins,)
            As the attribute.

        Returns
        -------
        Rescorer
        """
        classes = np.searchsorted(words, tokens.labels)
        projection = _fit_projection(tokens, classes, len(words))
        projected = replace(tokens, codes=tokens.codes @ projection)

        n_inputs = _inputs(projected[:1], margins, copies=0).size
        widths = np.array([n_inputs, *_HIDDEN, len(words)])
        n_epochs = int(np.clip(_EPOCHS_A_WORD * len(words), _FEWEST_EPOCHS, _MOST_EPOCHS))
        n_batches = min(_MOST_BATCHES, _EXTRA_BATCHES + n_epochs * len(tokens) // _BATCH)
        rng = stream(0, "rescorer")
        batches = _training_batches(projected, classes, margins, n_batches, rng)
        return cls(projection, margins, MLP.fit(widths, batches, n_batches, rng))

    def score(self, segments: Segments) -> Floats32:
        """Return the (n_segments, n_words) log probabilities of `segments`."""
        projected = replace(segments, codes=segments.codes[:1] @ self.projection)
        return self.mlp.log_probabilities(_inputs(projected, self.margins, copies=0))


def _fit_projection(tokens: Segments, classes: Integers, n_words: int) -> Floats32:
    """Return the LDA of each part of each word, scaled so that its outputs have unit variance."""
    middles = Instants.evenly(np.full(len(tokens), _N_PARTS))
    parts = classes[middles.segments] * _N_PARTS + (middles.phases * _N_PARTS).astype(int)
    no_context = np.zeros(1)
    batches = ((tokens.around(middles, no_context, copy), parts) for copy in range(tokens.n_copies))
    projection = fit_lda(batches, n_words * _N_PARTS, _N_DISCRIMINANTS, _SHRINKAGE)
    projection /= (tokens.around(middles, no_context) @ projection).std() + 1e-6
    return projection


def _training_batches(
    tokens: Segments, classes: Integers, margins: Floats, n_batches: int, rng: np.random.Generator
) -> Iterator[tuple[Floats32, Integers]]:
    chances = np.bincount(classes)[classes] ** -0.5  # rare words come up more than their share
    for drawn in rng.choice(len(classes), (n_batches, _BATCH), p=chances / chances.sum()):
        batch = tokens[drawn]
        shift, start_error, end_error = rng.normal(0, _BOUNDARY_NOISE, (3, _BATCH)) * batch.fps
        batch = replace(
            batch, starts=batch.starts + shift + start_error, ends=batch.ends + shift + end_error
        )
        copies = rng.integers(batch.n_copies, size=_BATCH)
        yield _inputs(batch, margins, copies), classes[drawn]


def _inputs(segments: Segments, margins: Floats, copies: int | Integers) -> Floats32:
    starts, ends = segments.starts[:, None], segments.ends[:, None]
    inside = starts + (ends - starts) * (np.arange(_N_PARTS) + 0.5) / _N_PARTS
    margin_frames = segments.fps[:, None] * margins
    positions = np.hstack([starts - margin_frames, inside, ends + margin_frames])
    codes = segments.at(np.arange(len(segments), dtype=np.int64), positions, copies)
    log_duration = _DURATION_WEIGHT * np.log(segments.durations / TYPICAL_DURATION)
    return np.hstack([codes, np.tile(log_duration[:, None], _DURATION_COPIES)], dtype=np.float32)
