"""Word times for a study's recordings that have only the list that was read."""

import logging
import os
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import NamedTuple

from eigenlips import parallel
from eigenlips.corpus.clips import Word
from eigenlips.corpus.labels.listing import Sidecars, find_sidecars
from eigenlips.corpus.labels.sidecars import describe_origin, find_word_list
from eigenlips.corpus.labels.words import Line
from eigenlips.corpus.media.containers import clip_name, find_recordings, talker_of
from eigenlips.errors import InputError
from eigenlips.storage.files import inside
from eigenlips.study.folder import Study

log = logging.getLogger(__name__)


class _Listed(NamedTuple):
    """A recording that has a word list, and where its word times go."""

    name: str
    recording: Path
    sidecars: Sidecars
    lines: list[Line]
    textgrid: Path
    lacks_times: bool


def align_study(study: Study) -> dict[str, str]:
    """Write ``labels/NAME.TextGrid`` for each recording that has a word list and no word times.

    Parameters
    ----------
    study : Study
        A TextGrid that it has already is left as it is.

    Returns
    -------
    dict of str to str
        For the name of each recording that failed, the reason.
    """
    talkers = [own for own in _by_talker(study) if any(listed.lacks_times for listed in own)]
    if not talkers:
        return {}
    work = partial(_align_talker, vocabulary=study.settings.vocabulary.words)
    if len(talkers) == 1:  # `each` gives a task one core, and a lone talker's work can use them all
        failures = [work(talkers[0])]
    else:
        failures = parallel.each(work, talkers, title="Finding words")
    reasons = {name: reason for failed in failures for name, reason in failed.items()}

    if n_written := sum(listed.lacks_times for own in talkers for listed in own) - len(reasons):
        log.info(
            "Found the words of %d recordings from their sound. Check them in Praat: %s",
            n_written,
            study.labels,
        )
    folder = f"{study.recordings}{os.sep}"
    return {name: reason.replace(folder, "") for name, reason in reasons.items()}


def _by_talker(study: Study) -> list[list[_Listed]]:
    talkers = defaultdict(list)
    for recording, sidecars in find_sidecars(find_recordings(study.recordings)).items():
        # Most corpora have times for every recording, and must not pay for reading them twice.
        if all(path.suffix.lower() == ".align" for path in sidecars.paths):
            continue
        try:
            lines = find_word_list(recording, study.settings.vocabulary, sidecars=sidecars)
        except InputError:
            continue  # the import reads the same file, and reports it
        if lines and recording.is_file():
            name = clip_name(recording, study.recordings)
            talker = talker_of(name)
            relative = f"{study.labels.name}/{name}.TextGrid"
            textgrid = inside(study.root, relative, named_in=recording)
            lacks_times = not textgrid.exists()
            talkers[talker].append(_Listed(name, recording, sidecars, lines, textgrid, lacks_times))
    return list(talkers.values())


def _align_talker(talker: list[_Listed], vocabulary: Collection[str]) -> dict[str, str]:
    from eigenlips.recognition.alignment.recordings import align_recordings  # numba loads slowly

    by_path = {listed.recording: listed for listed in talker}
    lists = {listed.recording: listed.lines for listed in talker}
    wanted = {listed.recording for listed in talker if listed.lacks_times}
    words, reasons = align_recordings(lists, wanted, vocabulary)
    parallel.each(_write, [(by_path[path], words[path]) for path in words], threads=True)
    return {by_path[path].name: reason for path, reason in reasons.items()}


def _write(aligned: tuple[_Listed, tuple[Word, ...]]) -> None:
    """Write the TextGrid, and beside it the sound, so that Praat can show both."""
    from eigenlips.corpus.labels.textgrids import write_textgrid
    from eigenlips.corpus.media.audio import SAMPLE_RATE, read_sound
    from eigenlips.storage.wav import write_wav

    listed, words = aligned
    sound = read_sound(listed.recording)
    origin = describe_origin(listed.recording, listed.sidecars)
    write_wav(listed.textgrid.with_suffix(".wav"), sound, SAMPLE_RATE)
    if not listed.textgrid.exists():  # the user may have put one there meanwhile
        write_textgrid(listed.textgrid, words, len(sound) / SAMPLE_RATE, origin=origin)
