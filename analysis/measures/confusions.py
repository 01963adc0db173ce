"""What each word is taken for."""

import math
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import ALL, Scores
from eigenlips.numerics.arrays import Floats, Integers
from eigenlips.vocabulary import Vocabulary

MAX_VOCABULARY = 100
OTHER, NONE = "(other word)", "(no answer)"


class SpokenWords(NamedTuple):
    """Words that were put to an observer, with the answers. Each field has shape (n_words,).

    Attributes
    ----------
    subject, item, condition : ndarray of int
        Their codes.
    position : ndarray of int
        In the item, from 1.
    row, column : ndarray of int
        The places of the target and the response in the confusion matrix.
    """

    subject: Integers
    item: Integers
    condition: Integers
    position: Integers
    row: Integers
    column: Integers

    def take(self, chosen: ArrayLike) -> Self:
        """Return the words at some places, or under a mask."""
        return type(self)(*(field[np.asarray(chosen)] for field in self))


class Confusions:
    """Every spoken word of a study, with the cell of the confusion matrix that it falls in.

    Parameters
    ----------
    scores : Scores
        Scored by position, so that each answer belongs to one spoken word.
    vocabulary : Vocabulary
        It gives the words' order.

    Attributes
    ----------
    targets : list of str
        The matrices' rows: the words that were said.
    responses : list of str
        Their columns: the targets, the vocabulary's other words if they were answered, and then
        ``(other word)`` and ``(no answer)`` if there were any.
    words : dict of (str, str) to SpokenWords
        Those of each observer and condition. An observer with several has ``(all)`` first.
    """

    def __init__(self, scores: Scores, vocabulary: Vocabulary) -> None:
        words = scores.words
        said, answered = present(words["target"]), present(words["response"])
        self.targets = [word for word in vocabulary.words if word in said]
        self.targets += [word for word in said if word not in vocabulary.words]
        unsaid = [word for word in vocabulary.words if word in answered and word not in said]
        self.responses = self.targets + unsaid
        if set(answered) - {*self.responses, ""}:
            self.responses.append(OTHER)
        if "" in answered:
            self.responses.append(NONE)

        everything = SpokenWords(
            subject=words["subject_code"].to_numpy(),
            item=words["item_code"].to_numpy(),
            condition=words["condition"].cat.codes.to_numpy(np.int64),
            position=words["position"].to_numpy(),
            row=self._places(words["target"]),
            column=self._places(words["response"]),
        )
        conditions = words["condition"].cat.categories.tolist()
        self.words: dict[tuple[str, str], SpokenWords] = {}
        for observer in scores.observers:
            own = everything.take(words["observer"] == observer)
            if len(codes := np.unique(own.condition)) > 1:
                self.words[observer, ALL] = own
            for code in codes:
                self.words[observer, conditions[code]] = own.take(own.condition == code)

    def _places(self, words: pd.Series) -> Integers:
        places = {word: place for place, word in enumerate(self.responses)}
        other = places.get(OTHER, -1)
        by_code = [places.get(word or NONE, other) for word in words.cat.categories]
        return np.asarray(np.take(by_code, words.cat.codes))

    def overall(self, observer: str) -> str:
        """Return the condition that holds all an observer's words: ``(all)``, or its only one."""
        return next(condition for name, condition in self.words if name == observer)

    def counts(self, words: SpokenWords, unit: Integers | int = 0) -> Floats:
        """Return a matrix for each unit, such as an item.

        Parameters
        ----------
        words : SpokenWords
        unit : ndarray of int, shape (n_words,), optional
            Each word's unit, from 0. By default there is one.

        Returns
        -------
        ndarray, shape (n_units, n_targets, n_responses)
        """
        shape = int(np.max(unit, initial=-1)) + 1, len(self.targets), len(self.responses)
        place = (unit * shape[1] + words.row) * shape[2] + words.column
        return np.bincount(place, minlength=math.prod(shape)).reshape(shape).astype(float)

    def matrix(self, observer: str, condition: str | None = None) -> pd.DataFrame:
        """Return counts of targets (rows) by responses.

        Parameters
        ----------
        observer : str
        condition : str, optional
            By default, all the conditions together.

        Returns
        -------
        DataFrame
        """
        [counts] = self.counts(self.words[observer, condition or self.overall(observer)])
        return pd.DataFrame(
            counts.astype(int), pd.Index(self.targets, name="target"), self.responses
        )

    def matrices(self) -> pd.DataFrame:
        """Return all the matrices, one under another. A response's column is ``as <word>``."""
        counts = np.vstack([self.counts(words)[0] for words in self.words.values()])
        labels = [(*key, target) for key in self.words for target in self.targets]
        return pd.DataFrame(labels, columns=["observer", "condition", "target"]).join(
            pd.DataFrame(counts.astype(int), columns=self.responses).add_prefix("as ")
        )

    def commonest(self) -> pd.DataFrame:
        """Return the pairs of words that were confused either way round, commonest first."""
        is_word = np.array([word not in (OTHER, NONE) for word in self.responses])
        rows = []
        for key, words in self.words.items():
            counts = np.zeros((len(self.responses),) * 2, int)
            counts[: len(self.targets)] = self.counts(words)[0]
            errors = counts.sum() - np.trace(counts)
            either_way = np.triu(counts + counts.T, 1) * is_word
            pairs = np.argwhere(either_way)
            for a, b in pairs[np.argsort(-either_way[either_way > 0], kind="stable")].tolist():
                names, count = (self.responses[a], self.responses[b]), either_way[a, b]
                rows.append((*key, *names, count, counts[a, b], counts[b, a], count / errors))
        columns = ["a", "b", "count", "a_as_b", "b_as_a", "share_of_errors"]
        return pd.DataFrame(rows, columns=["observer", "condition", *columns])
