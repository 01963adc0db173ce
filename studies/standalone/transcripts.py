"""``eigenlips transcribe``: naming or finding the words in recordings."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from eigenlips import parallel
from eigenlips.corpus.clips import Clip, Word
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition.lipreader.grammars import read_slots
from eigenlips.recognition.lipreader.recogniser import Recogniser, Slots
from eigenlips.recognition.lipreader.takes import Take
from eigenlips.study.folder import Study, study_at
from eigenlips.study.standalone.models import Model, usable_clips
from eigenlips.study.standalone.recordings import open_recordings

COLUMNS = ("file", "start", "end", "word")

_BATCH = 16  # clips a task

log = logging.getLogger(__name__)


def transcribe(
    model: Model | StrPath, recordings: StrPath, *, grammar: StrPath | None = None
) -> pd.DataFrame:
    """Return ``file, start, end, word`` for a video, a folder of them, or a study's recordings.

    Where a recording has labels, their times are kept and their text is ignored. Otherwise the
    words are found: any number of them, or the sentences of `grammar` (``"grid"`` or a file).
    """
    model = model if isinstance(model, Model) else Model.load(model)
    slots = None if grammar is None else read_slots(grammar, model.vocabulary)
    study, root = study_at(recordings), Path(recordings).absolute()
    if study:
        _check_crop(model, study)
        root = study.recordings
    with open_recordings(
        recordings, need_words=False, mouth=model.mouth, vocabulary=model.vocabulary
    ) as corpus:
        clips = usable_clips(corpus)
        batches = [clips[start : start + _BATCH] for start in range(0, len(clips), _BATCH)]
        work = partial(transcribe_clips, model.recogniser, slots=slots)
        done = parallel.each(work, batches, title="Reading lips", threads=True)
    rows = []
    for clip, words in zip(clips, (words for batch in done for words in batch), strict=True):
        name = clip.source.relative_to(root.parent if clip.source == root else root).as_posix()
        rows += [(name, round(w.start, 4), round(w.end, 4), w.text) for w in words]
        if not words:
            log.warning("No word was found in %s.", name)
        if unseen := sum(not word.text for word in words):
            log.warning("%s shows no mouth during %d of its words, left empty.", name, unseen)
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(synthetic=True) if any(clip.synthetic for clip in clips) else table


def transcribe_clips(
    recogniser: Recogniser, clips: Sequence[Clip], *, slots: Slots | None = None
) -> list[list[Word]]:
    """Return each clip's words: named if it has times, and otherwise found."""
    return [
        _name(recogniser, clip, slots) if clip.words else _find(recogniser, clip, slots)
        for clip in clips
    ]


def _name(recogniser: Recogniser, clip: Clip, slots: Slots | None) -> list[Word]:
    """Name each labelled word from its own frames. One with no usable frame gets no name."""
    if slots and len(clip.words) % len(slots):
        log.warning(
            "%s has %d words, and a sentence of the grammar has %d, so the grammar is not used.",
            *(clip.source.name, len(clip.words), len(slots)),
        )
        slots = None
    slots = slots or [recogniser.words]
    takes = {}
    for number, word in enumerate(clip.words):
        span = clip.span(word.start, word.end)
        if clip.usable[span].any():
            takes[number] = Take.of(clip, [replace(word, text="")], span)
    choices = [slots[number % len(slots)] for number in takes]
    names = recogniser.name(list(takes.values()), choices) if takes else []
    texts = dict(zip(takes, names, strict=True))
    return [replace(word, text=texts.get(number, "")) for number, word in enumerate(clip.words)]


def _find(recogniser: Recogniser, clip: Clip, slots: Slots | None) -> list[Word]:
    (words,) = recogniser.read([Take.of(clip)], slots, repeat=True)
    return [
        w if clip.usable[clip.span(w.start, w.end)].any() else replace(w, text="") for w in words
    ]


def _check_crop(model: Model, study: Study) -> None:
    for name in ("width", "correct_lighting"):
        trained, given = getattr(model.mouth, name), getattr(study.settings.mouth, name)
        if trained != given:
            raise InputError(
                f"{study.file} has [mouth] {name} = {given}, and the model was trained with "
                f"{trained}. Give the folder of recordings in place of the study."
            )
