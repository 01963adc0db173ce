"""The page on which a researcher checks an import, and the table of what it left out."""

import csv
import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenlips.corpus.clips import Clip
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.media.timing import frame_at
from eigenlips.corpus.mouth.covering import stretches
from eigenlips.corpus.store import view_file
from eigenlips.presentation.pages import data_uri, write_page
from eigenlips.storage import files
from eigenlips.storage.tables import as_text

_A_PAGE = 1000  # recordings
_CROPS = 8


def write_contact_sheet(
    corpus: Corpus, store: Path, folder: Path, vocabulary: Collection[str]
) -> Path:
    """Write ``contact-sheet.html``, and ``left-out.csv`` beside it.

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
        The sheet's first page.
    """
    table = io.StringIO()
    rows = [[as_text(left.name), as_text(left.reason)] for left in corpus.left_out]
    csv.writer(table, lineterminator="\n").writerows([["recording", "reason"], *rows])
    files.write_text(folder / "left-out.csv", table.getvalue())

    doubts = {name: list(map(str, raised)) for name, raised in corpus.doubts.items()}
    held = {clip.name: clip for clip in corpus.held}
    entries: list[tuple[str, Clip | None, list[str]]] = [
        (left.name, held.get(left.name), [left.reason])
        for left in corpus.left_out
        if "size" in corpus.facts.get(left.name, {})
    ]
    used = [(clip.name, clip, doubts.get(clip.name, [])) for clip in corpus.clips]
    entries += sorted(used, key=lambda entry: -len(entry[2]))
    starts = range(0, max(1, len(entries)), _A_PAGE)
    pages = [f"contact-sheet{f'-{n + 1}' if n else ''}.html" for n in range(len(starts))]
    for page, start in zip(pages, starts, strict=True):
        write_page(
            folder / page,
            "eigenlips.corpus",
            "contact-sheet.html",
            cards=(
                _card(name, corpus.facts[name], view_file(store, name), texts)
                | (_contents(clip, vocabulary) if clip else {"clip": None})
                for name, clip, texts in entries[start : start + _A_PAGE]
            ),
            imported=len(corpus.clips),
            doubtful=sum(clip.name in doubts for clip in corpus.clips),
            held=len(held),
            left_out=corpus.left_out,
            synthetic=sum(clip.synthetic for clip in corpus.clips),
            pages=pages,
            page=page,
        )
    for old in folder.glob("contact-sheet-*.html"):
        if old.name not in pages:
            old.unlink()
    return folder / pages[0]


def _gaps(clip: Clip) -> list[list[float]]:
    return [[start / clip.fps, stop / clip.fps] for start, stop in stretches(~clip.usable)]


def _card(name: str, facts: dict[str, Any], view: Path, doubts: list[str]) -> dict[str, Any]:
    return {
        "name": name,
        "key": json.dumps(name, ensure_ascii=False),  # which is a TOML string too
        "size": facts["size"],
        "view": data_uri(view.read_bytes(), "image/jpeg") if view.is_file() else "",
        "corners": " ".join(f"{x},{y}" for x, y in facts.get("corners", [])),
        "way": facts.get("way", ""),
        "doubts": doubts,
    }


def _contents(clip: Clip, vocabulary: Collection[str]) -> dict[str, Any]:
    """The crop at the middle of some of the words, the vocabulary's first."""
    known = [word for word in clip.words if word.text in vocabulary]
    pool = known if len(known) >= _CROPS else clip.words
    spread = pool[:: -(-len(pool) // _CROPS) or 1]
    frames = clip.frames
    middles = [frame_at((word.start + word.end) / 2, clip.fps) for word in spread]
    strip = np.hstack(list(np.take(frames, middles or [len(frames) // 2], axis=0, mode="clip")))
    jpeg = cv2.imencode(".jpg", strip, (cv2.IMWRITE_JPEG_QUALITY, 75))[1]
    return {
        "clip": clip,
        "seconds": len(frames) / clip.fps,
        "strip": data_uri(jpeg.tobytes(), "image/jpeg"),
        "shown": spread,
        "known": known,
        "gaps": _gaps(clip),
    }
