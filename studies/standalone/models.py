"""``eigenlips train``: a recogniser outside any study, and its file."""

import glob
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from eigenlips.arguments import as_path
from eigenlips.corpus.clips import Clip
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.mouth.throat import have_throats, with_throats
from eigenlips.corpus.review.marks import recording_checksum
from eigenlips.corpus.settings import MouthSettings, Place
from eigenlips.errors import InputError
from eigenlips.recognition.lipreader import storage
from eigenlips.recognition.lipreader.recogniser import Recogniser
from eigenlips.recognition.lipreader.training import learnable_tokens, training_takes
from eigenlips.recognition.settings import Preset
from eigenlips.storage import files
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import study_at
from eigenlips.study.standalone.recordings import open_recordings
from eigenlips.study.standalone.words import WordsOption, choose_vocabulary
from eigenlips.study.steps.importing import check_one_kind
from eigenlips.vocabulary import Vocabulary

_KIND, _VERSION = "model", 2
_OF_ONE_RECORDING = {"points", "landmarks"}  # settings under [mouth] that a model does not keep

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Model:
    """A trained recogniser, with what it was trained on. `train` makes one.

    Attributes
    ----------
    recogniser : Recogniser
        What reads the lips.
    preset : str
        ``"best"`` or ``"lucey"``.
    vocabulary : Vocabulary
        The words that it learned, and their other spellings.
    mouth : MouthSettings
        The crop that it reads.
    n_tokens : int
        How many tokens of those words it learned from.
    synthetic : bool
        Whether the talker was drawn rather than filmed.
    needs_window : bool
        Whether it learned from fixed windows alone, and so cannot read a mouth that was found
        automatically.
    windows : mapping of str to Place
        The windows that single recordings had, by the checksum of the file.
    throat_recogniser : Recogniser, optional
        What reads the mouth and throat together, as ``cut_frames(clip, region="throat")`` gives
        them. `transcribe` prefers it for the talkers that it knows.
    """

    recogniser: Recogniser
    preset: str
    vocabulary: Vocabulary
    mouth: MouthSettings
    n_tokens: int
    synthetic: bool
    needs_window: bool = False
    windows: Mapping[str, Place] = field(default_factory=dict)
    throat_recogniser: Recogniser | None = None

    def __repr__(self) -> str:
        talker = " of a synthetic talker" if self.synthetic else ""
        n_words = len(self.vocabulary.words)
        return f"<Model: {self.preset}, {n_words} words, from {self.n_tokens} tokens{talker}>"

    def __str__(self) -> str:
        words = self.vocabulary.words
        talker = " of a synthetic talker" if self.synthetic else ""
        region = ", which reads the throat too" if self.throat_recogniser else ""
        return (
            f"A {self.preset} model of {len(words)} words, from {self.n_tokens} tokens"
            f"{talker}{region}: {' '.join(words)}"
        )

    def save(self, path: StrPath) -> None:
        """Store the model as a versioned archive of arrays, whose ``header.json`` describes it.

        Parameters
        ----------
        path : str or path
            The file to write.
        """
        facts = {
            "preset": self.preset,
            "vocabulary": self.vocabulary.model_dump(),
            "mouth": self.mouth.model_dump(exclude=_OF_ONE_RECORDING),
            "n_tokens": self.n_tokens,
            "synthetic": self.synthetic,
            "needs_window": self.needs_window,
            "windows": {file: place.window for file, place in self.windows.items()},
        }
        arrays = storage.to_arrays(self.recogniser, self.throat_recogniser)
        files.save_arrays(path, _KIND, _VERSION, arrays, facts)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` stored. Nothing in the file is run.

        Parameters
        ----------
        path : str or path
            The file.

        Returns
        -------
        Model
        """
        if not as_path("path", path).is_file():
            raise InputError(f"There is no model file {path}. Make one with `eigenlips train`.")
        arrays, facts = files.load_arrays(path, _KIND, _VERSION)
        try:
            recogniser, throat_recogniser = storage.from_arrays(arrays)
            return cls(
                recogniser,
                str(facts["preset"]),
                Vocabulary.model_validate(facts["vocabulary"]),
                MouthSettings.model_validate(facts["mouth"]),
                int(facts["n_tokens"]),
                bool(facts["synthetic"]),
                bool(facts.get("needs_window")),
                {file: Place(window=w) for file, w in dict(facts.get("windows", {})).items()},
                throat_recogniser,
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole model. Train it again.") from error


def train(
    recordings: StrPath,
    *,
    preset: Preset = "best",
    words: WordsOption = None,
    mouth_only: bool = False,
) -> Model:
    """Train a recogniser on labelled recordings.

    Parameters
    ----------
    recordings : Study, str or path
        A labelled video, a folder of them, or a study, which brings its own crop.
    preset : {"best", "lucey"}
        The more accurate system, or the paper's.
    words : str or sequence of str, optional
        ``"digits"``, ``"all"`` or a list. By default, a study's vocabulary or else the digits.
    mouth_only : bool
        Whether ``"best"`` is kept from learning the chin and throat too, where they are in view.

    Returns
    -------
    Model
        Call its ``save`` to keep it.

    Examples
    --------
    >>> model = train("demo")
    >>> model
    <Model: best, 10 words, from ... tokens of a synthetic talker>
    >>> model.save("demo.model")
    """
    study = study_at(recordings)
    vocabulary = choose_vocabulary(words, study)
    with open_recordings(recordings, vocabulary=vocabulary) as corpus:
        clips = usable_clips(corpus)
        check_one_kind(clips, recordings)
        wanted = None if words == "all" else vocabulary.words
        tokens = learnable_tokens(clips, wanted, source=Path(recordings))
        learned = tuple(sorted({token.word.text for token in tokens}))
        crop = _lasting_crop(study.settings.mouth if study else MouthSettings(), clips)
        windows = _own_windows(clips, crop)
        recogniser = Recogniser.fit(training_takes(clips, tokens, preset), preset, words=learned)
        throat_recogniser = None
        if preset == "best" and not mouth_only and have_throats(clips):
            with with_throats(clips) as views:
                takes = training_takes(views, tokens, preset)
                throat_recogniser = Recogniser.fit(takes, preset, words=learned)
    aliases = {alias: word for alias, word in vocabulary.aliases.items() if word in learned}
    return Model(
        recogniser,
        preset,
        Vocabulary(words=learned, aliases=aliases),
        crop,
        n_tokens=len(tokens),
        synthetic=clips[0].synthetic,
        needs_window=all(clip.mouth.window for clip in clips),
        windows=windows,
        throat_recogniser=throat_recogniser,
    )


def _lasting_crop(mouth: MouthSettings, clips: Sequence[Clip]) -> MouthSettings:
    """Keep what describes a camera's set-up, and drop what describes one recording.

    A window is a talker's if it is under a pattern such as ``anna/*``, or if all of their clips
    have it. One under a plain name is not, since a new recording may have the same name.
    """
    places = {
        name: Place(window=place.window)
        for name, place in (mouth.recordings or {}).items()
        if any(wildcard in name for wildcard in "*?[")
    }
    crop = mouth.model_dump(exclude={*_OF_ONE_RECORDING, "recordings", "drop"})
    by_pattern = MouthSettings(**crop, recordings=places or None)
    for talker in sorted({clip.talker for clip in clips}):
        own = [clip for clip in clips if clip.talker == talker]
        window, *others = {clip.mouth.window for clip in own}
        if window and not others and any(by_pattern.of(c.name).window != window for c in own):
            if talker:
                places[f"{glob.escape(talker)}/*"] = Place(window=window)
            elif len(own) == len(clips):
                crop, places = crop | {"window": window, "face": None}, {}
    return MouthSettings(**crop, recordings=places or None)


def _own_windows(clips: Sequence[Clip], crop: MouthSettings) -> dict[str, Place]:
    """Return, by the file's checksum, each window that a model's `crop` would not give."""
    return {
        recording_checksum(clip.source, {}): Place(window=clip.mouth.window)
        for clip in clips
        if clip.mouth.window and clip.mouth.window != crop.of(clip.name).window
    }


def usable_clips(corpus: Corpus) -> list[Clip]:
    """Return the clips, and say which recordings were left out and why."""
    for recording in corpus.left_out:
        log.warning("Left out: %s", recording.reason)
    return corpus.clips
