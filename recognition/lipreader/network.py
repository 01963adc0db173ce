"""A small neural network: rectified layers and a softmax, trained by Adam with dropout."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.recognition.hmm.trellis import Integers
from eigenlips.recognition.lipreader.takes import Singles

_RATE, _DECAY = 0.005, 0.2
_INPUT_DROPOUT, _DROPOUT = 0.3, 0.4


@dataclass(frozen=True, eq=False)
class Network:
    """Every weight and bias in one vector, so that a training step is a few array operations."""

    widths: Integers
    """Of the inputs, each hidden layer, and the classes."""
    parameters: Singles

    @classmethod
    def fit(
        cls,
        widths: Integers,
        batches: Iterable[tuple[Singles, Integers]],
        n_batches: int,
        rng: np.random.Generator,
    ) -> Self:
        """Take one step for each of the `batches` of inputs and their classes."""
        size = sum((before + 1) * after for before, after in pairwise(widths))
        parameters, gradient, mean, square = np.zeros((4, size), np.float32)
        network, slopes = cls(widths, parameters), cls(widths, gradient)
        for layer in network.layers:
            layer[:-1] = rng.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))
        for step, (inputs, classes) in enumerate(batches, start=1):
            network.backpropagate(inputs, classes, slopes, rng)
            done = (step - 0.5) / n_batches
            rate = _RATE * min(done / 0.1, (1 - done) / 0.9)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient + 1e-16 - square)
            parameters *= 1 - rate * _DECAY
            parameters -= rate * (1 - 0.99**step) ** 0.5 * mean / np.sqrt(square)
        return network

    @cached_property
    def layers(self) -> list[Singles]:
        """Views of the parameters: (inputs + 1, outputs), with the biases last."""
        stops = np.cumsum((self.widths[:-1] + 1) * self.widths[1:])
        parts = np.split(self.parameters, stops[:-1])
        return [part.reshape(-1, n) for part, n in zip(parts, self.widths[1:], strict=True)]

    def log_probabilities(self, inputs: Singles) -> Singles:
        """Return (inputs, classes)."""
        *hidden, last = self.layers
        for layer in hidden:
            inputs = np.maximum(inputs @ layer[:-1] + layer[-1], 0)
        return _log_softmax(inputs @ last[:-1] + last[-1])

    def backpropagate(
        self, inputs: Singles, classes: Integers, slopes: Self, rng: np.random.Generator
    ) -> None:
        """Write the gradient of the mean cross-entropy, under one draw of dropout, to `slopes`."""
        layers, outputs = self.layers, [inputs * _keep(inputs, _INPUT_DROPOUT, rng)]
        for layer in layers[:-1]:
            active = np.maximum(outputs[-1] @ layer[:-1] + layer[-1], 0)
            outputs.append(active * _keep(active, _DROPOUT, rng))
        scores = _log_softmax(outputs[-1] @ layers[-1][:-1] + layers[-1][-1])
        error = np.exp(np.maximum(scores, -20))  # smaller ones would make slow, subnormal numbers
        error[np.arange(len(error)), classes] -= 1
        error /= len(error)
        for depth, slope in reversed(list(enumerate(slopes.layers))):
            np.matmul(outputs[depth].T, error, out=slope[:-1])
            slope[-1] = error.sum(axis=0)
            if depth:
                error = error @ layers[depth][:-1].T * (outputs[depth] > 0) / (1 - _DROPOUT)


def _keep(values: Singles, dropout: float, rng: np.random.Generator) -> NDArray[np.float32]:
    kept = rng.integers(0, 256, values.shape, np.uint8) >= round(256 * dropout)
    return kept * np.float32(1 / (1 - dropout))


def _log_softmax(scores: Singles) -> Singles:
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))
