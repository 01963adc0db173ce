"""What simulated observers perceive: a linear read-out of each word's pictures.

They know the talker's words from uncoded, unblurred examples of each kind of picture, so what a
coder throws away weakens their evidence. They are for piloting, and unlike machines they are told
where each word is.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips import parallel
from eigenlips.coding.images import block_average
from eigenlips.conditions import Condition
from eigenlips.corpus.clips import Token
from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.seeds import stream
from eigenlips.recognition.lipreader.takes import grey_take
from eigenlips.recognition.observers.holdout import Choices, Question, hold_out, make_fold
from eigenlips.response_sets import all_words
from eigenlips.stimuli.rendering import Renderer
from eigenlips.stimuli.videos import Stimulus

_ACUITY = (32, 24)
_MOMENTS = 5  # evenly spaced through a word
_RIDGE = 0.1  # as a share of a glimpse's mean energy
_MOST_KNOWN = 1000  # tokens
_FOLDS = 5
_BATCHES = 32


class KnownWord(NamedTuple):
    """A token that an observer remembers.

    Attributes
    ----------
    word : str
        What was said.
    glimpse : ndarray, shape (n_values,)
        What it looked like.
    utterances : frozenset of str
        The name of the utterance that held it.
    """

    word: str
    glimpse: Floats
    utterances: frozenset[str]


class LinearReadout:
    """An observer whose answer is evidence for each word: the ridge regression on its glimpses."""

    def fit(self, examples: Sequence[KnownWord]) -> None:
        """Remember the examples. There are fewer of them than values, so this is the dual form."""
        glimpses = np.array([example.glimpse for example in examples])
        self.words_ = np.array([example.word for example in examples])
        self.mean_ = glimpses.mean(axis=0)
        self.known_ = glimpses - self.mean_
        self.gram_ = self.known_ @ self.known_.T
        self.gram_[np.diag_indices(len(examples))] += _RIDGE * self.gram_.diagonal().mean() + 1e-9

    def respond_all(self, stimuli: Sequence[Floats], choices: Choices) -> list[Floats]:
        """Weigh the evidence for every word, at each position.

        Parameters
        ----------
        stimuli : sequence of ndarray, each of shape (n_positions, n_values)
            The glimpse of each word.
        choices : sequence of collections of str
            The words that are allowed at each position.

        Returns
        -------
        list of ndarray, each of shape (n_positions, n_words)
            About 1 higher for a clear word than for the rest. The words are those of all the
            `choices`, in the order in which they first come.
        """
        vocabulary = all_words(choices)
        targets = (self.words_[:, None] == np.array(vocabulary)) - 1 / len(vocabulary)
        likeness = (np.vstack(stimuli) - self.mean_) @ self.known_.T
        evidence = likeness @ np.linalg.solve(self.gram_, targets)
        return np.split(evidence, np.cumsum([len(stimulus) for stimulus in stimuli[:-1]]))


def glimpse(frames: NDArray[np.uint8]) -> Floats:
    """Return what is taken in from one word: a few coarse images, evenly spaced, as one vector.

    Parameters
    ----------
    frames : ndarray, shape (n_frames, height, width)
        The word's own frames.

    Returns
    -------
    ndarray, shape (n_values,)
    """
    seen = block_average(frames, _ACUITY).reshape(len(frames), -1)
    moments = np.linspace(0, len(frames) - 1, _MOMENTS)
    weights = np.clip(1 - np.abs(moments[:, None] - np.arange(len(frames))), 0, None)
    return np.asarray(weights @ seen, np.float64).ravel()


def weigh_stimuli(
    manifest: pd.DataFrame,
    conditions: Mapping[str, Condition],
    read: Callable[[str], Stimulus],
    tokens: Sequence[Token],
    renderer: Renderer,
    words: Sequence[str],
    *,
    seed: int,
) -> dict[str, Floats]:
    """Weigh each stimulus's picture against examples that come from other utterances than its own.

    Parameters
    ----------
    manifest : DataFrame
        As `read_manifest` gives it.
    conditions : mapping of str to Condition
        By their names in the manifest.
    read : callable
        Gives the `Stimulus` of a ``stim_file``.
    tokens : sequence of Token
        The talker's tokens of the `words`. A random thousand of them are remembered.
    renderer : Renderer
        Shows them.
    words : sequence of str
        The vocabulary.
    seed : int
        The study's.

    Returns
    -------
    dict of str to ndarray
        For each ``stim_file``, the (n_positions, n_words) evidence. With no picture it is zero.
    """
    remembered = stream(seed, "simulated memory").permutation(len(tokens))[:_MOST_KNOWN]
    rows = manifest.assign(
        look=[conditions[name].but(snr=None).name for name in manifest["condition"]],
        familiar=[_familiar(conditions[name]).name for name in manifest["condition"]],
        fold=pd.factorize(manifest["item"])[0] % _FOLDS,
    )
    evidence: dict[tuple[str, str], Floats] = {}
    for _, alike in rows.drop_duplicates(["look", "item"]).groupby("familiar"):
        familiar = _familiar(conditions[alike["condition"].iloc[0]])
        if familiar.picture == "none":
            for row in alike.itertuples():
                evidence[row.look, row.item] = np.zeros((len(row.target.split()), len(words)))
            continue
        examples = _remember_all([tokens[number] for number in remembered], renderer, familiar)
        key_of, folds = {}, []
        for _, held_out in alike.groupby("fold"):
            test = []
            for row in held_out.itertuples():
                frames = np.asarray(grey_take(read(row.stim_file)).frames)
                seen = [glimpse(frames[start:stop]) for start, stop in json.loads(row.word_frames)]
                test.append(Question(np.array(seen), frozenset(json.loads(row.utterances))))
                key_of[test[-1]] = (row.look, row.item)
            folds.append(make_fold(examples, test))
        [answers] = hold_out({"simulated": LinearReadout}, folds, [words]).values()
        for question, own in answers.items():
            evidence[key_of[question]] = own
    return {row.stim_file: evidence[row.look, row.item] for row in rows.itertuples()}


def _familiar(condition: Condition) -> Condition:
    """Return the kind of picture that a condition degrades, which is what an observer knows."""
    picture = "original" if condition.picture in ("pca", "still") else condition.picture
    return Condition.of(picture=picture, region=condition.region)


def _remember_all(
    tokens: Sequence[Token], renderer: Renderer, condition: Condition
) -> list[KnownWord]:
    """Share the tokens among the workers by their clips, which may need tracking or cutting."""
    numbers = pd.factorize(pd.Series([token.clip.name for token in tokens]))[0] % _BATCHES
    batches = defaultdict(list)
    for number, token in zip(numbers, tokens, strict=True):
        batches[number].append(token)
    work = partial(_remember, renderer, condition)
    done = parallel.each(work, batches.values(), title="Showing examples", threads=True)
    known = dict(zip(chain(*batches.values()), chain(*done), strict=True))
    return [known[token] for token in tokens]


def _remember(renderer: Renderer, condition: Condition, tokens: Sequence[Token]) -> list[KnownWord]:
    known = []
    for token in tokens:
        shown = renderer.render([token], condition)
        seen = glimpse(np.asarray(grey_take(shown).frames)[shown.word_frames[0]])
        known.append(KnownWord(token.word.text, seen, frozenset([token.utterance])))
    return known
