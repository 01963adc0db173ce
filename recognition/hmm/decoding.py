"""Connected words: Viterbi decoding over a grammar.

Each arc of the grammar gets its own copy of its word's states. A node is one of those copies, so
a word that may come in three places has three nodes for each state.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.numerics.jit import kernel
from eigenlips.recognition.hmm.grammar import Grammar
from eigenlips.recognition.hmm.sequences import end_to_end
from eigenlips.recognition.hmm.word_models import WordModels

_SOURCE, _TARGET, _START, _STOP = range(4)  # an arc's two junctions, and the bounds of its nodes
_BATCH = 4096  # frames whose densities are found at once: an hour's would take gigabytes


class Segment(NamedTuple):
    """The frames that a word, or a silence, takes up.

    Attributes
    ----------
    word : str
        The name of its model.
    start, stop : int
        Its first frame, and the frame after its last.
    """

    word: str
    start: int
    stop: int


class Hypothesis(NamedTuple):
    """The likeliest way through a grammar: the Viterbi path.

    Attributes
    ----------
    score : float
        The joint log probability of the path and the frames.
    states : ndarray, shape (n_frames,)
        The state at each frame, numbered among the states of all the words.
    segments : list of Segment
        The words and silences, in order.
    """

    score: float
    states: Integers
    segments: list[Segment]

    def __repr__(self) -> str:
        words = [segment.word for segment in self.segments[:10]]
        if len(self.segments) > 10:
            words.append("...")
        return f"<Hypothesis: {' '.join(words)}; {len(self.states)} frames, score {self.score:.1f}>"


class _Trellis(NamedTuple):
    """The best paths' scores and back-pointers."""

    node_scores: Floats
    """To each node, at the last frame."""
    junction_scores: Floats
    """To each junction, before each frame and after the last."""
    arc_scores: Floats
    """To the end of each arc, after each frame."""
    best_arcs: Integers
    """By which each junction was reached."""
    moved: NDArray[np.bool_]
    """Whether each node was entered at each frame."""


class Decoder:
    """Finds the words of a grammar in sequences.

    Parameters
    ----------
    models : WordModels
        A model of every word that the grammar names.
    grammar : Grammar
        What may be said.

    Examples
    --------
    >>> from eigenlips.recognition import fit_word_models
    >>> up, down = np.arange(8.0)[:, None], -np.arange(8.0)[:, None]
    >>> models = fit_word_models([up, down], ["up", "down"])
    >>> decoder = Decoder(models, Grammar.loop(["up", "down"]))
    >>> decoder.decode(np.vstack([down, up])).segments
    [Segment(word='down', start=0, stop=8), Segment(word='up', start=8, stop=16)]
    """

    def __init__(self, models: WordModels, grammar: Grammar) -> None:
        self.models = models
        self.grammar = grammar
        sources, targets, self._words, log_weights = zip(*grammar.arcs, strict=True)
        chains = [models.states(word) for word in self._words]
        node_bounds = end_to_end([len(chain) for chain in chains])
        self._state_of_node = np.concatenate(chains)
        self._arcs = np.column_stack([sources, targets, node_bounds])
        self._log_weights = np.array(log_weights, dtype=np.float64)

    def __repr__(self) -> str:
        return f"Decoder({self.models!r}, {self.grammar!r})"

    def decode(self, frames: NDArray[Any]) -> Hypothesis:
        """Find the likeliest words.

        Parameters
        ----------
        frames : ndarray, shape (n_frames, n_features)
            The features.

        Returns
        -------
        Hypothesis
            With its ``score``, the ``states`` by frame, and the words' ``segments``.
        """
        batches = np.array_split(frames, len(frames) // _BATCH + 1)
        return self.search(np.concatenate([self.models.log_densities(b) for b in batches]))

    def search(self, densities: Floats) -> Hypothesis:
        """Find the likeliest words, from densities of any origin, such as two streams' weighted.

        Parameters
        ----------
        densities : ndarray, shape (n_frames, n_states_in_all)
            The log density of each frame in each state of the models.

        Returns
        -------
        Hypothesis
        """
        n_frames = len(densities)
        node_scores, junction_scores, _, best_arcs, moved = self._forward(densities)
        if self.models.end_state:
            score, last_arc = junction_scores[-1, -1], int(best_arcs[-1, -1])
            last_node = int(self._arcs[last_arc, _STOP] - 1)
        else:
            last_arc, last_node = self._best_unfinished(node_scores)
            score = node_scores[last_node]
        if not np.isfinite(score):
            raise InputError(f"{n_frames} frames are too few for the words that they must hold.")

        nodes = np.empty(n_frames, np.int64)
        entered = np.full(n_frames, -1, np.int64)
        _backtrack(last_arc, last_node, self._arcs, best_arcs, moved, nodes, entered)
        starts = np.flatnonzero(entered >= 0).tolist()
        stops = [*starts[1:], n_frames]
        segments = [
            Segment(self._words[entered[start]], start, stop)
            for start, stop in zip(starts, stops, strict=True)
        ]
        return Hypothesis(float(score), self._state_of_node[nodes], segments)

    def arc_scores(self, densities: Floats) -> Floats:
        """Score the best sentence that takes each arc. The highest is that of `search`.

        Rival words are so compared each with the boundaries that suit it best.

        Parameters
        ----------
        densities : ndarray, shape (n_frames, n_states_in_all)
            As for `search`. The last word must be finished.

        Returns
        -------
        ndarray, shape (n_arcs,)
            Log probabilities, in the order of the grammar's arcs.
        """
        up_to_arc_end = self._forward(densities).arc_scores
        from_junction = self._mirror._forward(densities[::-1]).junction_scores[::-1, ::-1]
        after_arc_end = from_junction[1:, self._arcs[:, _TARGET]]
        return np.asarray((up_to_arc_end + after_arc_end).max(axis=0))

    @cached_property
    def _mirror(self) -> "Decoder":
        """The decoder of sentences played backwards, which gives each path the same score."""
        final = self.grammar.final
        arcs = tuple(
            arc._replace(source=final - arc.target, target=final - arc.source)
            for arc in self.grammar.arcs
        )
        mirror = Decoder(self.models, Grammar(arcs, final))
        for start, stop in mirror._arcs[:, _START:]:
            mirror._state_of_node[start:stop] = self._state_of_node[start:stop][::-1]
        return mirror

    def _forward(self, densities: Floats) -> _Trellis:
        n_frames, n_nodes = len(densities), len(self._state_of_node)
        n_junctions = self.grammar.final + 1
        trellis = _Trellis(
            node_scores=np.full(n_nodes, -np.inf),
            junction_scores=np.full((n_frames + 1, n_junctions), -np.inf),
            arc_scores=np.empty((n_frames, len(self._arcs))),
            best_arcs=np.zeros((n_frames + 1, n_junctions), np.int64),
            moved=np.empty((n_frames, n_nodes), np.bool_),
        )
        trellis.junction_scores[0, 0] = 0.0
        _viterbi(
            np.ascontiguousarray(densities, dtype=np.float64),
            self._state_of_node,
            self._arcs,
            self._log_weights,
            self.models.log_parameters.log_stay,
            self.models.log_parameters.log_move,
            *trellis,
        )
        return trellis

    def _best_unfinished(self, node_scores: Floats) -> tuple[int, int]:
        """Return the best arc and node in which to stop, if the last word need not be finished."""
        lengths = self._arcs[:, _STOP] - self._arcs[:, _START]
        arc_of_node = np.repeat(np.arange(len(self._arcs)), lengths)
        in_last_word = self._arcs[arc_of_node, _TARGET] == self.grammar.final
        node = int(np.where(in_last_word, node_scores, -np.inf).argmax())
        return int(arc_of_node[node]), node


@kernel
def _viterbi(
    densities: Floats,
    state_of_node: Integers,
    arcs: Integers,
    log_weights: Floats,
    log_stay: Floats,
    log_move: Floats,
    node_scores: Floats,
    junction_scores: Floats,
    arc_scores: Floats,
    best_arcs: Integers,
    moved: NDArray[np.bool_],
) -> None:
    """Fill the last five arrays, which are those of a `_Trellis`."""
    for t in range(len(densities)):
        for arc in range(len(arcs)):
            arriving = junction_scores[t, arcs[arc, _SOURCE]] + log_weights[arc]
            for node in range(arcs[arc, _START], arcs[arc, _STOP]):
                state, before = state_of_node[node], node_scores[node]
                staying = before + log_stay[state]
                moved[t, node] = arriving > staying
                node_scores[node] = max(arriving, staying) + densities[t, state]
                arriving = before + log_move[state]
            last, target = arcs[arc, _STOP] - 1, arcs[arc, _TARGET]
            leaving = node_scores[last] + log_move[state_of_node[last]]
            arc_scores[t, arc] = leaving
            if leaving > junction_scores[t + 1, target]:
                junction_scores[t + 1, target] = leaving
                best_arcs[t + 1, target] = arc


@kernel
def _backtrack(
    arc: int,
    node: int,
    arcs: Integers,
    best_arcs: Integers,
    moved: NDArray[np.bool_],
    nodes: Integers,
    entered: Integers,
) -> None:
    """Fill each frame's node, and the arc `entered` at it if any, back from the last frame's."""
    for t in range(len(nodes) - 1, -1, -1):
        nodes[t] = node
        if moved[t, node] and node == arcs[arc, _START]:
            entered[t] = arc
            arc = best_arcs[t, arcs[arc, _SOURCE]]
            node = arcs[arc, _STOP] - 1
        elif moved[t, node]:
            node -= 1
