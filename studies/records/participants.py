"""BIDS's ``participants.tsv``: consent, the lab's own questions, and any columns that it adds."""

import json
from collections.abc import Mapping
from pathlib import Path

from eigenlips.errors import InputError
from eigenlips.storage.files import write_json
from eigenlips.storage.tables import column_name, describe_missing, read_sheets
from eigenlips.study.folder import Study
from eigenlips.study.records.events import MISSING, write_people_table
from eigenlips.study.records.subjects import id_key, subjects

CONSENT = "consent"
HEADPHONE_CHECK = "headphone_check"
_ID = "participant_id"

ParticipantRow = dict[str, str]


def participants_file(study: Study) -> Path:
    """Return where the table is, or would be."""
    return study.path("participants.tsv")


def read_participants(study: Study) -> dict[str, ParticipantRow]:
    """Return each person's cells by column, under the `id_key` of the id. ``n/a`` is empty."""
    return {
        key: {name: cell for name, cell in row.items() if name and name != _ID}
        for key, row in _read(study)[1].items()
    }


def write_participants(study: Study, answers: Mapping[str, Mapping[str, str]]) -> None:
    """Put in these cells, by subject's id, and keep all the others. Call it under the lock.

    A study that asks nothing gets no table. One that has a table lists every subject in it.
    """
    path = participants_file(study)
    if not path.exists() and not any(answers.values()):
        return
    header, before = _read(study)
    rows = {key: dict(row) for key, row in before.items()}
    for subject in dict.fromkeys([*(each.id for each in subjects(study)), *answers]):
        cells = answers.get(subject, {})
        header += [name for name in cells if name not in map(column_name, header)]
        rows.setdefault(id_key(subject), {}).update({**cells, _ID: f"sub-{subject}"})
    if rows == before:
        return
    header.sort(key=lambda name: column_name(name) != _ID)  # BIDS wants it first
    lines = [[row.get(column_name(name)) or MISSING for name in header] for row in rows.values()]
    write_people_table(path, [header, *lines])
    _describe_columns(study, header)


def _read(study: Study) -> tuple[list[str], dict[str, ParticipantRow]]:
    """Return the header as it is written, and the rows by `id_key`."""
    path = participants_file(study)
    if not path.exists():
        return [_ID], {}
    sheet, *_ = read_sheets(path, [_ID])
    if sheet.missing:
        raise InputError(f"{describe_missing(path, sheet)} Put that column back.")
    for name in sheet.names:
        if sheet.names.count(name) > 1:
            raise InputError(f"{path} has two columns named {name!r}. Rename one.")
    rows: dict[str, ParticipantRow] = {}
    for line, cells in sheet.rows:
        filled = ["" if cell.lower() == MISSING else cell for cell in cells]
        row = dict(zip(sheet.names, filled, strict=True))
        key = id_key(row[_ID])
        if not (key.isascii() and key.isalnum()):
            raise InputError(
                f"{path}, line {line}, has {row[_ID]!r} as its {_ID}. Write one such as sub-01."
            )
        if key in rows:
            raise InputError(f"{path}, line {line}, lists {row[_ID]} a second time. Keep one row.")
        rows[key] = row
    return list(sheet.header), rows


def _describe_columns(study: Study, header: list[str]) -> None:
    """Add the study's questions to ``participants.json``. What it holds already is the user's."""
    sitting = study.settings.sitting
    columns: dict[str, dict[str, object]] = {}
    if HEADPHONE_CHECK in header:
        columns[HEADPHONE_CHECK] = {"Description": "Online: passed or failed, by Huggins pitch"}
    if CONSENT in header:
        columns[CONSENT] = {"Description": f"yes if the subject agreed: {sitting.consent.question}"}
    for question in sitting.questions:
        columns[question.name] = {"Description": question.text}
        if question.choices:
            columns[question.name]["Levels"] = {choice: choice for choice in question.choices}
    path = study.path("participants.json")
    try:
        described = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError:
        return  # the user's own, and no reason to stop a sitting
    if isinstance(described, dict) and columns.keys() - described.keys():
        write_json(path, columns | described)
