"""The eight feature sets of Lucey's Table 1, each fitted and tested in every fold."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenlips.coding.fitting import fit_eigenlips
from eigenlips.parallel import each
from eigenlips.recognition.hmm.baum_welch import fit_word_models
from eigenlips.recognition.hmm.sequences import add_deltas, spans
from eigenlips.recognition.lucey.direct import DirectEstimator
from eigenlips.recognition.lucey.eigencontours import (
    bridge_gaps,
    centre_contours,
    fit_eigencontours,
    is_tracked,
)
from eigenlips.recognition.lucey.mixture import Array
from eigenlips.recognition.lucey.protocols import Fold


class Row(NamedTuple):
    """A feature set: so many eigenlips, and so many eigencontours."""

    name: str
    n_area: int
    n_contour: int
    n_mixtures: int
    """Of the mapping that estimates the eigencontours. With 0 they are the tracker's."""
    printed: float
    """The accuracy in the paper."""


ROWS = (
    Row("area (10)", 10, 0, 0, 0.953),
    Row("area (20)", 20, 0, 0, 0.955),
    Row("contour", 0, 6, 0, 0.972),
    Row("area and contour", 10, 6, 0, 0.976),
    Row("direct estimation (1 mixture)", 10, 6, 1, 0.9789),
    Row("direct estimation (2 mixtures)", 10, 6, 2, 0.989),
    Row("direct estimation (4 mixtures)", 10, 6, 4, 0.9789),
    Row("direct estimation (8 mixtures)", 10, 6, 8, 0.9634),
)


def cross_validate(
    folds: Sequence[Fold], rows: Sequence[Row] = ROWS, *, title: str | None = None
) -> pd.DataFrame:
    """Answer each fold's test tokens with each row's features.

    Returns ``features, dimensions, fold, talker, item, token, target, response``, where `token`
    numbers the test tokens, and so pairs the rows' answers.
    """
    answers = each(partial(_answer, rows), folds, title=title, threads=True)
    tokens = pd.DataFrame(
        [
            (number, example.talker, example.utterance, example.word)
            for number, fold in enumerate(folds, start=1)
            for example in fold.test
        ],
        columns=["fold", "talker", "item", "target"],
    ).reset_index(names="token")
    return pd.concat(
        [
            tokens.assign(
                features=row.name,
                dimensions=min(answer[number][0] for answer in answers),
                response=[word for answer in answers for word in answer[number][1]],
            )
            for number, row in enumerate(rows)
        ],
        ignore_index=True,
    )


def fold_features(fold: Fold, rows: Sequence[Row]) -> list[Array]:
    """Return each row's static features for the training frames, followed by the test frames.

    Both PCAs and the mappings are fitted to the training frames alone.
    """
    examples = fold.train + fold.test
    images = np.concatenate([example.images for example in examples])
    contours = np.concatenate([example.contours for example in examples])
    n_train = sum(len(example.images) for example in fold.train)
    taught = np.flatnonzero(is_tracked(contours[:n_train]))

    n_area = max(1, *(row.n_area for row in rows))
    area = fit_eigenlips([images[:n_train]], n_area, at_most=True).encode(images)
    modes = fit_eigencontours(contours[:n_train], max(1, *(row.n_contour for row in rows)))
    if not is_tracked(contours).all():
        contours = np.concatenate([bridge_gaps(example.contours) for example in examples])
    shapes = modes.encode(centre_contours(contours))

    features = []
    for row in rows:
        x, y = area[:, : row.n_area], shapes[:, : row.n_contour]
        if row.n_mixtures:
            y = DirectEstimator(row.n_mixtures).fit(x[taught], y[taught]).predict(x)
        features.append(np.hstack([x, y]))
    return features


def _answer(rows: Sequence[Row], fold: Fold) -> list[tuple[int, list[str]]]:
    """Return each row's number of static features, and its word for each test token."""
    tokens = spans([len(example.images) for example in fold.train + fold.test]).tolist()
    said = [example.word for example in fold.train]
    static = fold_features(fold, rows)
    joined = np.hstack(static)  # every row's deltas in one pass over the tokens
    deltas = np.concatenate([add_deltas(joined[start:stop]) for start, stop in tokens])
    answers = []
    for columns in spans([features.shape[1] for features in static]):
        features = np.hstack([half[:, slice(*columns)] for half in np.hsplit(deltas, 2)])
        sequences = [features[start:stop] for start, stop in tokens]
        models = fit_word_models(sequences[: len(said)], said, n_states=5, n_mixtures=2)
        best = models.log_likelihoods(sequences[len(said) :]).argmax(axis=1)
        answers.append((features.shape[1] // 2, [models.words[number] for number in best]))
    return answers
