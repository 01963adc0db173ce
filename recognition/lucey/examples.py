"""The tokens that Lucey's system is evaluated on, with their images and contours."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eigenlips.corpus.clips import PAUSE, Clip, Token, find_copies, find_utterances
from eigenlips.corpus.labels.spelling import UNWANTED
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats32
from eigenlips.recognition.lucey import paper
from eigenlips.recognition.lucey.features import normalise_images
from eigenlips.recognition.settings import Preset
from eigenlips.recognition.tracking.clips import track_clips
from eigenlips.recognition.tracking.gaps import is_tracked
from eigenlips.storage.files import StrPath


@dataclass(frozen=True, eq=False)
class Example:
    """One labelled token, with all that Lucey's system takes from it. Nothing in it is fitted.

    Attributes
    ----------
    word : str
        What was said.
    utterance : str
        The name of the utterance that holds it.
    talker : str
        Who said it.
    images : ndarray, shape (n_frames, 24, 32)
        The word's own frames, each with the mean 0 and the variance 1.
    contours : ndarray, shape (n_frames, n_points, 2)
        The outer lip, with NaN where the tracker failed, which is not everywhere.
    """

    word: str
    utterance: str
    talker: str
    images: Floats32
    contours: NDArray[np.floating]

    def __repr__(self) -> str:
        return f"<Example: {self.word!r} in {self.utterance}>"

    @property
    def utterances(self) -> frozenset[str]:
        """Its one utterance, as folds ask for it."""
        return frozenset([self.utterance])


def gather_examples(
    clips: Sequence[Clip],
    words: Collection[str] | None,
    *,
    tracker: Preset,
    store: StrPath,
    source: StrPath,
    notes: list[str],
) -> dict[Example, Token]:
    """Track the lips in the tokens of some words, and keep those that can be tested.

    Parameters
    ----------
    clips : sequence of Clip
        Labelled recordings.
    words : collection of str or None
        The words to tell apart, or None for all.
    tracker : {"best", "lucey"}
        The lip tracker.
    store : str or path
        The folder in which contours are kept.
    source : str or path
        Where the clips came from, for messages.
    notes : list of str
        A sentence is added for whatever is left out.

    Returns
    -------
    dict of Example to Token
    """
    tokens = _usable_tokens(clips, words, source, notes)
    spoken_in = dict.fromkeys(token.clip for token in tokens)
    contours = track_clips(spoken_in, store, tokens=tokens, preset=tracker)
    examples = {}
    for token in tokens:
        lips = contours[token.clip.name][token.span].copy()
        if is_tracked(lips).any():
            images = normalise_images([token.frames])
            example = Example(token.word.text, token.utterance, token.clip.talker, images, lips)
            examples[example] = token
    if lost := len(tokens) - len(examples):
        notes.append(f"Left out {lost} token(s), from every row, where no lips were tracked.")

    repeated = repeated_words(examples)
    if len(repeated) < 2:
        raise InputError(
            f"{source} has {len(examples)} usable token(s), and fewer than two words come in two "
            "utterances or more: one to train on and one to test. (Words less than "
            f"{PAUSE:g} s apart are one utterance.) Give more recordings; the paper has "
            f"{paper.N_TOKENS} of each word. " + " ".join(notes[-3:])
        )
    if once := {example.word for example in examples} - repeated:
        notes.append(f"Left out, as said in one utterance only: {' '.join(sorted(once))}.")
    return {example: token for example, token in examples.items() if example.word in repeated}


def repeated_words(examples: Iterable[Example]) -> set[str]:
    """Return the words that can be both trained and tested: those of two utterances or more."""
    said = {(example.word, example.utterance) for example in examples}
    n_utterances = Counter(word for word, _ in said)
    return {word for word, count in n_utterances.items() if count > 1}


def _usable_tokens(
    clips: Sequence[Clip], words: Collection[str] | None, source: StrPath, notes: list[str]
) -> list[Token]:
    labelled = {word.text for clip in clips for word in clip.words} - {UNWANTED}
    wanted = labelled if words is None else set(words)
    if len(wanted & labelled) < 2:
        raise InputError(
            f"{source} has labels for fewer than two of the words to be told apart. Its labels "
            f"hold: {' '.join(sorted(labelled)[:60]) or 'nothing'}. Choose words with --words."
        )
    if wanted - labelled:
        notes.append(f"Not in any label: {' '.join(sorted(wanted - labelled))}.")
    if copies := find_copies(clips):
        notes.append(f"Left out {len(copies)} recording(s) that repeat another.")
    utterances = find_utterances(clips)
    tokens = [token for utterance in utterances for token in utterance.tokens(wanted)]
    n_labelled = sum(word.text in wanted for utterance in utterances for word in utterance.words)
    if lost := n_labelled - len(tokens):
        notes.append(f"Left out {lost} token(s) with a damaged frame or no mouth.")
    return tokens
