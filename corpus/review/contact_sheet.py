"""The page on which a researcher checks an import, and the table of what it left out."""

import csv
import io
import os
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from eigenlips.arguments import as_path
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.mouth.views import DROP
from eigenlips.corpus.review import marks
from eigenlips.corpus.review.cards import Card, in_order, make_cards, save_cards
from eigenlips.corpus.review.listening import listen
from eigenlips.corpus.review.previews import card_pictures
from eigenlips.corpus.review.traces import RATE
from eigenlips.corpus.settings import MouthSettings
from eigenlips.presentation.pages import render_page
from eigenlips.storage import files
from eigenlips.storage.tables import as_text

_PICTURED = 1000  # recordings whose pictures the file holds, at about 25 kB each
_HEARD = 120  # seconds of recordings whose sound it traces, so that the import stays quick
_AUTOMATIC = MouthSettings()


def write_contact_sheet(
    corpus: Corpus,
    store: files.StrPath,
    folder: files.StrPath,
    vocabulary: Collection[str],
    mouth: MouthSettings = _AUTOMATIC,
) -> Path:
    """Write ``contact-sheet.html``, and ``left-out.csv`` beside it.

    The page lists every recording, and holds the pictures of the first thousand. It plays
    the recordings from where they lie, and gives what is marked on it as a file to download.

    Parameters
    ----------
    corpus : Corpus
        As `import_recordings` returned it.
    store : path
        The folder that it was imported into.
    folder : path
        Where the files go.
    vocabulary : collection of str
        The words to show first.
    mouth : MouthSettings
        Those of the import.

    Returns
    -------
    Path
        The page.
    """
    store, folder = as_path("store", store), as_path("folder", folder)
    table = io.StringIO()
    rows = [[as_text(left.name), as_text(left.reason)] for left in corpus.left_out]
    csv.writer(table, lineterminator="\n").writerows([["recording", "reason"], *rows])
    files.write_text(folder / "left-out.csv", table.getvalue())

    cards = make_cards(corpus, vocabulary)
    save_cards(store, cards)
    sources = {each.name: each.source for each in corpus.clips}
    sources |= {each.name: each.source for each in corpus.left_out}
    listen(_first_few(cards), sources, store)
    cards = in_order(cards)
    pictures = [card_pictures(card, store) for card in cards[:_PICTURED]]
    links = _links(sources, folder)
    review = {"served": False, "width": mouth.width, "begun": "", "lapsed": []}
    page = folder / "contact-sheet.html"
    files.write_text(page, render_sheet(cards, vocabulary, review, pictures=pictures, links=links))
    for further_page in folder.glob("contact-sheet-*.html"):  # of 0.1.0, and now out of date
        further_page.unlink()
    return page


def _first_few(cards: Sequence[Card]) -> list[Card]:
    """Return the first cards that can be heard in the time allowed."""
    chosen, seconds = [], 0.0
    for card in cards:
        if seconds + card.seconds <= _HEARD:
            chosen.append(card)
            seconds += card.seconds
    return chosen


def _links(sources: Mapping[str, Path], folder: Path) -> dict[str, str]:
    """Return each recording's address, from a page in `folder`."""

    @cache
    def address(parent: str) -> str:
        try:
            return quote(os.fsencode(Path(os.path.relpath(parent, folder)).as_posix()))
        except ValueError:  # it is on another drive
            return Path(parent).as_uri().removesuffix("/")

    split = {name: os.path.split(source) for name, source in sources.items()}
    return {
        name: f"{address(parent)}/{quote(os.fsencode(file))}"
        for name, (parent, file) in split.items()
    }


def render_sheet(
    cards: Sequence[Card],
    vocabulary: Collection[str],
    review: Mapping[str, Any],
    *,
    pictures: Sequence[dict[str, str]] = (),
    links: Mapping[str, str] | None = None,
) -> str:
    """Return the page. As a file, it needs the first cards' `pictures`, and the videos' `links`."""
    sheet = {
        "cards": list(map(vars, cards)),
        "vocabulary": list(vocabulary),
        "rate": RATE,
        "drop": DROP.imag,
        "marks_header": marks.HEADER,
        "pictures": pictures,
        "links": links,
        "review": review,
    }
    synthetic = sum(bool(card.clip and card.clip["synthetic"]) for card in cards)
    return render_page(
        "eigenlips.corpus", "contact-sheet.html", sheet=sheet, review=review, synthetic=synthetic
    )
