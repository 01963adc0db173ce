"""Loading the tokens that Lucey's system is evaluated on, with their contours."""

from pathlib import Path

from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Token
from eigenlips.recognition.lucey.examples import Example, gather_examples
from eigenlips.recognition.settings import Preset
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import study_at
from eigenlips.study.standalone.recordings import open_recordings
from eigenlips.study.standalone.words import WordsOption, choose_vocabulary
from eigenlips.study.steps.importing import check_one_kind


def load_examples(
    recordings: StrPath, cache: StrPath, *, words: WordsOption = None, tracker: Preset = "best"
) -> tuple[dict[Example, Token], list[str]]:
    """Import some recordings, and track the lips in each token of some words.

    Parameters
    ----------
    recordings : Study, str or path
        A labelled video, a folder of them, or a study.
    cache : str or path
        The folder in which clips and contours are kept for the next call. A study keeps its own.
    words : str or sequence of str, optional
        ``"digits"``, ``"all"`` or a list. By default, a study's vocabulary or else the digits.
    tracker : {"best", "lucey"}
        The lip tracker.

    Returns
    -------
    examples : dict of Example to Token
        For each usable token, its ``word``, ``images`` and ``contours``.
    notes : list of str
        What was left out, and why.

    Examples
    --------
    >>> examples, notes = load_examples("demo", "cache", words=["one", "two"])
    >>> sorted({example.word for example in examples})
    ['one', 'two']
    """
    study, cache = study_at(recordings), as_path("cache", cache)
    vocabulary = choose_vocabulary(words, study)
    with open_recordings(recordings, vocabulary=vocabulary, store=cache / "clips") as corpus:
        check_one_kind(corpus.clips, recordings)
        notes = [f"Left out: {recording.reason}" for recording in corpus.left_out]
        examples = gather_examples(
            corpus.clips,
            None if words == "all" else vocabulary.words,
            tracker=tracker,
            store=study.contours if study else cache / "contours",
            source=Path(recordings),
            notes=notes,
        )
    return examples, notes
