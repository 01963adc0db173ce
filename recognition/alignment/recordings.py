"""Word times for one talker's recordings, from their files and the lists that were read."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from eigenlips import parallel
from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.words import Line
from eigenlips.corpus.media.audio import read_sound
from eigenlips.errors import InputError
from eigenlips.recognition.alignment.acoustics import SpeechFrames, analyse_sound
from eigenlips.recognition.alignment.forced import align_soundtracks
from eigenlips.recognition.alignment.mismatches import describe_mismatches

_FEWEST_UTTERANCES = 3  # from which the joins between words can be learnt at all
_ENOUGH_UTTERANCES = 200  # beyond which recordings that have their times are not heard again
_MOST_LINES = 5000


def align_recordings(
    lists: Mapping[Path, Sequence[Line]], wanted: Collection[Path], vocabulary: Collection[str]
) -> tuple[dict[Path, tuple[Word, ...]], dict[Path, str]]:
    """Find when each listed word was said.

    Parameters
    ----------
    lists : mapping of Path to sequence of Line
        The word list of each of one talker's recordings.
    wanted : collection of Path
        The recordings that need times. If they are few, others help to train the word models.
    vocabulary : collection of str
        The words that matter.

    Returns
    -------
    words : dict of Path to tuple of Word
        For each wanted recording that matches its list.
    reasons : dict of Path to str
        For each of the other wanted ones, what is wrong and how to mend it.
    """
    chosen = _worth_hearing(lists, wanted)
    jobs = [(path, len(lists[path])) for path in chosen]
    results = parallel.each(_analyse, jobs, title="Reading soundtracks", threads=True)
    heard, reasons = {}, {}
    for path, result in zip(chosen, results, strict=True):
        if isinstance(result, SpeechFrames):
            heard[path] = result
        else:
            reasons[path] = result

    alignments = align_soundtracks([(heard[path], lists[path]) for path in heard], vocabulary)
    is_scarce = sum(len(lists[path]) for path in heard) < _FEWEST_UTTERANCES
    words = {}
    for path, alignment in zip(heard, alignments, strict=True):
        if alignment.mismatches:
            reasons[path] = (
                f"{path} does not match its word list (utterances heard: {alignment.n_utterances}; "
                f"listed: {len(lists[path])}): "
                f"{describe_mismatches(alignment.mismatches, lists[path])}. Make the list say what "
                "was said, one utterance a line, with a line ? for each one to pass over."
            )
        elif is_scarce and len(heard[path].bursts) < len(alignment.words):
            reasons[path] = (
                f"{path} is too little speech to learn its words from. Add more recordings of the "
                "talker with their lists, or give it a label file with times."
            )
        elif path in wanted:
            words[path] = alignment.words
    refused = [path for path in chosen if path in wanted and path in reasons]
    return words, {path: reasons[path] for path in refused}


def _worth_hearing(lists: Mapping[Path, Sequence[Line]], wanted: Collection[Path]) -> list[Path]:
    chosen = [path for path in lists if path in wanted]
    n_lines = sum(len(lists[path]) for path in chosen)
    for path, lines in lists.items():
        if path not in wanted and n_lines < _ENOUGH_UTTERANCES:
            chosen.append(path)
            n_lines += len(lines)
    return chosen


def _analyse(job: tuple[Path, int]) -> SpeechFrames | str:
    """Return a recording's speech, or why it cannot be aligned."""
    path, n_lines = job
    if n_lines > _MOST_LINES:
        return f"The word list of {path} has over {_MOST_LINES} lines. Split the take."
    try:
        speech = analyse_sound(read_sound(path))
    except (InputError, PermissionError) as error:
        return str(error)
    if not speech.bursts:
        return f"No voice stands out in the soundtrack of {path}. Give it a label file with times."
    return speech
