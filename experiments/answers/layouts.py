"""Where an answer screen's buttons lie, in shares of the window's width and height."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

_WIDTH = 0.9
_MOST_ROWS = 10
_GAP = 0.4  # between slots, in buttons


@dataclass(frozen=True)
class Button:
    """A label in a cell of the screen. One with neither a choice nor a key is a heading.

    Attributes
    ----------
    label : str
        What it says.
    x, y : float
        Its centre, right of and above the middle of the window.
    width, height : float
        Of its cell.
    choice : str or None
        What a click on it chooses.
    position : int or None
        The position of the answer that it belongs to. None if it fills whichever is due.
    key : str or None
        The key whose work it does.
    """

    label: str
    x: float
    y: float
    width: float
    height: float
    choice: str | None = None
    position: int | None = None
    key: str | None = None


def word_grid(words: Sequence[str]) -> list[Button]:
    """Lay out the words that every position shares, row by row."""
    columns = len(words) if len(words) <= 4 else math.ceil(math.sqrt(len(words)))
    rows = math.ceil(len(words) / columns)
    width, height = min(_WIDTH / columns, 0.3), min(0.52 / rows, 0.13)
    buttons = []
    for number, word in enumerate(words):
        row, column = divmod(number, columns)
        x = (column - (columns - 1) / 2) * width
        y = ((rows - 1) / 2 - row) * height - 0.06
        buttons.append(Button(word, x, y, width, height, choice=word))
    return buttons


def slot_columns(slots: Sequence[str], choices: Sequence[Sequence[str]]) -> list[Button]:
    """Lay out a column for each slot, under its name. A long one is folded into several."""
    folds = [math.ceil(len(words) / _MOST_ROWS) for words in choices]
    rows = [math.ceil(len(words) / n) for words, n in zip(choices, folds, strict=True)]
    n_widths = sum(folds) + _GAP * (len(slots) - 1)
    width, height = min(_WIDTH / n_widths, 0.25), min(0.57 / (max(rows) + 1), 0.1)
    left, top = -n_widths * width / 2, 0.22 - height / 2
    buttons = []
    for position, (slot, words) in enumerate(zip(slots, choices, strict=True)):
        span = folds[position] * width
        buttons.append(Button(slot, left + span / 2, top, span, height, position=position))
        for number, word in enumerate(words):
            column, row = divmod(number, rows[position])
            x, y = left + (column + 0.5) * width, top - (row + 1) * height
            buttons.append(Button(word, x, y, width, height, word, position))
        left += span + _GAP * width
    return buttons


def option_list(options: Sequence[str], labels: Sequence[str]) -> list[Button]:
    """Lay out the answers to a question, one below another."""
    folds = math.ceil(len(options) / _MOST_ROWS)
    rows = math.ceil(len(options) / folds)
    width, height = min(_WIDTH / folds, 0.6), min(0.54 / rows, 0.11)
    buttons = []
    for number, (option, label) in enumerate(zip(options, labels, strict=True)):
        column, row = divmod(number, rows)
        x = (column - (folds - 1) / 2) * width
        y = ((rows - 1) / 2 - row) * height - 0.07
        buttons.append(Button(label, x, y, width, height, option, position=0))
    return buttons


def controls(undo: str, done: str) -> list[Button]:
    """Lay out the two buttons at the foot of the screen."""
    return [
        Button(undo, -0.14, -0.41, 0.22, 0.11, key="backspace"),
        Button(done, 0.14, -0.41, 0.22, 0.11, key="enter"),
    ]
