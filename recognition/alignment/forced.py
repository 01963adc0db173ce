"""Forced alignment from a flat start: word times from soundtracks and the lists that were read.

Pauses cut each recording into utterances, which are paired with the list's lines in order. Word
models are trained on those pairings, and then recognise every utterance freely. The pairings are
made again from what was heard, and the models trained again, until nothing changes.

A line is checked by a log-likelihood ratio: how much better the freely recognised words explain the
sound than the listed ones do.
"""

import functools
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.spelling import UNWANTED
from eigenlips.corpus.labels.words import Line
from eigenlips.recognition.alignment.acoustic_models import (
    SILENCE,
    AcousticModels,
    SpokenLine,
    train_models,
)
from eigenlips.recognition.alignment.acoustics import (
    FRAME_RATE,
    Span,
    SpeechFrames,
    find_utterance_spans,
)
from eigenlips.recognition.alignment.mismatches import Mismatch
from eigenlips.recognition.alignment.pairing import (
    Pairing,
    Transcript,
    join,
    pair_by_count,
    pair_by_words,
)
from eigenlips.recognition.hmm.decoding import Hypothesis

_LONGEST_UTTERANCE = 60 * FRAME_RATE
_MARGIN = 25  # frames of the pause that go with an utterance
_SHORTEST_WORD = 5  # frames
_MOST_ROUNDS = 8
_FOLDS = 5
# The ratio at which a line is a mismatch. Each carrier word, from outside the vocabulary, adds to
# it, since those are often short, rare and misheard.
_MISMATCH_RATIO, _RATIO_A_CARRIER = 230.0, 80.0
_WRONG_LIST_RATIO = 120.0  # which most utterances pass only if the whole list is the wrong one


@dataclass(frozen=True)
class Alignment:
    """The words of one recording, or the places where it does not match its list.

    Attributes
    ----------
    words : tuple of Word
        With their times. There are none if there is any mismatch.
    mismatches : tuple of Mismatch
        Where the list does not say what was heard.
    n_utterances : int
        How many utterances were heard.
    """

    words: tuple[Word, ...]
    mismatches: tuple[Mismatch, ...]
    n_utterances: int

    def __repr__(self) -> str:
        return f"<Alignment: {len(self.words)} words, {len(self.mismatches)} mismatches>"


def align_soundtracks(
    soundtracks: Sequence[tuple[SpeechFrames, Sequence[Line]]], vocabulary: Collection[str]
) -> list[Alignment]:
    """Align one talker's soundtracks with their lists. All of them help to train the word models.

    Parameters
    ----------
    soundtracks : sequence of (SpeechFrames, sequence of Line)
        What `analyse_sound` and `find_word_list` give for each recording.
    vocabulary : collection of str
        The words that matter, which are checked more strictly than the rest.

    Returns
    -------
    list of Alignment
        One for each soundtrack.
    """
    recordings = [
        _Recording(number, speech, lines, vocabulary)
        for number, (speech, lines) in enumerate(soundtracks)
    ]
    tried = []
    for _ in range(_MOST_ROUNDS):
        training = _training_set(recordings)
        if not training or training in tried:
            break
        tried.append(training)
        lines = [recording.spoken_line(pairing) for recording, pairing in training]
        folds = [recording.fold(pairing.utterances) for recording, pairing in training]
        models, held_out_models = train_models(lines, folds, _FOLDS)
        for recording in recordings:
            recording.realign(models, held_out_models)

    # Models trained on the wrong list are too vague to reject any one line, but fit none well.
    ratios = [ratio for recording in recordings for ratio in recording.ratios]
    if ratios and np.median(ratios) > _WRONG_LIST_RATIO:
        for recording in recordings:
            recording.aligned.clear()
    return [recording.result() for recording in recordings]


def _training_set(recordings: list["_Recording"]) -> list[tuple["_Recording", Pairing]]:
    """Return the pairings that were accepted, and others that have a word which those lack."""
    possible = [
        (recording, pairing)
        for recording in recordings
        for pairing in recording.pairings
        if recording.is_possible(pairing)
    ]
    known: set[str] = set()
    for recording, pairing in possible:
        if pairing in recording.aligned:
            known.update(recording.listed(pairing))
    return [
        (recording, pairing)
        for recording, pairing in possible
        if pairing in recording.aligned or not known.issuperset(recording.listed(pairing))
    ]


class _Recording:
    """One soundtrack, and what is believed so far about which utterance is which line.

    Attributes
    ----------
    spans : list of (int, int)
        The frames of each utterance.
    heard : list of tuples of str
        What each utterance sounds like.
    pairings : list of Pairing
        Every utterance and every line, in order.
    aligned : dict of Pairing to list of Word
        The pairings that were accepted, with their words' times.
    ratios : list of float
        The log-likelihood ratio of each pairing that was checked.
    """

    def __init__(
        self, number: int, speech: SpeechFrames, lines: Sequence[Line], vocabulary: Collection[str]
    ) -> None:
        self.number = number
        self.speech = speech
        self.vocabulary = vocabulary
        self.lines = [line.words for line in lines]
        self.n_frames = len(speech.cepstra)
        self.audible = np.zeros(self.n_frames, np.bool_)
        for start, stop in speech.bursts:
            self.audible[start:stop] = True

        self.spans = _given_spans(lines, self.n_frames)
        if not self.spans:
            self.spans = find_utterance_spans(speech.bursts, [len(words) for words in self.lines])
        self.heard: list[Transcript] = [()] * len(self.spans)
        self.pairings = pair_by_count(len(self.spans), len(lines))
        self.aligned: dict[Pairing, list[Word]] = {}
        self.ratios: list[float] = []

    def listed(self, pairing: Pairing) -> Transcript:
        """Return the words of a pairing's lines."""
        return tuple(word for line in pairing.lines for word in self.lines[line])

    def fold(self, utterances: range) -> int:
        """Return the cross-validation fold of some consecutive utterances."""
        return (self.number + utterances.start) % _FOLDS

    def window(self, utterances: range) -> Span:
        """Return the utterances' frames with a margin, which stops half-way to a neighbour."""
        first, last = utterances[0], utterances[-1]
        start, stop = self.spans[first][0], self.spans[last][1]
        earliest, latest = 0, self.n_frames
        if first > 0:
            earliest = (self.spans[first - 1][1] + start) // 2
        if last + 1 < len(self.spans):
            latest = (stop + self.spans[last + 1][0]) // 2
        return max(earliest, start - _MARGIN), min(latest, stop + _MARGIN)

    def is_possible(self, pairing: Pairing) -> bool:
        """Whether the pairing has wanted words, and a sound of a length that could hold them."""
        if not (pairing.utterances and pairing.lines) or UNWANTED in self.listed(pairing):
            return False
        start, stop = self.window(pairing.utterances)
        has_room = self.audible[start:stop].sum() >= _SHORTEST_WORD * len(self.listed(pairing))
        return bool(has_room) and stop - start <= _LONGEST_UTTERANCE

    def spoken_line(self, pairing: Pairing) -> SpokenLine:
        """Return a pairing's sound and words."""
        start, stop = self.window(pairing.utterances)
        features = self.speech.features((start, stop))
        return SpokenLine(features, self.listed(pairing), self.audible[start:stop])

    def realign(self, models: AcousticModels, held_out_models: list[AcousticModels]) -> None:
        """Pair utterances and lines afresh, and align those that the held-out models accept."""

        @functools.cache
        def recognise(utterances: range) -> Hypothesis:
            features = self.speech.features(self.window(utterances))
            return held_out_models[self.fold(utterances)].recognise(features)

        def try_to_align(pairing: Pairing) -> bool:
            if self.listed(pairing) == (UNWANTED,) and len(pairing.utterances) == 1:
                self.aligned[pairing] = []
            elif self.is_possible(pairing):
                line = self.spoken_line(pairing)
                held_out = held_out_models[self.fold(pairing.utterances)]
                forced = models.align(line.features, line.words)
                if forced and self._accepts(held_out, line, recognise(pairing.utterances)):
                    first_frame, _ = self.window(pairing.utterances)
                    self.aligned[pairing] = _timed_words(forced, first_frame)
            return pairing in self.aligned

        self.pairings, self.aligned, self.ratios = [], {}, []
        self.heard = [_transcript(recognise(range(n, n + 1))) for n in range(len(self.spans))]
        for accepted, group in groupby(pair_by_words(self.heard, self.lines), try_to_align):
            run = list(group)
            # A hesitation cuts a line in two, and a hurried talker joins two.
            if not accepted and len(run) > 1 and try_to_align(join(run)):
                run = [join(run)]
            self.pairings += run

    def _accepts(self, held_out: AcousticModels, line: SpokenLine, free: Hypothesis) -> bool:
        """Whether the listed words explain the sound nearly as well as the `free` ones."""
        forced = held_out.align(line.features, line.words)
        if forced is None:
            return False
        ratio = free.score - forced.score
        self.ratios.append(ratio)

        heard = [word for word in _transcript(free) if word in self.vocabulary]
        listed = [word for word in line.words if word in self.vocabulary]
        if heard != listed and len(heard) == len(listed):  # was another word of the set said?
            instead = iter(heard)
            words = [next(instead) if word in self.vocabulary else word for word in line.words]
            misread = held_out.align(line.features, words)
            if misread and misread.score - forced.score > _MISMATCH_RATIO:
                return False

        allowance = _RATIO_A_CARRIER * (len(line.words) - len(listed))
        if heard == listed:  # only the carriers can have been misheard
            allowance *= 2
        return ratio < _MISMATCH_RATIO + allowance

    def result(self) -> Alignment:
        """Return the words, or the runs of pairings that were not accepted."""
        runs = groupby(self.pairings, lambda pairing: pairing in self.aligned)
        mismatches = [self._mismatch(join(list(run))) for accepted, run in runs if not accepted]
        if mismatches:
            return Alignment((), tuple(mismatches), len(self.spans))
        words = [word for pairing in self.pairings for word in self.aligned[pairing]]
        return Alignment(tuple(words), (), len(self.spans))

    def _mismatch(self, pairing: Pairing) -> Mismatch:
        first, after = pairing.utterances.start, pairing.utterances.stop
        if pairing.utterances:
            start, stop = self.spans[first][0], self.spans[after - 1][1]
        else:  # the pause in which the lines would lie
            start = self.spans[first - 1][1] if first else 0
            stop = self.spans[after][0] if after < len(self.spans) else self.n_frames
        heard = tuple(word for number in pairing.utterances for word in self.heard[number])
        return Mismatch(
            pairing.lines, pairing.utterances, start / FRAME_RATE, stop / FRAME_RATE, heard
        )


def _given_spans(lines: Sequence[Line], n_frames: int) -> list[Span]:
    """Return the frames of those lines whose times a label file gives."""
    spans = []
    for line in lines:
        if line.span:
            start, stop = (round(time * FRAME_RATE) for time in line.span)
            spans.append((max(start, 0), min(stop, n_frames)))
    return [(start, stop) for start, stop in spans if start < stop]


def _transcript(hypothesis: Hypothesis) -> Transcript:
    return tuple(segment.word for segment in hypothesis.segments if segment.word != SILENCE)


def _timed_words(hypothesis: Hypothesis, first_frame: int) -> list[Word]:
    return [
        Word(word, (first_frame + start) / FRAME_RATE, (first_frame + stop) / FRAME_RATE)
        for word, start, stop in hypothesis.segments
        if word != SILENCE
    ]
