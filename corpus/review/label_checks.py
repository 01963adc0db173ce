"""Doubts about labels that miss the speech.

There are two checks. Labels are *mistimed* if they cover rest, and would cover the speech if they
were all moved. Words are *unlike themselves* if the lips do not move as they do wherever else the
talker says them, which also catches another recording's labels.

An import makes both checks on the lips, whose clips it has anyway, and so decodes no sound.
`timing_doubt_by_ear` is for when the sound is at hand.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from eigenlips.corpus.clips import Clip, Utterance, Word, find_utterances
from eigenlips.corpus.doubts import Doubt, list_some, list_words
from eigenlips.corpus.memo import Memo, identity
from eigenlips.corpus.review.traces import RATE, encode_trace, lip_movement, lip_thumbnails
from eigenlips.numerics.arrays import Floats32
from eigenlips.storage import files

_BLOCK = 20  # seconds of labels that are moved together
_LEEWAY = (-3, 1)  # steps by which right labels may be off; the lips move before the voice starts
_LEAST_SHIFT = 0.25  # seconds
_GOOD_FIT = 0.7  # a cosine. Below it, no shift makes the labels explain the trace.
_WORSE = 0.87  # of the best fit
_SURE_FIT, _SURELY_WORSE, _SURE_SHIFT, _SURE_WORDS = 0.85, 0.72, 0.5, 3  # the same, to hold a clip
_REST, _REST_STEPS = 0.25, 5  # of the activity of speech, and for how long
_VOICE_RANGE = (20, 30)  # dB from words down to pauses: the least to judge by, and all that counts

_PHASES = (np.arange(4) + 0.5) / 4  # the moments of a word at which its lips are compared
_SLIPS = (0, -1, 1)  # steps by which each utterance may be moved to fit
_LEAST_TOKENS = 4  # of a word
_LEAST_WORDS = 2  # of an utterance: one word varies too much
_LEAST_UTTERANCES = 12  # of a talker
_USUAL_LIKENESS = 0.4  # the least at which a talker's words are told apart by the lips
_UNLIKE, _SPREADS = 0.5, 3  # of the usual likeness, and spreads below it: both must hold
_MISFIT = 1.25  # times the usual difference from the other tokens

_COST = "Its words are still used, perhaps with the wrong frames."
_ADVICE = (
    "Play the words. If they are wrong, mend the label file or drop the recording; "
    "if they are right, accept it."
)


class _Shift(NamedTuple):
    start: float  # of the first word that is meant
    late: float  # seconds by which the labels follow the speech
    is_sure: bool


def check_by_lips(
    clips: Sequence[Clip], memo: Memo | None = None
) -> tuple[dict[str, Doubt], dict[str, str]]:
    """Compare one talker's labels with the lips.

    Parameters
    ----------
    clips : sequence of Clip
    memo : Memo, optional
        What earlier imports found.

    Returns
    -------
    doubts : dict of str to Doubt
        By name, for the clips whose labels seem wrong.
    movements : dict of str to str
        Each clip's `lip_movement`, as `encode_trace` writes it.
    """
    memo = memo or Memo()
    doubts, movements = {}, {}
    identities = [files.fingerprint(identity(clip)) for clip in clips]
    for clip, known_as in zip(clips, identities, strict=True):
        movements[clip.name], found = memo.recall(partial(_timing, clip), "timing", known_as)
        if found:
            shift = _Shift(*found)
            doubts[clip.name] = _mistimed(shift, "the lips' movement", clip.words, shift.is_sure)
    odd = memo.recall(partial(_odd_utterances, clips, set(doubts)), "words", identities)
    for name, starts in odd.items():
        finding = (
            f"From {list_some([f'{start:.2f} s' for start in starts])}, the lips do not move as "
            "they do where the talker says the same words elsewhere. The labels may be mistimed, "
            "or another recording's."
        )
        doubts[name] = Doubt("labels", finding, _COST, _ADVICE, at=starts[0])
    return doubts, movements


def _timing(clip: Clip) -> tuple[str, _Shift | None]:
    """Return the trace of a clip's lips, and how its labels are mistimed against that."""
    movement = lip_movement(lip_thumbnails(clip))
    seen = [word for word in clip.words if clip.usable[clip.span(word.start, word.end)].all()]
    return encode_trace(movement, 0, movement.max()), _find_shift(seen, movement)


def _odd_utterances(clips: Sequence[Clip], mistimed: Collection[str]) -> dict[str, list[float]]:
    """Return the starts of the utterances that are unlike themselves, by their clips' names."""
    sayings = []
    for clip, utterances in groupby(find_utterances(clips), lambda utterance: utterance.clip):
        if clip.name not in mistimed:
            thumbnails = lip_thumbnails(clip)
            sayings += [(said, _looks(said, thumbnails)) for said in utterances]
    odd = defaultdict(list)
    for utterance in _unlike_themselves(sayings):
        odd[utterance.clip.name].append(utterance.words[0].start)
    return odd


def timing_doubt_by_ear(words: Sequence[Word], levels: Floats32) -> Doubt | None:
    """Return a doubt if the `words` miss the voice, whose `levels` are from `loudness`."""
    pauses, peaks = np.percentile(levels, [10, 99])
    if peaks - pauses < _VOICE_RANGE[0]:
        return None
    quiet = max(pauses + (peaks - pauses) / 5, peaks - _VOICE_RANGE[1])
    if shift := _find_shift(words, np.maximum(levels, quiet)):
        return _mistimed(shift, "the sound", words, holds=False)  # the import is over
    hushed = pauses + (peaks - pauses) / 4
    unheard = []
    for word in words:
        during = levels[int(word.start * RATE) : math.ceil(word.end * RATE) + 1]
        if len(during) > _REST_STEPS and during.max() < hushed:
            unheard.append(word)
    if not unheard:
        return None
    finding = f"Nothing is heard of {list_words(unheard)}."
    return Doubt("labels", finding, _COST, _ADVICE, at=unheard[0].start)


def _mistimed(shift: _Shift, evidence: str, words: Sequence[Word], holds: bool) -> Doubt:
    where = f" from {shift.start:.2f} s on" if shift.start > words[0].start + _BLOCK / 2 else ""
    way = "late" if shift.late > 0 else "early"
    finding = f"By {evidence}, the labels{where} seem about {abs(shift.late):.1f} s {way}."
    cost = "If so, every word there has the wrong frames." if holds else _COST
    return Doubt("labels", finding, cost, _ADVICE, holds, at=shift.start)


def _find_shift(words: Sequence[Word], trace: Floats32) -> _Shift | None:
    """Return the first block of words that is mistimed against a trace that rises in speech."""
    if not words:
        return None
    spans = np.rint(np.array([(word.start, word.end) for word in words]) * RATE).astype(int)
    n_blocks = round((words[-1].end - words[0].start) / _BLOCK)
    blocks = np.array_split(spans, min(max(1, n_blocks), len(spans)))
    cuts = [(before[-1, 1] + after[0, 0]) // 2 for before, after in pairwise(blocks)]
    end = max(len(trace), spans[-1, 1])
    for block, (first, stop) in zip(blocks, pairwise([0, *cuts, end]), strict=True):
        labelled = np.zeros(end, bool)
        for since, until in block:
            labelled[since:until] = True
        late, is_sure = _lateness(labelled[first:stop], trace[first:stop])
        if late:
            return _Shift(float(block[0, 0] / RATE), late, is_sure and len(block) >= _SURE_WORDS)
    return None


def _lateness(labelled: np.ndarray, trace: Floats32) -> tuple[float, bool]:
    """Return the seconds by which the labels follow the speech, and whether that is beyond doubt.

    The seconds are 0 if the labels may well be right.
    """
    if not labelled.any() or not len(trace):
        return 0, False
    ordered = np.sort(trace)
    lively = min(int(np.searchsorted(ordered, ordered.mean())), len(trace) - 1)
    resting, speaking = ordered[len(trace) // 10], ordered[(lively + len(trace)) // 2]
    if speaking <= resting:
        return 0, False
    activity = np.zeros(len(labelled))  # labels may run on beyond the recording
    activity[: len(trace)] = ((trace - resting) / (speaking - resting)).clip(0, 1)

    # Labels of only some of the words leave speech uncovered, but they cover no rest.
    steps = min(_REST_STEPS, labelled.sum())
    if np.convolve(activity[labelled], np.ones(steps) / steps, "valid").min() > _REST:
        return 0, False
    fits = np.correlate(activity, labelled.astype(float), "full")
    fits /= math.sqrt(labelled.sum() * (activity @ activity))
    lags = np.arange(1 - len(labelled), len(labelled))
    as_they_are = fits[(lags >= _LEEWAY[0]) & (lags <= _LEEWAY[1])].max()
    late = float(-lags[fits.argmax()] / RATE)
    best = fits.max()
    if best < _GOOD_FIT or as_they_are >= _WORSE * best or abs(late) < _LEAST_SHIFT:
        return 0, False
    is_sure = best >= _SURE_FIT and as_they_are < _SURELY_WORSE * best and abs(late) >= _SURE_SHIFT
    # Right labels of a part of the speech may fit another part better, but they leave no rest.
    places = np.flatnonzero(labelled)
    left_behind = np.setdiff1d(places, places + lags[fits.argmax()])
    return late, bool(is_sure and activity[left_behind].mean() < _REST)


def _looks(utterance: Utterance, thumbnails: Floats32) -> Floats32:
    """Return each word's lips, shape (n_slips, n_words, n_phases, n_pixels).

    The utterance's mean picture is taken off, and the lighting and the framing with it.
    """
    spans = np.array([(word.start, word.end) for word in utterance.words])
    steps = (RATE * (spans[:, :1] + (spans[:, 1:] - spans[:, :1]) * _PHASES)).astype(int)
    pictures = thumbnails[np.add.outer(_SLIPS, steps).clip(0, len(thumbnails) - 1)]
    return _centred(pictures)


def _unlike_themselves(sayings: Sequence[tuple[Utterance, Floats32]]) -> list[Utterance]:
    """Return the utterances whose words look far less like their other tokens than is usual."""
    sayings = [(utterance, looks) for utterance, looks in sayings if np.isfinite(looks).all()]
    totals: dict[str, Floats32] = {}
    for utterance, looks in sayings:
        for word, look in zip(utterance.words, looks[0], strict=True):
            totals[word.text] = totals.get(word.text, 0) + look
    counts = Counter(word.text for utterance, _ in sayings for word in utterance.words)

    judged, likenesses, misfits = [], [], []
    for utterance, looks in sayings:
        common = [n for n, word in enumerate(utterance.words) if counts[word.text] >= _LEAST_TOKENS]
        if len(common) < _LEAST_WORDS:
            continue
        texts = [utterance.words[n].text for n in common]
        others = np.array([totals[text] for text in texts]) - looks[0, common]
        means = others / np.array([counts[text] - 1 for text in texts])[:, None, None]
        seen, expected = _centred(looks[:, common]), _centred(means[None])
        judged.append(utterance)
        likenesses.append((_unit(seen) @ _unit(expected)[0]).max())
        misfits.append((seen - expected).std(axis=(1, 2, 3)).min())
    if len(judged) < _LEAST_UTTERANCES:
        return []
    # Wrong labels lie below the median, so the spread is taken from above it.
    usual, high = np.percentile(likenesses, [50, 84])
    if usual < _USUAL_LIKENESS:
        return []
    is_unlike = np.array(likenesses) < min(_UNLIKE * usual, usual - _SPREADS * (high - usual))
    # Words that hardly move the lips are unlike anything, but they fit as closely as others.
    fits_badly = np.array(misfits) > _MISFIT * np.median(misfits)
    return [judged[n] for n in np.flatnonzero(is_unlike & fits_badly)]


def _centred(looks: Floats32) -> Floats32:
    return np.asarray(looks - looks.mean(axis=(1, 2), keepdims=True), np.float32)


def _unit(looks: Floats32) -> Floats32:
    """Return each slip's looks as one vector of length 1."""
    vectors = looks.reshape(len(looks), -1)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / (lengths + 1e-6), np.float32)
