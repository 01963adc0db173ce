"""Text as an image, in any script.

PsychoPy's own text uses one font and does not join letters. Matplotlib's shapes them, sets them
right to left where the script does, and takes each from a font that has it.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font
from numpy.typing import NDArray

from eigenlips.errors import InputError

_BUNDLED = str(Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf"))
_LINE = 1.5  # of the letters' height
_SUBPIXELS = 64  # FreeType's lengths are in 64ths of a pixel
_IDEOGRAPH = "\u2e80-\u9fff"
_UNBROKEN = re.compile(rf"[{_IDEOGRAPH}][、。，！？」）\s]*|[^\s{_IDEOGRAPH}]+\s*")


class Lettering:
    """The fonts that between them have every letter of `texts`, beginning with `preferred`."""

    def __init__(self, texts: Iterable[str], preferred: str | None = None) -> None:
        self._paths = [_named(preferred), _BUNDLED] if preferred else [_BUNDLED]
        self._known: set[str] = set()
        self._lacking: set[str] = set()
        self._find_fonts("".join(texts))
        if self._lacking:
            raise InputError(
                f"No font on this computer has the letters {''.join(sorted(self._lacking))[:20]!r}"
                ", which study.toml uses. Install one that has them, such as a Noto font."
            )

    def _find_fonts(self, text: str) -> None:
        """Add fonts for new letters, each time the one that has the most of them."""
        missing = {letter for letter in set(text) - self._known if _is_visible(letter)}
        self._known.update(text)
        if not missing:
            return
        for path in self._paths:
            missing -= _letters(FT2Font(path), missing)
        has = {path: _letters(font, missing) for path, font in _installed()} if missing else {}
        while any(letters & missing for letters in has.values()):
            counts = {path: len(letters & missing) for path, letters in has.items()}
            self._paths.append(max(counts, key=counts.__getitem__))
            missing -= has[self._paths[-1]]
        self._lacking |= missing

    def render(self, text: str, size: int, within: tuple[int, int]) -> NDArray[np.uint8]:
        """Return the ink (0 to 255) of centred lines, wrapped and shrunk to fit `within`."""
        self._find_fonts(text)  # a subject may type any letter
        text = "".join("\N{REPLACEMENT CHARACTER}" if c in self._lacking else c for c in text)
        font = font_manager.get_font(self._paths)
        max_width, max_height = within
        for step in range(50):
            fitted = max(1, round(size * 0.9**step))
            font.set_size(fitted, 72)  # at 72 dots an inch, a point is a pixel
            lines = [line for part in text.split("\n") for line in _wrap(font, part, max_width)]
            width = max(_width(font, line) for line in lines)
            if width <= max_width and len(lines) * round(fitted * _LINE) <= max_height:
                break
        return _stack([_ink(font, line) for line in lines], fitted)


def _stack(lines: list[tuple[NDArray[np.uint8], int]], size: int) -> NDArray[np.uint8]:
    """Centre lines, each given as its ink and its descent, one below another."""
    pitch = round(size * _LINE)
    width = max(ink.shape[1] for ink, _ in lines)
    # A spare line above and below takes tall letters, and is trimmed off if they leave it empty.
    page = np.zeros(((len(lines) + 2) * pitch, width), np.uint8)
    for number, (ink, descent) in enumerate(lines, start=1):
        baseline = number * pitch + round(1.1 * size)
        top = max(0, baseline + descent - len(ink))
        left = (width - ink.shape[1]) // 2
        place = page[top : top + len(ink), left : left + ink.shape[1]]
        np.maximum(place, ink[: len(place)], out=place)
    inked_rows = np.flatnonzero(page.any(axis=1))
    margin = pitch
    if len(inked_rows):
        margin = min(pitch, inked_rows[0], len(page) - 1 - inked_rows[-1])
    return page[margin : len(page) - margin]


def _is_visible(letter: str) -> bool:
    """Whether a character is neither a control character (C) nor a space (Z)."""
    return not unicodedata.category(letter).startswith(("C", "Z"))


def _wrap(font: FT2Font, paragraph: str, width: int) -> list[str]:
    lines = [""]
    for piece in _UNBROKEN.findall(re.sub(r"[\t\r]", " ", paragraph)):
        if lines[-1] and _width(font, lines[-1] + piece.rstrip()) > width:
            lines.append("")
        lines[-1] += piece
    return [line.strip() for line in lines]


def _width(font: FT2Font, line: str) -> float:
    font.set_text(line)
    return font.get_width_height()[0] / _SUBPIXELS


def _ink(font: FT2Font, line: str) -> tuple[NDArray[np.uint8], int]:
    """Return a line's image, and how far it reaches below the baseline."""
    font.set_text(line)
    font.draw_glyphs_to_bitmap()
    return np.array(font.get_image()), round(font.get_descent() / _SUBPIXELS)


def _letters(font: FT2Font, wanted: set[str]) -> set[str]:
    return {letter for letter in wanted if font.get_char_index(ord(letter))}


def _installed() -> Iterator[tuple[str, FT2Font]]:
    """Open the system's fonts one by one. Matplotlib's own list would miss a new one."""
    # The plain face of a family has the shortest name, or says so.
    for path in sorted(
        font_manager.findSystemFonts(), key=lambda p: ("Regular" not in p, len(p), p)
    ):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            if font.scalable and "lastresort" not in font.family_name.lower().replace(" ", ""):
                yield path, font


def _named(family: str) -> str:
    for path, font in _installed():
        if font.family_name.casefold() == family.casefold():
            return path
    raise InputError(
        f"The font {family!r} is not installed on this computer. Install it, or change "
        "[sitting.text] font in study.toml."
    )
