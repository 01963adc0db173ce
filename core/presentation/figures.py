"""One look for every figure, and the files that a paper needs."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib as mpl
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

from eigenlips.numerics.garbage import no_garbage_collection
from eigenlips.storage.files import atomic

COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
"""Okabe and Ito's palette, which readers with any common colour blindness can tell apart."""

MARKERS = ("o", "s", "D", "^", "v", "P", "X", "<", ">", "p", "*")
DASHES = ("-", "--", "-.", ":", (0, (6, 1.5, 1, 1.5, 1, 1.5)))

_MISSING_LETTER = "Glyph "  # how Matplotlib's warning begins
_OTHER_SCRIPTS = (
    *("Noto Sans CJK JP", "Droid Sans Fallback"),  # Linux
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI"),  # Windows
    *("PingFang SC", "Arial Unicode MS"),  # macOS
)


def look(place: int, **changes: Any) -> dict[str, Any]:
    """Return the colour, marker and dashes of one series, so that none is told by colour alone.

    Parameters
    ----------
    place : int
        The series' place among those of its figure, from 0. No two of the first 55 look alike,
        even in black and white.
    **changes
        Further arguments, such as ``ls=""`` for marks with no line.

    Returns
    -------
    dict
        Arguments for Matplotlib's ``plot``.
    """
    return {
        "color": COLOURS[place % len(COLOURS)],
        "marker": MARKERS[place % len(MARKERS)],
        "ls": DASHES[place % len(DASHES)],
        **changes,
    }


@contextmanager
def style() -> Iterator[None]:
    """Draw and save figures inside this block. Users' text is never read as TeX."""
    installed = fontManager.get_font_names()
    with (
        no_garbage_collection(),  # which would take a sixth of Matplotlib's time
        _one_message_on_missing_letters(),
        mpl.rc_context(
            {
                "axes.prop_cycle": cycler(color=COLOURS),
                "axes.spines.right": False,
                "axes.spines.top": False,
                "font.family": [
                    "sans-serif",
                    *(font for font in _OTHER_SCRIPTS if font in installed),
                ],
                "font.sans-serif": ["DejaVu Sans", "Arial"],  # Arial is for viewers of the SVG
                "font.size": 9,
                "legend.frameon": False,
                "pdf.fonttype": 42,
                "ps.fonttype": 42,  # PDFs read this too, and otherwise embed the font twice
                "savefig.dpi": 200,
                "svg.fonttype": "none",  # text stays text, which a drawing program can edit
                "svg.hashsalt": "eigenlips",
                "text.hinting": "none",  # at this resolution it only takes time
                "text.parse_math": False,
            }
        ),
    ):
        yield


@contextmanager
def _one_message_on_missing_letters() -> Iterator[None]:
    """Matplotlib warns of each letter that no font has, several times for each figure."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", _MISSING_LETTER)
        yield
    others = [each for each in caught if not str(each.message).startswith(_MISSING_LETTER)]
    for each in others:
        warnings.warn_explicit(each.message, each.category, each.filename, each.lineno)
    if len(others) < len(caught):
        logging.getLogger(__name__).warning(
            "Some letters are in none of the figures' fonts, so the PNG and PDF files show boxes "
            "for them. Use the SVG files, which keep the text."
        )


def save_figure(figure: Figure, stem: Path) -> None:
    """Write ``stem.png``, ``stem.pdf`` and ``stem.svg``, with no date in them."""
    with atomic(f"{stem}.png") as partial:
        figure.savefig(partial, pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # the first save placed everything
    with atomic(f"{stem}.pdf") as partial:
        figure.savefig(partial, metadata={"CreationDate": None})
    with atomic(f"{stem}.svg") as partial:
        figure.savefig(partial, metadata={"Date": None})
