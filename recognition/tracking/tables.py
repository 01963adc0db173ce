"""Contours as tables: ``frame,x0,y0,x1,y1,…``, in pixels from the picture's top left corner."""

import math
import re
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from eigenlips.errors import InputError
from eigenlips.recognition.tracking.lips import Lips
from eigenlips.recognition.tracking.shapes import POINTS, RIGHT, Contours, standard_shapes
from eigenlips.storage.files import StrPath, atomic
from eigenlips.storage.tables import parse_number, read_rows

_COORDINATES = [f"{axis}{point}" for point in range(POINTS) for axis in "xy"]

HEADER = ",".join(["frame", *_COORDINATES])
"""How every table of contours begins."""

_MORE_COLUMNS = [*(f"inner_{name}" for name in _COORDINATES), "width", "height", "opening"]
_MIN_POINTS = 6
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null"}


def write_contours(path: StrPath, lips: Lips) -> None:
    """Write a row for each frame, with empty cells for NaN.

    Pixel centres are whole numbers in `lips`, and halves in the file.
    """
    outer, inner = (part.reshape(-1, 2 * POINTS) + 0.5 for part in (lips.contours, lips.inner))
    rows = np.column_stack([outer, inner, lips.width, lips.height, lips.opening])
    cells = ",%.2f" * rows.shape[1]
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.write(",".join([HEADER, *_MORE_COLUMNS]) + "\n")
        for frame, row in enumerate(rows):
            file.write(f"{frame}{(cells % tuple(row.tolist())).replace('nan', '')}\n")


def write_confidence(path: StrPath, confidence: NDArray[np.float32]) -> None:
    """Write each frame's confidence, separated by a tab."""
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="\n") as file:
        file.write("frame\tconfidence\n")
        file.writelines(f"{frame}\t{value:.2f}\n" for frame, value in enumerate(confidence))


def read_shapes(path: StrPath) -> Contours:
    """Read a user's outer lips, of six points or more, as `standard_shapes`."""
    shapes = []
    for line, outline in _outlines(path):
        width = outline[:, 0].max() - outline[0, 0]
        if width > 0.8 * np.ptp(outline[:, 0]):
            shape = standard_shapes([outline])[0]
            gap = shape[:RIGHT:-1, 1] - shape[1:RIGHT, 1]
            if gap[RIGHT // 2 - 1] > 0 and gap.min() > -0.05 and np.abs(shape).max() < 3:
                shapes.append(shape)
                continue
        raise InputError(
            f"{path}, line {line}, is not an outer lip. Give its points alone, clockwise from "
            "the corner on the image's left, with y downward."
        )
    if not shapes:
        raise InputError(f"{path} has no row of landmarks. Add some, or leave the option out.")
    return np.array(shapes)


def _outlines(path: StrPath) -> Iterator[tuple[int, NDArray[np.float64]]]:
    """Yield the line number and the (points, 2) of each row that is not blank."""
    names, rows = read_rows(path, ["x0", "y0"])
    count = sum(bool(re.fullmatch(r"x\d+", name)) for name in names)
    wanted = [f"{axis}{point}" for point in range(max(count, _MIN_POINTS)) for axis in "xy"]
    for name in wanted:
        if names.count(name) != 1:
            raise InputError(
                f"{path} needs one column named {name}. Give x0, y0, x1, y1 and so on, for "
                f"{_MIN_POINTS} points or more."
            )
    columns = [names.index(name) for name in wanted]
    for line, row in rows:
        cells = [row[column] for column in columns]
        if not all(cell.lower() in _MISSING for cell in cells):
            yield line, np.reshape([_number(cell, path, line) for cell in cells], (-1, 2))


def _number(cell: str, path: StrPath, line: int) -> float:
    value = parse_number(cell)
    if not math.isfinite(value):
        raise InputError(
            f"{path}, line {line}, has {cell!r} for a coordinate. Give a number of pixels, or "
            "remove the row."
        )
    return value
