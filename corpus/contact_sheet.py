"""The page on which a researcher checks an import, and the table of what it left out."""

import csv
import io
import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from eigenlips import files
from eigenlips.corpus.clips import Clip, Token, find_copies
from eigenlips.corpus.importing import Corpus
from eigenlips.corpus.store import view_file
from eigenlips.pages import data_uri, write_page
from eigenlips.tables import as_text

_A_PAGE = 1000  # recordings
_CROPS = 8
_LISTED = 5


def find_doubts(corpus: Corpus, vocabulary: Collection[str]) -> dict[str, list[str]]:
    """Return what a person should look at, by the name of each clip that has any such thing."""
    doubts = {
        clip.name: [*corpus.facts[clip.name]["doubts"], *_doubts(clip, vocabulary)]
        for clip in corpus.clips
    }
    for name, original in find_copies(corpus.clips).items():
        doubts[name].append(f"It is a copy of {original}, so its words are not used again.")
    return {name: texts for name, texts in doubts.items() if texts}


def write_contact_sheet(
    corpus: Corpus, store: Path, folder: Path, vocabulary: Collection[str]
) -> Path:
    """Write ``left-out.csv`` and ``contact-sheet.html`` in `folder`, and return the latter."""
    table = io.StringIO()
    rows = [[as_text(left.name), as_text(left.reason)] for left in corpus.left_out]
    csv.writer(table, lineterminator="\n").writerows([["recording", "reason"], *rows])
    files.write_text(folder / "left-out.csv", table.getvalue())

    doubts = find_doubts(corpus, vocabulary)
    entries: list[tuple[str, Clip | None, list[str]]] = [
        (left.name, None, [left.reason])
        for left in corpus.left_out
        if "size" in corpus.facts.get(left.name, {})
    ]
    entries += [(clip.name, clip, doubts.get(clip.name, [])) for clip in corpus.clips]
    entries.sort(key=lambda entry: (entry[1] is not None, -len(entry[2])))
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
            doubtful=len(doubts),
            left_out=corpus.left_out,
            synthetic=sum(clip.synthetic for clip in corpus.clips),
            pages=pages,
            page=page,
        )
    for old in folder.glob("contact-sheet-*.html"):
        if old.name not in pages:
            old.unlink()
    return folder / pages[0]


def _doubts(clip: Clip, vocabulary: Collection[str]) -> list[str]:
    doubts = []
    if gaps := _gaps(clip):
        spans = _some([f"{start:.2f}–{end:.2f} s" for start, end in gaps])
        doubts.append(f"Damaged, or no mouth in view: {spans}.")
    known = [word for word in clip.words if word.text in vocabulary]
    if lost := [word for word in known if not Token(clip, word, clip.name).usable]:
        words = _some([f"“{word.text}” at {word.start:.2f} s" for word in lost])
        doubts.append(f"Words not used, since they lack good frames: {words}.")
    if not known:
        doubts.append("None of its words is in the vocabulary.")
    return doubts


def _gaps(clip: Clip) -> list[list[float]]:
    edges = np.flatnonzero(np.diff(clip.usable, prepend=True, append=True))
    gaps: list[list[float]] = (edges.reshape(-1, 2) / clip.fps).tolist()
    return gaps


def _some(texts: list[str]) -> str:
    more = f" and {len(texts) - _LISTED} more" if len(texts) > _LISTED else ""
    return ", ".join(texts[:_LISTED]) + more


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
    middles = [int((word.start + word.end) / 2 * clip.fps) for word in spread]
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
