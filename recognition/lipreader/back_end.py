"""The recogniser's back end: from coded frames to words. Each preset puts one together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.lipreader.classifier import WordClassifier
from eigenlips.recognition.lipreader.first_best.hog import RunningMean
from eigenlips.recognition.lipreader.first_best.rescoring import Rescorer
from eigenlips.recognition.lipreader.keywords import Keywords
from eigenlips.recognition.lipreader.segments import Segments
from eigenlips.recognition.lipreader.takes import SILENCE, Take
from eigenlips.recognition.lipreader.talkers import Talkers
from eigenlips.recognition.lipreader.word_hmms import WordHMMs

_OWN_FRAMES = np.zeros(1)
_EITHER_SIDE = np.array([-0.025, 0.025])  # seconds, which reach a little beyond a found word


@dataclass(frozen=True, eq=False)
class BackEnd:
    """Names segments of coded frames, or first finds them.

    Attributes
    ----------
    namer : WordClassifier, WordHMMs or Rescorer
        It has ``words``, and a ``score`` of segments as each of them.
    finder : WordHMMs, optional
        It finds where the words lie. There is none if their times are to be given.
    normaliser : Talkers or RunningMean, optional
        What is taken from a take's codes before either sees them.
    """

    namer: WordClassifier | WordHMMs | Rescorer
    finder: WordHMMs | None = None
    normaliser: Talkers | RunningMean | None = None

    @classmethod
    def fit(cls, codes: Floats32, takes: Sequence[Take], preset: str, *, isolated: bool) -> Self:
        """Learn the words of some takes.

        Parameters
        ----------
        codes : ndarray, shape (n_copies, n_frames, n_channels)
            Of the takes, joined. They may be changed.
        takes : sequence of Take
            With their words.
        preset : {"best", "lucey"}
            Whose back end.
        isolated : bool
            Whether each take is one word's own frames, as those to be named will be.

        Returns
        -------
        BackEnd
        """
        words = [take.words if isolated else [*take.words, *take.silences()] for take in takes]
        segments = Segments.of(codes, takes, words)
        if preset == "lucey":
            hmms = WordHMMs.fit_lucey(segments)
            return cls(hmms, None if isolated else hmms)
        talkers = Talkers.fit_and_remove(codes, takes)
        if isolated:
            return cls(WordClassifier.fit(segments, _OWN_FRAMES), None, talkers)
        namer = WordClassifier.fit(segments[segments.labels != SILENCE], _EITHER_SIDE)
        return cls(namer, WordHMMs.fit_best(segments), talkers)

    def weigh(self, takes: Segments, keywords: Keywords) -> Floats:
        """Return the (n_takes, n_positions, n_words) scores of `keywords` in whole `takes`."""
        assert self.finder
        if self.namer is self.finder:
            return self.finder.weigh(takes, keywords)
        # The search's boundaries stay, and every word is scored within them.
        _, found = self.finder.find(takes, keywords.grammar(self.finder.words))
        scores = self.namer.score(found[np.isin(found.labels, keywords.words)])
        scores = scores.reshape(len(takes), len(keywords.choices), -1)
        return keywords.select(scores, self.namer.words)
