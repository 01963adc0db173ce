"""The talker's sound for each utterance: decoded once, checked, and kept on disk."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigenlips import parallel
from eigenlips.corpus.clips import Clip, Utterance, Word
from eigenlips.corpus.media.audio import Soundtrack, read_soundtrack
from eigenlips.errors import InputError
from eigenlips.stimuli.sound.signals import FADE, Samples, faded, rms
from eigenlips.storage import files

INDEX = "index.json"
_KIND, _VERSION = "speech-index", 1
_BELOW_VOICES = 65  # Hz. Mains hum is at 50 or 60.
_MOST_HUM = 0.5  # of an utterance's power, at which its speech is 3 dB under the stated SNR

_Entry = dict[str, Any]
"""Of one recording: its ``own_rate``, the ``rate`` at which it is stored, each utterance's RMS
under ``levels`` or its message under ``faults``, and the ``file`` of its
``samples``, with its size in ``bytes``."""


@dataclass(frozen=True, eq=False, repr=False)
class Speech:
    """The sound of a study's utterances, at one rate. `gather_speech` makes one.

    Attributes
    ----------
    rate : int
        Samples a second: the highest of the recordings', so that none loses any.
    utterances : dict of str to list of Utterance
        Each clip's, by its name.
    levels : dict of str to float
        The RMS of each utterance's words, by its name.
    left_out : dict of str to str
        The names of the other utterances, each with a message on what is wrong with its sound.
    stores : dict of str to (Path, int)
        The ``.npy`` file of each clip's samples, and how many they are, by its name.
    """

    rate: int
    utterances: dict[str, list[Utterance]]
    levels: dict[str, float]
    left_out: dict[str, str]
    stores: dict[str, tuple[Path, int]]

    def __repr__(self) -> str:
        counts = f"{len(self.levels)} utterances, {len(self.left_out)} left out"
        return f"<Speech of {counts}, at {self.rate} Hz>"

    @property
    def audible(self) -> list[Utterance]:
        """The utterances that are not left out."""
        return [u for of_clip in self.utterances.values() for u in of_clip if u.name in self.levels]

    def levelled(self, clip: Clip, first: int, stop: int) -> Samples:
        """Return part of an utterance, scaled so that all its words together have an RMS of 1.

        Parameters
        ----------
        clip : Clip
        first, stop : int
            Samples from the clip's first frame. Those outside the recording are 0.

        Returns
        -------
        ndarray of float32, shape (stop - first,)
        """
        if clip.name not in self.utterances:
            raise InputError(f"{clip.source} is not one of the study's recordings. Import it.")

        def overlap(utterance: Utterance) -> float:
            start, end = utterance.words[0].start, utterance.words[-1].end
            return min(stop / self.rate, end) - max(first / self.rate, start)

        name = max(self.utterances[clip.name], key=overlap).name
        if name in self.left_out:
            raise InputError(self.left_out[name])
        path, n_samples = self.stores[clip.name]
        part = np.zeros(stop - first, np.float32)
        with path.open("rb") as file:
            # Counting from the end spares parsing the header, which takes ten times as long.
            file.seek((max(0, first) - n_samples) * part.itemsize, os.SEEK_END)
            file.readinto(part[max(0, -first) :].data)
        part /= self.levels[name]
        return part

    def spoken(self, utterance: Utterance) -> Samples:
        """Return an utterance from its first word to its last, levelled and faded.

        Parameters
        ----------
        utterance : Utterance

        Returns
        -------
        ndarray of float32, shape (n_samples,)
        """
        start, end = utterance.words[0].start, utterance.words[-1].end
        samples = self.levelled(utterance.clip, round(start * self.rate), round(end * self.rate))
        return faded(samples, round(FADE * self.rate))


def gather_speech(
    utterances: Iterable[Utterance], folder: Path, checksums: Mapping[str, str]
) -> Speech:
    """Decode and check the sound of the recordings that `folder` does not hold yet.

    Parameters
    ----------
    utterances : iterable of Utterance
        All those of their clips.
    folder : Path
        Keeps the sound from one call to the next.
    checksums : mapping of str to str
        By each clip's name, a text that changes whenever its recording does.

    Returns
    -------
    Speech
    """
    by_clip = defaultdict(list)
    for utterance in utterances:
        by_clip[utterance.clip.name].append(utterance)
    keys = {name: _key(of_clip, checksums[name]) for name, of_clip in by_clip.items()}
    stored = _load_index(folder)
    entries = {name: stored[key] for name, key in keys.items() if key in stored}

    def decode(names: list[str], rate: int | None) -> None:
        if names:
            work = partial(_store, folder, rate)
            recordings = [(keys[name], by_clip[name]) for name in names]
            done = parallel.each(work, recordings, title="Reading sound", threads=True)
            entries.update(zip(names, done, strict=True))

    decode([name for name in by_clip if name not in entries], None)
    audible = [name for name in by_clip if entries[name]["levels"]]
    rate = max((entries[name]["own_rate"] for name in audible), default=0)
    decode([name for name in audible if entries[name]["rate"] != rate], rate)
    _save_index(folder, {keys[name]: entries[name] for name in by_clip}, stored)

    levels: dict[str, float] = {}
    left_out: dict[str, str] = {}
    for name in by_clip:
        levels |= entries[name]["levels"]
        left_out |= entries[name]["faults"]
    stores = {n: (folder / entries[n]["file"], entries[n]["samples"]) for n in audible}
    return Speech(rate, dict(by_clip), levels, left_out, stores)


def _key(utterances: Sequence[Utterance], checksum: str) -> str:
    times = [[u.name, [[word.start, word.end] for word in u.words]] for u in utterances]
    return files.fingerprint(checksum, times, _VERSION)[:32]


def _store(folder: Path, rate: int | None, recording: tuple[str, list[Utterance]]) -> _Entry:
    key, utterances = recording
    source = utterances[0].clip.source
    if not source.exists():
        raise InputError(f"{source} is missing, and the study needs its sound. Put it back.")
    try:
        track = read_soundtrack(source)
        own_rate = track.rate
        faults = {utterance.name: _fault(track, utterance) for utterance in utterances}
        if rate not in (None, own_rate):
            track = read_soundtrack(source, rate=rate, track=track.track, channel=track.channel)
    except InputError as error:
        return {"levels": {}, "faults": {utterance.name: str(error) for utterance in utterances}}
    _fade_round_gaps(track)
    name = f"{key}-{track.rate}.npy"
    with files.atomic(folder / name) as unfinished:
        np.save(unfinished, track.samples)
    return {
        "file": name,
        "bytes": (folder / name).stat().st_size,
        "samples": len(track.samples),
        "own_rate": own_rate,
        "rate": track.rate,
        "levels": {u.name: _level(track, u.words) for u in utterances if not faults[u.name]},
        "faults": {name: fault for name, fault in faults.items() if fault},
    }


def _fault(track: Soundtrack, utterance: Utterance) -> str | None:
    """Say what is wrong with an utterance's sound. Hum would count as speech in its SNR."""
    start, end = utterance.words[0].start, utterance.words[-1].end
    if fault := track.fault(start, end):
        return fault
    samples = track.excerpt(start, end)
    is_hum = np.fft.rfftfreq(len(samples), 1 / track.rate) < _BELOW_VOICES
    power = np.square(np.abs(np.fft.rfft(samples)[is_hum] / len(samples)))
    hum = 2 * power.sum() - power[0]  # each frequency but 0 has a negative twin
    if hum > _MOST_HUM * rms(samples) ** 2:
        return (
            f"{track.recording} has more hum, rumble or DC offset than speech from {start:.2f} to "
            f"{end:.2f} s. Filter out what is below {_BELOW_VOICES} Hz, or record it again."
        )
    return None


def _fade_round_gaps(track: Soundtrack) -> None:
    """Fade each run of sound in and out, or one that starts late would begin with a click."""
    first = 0
    for start, end in track.gaps:
        run = track.samples[first : round(start * track.rate)]
        run[:] = faded(run, round(FADE * track.rate))
        first = round(min(end * track.rate, len(track.samples)))


def _level(track: Soundtrack, words: Sequence[Word]) -> float:
    return rms(np.concatenate([track.excerpt(word.start, word.end) for word in words]))


def _load_index(folder: Path) -> dict[str, _Entry]:
    """Return the entries whose samples are still there. What is lost is decoded again."""
    with suppress(OSError, InputError, KeyError, TypeError, AttributeError):
        entries = files.load_json(folder / INDEX, _KIND, _VERSION)["recordings"]
        sizes = {path.name: path.stat().st_size for path in folder.iterdir()}
        return {
            key: entry
            for key, entry in entries.items()
            if "file" not in entry or sizes.get(entry["file"]) == entry["bytes"]
        }
    return {}


def _save_index(folder: Path, entries: dict[str, _Entry], stored: dict[str, _Entry]) -> None:
    if entries == stored:
        return
    files.save_json(folder / INDEX, _KIND, _VERSION, {"recordings": entries})
    wanted = {entry.get("file") for entry in entries.values()}
    for path in folder.glob("[0-9a-f]" * 32 + "-*.npy"):
        if path.name not in wanted:
            path.unlink()
