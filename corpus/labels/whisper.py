"""What Whisper and WhisperX write: JSON, a table of segments, subtitles and plain text."""

import math
import re
from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.content import LabelFile, NumberedLines, Tier

_UNTIMED_WORD = 1.0  # seconds allowed for a word that lies beyond a segment's timed ones
_NO_SPEAKER = "unknown"
_SEGMENTS_HEADER = re.compile(r"(?i)\W*start\W+end\W+text\W*")
_SEGMENT_ROW = re.compile(r'"?(\d+)"? *([\t,;]) *"?(\d+)"? *(?:\2(.*))?')
_SPEAKER_MARK = re.compile(r"\[([^\[\]]+)\]: *")
_CUE_TIME = r"(?:(\d{1,3}):)?(\d\d):(\d\d)[.,](\d{3})"
_CUE = re.compile(rf"(?m)^{_CUE_TIME} +--> +{_CUE_TIME}.*((?:\n.*\S.*)*)")
_MARKUP = re.compile(r"<[^<>]*>")


class _Label(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, defer_build=True)

    text: str = Field(validation_alias=AliasChoices("word", "text"))
    start: float | None = None
    end: float | None = None
    speaker: str | None = None

    @property
    def interval(self) -> Word | None:
        """None where the label lacks a time or a length, as WhisperX's numerals do."""
        if self.start is None or self.end is None or math.isnan(self.end - self.start):
            return None
        # Whisper breaks "3-1-7" before each hyphen.
        text = self.text.strip().lstrip("-")
        return None if self.start == self.end else Word(text, self.start, self.end)


class _Segment(_Label):
    start: float
    end: float
    words: list[_Label] | None = None


class _Transcript(BaseModel):
    model_config = ConfigDict(defer_build=True)

    segments: list[_Segment] = Field(default_factory=list)
    words: list[_Label] | None = Field(
        None, validation_alias=AliasChoices("word_segments", "words")
    )


def is_transcript(content: dict[str, Any]) -> bool:
    """Whether a JSON object has Whisper's segments or words, and not another program's."""
    for key in ("segments", "word_segments", "words"):
        entries = content.get(key)
        if isinstance(entries, list) and entries and isinstance(entries[0], dict):
            return "word" in entries[0] or {"text", "start"} <= entries[0].keys()
    return False


def parse_transcript(path: Path, content: dict[str, Any]) -> LabelFile:
    """Read Whisper's JSON, with or without word times, as a tier for each speaker."""
    transcript = _Transcript.model_validate(content)
    segments = transcript.segments
    if transcript.words and not any(segment.words for segment in segments):
        # The words stand beside the segments, as OpenAI's service puts them.
        return _labelled(path, [(word, word.speaker) for word in transcript.words], segments)
    labels = []
    for segment in segments:
        words = segment.words or [_Label.model_validate({"text": segment.text})]
        labels += [(word, word.speaker or segment.speaker) for word in words]
    return _labelled(path, labels, segments)


def parse_segments_table(path: Path, lines: NumberedLines) -> LabelFile | None:
    """Read Whisper's table of segments in milliseconds. Return None for any other table."""
    body = dropwhile(lambda line: not _SEGMENTS_HEADER.fullmatch(line[1]), lines)
    utterances = []
    for _, line in islice(body, 1, None):
        row = _SEGMENT_ROW.fullmatch(line)
        if row is None:
            return None
        utterances.append(Word(row[4] or "", float(row[1]) / 1000, float(row[3]) / 1000))
    if all(utterance.end - utterance.start < 0.1 for utterance in utterances):
        return None  # no such header, or whole seconds that someone typed
    return _of_utterances(path, utterances)


def parse_subtitles(path: Path, text: str) -> LabelFile:
    """Read the cues of an SRT or WebVTT file as utterances."""
    utterances: list[Word] = []
    highlights_words = "<u>" in text  # then a cue comes again for each of its words
    for cue in _CUE.finditer("\n".join(text.splitlines())):
        *times, said = cue.groups()
        said = " ".join(_MARKUP.sub("", said).split())
        start, end = _cue_seconds(*times[:4]), _cue_seconds(*times[4:])
        last = utterances[-1] if utterances else None
        if highlights_words and last and (last.text, last.end) == (said, start):
            utterances[-1] = replace(last, end=end)
        else:
            utterances.append(Word(said, start, end))
    return _of_utterances(path, utterances)


def parse_speakers_text(path: Path, lines: NumberedLines) -> LabelFile | None:
    """Read WhisperX's text, whose lines open with their speakers. Return None for other text."""
    marks = [_SPEAKER_MARK.match(line) for _, line in lines]
    speakers = sorted({mark[1] for mark in marks if mark})
    if not speakers:
        return None
    said = [(number, _SPEAKER_MARK.sub("", line, count=1)) for number, line in lines]
    if len(speakers) == 1:
        return LabelFile(path, lines=said, is_transcript=True)
    fault = (
        f"{path} has the speakers {' and '.join(speakers[:5])}, and no times. Put WhisperX's JSON "
        "beside it, or put ? for each line that is not the talker's."
    )
    tier = Tier("", untimed=[line for _, line in said], fault=fault)
    return LabelFile(path, [tier], is_transcript=True)


def _cue_seconds(hours: str | None, minutes: str, seconds: str, thousandths: str) -> float:
    whole = 3600 * int(hours or 0) + 60 * int(minutes) + int(seconds)
    return (1000 * whole + int(thousandths)) / 1000


def _of_utterances(path: Path, utterances: list[Word]) -> LabelFile:
    tiers: dict[str, Tier] = {}
    for utterance in utterances:
        mark = _SPEAKER_MARK.match(utterance.text)
        speaker, said = (mark[1], utterance.text[mark.end() :]) if mark else ("", utterance.text)
        tier = tiers.setdefault(speaker, Tier("", speaker=speaker))
        tier.untimed.append(said)
        tier.utterances.append(replace(utterance, text=said))
    return LabelFile(path, list(tiers.values()), is_transcript=True)


def _labelled(
    path: Path, labels: list[tuple[_Label, str | None]], segments: list[_Segment]
) -> LabelFile:
    speakers = sorted({speaker for _, speaker in labels if speaker})
    # A word that was given to nobody is the only speaker's, if there is only one.
    nobody = _NO_SPEAKER if len(speakers) > 1 else "".join(speakers)
    tiers: dict[str, Tier] = {}
    for label, speaker in labels:
        tier = tiers.setdefault(speaker or nobody, Tier("", speaker=speaker or nobody))
        if not any(map(str.isalnum, label.text)):
            continue  # punctuation on its own, as French sets it
        if label.interval:
            tier.intervals.append(label.interval)
        else:
            tier.untimed.append(label.text)
    for segment, utterance in zip(segments, _utterances(segments), strict=True):
        heard = {label.speaker or segment.speaker or nobody for label in segment.words or [segment]}
        if len(heard) == 1 and heard <= tiers.keys():
            tiers[heard.pop()].utterances.append(utterance)
    return LabelFile(path, list(tiers.values()), is_transcript=True)


def _utterances(segments: list[_Segment]) -> list[Word]:
    """Return the segments, with room for untimed words at their ends.

    WhisperX starts a segment at its first timed word, and ends it at its last.
    """
    starts, ends = [], []
    for segment in segments:
        is_timed = [word.interval is not None for word in segment.words or ()]
        before = is_timed.index(True) if any(is_timed) else 0
        after = is_timed[::-1].index(True) if any(is_timed) else 0
        starts.append(max(0.0, segment.start - before * _UNTIMED_WORD))
        ends.append(segment.end + after * _UNTIMED_WORD)
    for first in range(len(segments) - 1):
        second = first + 1
        if ends[first] > starts[second]:
            earliest = max(starts[second], segments[first].end)
            latest = min(ends[first], segments[second].start)
            ends[first] = starts[second] = (earliest + latest) / 2
    return [Word(s.text, start, end) for s, start, end in zip(segments, starts, ends, strict=True)]
