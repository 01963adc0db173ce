"""A multilayer perceptron (MLP): rectified layers and a softmax, trained by AdamW with dropout.

scikit-learn's has no dropout, without which a few hundred tokens are learned by heart.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats32, Integers

_LEARNING_RATE, _WEIGHT_DECAY = 0.005, 0.2


@dataclass(frozen=True, eq=False)
class MLP:
    """A classifier with hidden layers.

    Attributes
    ----------
    widths : ndarray, shape (n_layers + 1,)
        The number of inputs, of units in each hidden layer, and of classes.
    parameters : ndarray, shape (n_parameters,)
        Every weight and bias in one vector, so that a training step is a few array operations.
    """

    widths: Integers
    parameters: Floats32

    def __repr__(self) -> str:
        return f"<MLP: {'-'.join(map(str, self.widths))}>"

    @classmethod
    def fit(
        cls,
        widths: Integers,
        batches: Iterable[tuple[Floats32, Integers]],
        n_batches: int,
        rng: np.random.Generator,
    ) -> Self:
        """Train from random weights, with one step for each batch.

        Parameters
        ----------
        widths : ndarray, shape (n_layers + 1,)
            As the attribute.
        batches : iterable of (ndarray, ndarray)
            Inputs of shape (n_rows, n_inputs), and the number of each row's class.
        n_batches : int
            How many there will be. The learning rate rises for a tenth of them, then falls to 0.
        rng : numpy.random.Generator
            For the first weights and for dropout.

        Returns
        -------
        MLP
        """
        size = sum((n_inputs + 1) * n_outputs for n_inputs, n_outputs in pairwise(widths))
        parameters, gradient, momentum, mean_square = np.zeros((4, size), np.float32)
        mlp = cls(widths, parameters)
        for layer in mlp.layers:
            layer[:-1] = rng.standard_normal(layer[:-1].shape) / np.sqrt(len(layer))

        gradient_by_layer = cls(widths, gradient).layers
        for step, (inputs, classes) in enumerate(batches, start=1):
            mlp.backpropagate(inputs, classes, gradient_by_layer, rng)
            done = (step - 0.5) / n_batches
            rate = _LEARNING_RATE * min(done / 0.1, (1 - done) / 0.9)
            momentum += 0.1 * (gradient - momentum)
            mean_square += 0.01 * (gradient * gradient + 1e-16 - mean_square)
            bias_correction = (1 - 0.99**step) ** 0.5
            parameters *= 1 - rate * _WEIGHT_DECAY
            parameters -= rate * bias_correction * momentum / np.sqrt(mean_square)
        return mlp

    @cached_property
    def layers(self) -> list[Floats32]:
        """Views of the parameters, each (n_inputs + 1, n_outputs), with the biases last."""
        n_inputs, n_outputs = self.widths[:-1], self.widths[1:]
        stops = np.cumsum((n_inputs + 1) * n_outputs)
        parts = np.split(self.parameters, stops[:-1])
        return [part.reshape(-1, n) for part, n in zip(parts, n_outputs, strict=True)]

    def log_probabilities(self, inputs: Floats32) -> Floats32:
        """Return (n_rows, n_classes) log probabilities for (n_rows, n_inputs) `inputs`."""
        *hidden, last = self.layers
        for layer in hidden:
            inputs = np.maximum(_affine(inputs, layer), 0)
        return _log_softmax(_affine(inputs, last))

    def backpropagate(
        self,
        inputs: Floats32,
        classes: Integers,
        gradients: list[Floats32],
        rng: np.random.Generator,
        *,
        input_dropout: float = 0.3,
        dropout: float = 0.4,
    ) -> None:
        """Find the gradient of the mean cross-entropy, under one draw of dropout.

        Parameters
        ----------
        inputs : ndarray, shape (n_rows, n_inputs)
            A batch.
        classes : ndarray, shape (n_rows,)
            The number of each row's class.
        gradients : list of ndarray
            Shaped like `layers`. The result is written here.
        rng : numpy.random.Generator
            For dropout.
        input_dropout, dropout : float
            The shares of the inputs, and of the hidden units, that are set to zero.
        """
        *hidden, last = self.layers
        activations = [_drop(inputs, input_dropout, rng)]
        for layer in hidden:
            rectified = np.maximum(_affine(activations[-1], layer), 0)
            activations.append(_drop(rectified, dropout, rng))
        scores = _log_softmax(_affine(activations[-1], last))

        error = np.exp(np.maximum(scores, -20))  # smaller ones would make slow, subnormal numbers
        error[np.arange(len(error)), classes] -= 1
        error /= len(error)
        for depth in reversed(range(len(self.layers))):
            np.matmul(activations[depth].T, error, out=gradients[depth][:-1])
            gradients[depth][-1] = error.sum(axis=0)
            if depth > 0:
                weights = self.layers[depth][:-1]
                error = error @ weights.T * (activations[depth] > 0) / (1 - dropout)


def _affine(inputs: Floats32, layer: Floats32) -> Floats32:
    outputs: Floats32 = inputs @ layer[:-1] + layer[-1]
    return outputs


def _drop(values: Floats32, dropout: float, rng: np.random.Generator) -> Floats32:
    """Set a share of the values to zero, and raise the rest to make up for it."""
    kept = rng.integers(0, 256, values.shape, np.uint8) >= round(256 * dropout)
    return np.asarray(values * (kept * np.float32(1 / (1 - dropout))))


def _log_softmax(scores: Floats32) -> Floats32:
    scores = scores - scores.max(axis=1, keepdims=True)
    return np.asarray(scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))
