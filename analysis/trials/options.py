"""The options that settle how a table is read, and the question that asks for one.

The options travel in a column of the table. So every function reads the table in the same way,
and ``trials.csv`` reads back with no option.
"""

import re
import shlex
from collections.abc import Mapping, Sequence

import pandas as pd

from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

COLUMN = "eigenlips_options"
CHOICES = {
    "scoring": ("position", "keywords", "whole", "correct"),
    "numerals": ("digits", "whole", "padded"),
    "groups": ("between", "within"),
    "practice": ("drop", "keep"),
    "repeats": ("keep",),
    "buttons": ("none", "named"),
    "spellings": ("same", "distinct"),
}

Pairs = Mapping[str, object] | Sequence[str] | str
"""``{"a": "b"}``, ``{"a": ["b", "c"]}``, ``"a=b"`` or ``["a=b", "a=c"]``."""
Reading = tuple[str, str, str]
"""One way of reading a table: an option, its value, and what that means."""


class RowError(InputError):
    """An error whose message says where in which table it is."""


def options_of(table: pd.DataFrame, given: Mapping[str, str]) -> dict[str, str]:
    """Return the options that a table carries, with those that are `given` in their place."""
    options = dict(given)
    for cell in table[COLUMN].dropna().unique() if COLUMN in table else ():
        for name, value in split_pairs(str(cell).split(), COLUMN):
            if options.setdefault(name, value) != value and name not in given:
                raise InputError(
                    f"Some trials were read with {name}={options[name]}, and others with "
                    f"{name}={value}. Give that option again, for all of them."
                )
    for name, value in options.items():
        if value not in (allowed := CHOICES.get(name.partition(":")[0], (value,))):
            raise InputError(f"{name} is {value!r}, but must be one of {', '.join(allowed)}.")
    return options


def implied_options(settings: AnalysisSettings, vocabulary: Vocabulary) -> dict[str, str]:
    """Return the options that the settings and the vocabulary stand for."""
    options: dict[str, str] = {}
    if settings.scoring or vocabulary.open:
        options["scoring"] = settings.scoring or "keywords"
    if vocabulary.is_as_written:
        options["spellings:target"] = "distinct"
    if any(word.isdecimal() and len(word) > 1 for word in vocabulary.words):
        options["numerals"] = "whole"
    if settings.group_by:
        options["spellings:group"] = "same"
    return options


def split_pairs(given: Pairs | None, option: str) -> list[tuple[str, str]]:
    """Return an option's (name, value) pairs, from any of the forms of `Pairs`."""
    if isinstance(given, Mapping):
        return [
            (str(name), str(value))
            for name, values in given.items()
            for value in (values if isinstance(values, list | tuple | set) else [values])
        ]
    pairs = []
    for text in [given] if isinstance(given, str) else given or ():
        name, equals, value = text.partition("=")
        if not equals or not name.strip():
            raise InputError(f"{option} has {text!r}. Write NAME=VALUE, with an equals sign.")
        pairs.append((name.strip(), value.strip()))
    return pairs


def typed(option: str, value: str = "") -> str:
    """Write an option as it is to be typed in a shell."""
    if re.fullmatch(r"([\w=.,:/@+-]|!=)*", value):
        return f"--{option} {value}".strip()
    if re.search(r"""["$`\\]|!(?!=)""", value):
        return f"--{option} {shlex.quote(value)}"
    return f'--{option} "{value}"'  # the one quote that Windows knows too


def question(problem: str, *readings: Reading) -> RowError:
    """Return the error that stops at an ambiguity. Python's traceback gains a note of its own."""
    lines, keywords = [], []
    for option, value, meaning in readings:
        lines.append(f"  {typed(option, value)}\n      {meaning}")
        keyword = "columns" if option == "column" else option.replace("-", "_")
        keywords.append(f"{keyword}={value or True!r}")
    error = RowError("\n".join([f"{problem} Add one of these options:", *lines]))
    error.add_note(f"In Python: read_trials(file_or_data_frame, {' or '.join(keywords)})")
    return error
