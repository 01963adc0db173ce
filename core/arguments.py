"""Checks of arguments, whose errors name the parameter, what is allowed and what was given."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from eigenlips.errors import InputError

if TYPE_CHECKING:
    from numpy.typing import NDArray


def refuse(name: str, allowed: str, value: object) -> NoReturn:
    """Raise the error for a parameter whose `value` is not what is `allowed`."""
    shape, dtype = getattr(value, "shape", ()), getattr(value, "dtype", "")
    given = f"a {dtype} array of shape {shape}" if shape and dtype else f"{value!r:.80}"
    raise InputError(f"{name} must be {allowed}, but is {given}.")


def is_count(value: object) -> bool:
    """Whether a value is a whole number from 1."""
    return isinstance(value, Integral) and int(value) >= 1


def check_count(name: str, value: object) -> None:
    """Refuse what is not a whole number from 1."""
    if not is_count(value):
        refuse(name, "a whole number from 1", value)


def check_size(name: str, value: object) -> None:
    """Refuse what is not a picture's width and height."""
    if not (isinstance(value, Collection) and len(value) == 2 and all(map(is_count, value))):
        refuse(name, "a positive width and height in whole pixels, such as (32, 24)", value)


def check_kind(name: str, value: object, kind: type, source: str) -> None:
    """Refuse what is not of a `kind`, and say which `source` gives one."""
    if not isinstance(value, kind):
        refuse(name, f"of the type {kind.__name__}, as from {source}", value)


def check_each(name: str, values: object, kind: type, source: str) -> None:
    """Do as `check_kind` does, for a list."""
    if not isinstance(values, Collection):
        refuse(name, f"a list of {kind.__name__}, as from {source}", values)
    for value in values:
        check_kind(f"Each of {name}", value, kind, source)


def as_path(name: str, value: object) -> Path:
    """Return the path that a text or a path gives, and refuse anything else."""
    if not isinstance(value, str | os.PathLike):
        refuse(name, "a path, as text or a Path", value)
    return Path(value)


def as_paths(name: str, value: object) -> list[Path]:
    """Do as `as_path` does, for one path or several."""
    if isinstance(value, str) or not isinstance(value, Iterable):
        return [as_path(name, value)]
    return [as_path(f"Each of {name}", each) for each in value]


def as_numbers(name: str, value: object) -> NDArray[Any]:
    """Return an array of real numbers, without copying one, and refuse anything else."""
    import numpy as np

    try:
        numbers = np.asarray(value)
    except ValueError:
        refuse(name, "an array, or a list of arrays of one shape", value)
    if numbers.dtype.kind not in "buif":
        refuse(name, "an array of numbers", value)
    return numbers
