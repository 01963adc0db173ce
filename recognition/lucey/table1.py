"""The eight feature sets of Lucey's Table 1, each fitted and tested in every fold."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.numerics.arrays import Floats, Floats32
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.sequences import add_deltas, end_to_end
from eigenlips.recognition.lucey import paper
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.features import Bases, estimate, fit_mapping
from eigenlips.recognition.lucey.paper import FeatureSet
from eigenlips.recognition.observers.holdout import Choices, Fold, Question, hold_out
from eigenlips.recognition.tracking.gaps import bridge_gaps, is_tracked


class Unlabelled(NamedTuple):
    """A test token, as the observer is given it.

    Attributes
    ----------
    images, contours : ndarray
        As in `Example`.
    """

    images: Floats32
    contours: NDArray[np.floating]


class Table1Observer:
    """Names each token once for each feature set. The sets share their two PCAs.

    Parameters
    ----------
    rows : sequence of FeatureSet
        The feature sets.
    """

    def __init__(self, rows: Sequence[FeatureSet]) -> None:
        self.rows = rows

    def fit(self, examples: Sequence[Example]) -> None:
        """Fit the PCAs, and each row's mapping and HMMs."""
        images = np.concatenate([example.images for example in examples])
        contours = np.concatenate([example.contours for example in examples])
        n_area = max(1, *(row.n_area for row in self.rows))
        n_contour = max(1, *(row.n_contour for row in self.rows))
        self.bases_ = Bases.fit(images, contours, n_area, n_contour)

        area, shape = self.bases_.area(images), self.bases_.shape(contours)
        self.mappings_ = {
            row: fit_mapping(area[:, : row.n_area], shape[:, : row.n_contour], row.n_mixtures)
            for row in self.rows
            if row.n_mixtures
        }
        words = [example.word for example in examples]
        self.models_ = [
            fit_word_models(sequences, words, n_states=paper.N_STATES, n_mixtures=paper.N_MIXTURES)
            for sequences in self._features(area, [example.contours for example in examples])
        ]

    def respond_all(
        self, stimuli: Sequence[Unlabelled], choices: Choices
    ) -> list[tuple[tuple[str, int], ...]]:
        """Return, for each token and then each row, the word and the number of static features."""
        area = self.bases_.area(np.concatenate([token.images for token in stimuli]))
        features = self._features(area, [token.contours for token in stimuli])
        by_row = []
        for models, sequences in zip(self.models_, features, strict=True):
            allowed = [word in choices[0] for word in models.words]
            scores = np.where(allowed, models.log_likelihoods(sequences), -np.inf)
            n_static = sequences[0].shape[1] // 2
            by_row.append([(models.words[best], n_static) for best in scores.argmax(axis=1)])
        return list(zip(*by_row, strict=True))

    def _features(self, area: Floats, contours: list[NDArray[np.floating]]) -> list[list[Floats]]:
        """Return, for each row and then each token, its static features and their deltas."""
        joined = np.concatenate(contours)
        if not is_tracked(joined).all():
            joined = np.concatenate([bridge_gaps(own) for own in contours])
        shape = self.bases_.shape(joined)

        statics = []
        for row in self.rows:
            x = area[:, : row.n_area]
            y = estimate(self.mappings_[row], x) if row.n_mixtures else shape[:, : row.n_contour]
            statics.append(np.hstack([x, y]))

        # Deltas are taken a token at a time, so all the rows go through that loop side by side.
        tokens = end_to_end([len(own) for own in contours]).tolist()
        side_by_side = np.hstack(statics)
        both = np.concatenate([add_deltas(side_by_side[start:stop]) for start, stop in tokens])
        _, deltas = np.hsplit(both, 2)
        deltas_by_row = np.hsplit(deltas, np.cumsum([static.shape[1] for static in statics[:-1]]))
        by_row = [np.hstack(halves) for halves in zip(statics, deltas_by_row, strict=True)]
        return [[features[start:stop] for start, stop in tokens] for features in by_row]


def answer_folds(
    folds: Sequence[Fold[Example, Example]],
    rows: Sequence[FeatureSet] = paper.TABLE1,
    *,
    title: str | None = None,
) -> pd.DataFrame:
    """Answer each fold's test tokens with each feature set.

    Parameters
    ----------
    folds : sequence of Fold
        Of labelled examples. The test tokens' labels are kept from the observer.
    rows : sequence of FeatureSet
        By default, the paper's eight.
    title : str, optional
        For a progress bar.

    Returns
    -------
    DataFrame
        ``token, fold, talker, item, target, features, dimensions, response``, where ``token``
        numbers the test tokens, and so pairs the sets' answers.
    """
    asked = [
        Fold(train, [Question(Unlabelled(e.images, e.contours), e.utterances) for e in test])
        for train, test in folds
    ]
    words = {example.word for fold in folds for example in fold.train}
    observers = {"table1": partial(Table1Observer, rows)}
    answers = hold_out(observers, asked, [words], title=title)["table1"].values()

    tokens = pd.DataFrame(
        [
            (number, example.talker, example.utterance, example.word)
            for number, fold in enumerate(folds, start=1)
            for example in fold.test
        ],
        columns=["fold", "talker", "item", "target"],
    ).reset_index(names="token")
    tables = []
    for number, row in enumerate(rows):
        responses, dimensions = zip(*(answer[number] for answer in answers), strict=True)
        tables.append(
            tokens.assign(features=row.name, dimensions=min(dimensions), response=responses)
        )
    return pd.concat(tables, ignore_index=True)
