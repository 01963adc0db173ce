"""``eigenlips transcribe``: naming or finding the words in recordings."""

import glob
import logging
from itertools import compress
from pathlib import Path

import pandas as pd

from eigenlips import parallel
from eigenlips.corpus.clips import Clip, Word
from eigenlips.corpus.importing import name_recordings
from eigenlips.corpus.mouth.throat import shows_throat, with_throats
from eigenlips.corpus.review.marks import recording_checksum
from eigenlips.corpus.settings import MouthSettings, Place, is_named
from eigenlips.errors import InputError
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.slots import Slots, read_slots
from eigenlips.recognition.lipreader.transcription import known_clips, transcribe_clips
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, study_at
from eigenlips.study.standalone.models import Model, usable_clips
from eigenlips.study.standalone.recordings import open_recordings

COLUMNS = ("file", "start", "end", "word")

log = logging.getLogger(__name__)


def transcribe(
    model: Model | StrPath, recordings: StrPath, *, grammar: StrPath | None = None
) -> pd.DataFrame:
    """Read the lips in some recordings.

    Where a recording has labels, their times are kept and their text is ignored. Otherwise the
    words are found.

    Parameters
    ----------
    model : Model, str or path
        From `train`, or its file.
    recordings : Study, str or path
        A video, a folder of them, or a study.
    grammar : str or path, optional
        ``"grid"``, or a file with the words of each position on a line. Without it, a recording
        may hold any number of any words.

    Returns
    -------
    DataFrame
        ``file, start, end, word``, with times in seconds, and ``synthetic`` if a talker is drawn.

    Examples
    --------
    >>> video = eigenlips.corpus.find_recordings("demo/sourcedata")[0]
    >>> transcribe(eigenlips.study.train("demo"), video).columns.tolist()
    ['file', 'start', 'end', 'word', 'synthetic']
    """
    model = model if isinstance(model, Model) else Model.load(model)
    slots = None if grammar is None else read_slots(grammar, model.vocabulary)
    study, root = study_at(recordings), Path(recordings).absolute()
    if study:
        _check_crop(model, study)
        root = study.recordings
    mouth = None if study else _crop_for(model, root)
    with open_recordings(
        recordings, need_words=False, mouth=mouth, vocabulary=model.vocabulary
    ) as corpus:
        clips = usable_clips(corpus)
        _check_windows(model, clips)
        transcripts = _read(model, clips, slots)

    rows = []
    for clip, words in zip(clips, transcripts, strict=True):
        name = clip.source.name if clip.source == root else clip.source.relative_to(root).as_posix()
        rows += [(name, round(w.start, 4), round(w.end, 4), w.text, clip.synthetic) for w in words]
        if not words:
            log.warning("No word was found in %s.", name)
        if unseen := sum(not word.text for word in words):
            log.warning("%s shows no mouth during %d of its words, left empty.", name, unseen)
    table = pd.DataFrame(rows, columns=[*COLUMNS, "synthetic"])
    return table if any(clip.synthetic for clip in clips) else table.drop(columns="synthetic")


def _read(model: Model, clips: list[Clip], slots: Slots | None) -> list[list[Word]]:
    """Read the mouth and throat where they look as they did in training, or else the mouth."""
    said: dict[str, list[Word]] = {}

    def read(recogniser: Recogniser, some: list[Clip]) -> None:
        transcripts = transcribe_clips(recogniser, some, slots=slots)
        said.update(zip([clip.name for clip in some], transcripts, strict=True))

    if model.throat_recogniser:
        is_in_view = parallel.each(shows_throat, clips, threads=True)
        if in_view := list(compress(clips, is_in_view)):
            with with_throats(in_view) as views:
                read(model.throat_recogniser, known_clips(model.throat_recogniser, views))
        log.info("The throat was read too in %d of %d recordings.", len(said), len(clips))
    read(model.recogniser, [clip for clip in clips if clip.name not in said])
    return [said[clip.name] for clip in clips]


def _crop_for(model: Model, root: Path) -> MouthSettings:
    """Return the model's crop, with the window of each of these recordings that it knows."""
    sources, _ = name_recordings(root)
    kept = model.mouth.recordings or {}
    places = {key: place for key, place in kept.items() if any(is_named(n, [key]) for n in sources)}
    folder = root.parent if root in sources.values() else root
    for name in sources:  # they may be one talker's alone, named without the talker's folder
        in_folder = f"{folder.name}/{name}"
        if not is_named(name, kept) and is_named(in_folder, kept):
            places[glob.escape(name)] = Place(window=model.mouth.of(in_folder).window)
    for name, source in sources.items() if model.windows else ():
        if place := model.windows.get(recording_checksum(source, {})):
            places[glob.escape(name)] = place
    return model.mouth.model_copy(update={"recordings": places or None, "drop": None})


def _check_windows(model: Model, clips: list[Clip]) -> None:
    for clip in clips:
        if model.needs_window and not clip.mouth.window:
            raise InputError(
                f"The model learned from fixed windows alone, and {clip.source} has none, so its "
                "mouth would be framed otherwise. Make a study of the recordings with `eigenlips "
                "init`, give each a window under [mouth], and transcribe that study."
            )


def _check_crop(model: Model, study: Study) -> None:
    for name in ("width", "correct_lighting"):
        trained, given = getattr(model.mouth, name), getattr(study.settings.mouth, name)
        if trained != given:
            raise InputError(
                f"{study.file} has [mouth] {name} = {given}, and the model was trained with "
                f"{trained}. Give the folder of recordings in place of the study."
            )
