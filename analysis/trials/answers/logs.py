"""Answers as programs log them and spreadsheets reformat them, turned back into what was typed."""

import ast
import json
import re
import unicodedata

from eigenlips.analysis.trials.cells import Cells
from eigenlips.storage.tables import parse_number

_FORMATTED = re.compile(r"[0-9]+\.0+|[0-9]{2,}[.,]00|[0-9]([.,][0-9]+)?[eE]\+?0?[0-9]")
_LONGEST_LOG = 10_000  # characters
_WRAPPED = re.compile(
    r'="(?P<kept_as_text>.*)"'
    r"|<(\w+)[^>]*>(?P<in_html>.*)</\2>"
    r"|(?P<before_newline>[^\\]*)(?:\\n)+"
)
_EPRIME_NAME = re.compile(r"\{[A-Z]+\}")
_EPRIME_KEY = re.compile(r"\{([A-Z]+)\}|(.)")

_PADS = ("num_", "kp_", "numpad", "digit")
_PSYCHTOOLBOX_KEYS = {"1!", "2@", "3#", "4$", "5%", "6^", "7&", "8*", "9(", "0)"}
# PsychoPy's names for keys. With NumLock off, the keypad's digits have these.
_KEYPAD = ("insert", "end", "down", "pagedown", "left", "begin", "right", "home", "up", "pageup")
_TYPED = {
    **{f"{pad}{digit}": str(digit) for pad in _PADS for digit in range(10)},
    **{f"num_{name}": str(digit) for digit, name in enumerate(_KEYPAD)},
    **{"space": " ", "tab": " ", "comma": ",", "period": ".", "minus": "-", "apostrophe": "'"},
    **{"question": "?", "return": " ", "enter": " ", "num_enter": " "},
    **{
        f"{side}{key}": "" for side in "lr" for key in ("shift", "ctrl", "alt", "command", "option")
    },
    **dict.fromkeys(("shift", "capslock", "numlock"), ""),
}


def as_typed(cell: str) -> str:
    """Return the text that a cell stands for.

    Parameters
    ----------
    cell : str
        Plain text, a key's name, a list of keys or words, a form's fields, or a formatted number.
        E-Prime's keys, such as ``{ENTER}``, are known, and so is ``="007"``.

    Returns
    -------
    str

    Examples
    --------
    >>> as_typed("['b', 'e', 'backspace', 'a', 'return']"), as_typed("num_3")
    ('ba', '3')
    >>> as_typed('{"Q0": "3", "Q1": "", "Q2": "7"}'), as_typed("3.17E+02")
    ('3 ? 7', '317')
    """
    if cell.replace(" ", "").isalpha():  # as most are
        return cell
    if not cell.isascii():  # digits of any script
        cell = "".join(str(unicodedata.decimal(letter, letter)) for letter in cell)
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[wrapped.lastgroup or 0].strip()
    if "{" in cell and _EPRIME_NAME.search(cell):
        return _keys([name or letter for name, letter in _EPRIME_KEY.findall(cell)])
    if cell.lower().startswith(_PADS):
        return _TYPED.get(cell.lower(), cell).strip()
    if _FORMATTED.fullmatch(cell) and (number := parse_number(cell)).is_integer():
        return str(int(number))
    if not cell.startswith(("[", "{")):
        return cell
    logged = _parse(cell)
    if isinstance(logged, dict):
        return " ".join(_field(value) or "?" for value in logged.values())
    if isinstance(logged, list):
        return _keys([_field(key) for key in logged])
    return cell


def without_shifted_symbols(cells: Cells) -> Cells:
    """Read Psychtoolbox's ``3#`` as ``3``. Alone, ``8*`` may be a digit and a gap."""
    if _PSYCHTOOLBOX_KEYS.isdisjoint(set(cells.texts) - {"8*"}):
        return cells
    return cells.map(lambda text: text[0] if text in _PSYCHTOOLBOX_KEYS else text)


def _parse(cell: str) -> object:
    """Read JSON or a Python literal. Nothing in it is run."""
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(cell[:_LONGEST_LOG])
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    if cell.startswith("[") and cell.endswith("]"):  # a list that has lost its quotes
        return [key.strip(" '\"") for key in cell[1:-1].split(",")]
    return None


def _field(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "" if value is None else str(value)


def _keys(keys: list[str]) -> str:
    """Return what stood on the screen after some key presses. A longer name is a word."""
    screen: list[str] = []
    for key in keys:
        if key.lower() == "backspace":
            del screen[-1:]
        elif text := _TYPED.get(key.lower(), key):
            screen.append(text)
    separator = "" if all(len(text) == 1 for text in screen) else " "
    return separator.join(screen).strip()
