"""The response set, as a trial table holds it, and what guessing gets right."""

import math

import numpy as np
import pandas as pd

from eigenlips.analysis.trials.cells import categorize, holds, present, respell
from eigenlips.analysis.trials.options import RowError, describe_row
from eigenlips.analysis.trials.scoring import pair_words
from eigenlips.arrays import Floats
from eigenlips.response_sets import ResponseSet
from eigenlips.tables import column_name, parse_number
from eigenlips.vocabulary import Vocabulary

_CLOSED = 0.9  # of the words answered: a closed set that is typed still has slips


def response_columns(answers: ResponseSet) -> dict[str, str]:
    """Return the cells of ``n_choices`` and, if there are slots, of ``slots``.

    Examples
    --------
    >>> response_columns(ResponseSet((("blue", "red"), ("a", "b", "c")), ("colour", "letter")))
    {'n_choices': '2 3', 'slots': 'colour letter'}
    """
    sizes = [str(len(words)) for words in answers.choices]
    if len(set(sizes)) == 1:
        sizes = sizes[:1]
    columns = {"n_choices": "inf" if answers.open else " ".join(sizes)}
    if answers.slots:
        columns["slots"] = " ".join(map(column_name, answers.slots))
    return columns


def with_response_set(table: pd.DataFrame, vocabulary: Vocabulary) -> pd.DataFrame:
    """Fill in ``n_choices`` from the other rows, or else from the vocabulary or the words."""
    if "n_choices" in table:
        cells = pd.Series(categorize(table["n_choices"]), table.index)
        if (bad := holds(cells, lambda text: not all(n >= 1 for n in _sizes(text)))).any():
            raise RowError(
                f"{describe_row(table, bad)} has {cells[bad].iloc[0]!r} for n_choices. Write how "
                "many answers there were to choose from, or inf for an open set."
            )
        if len(given := [text for text in present(cells) if text]) > 0:
            return table.assign(n_choices=respell(cells, lambda text: text or given[0]))
    if present(table["target"]) == [""]:
        return table
    return table.assign(**response_columns(_response_set(table, vocabulary)))


def word_chances(table: pd.DataFrame, n_positions: int) -> Floats:
    """Return the chance of guessing each word, shape (n_trials, n_positions). 0 if not known."""
    if "n_choices" not in table:
        return np.zeros((len(table), n_positions))
    cells = categorize(table["n_choices"])
    sizes = [np.resize(_sizes(text) or math.inf, n_positions) for text in cells.categories]
    return np.asarray(1 / np.array(sizes)[cells.codes])


def _sizes(text: str) -> list[float]:
    return [parse_number(size) for size in text.split()]


def _response_set(table: pd.DataFrame, vocabulary: Vocabulary) -> ResponseSet:
    """Return the vocabulary's set if the targets are from it, and otherwise the targets' own."""
    said, heard, words = pair_words(table, "position")
    by_position = [tuple(words[n] for n in np.unique(column) if n) for column in said.T]
    everywhere = tuple({word for choices in by_position for word in choices})
    answers = vocabulary.response_set(len(by_position))
    if len(answers) == len(by_position) and set(everywhere) <= set(vocabulary.words):
        return answers
    is_open = bool(heard.any() and np.isin(heard[heard > 0], said).mean() < _CLOSED)
    if sum(map(len, by_position)) == len(everywhere):  # no word is at two positions
        return ResponseSet(tuple(by_position), open=is_open)
    return ResponseSet((everywhere,), open=is_open)
