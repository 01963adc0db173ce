"""A subject's events file: a line for each trial, on the disk before the next begins."""

import csv
import io
import math
import os
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.experiments.trials import Answer, Playback, Trial
from eigenlips.storage.files import atomic, sha256, write_text
from eigenlips.storage.tables import as_text, parse_number, read_rows

COLUMNS = {
    "onset": "When the clip's first frame appeared, from the subject's first start",
    "duration": "From the clip's first frame to the blank after its last",
    "trial": "The place in the subject's order, from 1",
    "condition": "How the item was presented",
    "track": "The adaptive track that the trial is on",
    "level": "The value of the track's factor",
    "item": "The utterance",
    "stim_file": "The clip, in the stimuli folder",
    "target": "The words that were said",
    "response": "The words that the subject gave",
    "confidence": "The subject's rating, from 1 for the least sure",
    "response_time": "From the end of the clip to the answer's confirmation",
    "first_key_time": "From the end of the clip to the answer's first key or click",
    "repeated": "1 if the trial had been interrupted, and was shown again",
    "timing_fault": "1 if any frame was late, or the sound was out of step or dropped out",
    "late_frames": "Frames that missed their refresh, counting the blank after the last",
    "dropped_frames": "Late frames that were a whole frame late, or more",
    "sound_lag": "From the first frame to the sound's first sample, by the sound driver's clock",
    "sound_dropouts": "How often the sound device ran out of samples",
    "flip_times": "When each frame appeared, in milliseconds from the first, separated by spaces",
    "checksum": "Tells a whole line from a torn or edited one",
}
"""Every column that an events file may have. `Plan.columns` says which a sitting's has."""
MISSING = "n/a"
TABLE_SUFFIXES = (".tsv", ".csv", ".txt", ".xlsx")
"""Those that an events file may have once someone has saved it again."""
_OUR_HEADER = re.compile(rb"onset\tduration\ttrial\t[a-z_\t]+\tchecksum\n")

Event = dict[str, str]


def make_event(
    trial: Trial, playback: Playback, answer: Answer, *, origin: float, repeated: bool
) -> Event:
    """Return a trial's line. `origin` is the moment that onsets are counted from."""
    first, *_, blank = playback.flips
    values = {
        "onset": f"{first - origin:.4f}",
        "duration": f"{blank - first:.4f}",
        "trial": trial.number,
        "condition": trial.condition,
        "item": trial.item,
        "stim_file": trial.stim_file,
        "target": trial.target,
        "response": " ".join(answer.words) or MISSING,
        "response_time": f"{answer.response_time:.4f}",
        "first_key_time": f"{answer.first_key_time:.4f}",
        "repeated": int(repeated),
        "timing_fault": int(playback.is_faulty),
        "late_frames": playback.late,
        "dropped_frames": playback.dropped,
        "flip_times": " ".join(_milliseconds(flip - first) for flip in playback.flips[:-1]),
    }
    if trial.track:
        values |= {"track": trial.track, "level": f"{trial.level:g}"}
    if answer.confidence:
        values["confidence"] = answer.confidence
    if playback.sound:
        values["sound_lag"] = f"{playback.sound.lag:.4f}"
        values["sound_dropouts"] = playback.sound.dropouts
    event = {name: str(value) for name, value in values.items()}
    return event | {"checksum": checksum(event)}


def _milliseconds(seconds: float) -> str:
    return MISSING if math.isnan(seconds) else f"{seconds * 1000:.1f}"


def answered_words(event: Mapping[str, str]) -> list[str]:
    """Return the words of a line's answer."""
    return [] if event["response"] == MISSING else event["response"].split()


def checksum(event: Mapping[str, str]) -> str:
    """Sum up what the analysis uses, in a way that a spreadsheet's number formats leave alone."""
    numbers = [
        parse_number(event.get(name, "")) for name in ("response_time", "repeated", "timing_fault")
    ]
    if event.get("confidence", "") not in ("", MISSING):
        numbers.append(parse_number(event["confidence"]))
    content = f"{event['stim_file']} {event['response']} {numbers}"
    return f"c{zlib.crc32(content.encode()):08x}"  # the letter keeps it from being read as a number


def holds_responses(path: Path) -> bool:
    """Whether an events file has anything under its header, however torn."""
    with path.open("rb") as file:
        return len(file.read(100_000).strip(b"\0\t\r\n ").splitlines()) > 1


def read_events(path: Path) -> dict[int, Event]:
    """Return the whole lines of an events file, by line number. A torn last one is left out."""
    if not path.exists():
        raise InputError(
            f"{path} is missing. Restore it from a backup, or move that subject's folder out of "
            "the study."
        )
    content = path.read_bytes()
    mended = content.replace(b"\0", b"")  # a power cut can leave zeros
    if not re.fullmatch(rb"\tc[0-9a-f]{8}", mended[-10:]):
        mended = mended[: mended.rfind(b"\n") + 1]
    if mended == content or not _OUR_HEADER.match(content):
        return _whole_lines(path, path)
    # The tear may be inside a letter or a quotation, so the table is read without it.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, path.name).write_bytes(mended)
        return _whole_lines(Path(folder, path.name), path)


def holds_trials(path: Path) -> bool:
    """Tell a version of an events file from the user's other data, such as an EEG's."""
    try:
        read_events(path)
    except InputError:
        with path.open("rb") as file:
            return b"stim_file\ttarget\tresponse" in file.readline(1000)  # ours, but damaged
    return True


def tidy_events(path: Path, columns: Sequence[str], events: Iterable[Event]) -> None:
    """Make the file ready to be added to. If it was torn or saved anew, a copy of it is kept."""
    text = _table(columns, events)
    if path.exists():
        if path.read_bytes() == text.encode():
            return
        if holds_responses(path):
            copy_synced(path, Path(f"{path}.{sha256(path)[:8]}.kept"))
    write_text(path, text, sync=True)
    sync_folder(path.parent)


def add_events(
    path: Path, columns: Sequence[str], done: Mapping[int, Event], further: Mapping[int, Event]
) -> None:
    """Put `further` trials among those `done`, by their numbers: all of them, or none."""
    tidy_events(path, columns, done.values())
    events = {**further, **done}
    write_text(path, _table(columns, (events[number] for number in sorted(events))), sync=True)
    sync_folder(path.parent)


def append_event(path: Path, columns: Sequence[str], event: Event) -> None:
    """Add a trial, and wait until the disk has it."""
    append_synced(path, _event_line(columns, event))


def append_synced(path: Path, text: str) -> None:
    """Add text to a file, and wait until the disk has it."""
    with path.open("ab") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
        if sys.platform == "darwin":  # where fsync stops at the drive's cache
            import fcntl

            with suppress(OSError):  # network drives have no such thing
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)


def copy_synced(source: Path, target: Path) -> None:
    """Copy a file whole or not at all, and wait until the disk has it."""
    with atomic(target, sync=True) as partial:
        shutil.copyfile(source, partial)
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder survive a power cut, on systems that can open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _whole_lines(source: Path, path: Path) -> dict[int, Event]:
    names, rows = read_rows(source, ("stim_file", "target", "response"))
    events = {line: dict(zip(names, cells, strict=True)) for line, cells in rows}
    for line, event in list(events.items()):
        if re.fullmatch("(c[0-9a-f]{0,7})?", event.get("checksum", MISSING)):
            if line != rows[-1][0]:
                raise InputError(
                    f"{path}, line {line}, is cut short, and it is not the last line. Restore "
                    "the file from a backup, or remove that line."
                )
            del events[line]
    return events


def _table(columns: Sequence[str], events: Iterable[Event]) -> str:
    return table_line(columns) + "".join(_event_line(columns, event) for event in events)


def _event_line(columns: Sequence[str], event: Event) -> str:
    return table_line(event.get(name) or MISSING for name in columns)


def table_line(cells: Iterable[str]) -> str:
    """Return one line of a BIDS table."""
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerow(map(as_text, cells))
    return text.getvalue()


def write_people_table(path: Path, lines: Iterable[Iterable[str]]) -> None:
    """Replace a table of people, which the user may have open in a spreadsheet."""
    try:
        write_text(path, "".join(map(table_line, lines)), sync=True)
    except OSError as error:
        raise InputError(
            f"{path} could not be written ({error.strerror}). Close the program that has it open, "
            "and run the same command again."
        ) from error
