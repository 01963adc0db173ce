"""``eigenlips train``: a recogniser outside any study, and its file."""

import glob
import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from eigenlips import files
from eigenlips.corpus.clips import Clip, Token, find_utterances
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.media.containers import VIDEO_SUFFIXES
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition.lipreader import storage
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.takes import OTHER, Take
from eigenlips.recognition.settings import Preset
from eigenlips.study.folder import study_at
from eigenlips.study.standalone.recordings import open_recordings
from eigenlips.study.steps.importing import check_one_kind
from eigenlips.vocabulary import Vocabulary

_KIND, _VERSION = "model", 1
_CROP = {"size", "width", "correct_lighting", "window"}
_MOST_WORDS = 1000

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained recogniser, with what it was trained on."""

    recogniser: Recogniser
    preset: str
    vocabulary: Vocabulary
    mouth: MouthSettings
    """The crop that it reads."""
    n_tokens: int
    synthetic: bool

    def __str__(self) -> str:
        words = self.vocabulary.words
        return (
            f"A {self.preset} model of {len(words)} words, from {self.n_tokens} tokens"
            f"{' of a synthetic talker' if self.synthetic else ''}: {' '.join(words)}"
        )

    def save(self, path: StrPath) -> None:
        """Store the model as a versioned archive of arrays, whose ``header.json`` describes it."""
        facts = {
            "preset": self.preset,
            "vocabulary": self.vocabulary.model_dump(),
            "mouth": self.mouth.model_dump(include=_CROP),
            "n_tokens": self.n_tokens,
            "synthetic": self.synthetic,
        }
        files.save_arrays(path, _KIND, _VERSION, storage.to_arrays(self.recogniser), facts)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` stored. Nothing in the file is run."""
        if not Path(path).is_file():
            raise InputError(f"There is no model file {path}. Make one with `eigenlips train`.")
        arrays, facts = files.load_arrays(path, _KIND, _VERSION)
        try:
            return cls(
                storage.from_arrays(arrays),
                str(facts["preset"]),
                Vocabulary.model_validate(facts["vocabulary"]),
                MouthSettings.model_validate({name: facts["mouth"][name] for name in _CROP}),
                int(facts["n_tokens"]),
                bool(facts["synthetic"]),
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole model. Train it again.") from error


def train(
    recordings: StrPath, *, preset: Preset = "best", words: str | Sequence[str] | None = None
) -> Model:
    """Train a recogniser on a labelled video, a folder of them, or a study's recordings.

    `words` is ``"digits"``, ``"all"`` or a list, and by default a study's vocabulary or else the
    digits. Call `Model.save` to keep the result.
    """
    from eigenlips.study.standalone.examples import choose_vocabulary

    study = study_at(recordings)
    vocabulary = choose_vocabulary(words, study)
    with open_recordings(recordings, vocabulary=vocabulary) as corpus:
        clips = usable_clips(corpus)
        tokens = _tokens(recordings, clips, None if words == "all" else vocabulary.words)
        learned = tuple(sorted({token.word.text for token in tokens}))
        takes = [training_take(clip) for clip in clips]
        if preset == "lucey":
            takes = _with_contours(takes, clips, tokens)
        recogniser = Recogniser.fit(takes, preset, words=learned)
    aliases = {alias: word for alias, word in vocabulary.aliases.items() if word in learned}
    mouth = MouthSettings(**(study.settings.mouth.model_dump(include=_CROP) if study else {}))
    vocabulary = Vocabulary(words=learned, aliases=aliases)
    return Model(recogniser, preset, vocabulary, mouth, len(tokens), clips[0].synthetic)


def training_take(clip: Clip) -> Take:
    """Return a clip as a take. A word with damaged frames, or no name, is just some word."""
    tokens = (Token(clip, word, clip.name) for word in clip.words)
    words = [
        token.word if token.usable and token.word.text != "?" else replace(token.word, text=OTHER)
        for token in tokens
        if token.span.stop > token.span.start
    ]
    return Take.of(clip, words)


def usable_clips(corpus: Corpus) -> list[Clip]:
    """Return the clips, and say which recordings were left out and why."""
    for recording in corpus.left_out:
        log.warning("Left out: %s", recording.reason)
    return corpus.clips


def check_output(path: Path, mark: str, kind: str) -> None:
    """Refuse to replace a file, such as a video or its labels, unless `mark` is near its start.

    Refuse a name that a recording's labels have or would have, too.
    """
    for other in path.parent.glob(f"{glob.escape(path.stem)}.*"):
        beside = other.stem == path.stem and other.suffix.lower() in VIDEO_SUFFIXES
        if beside and path.suffix.lower() in (".csv", ".tsv", ".txt"):
            raise InputError(
                f"{path} would be taken for the labels of {other.name}. Choose another name."
            )
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if mark.encode() not in file.read(200):
                raise InputError(f"{path} exists, and is not {kind}. Choose another name.")


def _tokens(source: StrPath, clips: list[Clip], wanted: Collection[str] | None) -> list[Token]:
    check_one_kind(clips, source)
    named = [t for said in find_utterances(clips) for t in said.tokens() if t.word.text != "?"]
    named = [token for token in named if len(token.word.text.split()) == 1]
    tokens = [token for token in named if wanted is None or token.word.text in wanted]
    counts = Counter(token.word.text for token in tokens)
    if not 2 <= len(counts) <= _MOST_WORDS:
        labelled = " ".join(sorted({token.word.text for token in named})[:60]) or "nothing"
        raise InputError(
            f"{source} has usable tokens of {len(counts)} of the words to be learned, and 2 to "
            f"{_MOST_WORDS} are needed. Its labels hold: {labelled}. Choose words with --words."
        )
    if missing := set(wanted or ()) - set(counts):
        log.warning("There is no token of %s, so it is left out.", ", ".join(sorted(missing)))
    return tokens


def _with_contours(takes: list[Take], clips: list[Clip], tokens: list[Token]) -> list[Take]:
    from eigenlips.recognition.tracking.clips import track_clips

    with TemporaryDirectory(prefix="eigenlips-") as scratch:
        contours = track_clips(clips, scratch, tokens=tokens)
    return [replace(t, contours=contours[c.name]) for t, c in zip(takes, clips, strict=True)]
