"""A second opinion on a word: a network that sees all of it at once, and its duration."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.recognition.hmm.trellis import Floats, Integers
from eigenlips.recognition.lipreader.discriminants import fit_discriminants
from eigenlips.recognition.lipreader.network import Network
from eigenlips.recognition.lipreader.takes import Singles, Stretches, evenly
from eigenlips.seeds import stream

_PARTS = 6  # evenly spaced looks at a word
_FEATURES, _SHRINKAGE = 40, 0.15
_HIDDEN = (256, 256)
_PASSES = (30, 100)  # through the tokens: two for each word to be told apart, within these
_BATCH, _MOST_BATCHES = 128, 4000
_SLIP = 0.012  # seconds: the spread of the errors that are put into the boundaries
_NOW = np.zeros(1)


@dataclass(frozen=True, eq=False)
class Rescorer:
    """Gives the probability of each word for a stretch whose boundaries are roughly known."""

    projection: Singles
    """(codes, features)"""
    margins: Floats
    """Seconds before the start and after the end at which it also looks."""
    network: Network

    @classmethod
    def fit(cls, stretches: Stretches, words: Sequence[str], margins: Floats) -> Self:
        """Learn from every view of the `stretches`, with their boundaries moved at random."""
        classes = np.searchsorted(words, stretches.labels)
        which, phases = evenly(np.full(len(stretches), _PARTS))
        parts = classes[which] * _PARTS + (phases * _PARTS).astype(int)
        looks = (
            (stretches.look(which, phases, _NOW, v), parts) for v in range(len(stretches.codes))
        )
        projection = fit_discriminants(looks, len(words) * _PARTS, _FEATURES, _SHRINKAGE)
        projection /= (stretches.look(which, phases, _NOW) @ projection).std() + 1e-6
        projected = replace(stretches, codes=stretches.codes @ projection)

        rng = stream(0, "rescorer")
        passes = int(np.clip(2 * len(words), *_PASSES))
        n_batches = min(_MOST_BATCHES, 20 + passes * len(stretches) // _BATCH)
        batches = _batches(projected, classes, margins, n_batches, rng)
        widths = np.array([_inputs(projected[:1], margins, 0).size, *_HIDDEN, len(words)])
        return cls(projection, margins, Network.fit(widths, batches, n_batches, rng))

    def score(self, stretches: Stretches) -> Singles:
        """Return (stretches, words) log probabilities."""
        projected = replace(stretches, codes=stretches.codes[:1] @ self.projection)
        return self.network.log_probabilities(_inputs(projected, self.margins, 0))


def _batches(
    stretches: Stretches, classes: Integers, margins: Floats, count: int, rng: np.random.Generator
) -> Iterator[tuple[Singles, Integers]]:
    chances = np.bincount(classes)[classes] ** -0.5  # rare words come up more than their share
    for drawn in rng.choice(len(classes), (count, _BATCH), p=chances / chances.sum()):
        batch = stretches[drawn]
        both, start, end = rng.normal(0, _SLIP, (3, _BATCH)) * batch.rates
        batch = replace(batch, starts=batch.starts + both + start, ends=batch.ends + both + end)
        yield _inputs(batch, margins, rng.integers(len(batch.codes), size=_BATCH)), classes[drawn]


def _inputs(stretches: Stretches, margins: Floats, views: int | Integers) -> Singles:
    starts, ends = stretches.starts[:, None], stretches.ends[:, None]
    inside = starts + (ends - starts) * (np.arange(_PARTS) + 0.5) / _PARTS
    outside = stretches.rates[:, None] * margins
    places = np.hstack([starts - outside, inside, ends + outside])
    duration = np.tile(3 * np.log(stretches.seconds / 0.22)[:, None], 4)  # outlasts dropout
    looks = stretches.at(np.arange(len(stretches), dtype=np.int64), places, views)
    return np.hstack([looks, duration], dtype=np.float32)
