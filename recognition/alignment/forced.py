"""Forced alignment from a flat start: word times from soundtracks and the lists that were read.

Pauses cut each take into utterances, which are paired with the list's lines in order. Word models
are trained on those pairs, and then listen to every utterance freely. The pairs are made again
from what was heard, and the models trained again, until nothing changes.
"""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.words import UNWANTED, Line
from eigenlips.recognition.alignment.acoustic_models import (
    SILENCE,
    AcousticModels,
    Example,
    train_models,
)
from eigenlips.recognition.alignment.acoustics import FRAME_RATE, Span, Speech, find_utterance_spans
from eigenlips.recognition.alignment.pairing import Pair, Words, join, pair_by_count, pair_by_words
from eigenlips.recognition.hmm.decoding import Path

_LONGEST_UTTERANCE = 60 * FRAME_RATE
_MARGIN = 25  # frames of the pause that go with an utterance
_SHORTEST_WORD = 5  # frames
_ROUNDS = 8
_FOLDS = 5
# The log-likelihood by which what is heard must beat the list, to count as a mismatch. Each word
# from outside the vocabulary adds to it, since those are often short, rare and misheard.
_DOUBT, _DOUBT_A_CARRIER = 230.0, 80.0
_TYPICAL_DOUBT = 120.0  # which most utterances pass only if the list is the wrong one


@dataclass(frozen=True)
class Mismatch:
    """A stretch of a take that does not hold what the list says."""

    lines: range
    """Indices of the list's lines; empty where there is speech that the list lacks."""
    utterances: range
    """Empty where the lines were not said."""
    start: float
    end: float
    heard: Words


@dataclass(frozen=True)
class Alignment:
    """The words of one take. There are none if there is any mismatch."""

    words: tuple[Word, ...]
    mismatches: tuple[Mismatch, ...]
    n_utterances: int


def align_takes(
    takes: Sequence[tuple[Speech, Sequence[Line]]], vocabulary: Collection[str]
) -> list[Alignment]:
    """Align one talker's takes with their lists. Every take helps to train the word models."""
    states = [_Take(n, *take, vocabulary) for n, take in enumerate(takes)]
    tried: list[list[tuple[_Take, Pair]]] = []
    while len(tried) < _ROUNDS and (pairs := _for_training(states)) and pairs not in tried:
        tried.append(pairs)
        examples = [take.example(pair) for take, pair in pairs]
        folds = [take.fold(pair.utterances) for take, pair in pairs]
        models, judges = train_models(examples, folds, _FOLDS)
        for take in states:
            take.listen(models, judges)
    # Models trained on the wrong list are too vague to reject any one line, but doubt them all.
    doubts = [doubt for take in states for doubt in take.doubts]
    if doubts and np.median(doubts) > _TYPICAL_DOUBT:
        for take in states:
            take.found.clear()
    return [take.result() for take in states]


def _for_training(takes: list["_Take"]) -> list[tuple["_Take", Pair]]:
    """The pairs that hold, and those in doubt that alone can teach some word."""
    pairs = [(take, pair) for take in takes for pair in take.pairs if take.is_possible(pair)]
    known = {word for take, pair in pairs if pair in take.found for word in take.said(pair)}
    return [
        (take, pair)
        for take, pair in pairs
        if pair in take.found or not known.issuperset(take.said(pair))
    ]


class _Take:
    """One recording, and what is believed so far about which utterance is which line."""

    def __init__(
        self, number: int, speech: Speech, lines: Sequence[Line], vocabulary: Collection[str]
    ) -> None:
        self.number, self.speech, self.vocabulary = number, speech, vocabulary
        self.lines = [line.words for line in lines]
        self.length = len(speech.cepstra)
        given = [[round(t * FRAME_RATE) for t in line.span] for line in lines if line.span]
        inside = [(max(start, 0), min(stop, self.length)) for start, stop in given]
        self.spans = [(a, b) for a, b in inside if a < b] or find_utterance_spans(
            speech.bursts, [len(words) for words in self.lines]
        )
        self.audible = np.zeros(self.length, np.bool_)
        for start, stop in speech.bursts:
            self.audible[start:stop] = True
        self.heard: list[Words] = [()] * len(self.spans)
        self.found: dict[Pair, list[Word]] = {}
        self.doubts: list[float] = []
        self.pairs = pair_by_count(len(self.spans), len(lines))

    def said(self, pair: Pair) -> Words:
        return tuple(word for line in pair.lines for word in self.lines[line])

    def fold(self, utterances: range) -> int:
        return (self.number + utterances.start) % _FOLDS

    def window(self, utterances: range) -> Span:
        """The utterances' frames with a margin, which stops half-way to a neighbour."""
        first, last = utterances[0], utterances[-1]
        start, stop = self.spans[first][0], self.spans[last][1]
        earliest = (self.spans[first - 1][1] + start) // 2 if first else 0
        is_last = last + 1 == len(self.spans)
        latest = self.length if is_last else (stop + self.spans[last + 1][0]) // 2
        return max(earliest, start - _MARGIN), min(latest, stop + _MARGIN)

    def is_possible(self, pair: Pair) -> bool:
        if not (pair.utterances and pair.lines) or UNWANTED in self.said(pair):
            return False
        audible = self.audible[slice(*self.window(pair.utterances))]
        is_short = len(audible) <= _LONGEST_UTTERANCE
        return is_short and audible.sum() >= _SHORTEST_WORD * len(self.said(pair))

    def example(self, pair: Pair) -> Example:
        window = self.window(pair.utterances)
        return Example(self.speech.features(window), self.said(pair), self.audible[slice(*window)])

    def listen(self, models: AcousticModels, judges: list[AcousticModels]) -> None:
        """Pair utterances and lines afresh, and align the pairs that the judges accept."""

        @functools.cache
        def hear(utterances: range) -> Path:
            features = self.speech.features(self.window(utterances))
            return judges[self.fold(utterances)].hear(features)

        def check(pair: Pair) -> bool:
            if self.said(pair) == (UNWANTED,) and len(pair.utterances) == 1:
                self.found[pair] = []
            elif self.is_possible(pair):
                example, judge = self.example(pair), judges[self.fold(pair.utterances)]
                path = models.force(example.features, example.words)
                if path and self._accepts(judge, example, hear(pair.utterances)):
                    self.found[pair] = _timed(path, self.window(pair.utterances)[0])
            return pair in self.found

        self.found, self.doubts = {}, []
        self.heard = [_words(hear(range(i, i + 1))) for i in range(len(self.spans))]
        self.pairs = []
        for holds, group in groupby(pair_by_words(self.heard, self.lines), check):
            run = list(group)
            # A hesitation cuts a line in two, and a hurried talker joins two.
            self.pairs += [join(run)] if not holds and len(run) > 1 and check(join(run)) else run

    def _accepts(self, judge: AcousticModels, example: Example, free: Path) -> bool:
        forced = judge.force(example.features, example.words)
        if forced is None:
            return False
        self.doubts.append(free.score - forced.score)
        heard, listed = (
            [word for word in words if word in self.vocabulary]
            for words in (_words(free), example.words)
        )
        if heard != listed and len(heard) == len(listed):  # was another word of the set said?
            instead = iter(heard)
            words = [next(instead) if word in self.vocabulary else word for word in example.words]
            misread = judge.force(example.features, words)
            if misread and misread.score - forced.score > _DOUBT:
                return False
        carriers = (len(example.words) - len(listed)) * (2 if heard == listed else 1)
        return self.doubts[-1] < _DOUBT + _DOUBT_A_CARRIER * carriers

    def result(self) -> Alignment:
        runs = groupby(self.pairs, self.found.__contains__)
        mismatches = tuple(self._mismatch(join(list(run))) for holds, run in runs if not holds)
        words = () if mismatches else tuple(w for pair in self.pairs for w in self.found[pair])
        return Alignment(words, mismatches, len(self.spans))

    def _mismatch(self, pair: Pair) -> Mismatch:
        first, after = pair.utterances.start, pair.utterances.stop
        if pair.utterances:
            start, stop = self.spans[first][0], self.spans[after - 1][1]
        else:
            start = self.spans[first - 1][1] if first else 0
            stop = self.spans[after][0] if after < len(self.spans) else self.length
        heard = tuple(word for i in pair.utterances for word in self.heard[i])
        return Mismatch(pair.lines, pair.utterances, start / FRAME_RATE, stop / FRAME_RATE, heard)


def _words(path: Path) -> Words:
    return tuple(segment.word for segment in path.segments if segment.word != SILENCE)


def _timed(path: Path, origin: int) -> list[Word]:
    return [
        Word(word, (origin + start) / FRAME_RATE, (origin + stop) / FRAME_RATE)
        for word, start, stop in path.segments
        if word != SILENCE
    ]
