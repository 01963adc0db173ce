"""The sound's part in a review: a trace on each card, and doubts about labels that miss it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.media.audio import SAMPLE_RATE, Soundtrack, read_soundtrack
from eigenlips.corpus.memo import load_answers, save_answers
from eigenlips.corpus.review.cards import Card
from eigenlips.corpus.review.label_checks import timing_doubt_by_ear
from eigenlips.corpus.review.traces import encode_trace, loudness
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats32

_FILE = ".loudness.json"  # hidden from the stamps, so that a review does not outdate the import
_SHOWN_RANGE = 50  # dB
_BATCH = 50  # recordings in one task


def listen(cards: Sequence[Card], sources: Mapping[str, Path], store: Path) -> None:
    """Give each card its `loudness`, and any doubt that the sound raises.

    Parameters
    ----------
    cards : sequence of Card
    sources : mapping of str to Path
        The recordings that are at hand, by name.
    store : Path
        The clips' folder. It keeps the levels so far, in whole dB below full scale, by the
        recordings' checksums.
    """
    heard: dict[str, str] = load_answers(store / _FILE)
    at_hand = {
        card.file: sources[card.name] for card in cards if card.clip and card.name in sources
    }
    new = [(checksum, path) for checksum, path in at_hand.items() if checksum not in heard]
    if new:
        tasks = [dict(new[first : first + _BATCH]) for first in range(0, len(new), _BATCH)]
        for levels in parallel.each(_levels, tasks, title="Listening", threads=len(tasks) < 8):
            heard |= levels
        with suppress(OSError):  # an archived study can only be read
            save_answers(store / _FILE, heard)
    for card in cards:
        card.loudness = ""
        if card.clip and heard.get(card.file):
            below = np.frombuffer(bytes.fromhex(heard[card.file]), np.uint8)
            _hear(card, -below.astype(np.float32))


def _hear(card: Card, decibels: Floats32) -> None:
    card.loudness = encode_trace(decibels, decibels.max() - _SHOWN_RANGE, decibels.max())
    if not (by_ear := timing_doubt_by_ear(card.words, decibels)):
        return
    by_lips = [doubt for doubt in card.doubts if doubt["kind"] == by_ear.kind]
    if by_lips:  # the sound tells the time better than the lips do
        by_lips[0].update(finding=by_ear.finding, at=by_ear.at)
    else:
        card.doubts.append(vars(by_ear))


def sound_of(recording: Path) -> Soundtrack | None:
    """Return a recording's voice, or None if it has none that can be read."""
    try:
        return read_soundtrack(recording, rate=SAMPLE_RATE)
    except InputError:
        return None


def _levels(recordings: Mapping[str, Path]) -> dict[str, str]:
    levels = dict.fromkeys(recordings, "")
    for checksum, recording in recordings.items():
        if sound := sound_of(recording):
            below = np.rint(-loudness(sound.samples, sound.rate)).clip(0, 255)
            levels[checksum] = below.astype(np.uint8).tobytes().hex()
    return levels
