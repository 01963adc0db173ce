"""A recording's words, or its word list, from the files that sit beside it."""

import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.agreement import Labelled, Listed, agreed_list, agreed_words
from eigenlips.corpus.labels.content import LabelFile
from eigenlips.corpus.labels.formats import parse_label_file
from eigenlips.corpus.labels.listing import Sidecars, find_sidecars
from eigenlips.corpus.labels.spelling import UNWANTED, count_known
from eigenlips.corpus.labels.words import SLACK, Line, UntimedWordsError, lines_of, words_of
from eigenlips.errors import InputError
from eigenlips.storage.files import StrPath, fingerprint
from eigenlips.vocabulary import Vocabulary

_ENGLISH = Vocabulary()
_TRANSCRIPTS = (".json", ".srt", ".vtt", ".tsv", ".csv", ".txt")  # those that say most first


def find_words(
    recording: StrPath,
    vocabulary: Vocabulary = _ENGLISH,
    *,
    fallback: Path | None = None,
    sidecars: Sidecars | None = None,
) -> tuple[Word, ...] | None:
    """Return a recording's words, from the label files beside it.

    Parameters
    ----------
    recording : path
        A video, or a folder of stills.
    vocabulary : Vocabulary
        Says how words are spelt, and so which tier holds them. The default is the English digits.
    fallback : Path, optional
        A TextGrid on the picture's clock, which is read if it exists and no file beside the
        recording has word times.
    sidecars : Sidecars, optional
        The recording's entry from `find_sidecars`, which saves listing its folder again.

    Returns
    -------
    tuple of Word, or None
        In time order, with times in seconds from the first frame. None if there are no labels,
        or only a word list.

    Raises
    ------
    InputError
        If a file is damaged or ambiguous, if two disagree, or if labels leave a word of the
        vocabulary without times of its own.

    Examples
    --------
    >>> _ = eigenlips.corpus.write_synthetic_talker("talker", n_utterances=1)
    >>> words = find_words("talker/triple001.mp4")
    >>> len(words), words[0].start
    (3, 0.2)
    """
    words = labelled_words(as_path("recording", recording), vocabulary, fallback, sidecars)
    if words is None:
        return None
    shown, too_early = part_at_first_frame(words)
    if too_early:
        logging.getLogger(__name__).warning(
            "%s: words left out because the picture does not show them: %d.",
            recording,
            len(too_early),
        )
    return shown


def part_at_first_frame(words: tuple[Word, ...]) -> tuple[tuple[Word, ...], list[Word]]:
    """Return the words that the picture shows, and those that begin before it."""
    too_early = [word for word in words if word.start < -SLACK or word.end <= max(0, word.start)]
    shown = (replace(word, start=max(0.0, word.start)) for word in words if word not in too_early)
    return tuple(shown), too_early


def labelled_words(
    recording: Path, vocabulary: Vocabulary, fallback: Path | None, sidecars: Sidecars | None
) -> tuple[Word, ...] | None:
    """Do as `find_words` does, but keep the words that begin before the first frame."""
    found: list[Labelled] = []
    untimed = None
    for file in _beside(recording, sidecars):
        try:
            found.append((file, _on_picture_clock(file, recording, vocabulary)))
        except UntimedWordsError as error:
            if file.has_intervals:
                untimed = error
        except InputError:
            # A transcript comes last, and its faults do not matter once there are labels.
            if not (file.is_transcript and any(words for _, words in found)):
                raise
    if not any(words for _, words in found):
        if fallback is not None and fallback.is_file():
            return _fallback_words(fallback, recording, vocabulary, sidecars)
        if untimed is not None:
            raise untimed
    return agreed_words(found, vocabulary) if found else None


def find_word_list(
    recording: StrPath, vocabulary: Vocabulary = _ENGLISH, *, sidecars: Sidecars | None = None
) -> list[Line] | None:
    """Return the utterances of a recording whose files say which words it has, but not when.

    Parameters
    ----------
    recording : path
        A video, or a folder of stills.
    vocabulary : Vocabulary
        Says how words are spelt. A file with none of its words is no list.
    sidecars : Sidecars, optional
        The recording's entry from `find_sidecars`, which saves listing its folder again.

    Returns
    -------
    list of Line, or None
        Each has its ``words``, and its ``span`` on the picture's clock if the file gives one.
        None if there is no list, or if a file gives word times.
    """
    recording = as_path("recording", recording)
    lists = [
        (file, lines)
        for file, lines in _lists(_beside(recording, sidecars), vocabulary)
        if any(count_known(line.words, vocabulary) for line in lines)
    ]
    if not lists:
        return None
    lists = [(file, _retimed(lines, _clock(file, recording))) for file, lines in lists]
    return agreed_list(lists, vocabulary)


def explain_no_words(sidecars: Sidecars, vocabulary: Vocabulary) -> str:
    """Say why `find_words` gave None for a recording, and what to do.

    Parameters
    ----------
    sidecars : Sidecars
        The recording's entry from `find_sidecars`.
    vocabulary : Vocabulary

    Returns
    -------
    str
    """
    recording = sidecars.recording
    try:
        has_list = find_word_list(recording, vocabulary, sidecars=sidecars) is not None
        lists = [listed for listed in _lists(_beside(recording, sidecars), vocabulary) if listed[1]]
    except InputError as error:
        return str(error)
    if has_list:
        return (
            f"{lists[0][0].path} lists words without times. Give each word its own, or let "
            "`eigenlips import` find them in a study, from the recording's sound."
        )
    if lists:
        file, lines = lists[0]
        return (
            f"{file.path} opens with {' '.join(lines[0].words)[:60]!r}, and no word of it is in "
            f"the vocabulary ({', '.join(vocabulary.words)[:80]}). Set words under [vocabulary], "
            f"or give {recording.name} its own list or label file."
        )
    stem = recording.name if recording.is_dir() else recording.stem
    passed_over = ""
    if names := " or ".join(path.name for path in sidecars.own):
        passed_over = f": no words are found in {names}"
    return (
        f"{recording} has no labels{passed_over}. Put its word times beside it as {stem}.TextGrid, "
        ".txt, .lab, .align, .eaf, .json or .csv (start,end,word). In a study, the list that was "
        f"read will do, as {stem}.txt."
    )


def describe_origin(recording: Path, sidecars: Sidecars | None = None) -> str:
    """Return two marks, which change when the recording is replaced and when its list is edited."""
    words: list[object] = []
    for file in _beside(recording, sidecars):
        if file.lines:
            words += [line.words for line in lines_of(file, _ENGLISH)]
        words += [utterance.text for tier in file.tiers for utterance in tier.utterances]
    return f"{recording.stat().st_size} {fingerprint(words)[:8]}"


def _beside(recording: Path, sidecars: Sidecars | None) -> list[LabelFile]:
    """Return the recording's files, with only the fullest of those that one recogniser wrote."""
    files = (sidecars or find_sidecars([recording])[recording]).read()
    transcripts = [file for file in files if file.is_transcript]
    transcripts.sort(key=lambda file: _TRANSCRIPTS.index(file.path.suffix.lower()))
    return [file for file in files if not file.is_transcript] + transcripts[:1]


def _lists(files: list[LabelFile], vocabulary: Vocabulary) -> list[Listed]:
    """Return the files as word lists, or nothing if one of them has word times."""
    untimed = []
    for file in files:
        try:
            if words_of(file, vocabulary):
                return []
        except UntimedWordsError:
            untimed.append(file)
    return [(file, lines_of(file, vocabulary)) for file in untimed]


def _fallback_words(
    path: Path, recording: Path, vocabulary: Vocabulary, sidecars: Sidecars | None
) -> tuple[Word, ...]:
    file = replace(parse_label_file(path)[""], clock="picture")
    words = _on_picture_clock(file, recording, vocabulary)
    if not file.origin:
        return words
    origin = describe_origin(recording, sidecars)
    if file.origin == origin:
        return words
    if file.origin.split()[0] != origin.split()[0]:
        change = f"{recording} has changed"
    else:
        lines = find_word_list(recording, vocabulary, sidecars=sidecars)
        listed = [word for line in lines or () for word in line.words if word != UNWANTED]
        if lines is None or listed == [word.text for word in words]:
            return words
        change = f"The word list of {recording} has changed"
    raise InputError(
        f"{change} since the study's {file.path.name} was made from it. Delete that TextGrid to "
        "have the words found again, or move it beside the recording if it is still right."
    )


def _clock(file: LabelFile, recording: Path) -> Callable[[float], float]:
    """Return the map from the file's times to seconds from the first frame."""
    if not file.tiers or file.clock == "picture" or not recording.is_file():
        return float
    from eigenlips.corpus.media.audio import picture_clock

    from_sound = picture_clock(recording)
    if file.clock == "sound":
        return from_sound
    lead = max(0.0, -from_sound(0.0))  # of the sound over the picture
    return lambda time: time - lead


def _retimed(lines: list[Line], clock: Callable[[float], float]) -> list[Line]:
    return [
        replace(line, span=(clock(line.span[0]), clock(line.span[1]))) if line.span else line
        for line in lines
    ]


def _on_picture_clock(file: LabelFile, recording: Path, vocabulary: Vocabulary) -> tuple[Word, ...]:
    words = words_of(file, vocabulary)
    clock = _clock(file, recording)
    return tuple(Word(word.text, clock(word.start), clock(word.end)) for word in words)
