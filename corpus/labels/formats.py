"""Which format a label file has. What its labels mean is for `words` to say."""

import json
import re
from pathlib import Path

from pydantic import ValidationError

from eigenlips.corpus.labels import elan, elan_export, htk, plain, tables, textgrids, whisper
from eigenlips.corpus.labels.content import LabelFile, numbered_lines
from eigenlips.errors import InputError
from eigenlips.storage.files import read_text

SUFFIXES = (
    *(".textgrid", ".txt", ".lab", ".mlf", ".align", ".csv", ".tsv"),
    *(".json", ".eaf", ".srt", ".vtt"),
)
MAX_LABEL_BYTES = 50_000_000

_OPENING_BYTES = 4096
_JSON_KEYS = re.compile(r'"(text|segments|word_segments|words|tiers)"\s*:')


def parse_label_file(path: Path) -> dict[str, LabelFile]:
    """Read a label file. One that covers many recordings names them; otherwise the key is ""."""
    suffix = path.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"{path} is not a label file. Use one of {', '.join(SUFFIXES)}.")
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check its name.")
    if path.stat().st_size > MAX_LABEL_BYTES:
        raise InputError(
            f"{path} is over {MAX_LABEL_BYTES // 10**6} MB, the limit for a label file. Split it."
        )
    if suffix == ".eaf":
        return {"": elan.parse_eaf(path)}
    text = read_text(path)
    match suffix:
        case ".textgrid":
            file = textgrids.parse_textgrid(path, text)
        case ".json":
            file = _parse_json(path, text)
        case ".srt" | ".vtt":
            file = whisper.parse_subtitles(path, text)
        case ".align":
            file = plain.parse_align(path, numbered_lines(text))
        case ".lab":
            file = htk.parse_lab(path, numbered_lines(text))
        case ".mlf":
            return htk.parse_master_label_file(path, numbered_lines(text))
        case _:
            return _parse_text(path, text)
    return {"": file}


def may_hold_labels(path: Path) -> bool:
    """Tell labels from other tables and JSON, such as landmarks, without reading to the end."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".json"):
        return True
    with path.open("rb") as file:
        start = file.read(_OPENING_BYTES)
    # Headers, keys and times are ASCII, and so are legible in any encoding.
    opening = start.replace(b"\0", b"").replace(b"\r", b"\n").decode("ascii", "ignore")
    if suffix == ".json":
        return _JSON_KEYS.search(opening) is not None
    return tables.names_label_columns(opening) or elan_export.find_layout(opening) is not None


def _parse_text(path: Path, text: str) -> dict[str, LabelFile]:
    """Read a ``.txt``, ``.csv`` or ``.tsv`` file, whose suffix says little."""
    opening, lines = text[:_OPENING_BYTES], numbered_lines(text)
    if segments := whisper.parse_segments_table(path, lines):
        return {"": segments}
    if tables.has_label_header(opening):
        return tables.parse_table(path)
    if layout := elan_export.find_layout(opening):
        return elan_export.parse_export(path, text, layout)
    if path.suffix.lower() != ".txt":
        return tables.parse_table(path)  # which says what the header lacks
    elan_export.refuse_unknown_layout(path, opening)
    if transcript := whisper.parse_speakers_text(path, lines):
        return {"": transcript}
    return {"": plain.parse_audacity_or_list(path, lines)}


def _parse_json(path: Path, text: str) -> LabelFile:
    fix = "Have the program that wrote it write it again."
    try:
        content = json.loads(text)
        if isinstance(content, dict) and "tiers" in content:
            return textgrids.parse_json_textgrid(path, content)
        if isinstance(content, dict) and whisper.is_transcript(content):
            return whisper.parse_transcript(path, content)
    except ValidationError as error:
        first = error.errors()[0]
        place = "/".join(map(str, first["loc"]))[:80]
        raise InputError(f"{path} has a fault at {place}: {first['msg']}. {fix}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({str(error)[:80]}). {fix}") from error
    return LabelFile(path)
