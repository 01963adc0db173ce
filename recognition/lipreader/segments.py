"""Word and silence intervals in the joined codes of several takes, and sampling within them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import Word
from eigenlips.numerics.arrays import Floats, Floats32, Integers
from eigenlips.numerics.jit import kernel
from eigenlips.recognition.hmm.sequences import end_to_end
from eigenlips.recognition.lipreader.takes import Take

STEP = 0.02
"""Seconds between the feature vectors that word models emit, whatever the frame rate. At 25 frames
a second that is two steps a frame, so that a word of three frames can pass through five states."""


class Instants(NamedTuple):
    """Moments within segments.

    Attributes
    ----------
    segments : ndarray, shape (n_instants,)
        The number of the segment in which each lies.
    phases : ndarray, shape (n_instants,)
        How far through that segment it is, from 0 to 1.
    """

    segments: Integers
    phases: Floats

    @classmethod
    def evenly(cls, counts: Integers) -> Self:
        """Return the middles of ``counts[n]`` equal parts of each segment n.

        >>> Instants.evenly(np.array([1, 2]))
        Instants(segments=array([0, 1, 1]), phases=array([0.5 , 0.25, 0.75]))
        """
        segments = np.repeat(np.arange(len(counts), dtype=np.int64), counts)
        firsts = end_to_end(counts)[segments, 0]
        return cls(segments, (np.arange(len(segments)) - firsts + 0.5) / counts[segments])

    def part(self, which: slice) -> Self:
        """Return some of the instants."""
        return type(self)(self.segments[which], self.phases[which])


@dataclass(frozen=True, eq=False)
class Segments:
    """Word and silence intervals in the joined codes of several takes.

    A position is a fractional number of frames, counted through all the takes. Indexing picks
    some of the segments, and shares the codes.

    Attributes
    ----------
    codes : ndarray, shape (n_copies, n_frames, n_channels)
        Each frame's code. Copy 0 is of the takes as they are, and any others are augmented.
    starts, ends : ndarray, shape (n_segments,)
        The positions of each segment's edges.
    take_bounds : ndarray, shape (n_segments, 2)
        The start and stop of each segment's take.
    fps : ndarray, shape (n_segments,)
        The frame rate of each segment's take.
    labels : ndarray of str, shape (n_segments,)
        The word in each.
    """

    codes: Floats32
    starts: Floats
    ends: Floats
    take_bounds: Integers
    fps: Floats
    labels: NDArray[np.str_]

    @classmethod
    def of(cls, codes: Floats32, takes: Sequence[Take], words: Sequence[Sequence[Word]]) -> Self:
        """Mark the `words` of each of the `takes` among their joined `codes`."""
        counts = [len(own) for own in words]
        take_bounds = np.repeat(end_to_end([len(take.frames) for take in takes]), counts, axis=0)
        fps = np.repeat([float(take.fps) for take in takes], counts)
        all_words = [word for own in words for word in own]

        def positions(times: list[float]) -> Floats:
            first, stop = take_bounds.T
            return np.asarray(np.clip(first + np.array(times) * fps, first, stop))

        starts = positions([word.start for word in all_words])
        ends = positions([word.end for word in all_words])
        labels = np.array([word.text for word in all_words], str)
        return cls(codes, starts, ends, take_bounds, fps, labels)

    def __repr__(self) -> str:
        return f"<Segments: {len(self)} in codes of shape {self.codes.shape}>"

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, which: NDArray[Any] | slice) -> Self:
        return type(self)(
            self.codes,
            self.starts[which],
            self.ends[which],
            self.take_bounds[which],
            self.fps[which],
            self.labels[which],
        )

    @property
    def n_copies(self) -> int:
        """How many copies of the codes there are, the unaugmented one among them."""
        return len(self.codes)

    @property
    def durations(self) -> Floats:
        """The seconds that each segment lasts, but at least one step."""
        return np.maximum((self.ends - self.starts) / self.fps, STEP)

    def n_steps(self, at_least: int | Integers = 1) -> Integers:
        """Return how many steps each segment holds, but `at_least` so many."""
        return np.maximum(np.rint(self.durations / STEP).astype(np.int64), at_least)

    def ranks(self) -> tuple[Integers, Integers]:
        """Return how many earlier segments have each one's label, and how many have it in all."""
        _, words, counts = np.unique(self.labels, return_inverse=True, return_counts=True)
        ranks = np.empty(len(self), np.int64)
        ranks[np.argsort(words, kind="stable")] = np.concatenate([np.arange(n) for n in counts])
        return ranks, counts[words]

    def around(
        self, instants: Instants, context: Floats, copy: int = 0, n_channels: int | None = None
    ) -> Floats32:
        """Stack the codes at fixed times before and after each of some instants.

        Parameters
        ----------
        instants : Instants
            Where to look.
        context : ndarray, shape (n_context,)
            The seconds from an instant at which codes are taken.
        copy : int
            Which copy of the codes to take them from.
        n_channels : int, optional
            How many of the first channels to take, at most. By default, all.

        Returns
        -------
        ndarray, shape (n_instants, n_context * n_channels)
        """
        which = instants.segments
        centres = self.starts[which] + instants.phases * (self.ends - self.starts)[which]
        return self.at(which, centres[:, None] + self.fps[which, None] * context, copy, n_channels)

    def at(
        self, which: Integers, positions: Floats, copy: int = 0, n_channels: int | None = None
    ) -> Floats32:
        """Stack the codes at each row of positions, interpolating between frames.

        Parameters
        ----------
        which : ndarray, shape (n_rows,)
            Each row's segment. A position beyond that segment's take gets the take's nearest frame.
        positions : ndarray, shape (n_rows, n_positions)
            Where to look.
        copy : int
            Which copy of the codes to look in.
        n_channels : int, optional
            How many of the first channels to take, at most. By default, all.

        Returns
        -------
        ndarray, shape (n_rows, n_positions * n_channels)
        """
        n_taken = self.codes[..., :n_channels].shape[2]
        samples = np.empty((*positions.shape, n_taken), np.float32)
        frames = positions - 0.5  # a frame's code belongs to its middle
        _interpolate(self.codes[copy], self.take_bounds[which], frames, samples)
        return samples.reshape(len(which), -1)


@kernel
def _interpolate(codes: Floats32, bounds: Integers, frames: Floats, samples: Floats32) -> None:
    """Fill `samples` with the first channels at fractional `frames`, within each row's `bounds`."""
    for row in range(frames.shape[0]):
        first, last = bounds[row, 0], bounds[row, 1] - 1
        for column in range(frames.shape[1]):
            position = min(max(frames[row, column], first), last)
            frame = int(position)
            share = np.float32(position - frame)
            before = codes[frame]
            after = codes[min(frame + 1, last)]
            sample = samples[row, column]
            for d in range(len(sample)):
                sample[d] = before[d] + share * (after[d] - before[d])
