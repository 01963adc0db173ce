"""Connected words: Viterbi decoding over a grammar, with silence."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.jit import kernel
from eigenlips.recognition.hmm.sequences import spans
from eigenlips.recognition.hmm.trellis import Floats, Integers
from eigenlips.recognition.hmm.word_models import WordModels


class Segment(NamedTuple):
    """A word, or a silence, with its first frame and the frame after its last."""

    word: str
    start: int
    stop: int


class Path(NamedTuple):
    """The likeliest way through a grammar."""

    score: float
    """Its log probability, with the frames'."""
    states: Integers
    """(time,) numbers among the states of all the words."""
    segments: list[Segment]


@dataclass(frozen=True)
class Grammar:
    """What may be said: words that lead between junctions, from junction 0 to `final`."""

    arcs: tuple[tuple[int, int, str, float], ...]
    """The junction before, the junction after, the word, and a log weight."""
    final: int

    @classmethod
    def slots(
        cls,
        slots: Sequence[str | Collection[str]],
        *,
        silence: str | None = None,
        repeat_cost: float | None = None,
    ) -> Self:
        """One word from each slot in turn, with the word `silence` optional around each.

        A slot that is a plain word forces it: ``Grammar.slots(["one", "two"])`` aligns. Given
        a `repeat_cost`, the slots may be gone through again, at that cost in log probability.
        """
        choices = [[slot] if isinstance(slot, str) else sorted(slot) for slot in slots]
        arcs = [(i, i + 1, word, 0.0) for i, words in enumerate(choices) for word in words]
        arcs += [(i, i, silence, 0.0) for i in range(len(slots) + 1) if silence]
        if repeat_cost is not None:
            arcs += [(len(slots), 1, word, -repeat_cost) for word in choices[0]]
        return cls(tuple(arcs), len(slots))

    @classmethod
    def loop(cls, words: Collection[str], *, silence: str | None = None, cost: float = 0) -> Self:
        """Any number of `words`, each of which takes `cost` from the log probability."""
        arcs = [(0, 0, word, -cost) for word in sorted(words)]
        return cls(tuple(arcs + ([(0, 0, silence, 0.0)] if silence else [])), 0)


class Decoder:
    """A grammar spelt out in the states of `models`, ready for any number of sequences."""

    def __init__(self, models: WordModels, grammar: Grammar) -> None:
        self.models, self.grammar = models, grammar
        before, after, self._words, weights = zip(*grammar.arcs, strict=True)
        chains = [models.states(word) for word in self._words]
        self._nodes = np.concatenate(chains)
        self._arcs = np.column_stack([before, after, spans([len(chain) for chain in chains])])
        self._weights = np.array(weights, dtype=np.float64)

    def decode(self, frames: NDArray[Any]) -> Path:
        """Return the likeliest path for (time, features) `frames`."""
        parts = np.array_split(frames, len(frames) // 4096 + 1)  # an hour would take gigabytes
        return self.search(np.concatenate([self.models.log_densities(part) for part in parts]))

    def search(self, densities: Floats) -> Path:
        """Return the likeliest path, given (time, states) log `densities` from any source."""
        length, n_junctions = len(densities), self.grammar.final + 1
        scores = np.full(len(self._nodes), -np.inf)
        junctions = np.full((length + 1, n_junctions), -np.inf)
        junctions[0, 0] = 0.0
        winners = np.zeros((length + 1, n_junctions), np.int64)
        moved = np.empty((length, len(self._nodes)), np.bool_)
        tables = self.models.tables
        _viterbi(
            np.ascontiguousarray(densities, dtype=np.float64),
            *(self._nodes, self._arcs, self._weights, tables.log_stay, tables.log_move),
            *(scores, junctions, winners, moved),
        )
        if self.models.end_state:
            score, arc = junctions[-1, -1], winners[-1, -1]
            node = self._arcs[arc, 3] - 1
        else:
            ending = np.repeat(
                self._arcs[:, 1] == n_junctions - 1, np.diff(self._arcs[:, 2:])[:, 0]
            )
            node = np.where(ending, scores, -np.inf).argmax()
            score, arc = scores[node], np.searchsorted(self._arcs[:, 3], node, side="right")
        if not np.isfinite(score):
            raise InputError(f"{length} frames are too few for the words that they must hold.")
        nodes, entered = np.empty(length, np.int64), np.full(length, -1, np.int64)
        _trace(int(arc), int(node), self._arcs, winners, moved, nodes, entered)
        starts = np.flatnonzero(entered >= 0).tolist()
        segments = [
            Segment(self._words[entered[start]], start, stop)
            for start, stop in zip(starts, [*starts[1:], length], strict=True)
        ]
        return Path(float(score), self._nodes[nodes], segments)


@kernel
def _viterbi(
    densities: Floats,
    nodes: Integers,
    arcs: Integers,
    weights: Floats,
    log_stay: Floats,
    log_move: Floats,
    scores: Floats,
    junctions: Floats,
    winners: Integers,
    moved: NDArray[np.bool_],
) -> None:
    for t in range(len(densities)):
        for arc in range(len(arcs)):
            arriving = junctions[t, arcs[arc, 0]] + weights[arc]
            for node in range(arcs[arc, 2], arcs[arc, 3]):
                state, before = nodes[node], scores[node]
                staying = before + log_stay[state]
                moved[t, node] = arriving > staying
                scores[node] = max(arriving, staying) + densities[t, state]
                arriving = before + log_move[state]
            last = arcs[arc, 3] - 1
            leaving = scores[last] + log_move[nodes[last]]
            if leaving > junctions[t + 1, arcs[arc, 1]]:
                junctions[t + 1, arcs[arc, 1]] = leaving
                winners[t + 1, arcs[arc, 1]] = arc


@kernel
def _trace(
    arc: int,
    node: int,
    arcs: Integers,
    winners: Integers,
    moved: NDArray[np.bool_],
    nodes: Integers,
    entered: Integers,
) -> None:
    for t in range(len(nodes) - 1, -1, -1):
        nodes[t] = node
        if moved[t, node] and node == arcs[arc, 2]:
            entered[t] = arc
            arc = winners[t, arcs[arc, 0]]
            node = arcs[arc, 3] - 1
        elif moved[t, node]:
            node -= 1
