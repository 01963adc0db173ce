"""Word times for a study's recordings that have only the list that was read."""

from __future__ import annotations

import logging
import os
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from eigenlips.corpus.labels.sidecars import describe_origin, find_word_list, label_files
from eigenlips.corpus.labels.words import Line
from eigenlips.corpus.media.containers import clip_name, find_recordings
from eigenlips.errors import InputError
from eigenlips.files import inside
from eigenlips.parallel import each
from eigenlips.study.folder import Study

if TYPE_CHECKING:
    from eigenlips.recognition.alignment.acoustics import Speech
    from eigenlips.recognition.alignment.forced import Alignment, Mismatch

_FEWEST_UTTERANCES = 3  # from which the joins between words can be learnt at all
_ENOUGH_UTTERANCES = 200  # beyond which recordings that have a TextGrid are not heard again
_MISMATCHES_NAMED = 8
_MOST_LINES = 5000


@dataclass(frozen=True)
class _Take:
    name: str
    recording: Path
    lines: list[Line]
    textgrid: Path
    is_wanted: bool
    """Whether it lacks its TextGrid. If not, it only helps to train the models."""


def align_study(study: Study) -> dict[str, str]:
    """Write ``labels/NAME.TextGrid`` for each recording that has a word list and no word times.

    A TextGrid that exists is left as it is. Return the reason for each recording that failed.
    """
    talkers = [_worth_hearing(takes) for takes in _takes_by_talker(study)]
    talkers = [takes for takes in talkers if takes]
    if not talkers:
        return {}
    work = partial(_align_talker, vocabulary=study.settings.vocabulary.words)
    # `each` gives a task one core, so a lone talker is left to spread its own work.
    failures = each(work, talkers, title="Finding words") if talkers[1:] else [work(talkers[0])]
    reasons = {name: reason for failed in failures for name, reason in failed.items()}
    if written := sum(take.is_wanted for takes in talkers for take in takes) - len(reasons):
        logging.getLogger(__name__).info(
            "Found the words of %d recordings from their sound. Check them in Praat: %s",
            written,
            study.labels,
        )
    folder = f"{study.recordings}{os.sep}"
    return {name: reason.replace(folder, "") for name, reason in reasons.items()}


def _takes_by_talker(study: Study) -> list[list[_Take]]:
    talkers = defaultdict(list)
    for recording in find_recordings(study.recordings):
        # Most corpora have times for every recording, and must not pay for reading them twice.
        if all(path.suffix.lower() == ".align" for path in label_files(recording)):
            continue
        try:
            lines = find_word_list(recording, study.settings.vocabulary)
        except InputError:
            continue  # the import reads the same file, and reports it
        if lines and recording.is_file():
            name = clip_name(recording, study.recordings)
            textgrid = inside(
                study.root, f"{study.labels.name}/{name}.TextGrid", named_in=recording
            )
            take = _Take(name, recording, lines, textgrid, not textgrid.exists())
            talkers[name.partition("/")[0] if "/" in name else ""].append(take)
    return list(talkers.values())


def _worth_hearing(takes: list[_Take]) -> list[_Take]:
    chosen = [take for take in takes if take.is_wanted]
    n_lines = sum(len(take.lines) for take in chosen)
    for take in takes:
        if 0 < n_lines < _ENOUGH_UTTERANCES and not take.is_wanted:
            chosen.append(take)
            n_lines += len(take.lines)
    return chosen


def _align_talker(takes: list[_Take], vocabulary: Collection[str]) -> dict[str, str]:
    from eigenlips.recognition.alignment.forced import align_takes

    sounds = each(_listen, takes, title="Reading soundtracks", threads=True)
    reasons = {t.name: s for t, s in zip(takes, sounds, strict=True) if isinstance(s, str)}
    heard = [(t, s) for t, s in zip(takes, sounds, strict=True) if not isinstance(s, str)]
    alignments = align_takes([(speech, take.lines) for take, speech in heard], vocabulary)
    is_scarce = sum(len(take.lines) for take, _ in heard) < _FEWEST_UTTERANCES
    done = []
    for (take, speech), alignment in zip(heard, alignments, strict=True):
        if alignment.mismatches:
            reasons[take.name] = _explain(take, alignment)
        elif is_scarce and len(speech.bursts) < len(alignment.words):
            reasons[take.name] = (
                f"{take.recording} is too little speech to learn its words from. Add more "
                "recordings of the talker with their lists, or give it a label file with times."
            )
        elif take.is_wanted:
            done.append((take, alignment))
    each(_write, done, threads=True)
    return {t.name: reasons[t.name] for t in takes if t.is_wanted and t.name in reasons}


def _listen(take: _Take) -> Speech | str:
    from eigenlips.corpus.media.audio import read_sound
    from eigenlips.recognition.alignment.acoustics import analyse_sound

    if len(take.lines) > _MOST_LINES:
        return f"The word list of {take.recording} has over {_MOST_LINES} lines. Split the take."
    try:
        speech = analyse_sound(read_sound(take.recording))
    except (InputError, PermissionError) as error:
        return str(error)
    if not speech.bursts:
        return (
            f"No voice stands out in the soundtrack of {take.recording}. "
            "Give it a label file with times."
        )
    return speech


def _write(aligned: tuple[_Take, Alignment]) -> None:
    from eigenlips.corpus.labels.textgrids import write_textgrid
    from eigenlips.corpus.media.audio import SAMPLE_RATE, read_sound, write_sound

    take, alignment = aligned
    sound, origin = read_sound(take.recording), describe_origin(take.recording)
    write_sound(take.textgrid.with_suffix(".wav"), sound)
    if not take.textgrid.exists():  # the user may have put one there meanwhile
        write_textgrid(take.textgrid, alignment.words, len(sound) / SAMPLE_RATE, origin=origin)


def _explain(take: _Take, alignment: Alignment) -> str:
    places = [_place(take, mismatch) for mismatch in alignment.mismatches]
    if len(places) > _MISMATCHES_NAMED:
        places[_MISMATCHES_NAMED:] = [f"and {len(places) - _MISMATCHES_NAMED} more places"]
    return (
        f"{take.recording} does not match its word list (utterances heard: "
        f"{alignment.n_utterances}; listed: {len(take.lines)}): {'; '.join(places)}. Make the "
        "list say what was said, one utterance a line, with a line ? for each one to pass over."
    )


def _place(take: _Take, mismatch: Mismatch) -> str:
    when = f"from {_clock(mismatch.start)} to {_clock(mismatch.end)}"
    heard = _quoted(mismatch.heard)
    if not mismatch.lines:
        before = mismatch.lines.start
        where = f"after line {take.lines[before - 1].number}" if before else "before the first line"
        return f"{where}, the speech {when} is not in the list (it sounds like {heard})"
    lines = take.lines[mismatch.lines.start : mismatch.lines.stop]
    listed = _quoted(tuple(word for line in lines for word in line.words))
    where = (
        f"lines {lines[0].number} to {lines[-1].number}" if lines[1:] else f"line {lines[0].number}"
    )
    if not mismatch.utterances:
        return f"nothing was heard for {where} ({listed}), which would lie in the pause {when}"
    return f"for {where} ({listed}), the speech {when} sounds like {heard}"


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds, 1), 60)
    return f"{minutes:.0f}:{rest:04.1f}"


def _quoted(words: tuple[str, ...]) -> str:
    return f'"{" ".join(words[:9])}{" ..." if words[9:] else ""}"'
