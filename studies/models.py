"""Recognisers outside any study: training one, storing it, and transcribing with it."""

import logging
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Self, get_args

import pandas as pd

from eigenlips import files, parallel
from eigenlips.corpus.clips import Clip, Token, Word, find_utterances
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.settings import MouthSettings
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.recognition import storage
from eigenlips.recognition.grammars import read_slots
from eigenlips.recognition.recogniser import Recogniser, Slots
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.takes import OTHER, Take
from eigenlips.study.folder import Study
from eigenlips.study.recordings import open_recordings
from eigenlips.vocabulary import Vocabulary

_KIND, _VERSION = "model", 1
_CROP = {"size", "width", "correct_lighting"}
_COLUMNS = ("file", "start", "end", "word")
_MOST_WORDS = 1000
_BATCH = 16  # clips a task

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
    from eigenlips.study.examples import choose_vocabulary

    if preset not in get_args(Preset):
        raise InputError(f"preset must be best or lucey, but is {preset!r}.")
    study = _study(recordings)
    vocabulary = choose_vocabulary(words, study)
    with open_recordings(recordings, vocabulary=vocabulary) as corpus:
        clips = _report(corpus)
        tokens = _tokens(recordings, clips, None if words == "all" else vocabulary.words)
        learned = tuple(sorted({token.word.text for token in tokens}))
        takes = [training_take(clip) for clip in clips]
        if preset == "lucey":
            takes = _with_contours(takes, clips, tokens)
        recogniser = Recogniser.fit(takes, preset, words=learned)
    aliases = {alias: word for alias, word in vocabulary.aliases.items() if word in learned}
    mouth = study.settings.mouth if study else MouthSettings()
    vocabulary = Vocabulary(words=learned, aliases=aliases)
    return Model(recogniser, preset, vocabulary, mouth, len(tokens), clips[0].synthetic)


def transcribe(
    model: Model | StrPath, recordings: StrPath, *, grammar: StrPath | None = None
) -> pd.DataFrame:
    """Return ``file, start, end, word`` for a video, a folder of them, or a study's recordings.

    Where a recording has labels, their times are kept and their text is ignored. Otherwise the
    words are found: any number of them, or the sentences of `grammar` (``"grid"`` or a file).
    """
    model = model if isinstance(model, Model) else Model.load(model)
    slots = None if grammar is None else read_slots(grammar, model.vocabulary)
    study, root = _study(recordings), Path(recordings).absolute()
    if study:
        _check_crop(model, study)
        root = study.recordings
    with open_recordings(
        recordings, need_words=False, mouth=model.mouth, vocabulary=model.vocabulary
    ) as corpus:
        clips = _report(corpus)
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
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(synthetic=True) if any(clip.synthetic for clip in clips) else table


def transcribe_clips(
    recogniser: Recogniser, clips: Sequence[Clip], *, slots: Slots | None = None
) -> list[list[Word]]:
    """Return each clip's words: named if it has times, and otherwise found."""
    return [
        _name(recogniser, clip, slots) if clip.words else _find(recogniser, clip, slots)
        for clip in clips
    ]


def check_output(path: Path, kind: Literal["model", "transcript"]) -> None:
    """Refuse to replace anything but an earlier file of the same `kind`, such as labels."""
    if path.is_file() and path.stat().st_size:
        mark = f'"eigenlips-{_KIND}"' if kind == "model" else ",".join(_COLUMNS)
        with path.open("rb") as file:
            if mark.encode() not in file.read(200):
                raise InputError(f"{path} exists, and is not a {kind}. Choose another name.")


def training_take(clip: Clip) -> Take:
    """Return a clip as a take. A word with damaged frames, or no name, is just some word."""
    tokens = (Token(clip, word, clip.name) for word in clip.words)
    words = [
        token.word if token.usable and token.word.text != "?" else replace(token.word, text=OTHER)
        for token in tokens
        if token.span.stop > token.span.start
    ]
    return Take.of(clip, words)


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


def _study(recordings: StrPath) -> Study | None:
    return Study(recordings) if Path(recordings, "study.toml").is_file() else None


def _report(corpus: Corpus) -> list[Clip]:
    for recording in corpus.left_out:
        log.warning("Left out: %s", recording.reason)
    return corpus.clips


def _tokens(source: StrPath, clips: list[Clip], wanted: Collection[str] | None) -> list[Token]:
    if len({clip.synthetic for clip in clips}) > 1:
        raise InputError(
            f"{source} holds both people and the synthetic talker, who are never pooled. "
            "Put them in separate folders."
        )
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
    from eigenlips.recognition.tracking import track_clips

    with TemporaryDirectory(prefix="eigenlips-") as scratch:
        contours = track_clips(clips, scratch, tokens=tokens)
    return [replace(t, contours=contours[c.name]) for t, c in zip(takes, clips, strict=True)]


def _check_crop(model: Model, study: Study) -> None:
    for name in sorted(_CROP - {"size"}):
        trained, given = getattr(model.mouth, name), getattr(study.settings.mouth, name)
        if trained != given:
            raise InputError(
                f"{study.file} has [mouth] {name} = {given}, and the model was trained with "
                f"{trained}. Give the folder of recordings in place of the study."
            )
