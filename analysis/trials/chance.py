"""The response set, as a trial table holds it, and what guessing gets right."""

import math

import numpy as np

from eigenlips.analysis.trials.rows import Rows
from eigenlips.analysis.trials.scoring import pair_words
from eigenlips.numerics.arrays import Floats
from eigenlips.response_sets import ResponseSet
from eigenlips.storage.tables import column_name, parse_number
from eigenlips.vocabulary import Vocabulary

_CLOSED = 0.9  # of the words answered: a closed set that is typed still has slips


def add_response_set(rows: Rows, vocabulary: Vocabulary) -> None:
    """Fill in ``n_choices`` from the other rows, or else from the vocabulary or the words."""
    cells = rows["n_choices"]
    if (bad := cells.holds(lambda text: not all(n >= 1 for n in _sizes(text)))).any():
        raise rows.error(
            bad,
            f"has {cells.first(bad)!r} for n_choices. Write how many answers there were to choose "
            "from, or inf for an open set.",
        )
    if cells.texts != [""]:
        rows["n_choices"] = cells.map(lambda text: text or cells.texts[-1])
    elif rows["target"].texts != [""]:
        set_response_set(rows, _response_set(rows, vocabulary))


def set_response_set(rows: Rows, answers: ResponseSet) -> None:
    """Write ``n_choices``, as in ``4 25 10``, and the names of any ``slots`` in every row."""
    sizes = [str(len(words)) for words in answers.choices]
    counts = sizes[0] if len(set(sizes)) == 1 else " ".join(sizes)
    rows.fill("n_choices", "inf" if answers.open else counts)
    if answers.slots:
        rows.fill("slots", " ".join(map(column_name, answers.slots)))


def word_chances(rows: Rows, n_positions: int) -> Floats:
    """Return the chance of guessing the word at each position, which is 0 if it is not known.

    There is a row for each different text of ``n_choices``.
    """
    sizes = [np.resize(_sizes(text) or math.inf, n_positions) for text in rows["n_choices"].texts]
    return np.asarray(1 / np.array(sizes))


def _sizes(text: str) -> list[float]:
    return [parse_number(size) for size in text.split()]


def _response_set(rows: Rows, vocabulary: Vocabulary) -> ResponseSet:
    """Return the vocabulary's set if the targets are from it, and otherwise the targets' own."""
    targets = [target.split() for target in rows["target"].texts]
    length = max(map(len, targets))
    by_position = [tuple({words[n] for words in targets if n < len(words)}) for n in range(length)]
    everywhere = tuple({word for words in by_position for word in words})
    answers = vocabulary.response_set(length)
    if len(answers) == length and set(everywhere) <= set(vocabulary.words):
        return answers
    said, heard, _ = pair_words(rows, "position")
    is_open = bool(heard.any() and np.isin(heard[heard > 0], said).mean() < _CLOSED)
    if sum(map(len, by_position)) == len(everywhere):  # no word is at two positions
        return ResponseSet(tuple(by_position), open=is_open)
    return ResponseSet((everywhere,), open=is_open)
