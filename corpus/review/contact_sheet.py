"""The page on which a researcher checks an import, and the table of what it left out."""

import csv
import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.review.cards import Card, make_cards, save_cards
from eigenlips.corpus.review.previews import card_pictures
from eigenlips.corpus.review.traces import RATE
from eigenlips.presentation.pages import render_page
from eigenlips.storage import files
from eigenlips.storage.tables import as_text

_PICTURED = 1000  # recordings whose pictures the file holds, at about 25 kB each


def write_contact_sheet(
    corpus: Corpus, store: Path, folder: Path, vocabulary: Collection[str]
) -> Path:
    """Write ``contact-sheet.html``, and ``left-out.csv`` beside it.

    The page lists every recording, and holds the pictures of the first thousand. It is for
    looking: `eigenlips.study.review` serves the same page with sound and marks.

    Parameters
    ----------
    corpus : Corpus
        As `import_recordings` returned it.
    store : Path
        The folder that it was imported into.
    folder : Path
        Where the files go.
    vocabulary : collection of str
        The words to show first.

    Returns
    -------
    Path
        The page.
    """
    table = io.StringIO()
    rows = [[as_text(left.name), as_text(left.reason)] for left in corpus.left_out]
    csv.writer(table, lineterminator="\n").writerows([["recording", "reason"], *rows])
    files.write_text(folder / "left-out.csv", table.getvalue())

    cards = make_cards(corpus, vocabulary)
    save_cards(store, cards)
    pictures = [card_pictures(card, store) for card in cards[:_PICTURED]]
    page = folder / "contact-sheet.html"
    files.write_text(page, render_sheet(cards, vocabulary, pictures=pictures))
    for further_page in folder.glob("contact-sheet-*.html"):  # of 0.1.0, and now out of date
        further_page.unlink()
    return page


def render_sheet(
    cards: Sequence[Card],
    vocabulary: Collection[str],
    *,
    pictures: Sequence[dict[str, str]] = (),
    review: dict[str, Any] | None = None,
) -> str:
    """Return the page: with the first cards' `pictures` as a file, or served for a `review`."""
    sheet = {
        "cards": list(map(vars, cards)),
        "vocabulary": list(vocabulary),
        "rate": RATE,
        "pictures": pictures,
        "review": review,
    }
    synthetic = sum(bool(card.clip and card.clip["synthetic"]) for card in cards)
    return render_page(
        "eigenlips.corpus", "contact-sheet.html", sheet=sheet, review=review, synthetic=synthetic
    )
