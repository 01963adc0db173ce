"""The information that responses transmit about each feature (Miller & Nicely 1955)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import xlogy

from eigenlips.analysis.inference.estimates import corrected, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.measures.confusions import Confusions, SpokenWords
from eigenlips.analysis.measures.consonants import Features, consonant_features
from eigenlips.analysis.measures.information import better_than_guessing
from eigenlips.errors import InputError
from eigenlips.numerics.arrays import Floats
from eigenlips.vocabulary import Vocabulary

_COLUMNS = (
    *("observer", "condition", "feature", "proportion", "ci_low", "ci_high"),
    *("bits", "uncorrected_bits", "available_bits", "words", "p"),
)


def choose_features(
    given: Mapping[str, Mapping[str, Sequence[str]]], confusions: Confusions, vocabulary: Vocabulary
) -> Features:
    """Return the user's features, or else those of the words' consonants, if that is what they are.

    Parameters
    ----------
    given : mapping
        For each feature, the words of each class.
    confusions : Confusions
    vocabulary : Vocabulary

    Returns
    -------
    dict
        The class of each word, for each feature in which the targets differ.
    """
    targets = confusions.targets
    features = {name: _classes(name, given[name], targets, vocabulary) for name in given}
    if not given:
        answered = [word for word in confusions.responses if not word.startswith("(")]
        features = consonant_features(answered) or consonant_features(targets)
    return {
        name: classes
        for name, classes in features.items()
        if len({classes[word] for word in targets}) > 1
    }


def feature_information(
    confusions: Confusions, features: Features, blocks: Blocks, lead: str
) -> pd.DataFrame:
    """Return the information transmitted for each feature, observer and condition.

    The confusion matrix is pooled within the feature's classes, and an answer in no class is a
    response of its own. The transmitted information is that matrix's mutual information. Its bias
    in small samples is taken off by a jackknife over the answers.

    Parameters
    ----------
    confusions : Confusions
    features : dict
        From `choose_features`.
    blocks : Blocks
    lead : str
        The observer whom the findings are about.

    Returns
    -------
    DataFrame
        The table ``features``. ``proportion`` is ``bits`` of ``available_bits``, and its interval
        allows for subjects and items. The rows over all of an observer's conditions have a test:
        ``p`` is small if the class was right more often than by guessing.
    """
    rows = []
    for (observer, condition), words in confusions.words.items():
        for name, classes in features.items():
            kinds = sorted(set(classes.values()))
            codes = {word: kinds.index(kind) for word, kind in classes.items()}
            code = np.array([codes.get(word, len(kinds)) for word in confusions.responses])
            pooled = words._replace(row=code[words.row], column=code[words.column])
            p = np.nan
            if condition == confusions.overall(observer):
                p = better_than_guessing(pooled)
            rows.append((observer, condition, name, *_measure(pooled, blocks), len(words.row), p))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.assign(p_holm=corrected(table["p"], table["observer"], lead))


def _classes(
    feature: str, given: Mapping[str, Sequence[str]], targets: list[str], vocabulary: Vocabulary
) -> dict[str, str]:
    classes: dict[str, str] = {}
    for kind, words in given.items():
        for word in words:
            word = word if word in targets else vocabulary.spell(word)
            if classes.setdefault(word, kind) != kind:
                raise InputError(f"The feature {feature} has {word!r} in two classes. Choose one.")
    if missing := [word for word in targets if word not in classes]:
        raise InputError(f"The feature {feature} has no class for {missing[0]!r}. Give it one.")
    return classes


def _measure(words: SpokenWords, blocks: Blocks) -> tuple[float, ...]:
    """Return the proportion and its interval; then the bits: corrected, plain and available."""
    shape = (words.row.max() + 1, words.column.max() + 1, *blocks.shape)
    counts = np.zeros(shape)
    cells = words.row, words.column, blocks.of_subject[words.subject], blocks.of_item[words.item]
    np.add.at(counts, cells, 1)
    transmitted, entropy = _bits(leave_out(counts))
    plain, available = transmitted[0, 0], entropy[0, 0]
    if not available > 0:
        return np.nan, np.nan, np.nan, 0.0, 0.0, 0.0

    matrix, n = counts.sum(axis=(2, 3)), len(words.row)
    proportion = float(np.clip(plain / available - _bias(matrix), 0, plain / available))
    one_error = np.log2(np.e * n) / n / available  # about what it takes from a perfect score
    jackknife = Jackknife.of(ratio(transmitted, entropy), counts.sum(axis=(0, 1)))
    value, low, high = jackknife.estimate(unseen_variance=one_error**2).interval()
    low, high = np.clip(np.array([low, high]) - value + proportion, 0, 1)
    return proportion, low, high, proportion * available, plain, available


def _bias(matrix: Floats) -> float:
    """Return the jackknife's bias of the proportion, from leaving out each answer in turn."""
    rows, columns = np.nonzero(matrix)
    without = np.repeat(matrix[..., None], len(rows), axis=-1)
    without[rows, columns, np.arange(len(rows))] -= 1
    mean = np.average(ratio(*_bits(without)), weights=matrix[rows, columns])
    return float(np.nan_to_num((matrix.sum() - 1) * (mean - ratio(*_bits(matrix)))))


def _bits(counts: Floats) -> tuple[Floats, Floats]:
    """Return T(x; y) and H(x) of counts with the shape (targets, responses, ...)."""
    n = counts.sum(axis=(0, 1))

    def entropy(cells: Floats) -> Floats:
        nats = xlogy(n, n) - xlogy(cells, cells).sum(axis=0)
        return ratio(nats.round(9), n * np.log(2))

    said, heard = entropy(counts.sum(axis=1)), entropy(counts.sum(axis=0))
    return np.maximum(said + heard - entropy(counts.reshape(-1, *n.shape)), 0), said
