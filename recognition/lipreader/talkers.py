"""Talker normalisation: each code less its talker's mean, which needs no labels.

What is left is how a mouth moves, and not whose it is. No one says who is talking in a new take:
it is recognised by its own mean code, which is its look.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.hmm.sequences import end_to_end
from eigenlips.recognition.lipreader.takes import Take

# Distances, in units of that from a typical training take's look to its talker's mean.
_FROM_MEAN = 2.1  # beyond which a take is of someone else
_BETWEEN_TAKES = 2.7  # within which two takes are of one talker

_PIECE = 3.0  # seconds


@dataclass(frozen=True, eq=False)
class Talkers:
    """The talkers that a recogniser has met.

    Attributes
    ----------
    means : ndarray, shape (n_talkers, n_channels)
        The mean code of each.
    whitening : ndarray, shape (n_channels, n_channels)
        It plays down the ways in which one talker's takes differ, before distances are measured.
    """

    means: Floats32
    whitening: Floats32

    def __repr__(self) -> str:
        return f"<Talkers: {len(self.means)}>"

    @classmethod
    def fit_and_remove(cls, codes: Floats32, takes: Sequence[Take]) -> Self:
        """Learn the talkers of some takes, and take their means from the codes, in place.

        Parameters
        ----------
        codes : ndarray, shape (n_copies, n_frames, n_channels)
            Of the takes, joined. Each copy loses its own means, since a mirrored one's differ.
        takes : sequence of Take
            Each with its ``talker``.

        Returns
        -------
        Talkers
        """
        pieces = [(take.talker, length) for take in takes for length in _piece_lengths(take)]
        names, talker_of = np.unique([talker for talker, _ in pieces], return_inverse=True)
        spans = [slice(*bounds) for bounds in end_to_end([length for _, length in pieces])]
        looks = np.array([codes[:, span].mean(axis=1) for span in spans])  # piece, copy, channel
        means = np.array([looks[talker_of == n].mean(axis=0) for n in range(len(names))])
        for span, talker in zip(spans, talker_of, strict=True):
            codes[:, span] -= means[talker, :, np.newaxis]

        offsets = (looks - means[talker_of])[:, 0].astype(float)
        variances, axes = np.linalg.eigh(offsets.T @ offsets / len(offsets))
        whitening = axes / np.sqrt(variances + variances.mean() + 1e-9)
        typical = np.sqrt(np.sum((offsets @ whitening) ** 2) / len(offsets))
        return cls(means[:, 0].copy(), np.asarray(whitening / (typical + 1e-3), np.float32))

    def remove(self, codes: Floats32, fps: float) -> Floats32:
        """Take its talker's mean from one take's `codes`, or their own if it is a stranger's."""
        look = codes.mean(axis=0)
        talker = self._recognise(look)
        return np.asarray(codes - (look if talker is None else self.means[talker]))

    def knows(self, look: Floats32) -> bool:
        """Whether a take with this mean code is of one of these talkers."""
        return self._recognise(look) is not None

    def meet(self, looks: Floats32) -> Self:
        """Return these talkers, and any strangers among some takes.

        Parameters
        ----------
        looks : ndarray, shape (n_takes, n_channels)
            The mean code of each take.

        Returns
        -------
        Talkers
        """
        strangers = looks[[not self.knows(look) for look in looks]]
        points = strangers @ self.whitening
        near = np.array([np.linalg.norm(points - p, axis=1) < _BETWEEN_TAKES for p in points])
        n_near = near.sum(axis=0)
        means, is_left = list(self.means), np.ones(len(strangers), bool)
        while is_left.any():  # the largest crowd among those that are left is one more talker
            crowd = near[np.argmax(n_near * is_left)] & is_left
            means.append(strangers[crowd].mean(axis=0))
            is_left &= ~crowd
            n_near -= near[crowd].sum(axis=0)
        return replace(self, means=np.array(means))

    def _recognise(self, look: Floats32) -> int | None:
        distances = np.linalg.norm((self.means - look) @ self.whitening, axis=1)
        return int(distances.argmin()) if distances.min() < _FROM_MEAN else None


def _piece_lengths(take: Take) -> list[int]:
    """Cut a long take into pieces, since a few takes cannot show how a talker's look varies."""
    n_pieces = max(1, int(len(take.frames) / take.fps / _PIECE))
    return [len(piece) for piece in np.array_split(np.arange(len(take.frames)), n_pieces)]
