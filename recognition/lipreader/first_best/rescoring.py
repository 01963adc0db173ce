"""Naming words by HMMs and a multilayer perceptron (MLP), which sees a whole word at once."""

from dataclasses import dataclass, replace

import numpy as np

from eigenlips.numerics.arrays import Floats, Floats32, Integers
from eigenlips.recognition.lipreader.features import TYPICAL_DURATION
from eigenlips.recognition.lipreader.segments import Segments
from eigenlips.recognition.lipreader.word_hmms import WordHMMs

_N_PARTS = 6  # equal parts of a word, each of which gives one code
_DURATION_WEIGHT, _DURATION_COPIES = 3, 4


@dataclass(frozen=True, eq=False)
class Rescorer:
    """Adds an MLP's log probability of each word to the HMMs' score.

    Attributes
    ----------
    hmms : WordHMMs
    weight : float
        Of the MLP's log probability, beside the HMMs' log-likelihood of one step.
    projection : ndarray, shape (n_channels, n_discriminants)
        The LDA that shortens each frame's code.
    margins : ndarray, shape (n_margins,)
        The seconds before a word's start, and after its end, at which the MLP also looks.
    widths : ndarray, shape (n_layers + 1,)
        The number of inputs, of rectified units in each hidden layer, and of words.
    parameters : ndarray, shape (n_parameters,)
        Each layer's weights, then its biases.
    """

    hmms: WordHMMs
    weight: float
    projection: Floats32
    margins: Floats
    widths: Integers
    parameters: Floats32

    @property
    def words(self) -> tuple[str, ...]:
        """The words, in the order of their scores."""
        return self.hmms.words

    def score(self, segments: Segments) -> Floats:
        """Return how well each word fits each of the `segments`, as (n_segments, n_words)."""
        n_inputs, n_outputs = self.widths[:-1], self.widths[1:]
        parts = np.split(self.parameters, np.cumsum((n_inputs + 1) * n_outputs)[:-1])
        *hidden, last = (part.reshape(-1, n) for part, n in zip(parts, n_outputs, strict=True))
        values = self._inputs(segments)
        for layer in hidden:
            values = np.maximum(values @ layer[:-1] + layer[-1], 0)
        values = values @ last[:-1] + last[-1]
        values -= values.max(axis=1, keepdims=True)
        values -= np.log(np.exp(values).sum(axis=1, keepdims=True))
        return np.asarray(self.hmms.score(segments) + self.weight * values)

    def _inputs(self, segments: Segments) -> Floats32:
        """Return the projected codes at the margins and in each part, then the duration."""
        projected = replace(segments, codes=segments.codes @ self.projection)
        starts, ends = segments.starts[:, None], segments.ends[:, None]
        inside = starts + (ends - starts) * (np.arange(_N_PARTS) + 0.5) / _N_PARTS
        margin_frames = segments.fps[:, None] * self.margins
        positions = np.hstack([starts - margin_frames, inside, ends + margin_frames])
        codes = projected.at(np.arange(len(segments), dtype=np.int64), positions)
        duration = _DURATION_WEIGHT * np.log(segments.durations / TYPICAL_DURATION)
        return np.hstack([codes, np.tile(duration[:, None], _DURATION_COPIES)], dtype=np.float32)
