"""The study's ``private`` folder: what must stay out of BIDS, and is never shared.

It has the ids that online subjects came with, and ``study.toml`` as it was at each export.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

from eigenlips.storage.files import read_text, write_text
from eigenlips.storage.tables import read_rows
from eigenlips.study.folder import Study
from eigenlips.study.records.events import copy_synced, write_people_table
from eigenlips.study.records.subjects import lookalike

ID_COLUMNS = ("subject", "id", "study_id", "session_id", "outcome")

IdRow = dict[str, str]


def ids_file(study: Study) -> Path:
    """Return where the table of Prolific's ids is, or would be."""
    return study.path("private/online-ids.tsv")


def read_ids(study: Study) -> dict[str, IdRow]:
    """Return that table's rows, by subject."""
    if not ids_file(study).exists():
        return {}
    names, lines = read_rows(ids_file(study), ("subject", "id"))
    rows = [dict(zip(names, cells, strict=True)) for _, cells in lines]
    for row in rows:
        if row["subject"].isdigit():  # a spreadsheet turns 01 into 1
            row["subject"] = lookalike(study, row["subject"]) or row["subject"]
    return {row["subject"]: row for row in rows}


def read_online_ids(study: Study) -> set[str]:
    """Return every id that a subject came with: a person's, a study's or a submission's."""
    rows = read_ids(study).values()
    return {row.get(name, "") for row in rows for name in ("id", "study_id", "session_id")} - {""}


def write_ids(study: Study, changes: Mapping[str, IdRow]) -> None:
    """Put in these rows, by subject, and keep the others, and any columns that the user added."""
    before = read_ids(study)
    rows = dict(before)
    for subject, row in changes.items():
        rows[subject] = before.get(subject, {}) | row | {"subject": subject}
    if rows == before:
        return
    columns = list(dict.fromkeys([*ID_COLUMNS, *(name for row in rows.values() for name in row)]))
    lines = [[row.get(name, "") for name in columns] for row in rows.values()]
    _keep_out_of_bids(study)
    write_people_table(ids_file(study), [columns, *lines])


def exported_settings(study: Study, stimuli: str) -> Path:
    """Return where the ``study.toml`` is kept that gave the stimuli with this checksum."""
    return study.path(f"private/exported-{stimuli}.toml")


def keep_settings(study: Study, stimuli: str) -> None:
    """Copy ``study.toml``, so that the stimuli can be made again if it changes before a merge."""
    _keep_out_of_bids(study)
    copy_synced(study.file, exported_settings(study, stimuli))


def merge_private(
    study: Study, booth: Study, ids: Mapping[str, str], ahead: Collection[str]
) -> None:
    """Take the online ids and the exported settings that only a copy of the study has.

    `ids` has the id here of each of its subjects. For those who are `ahead` there, its ids and
    outcome win. A note that the user made here, such as of a payment, stays.
    """
    ours, rows = read_ids(study), {}
    for their_id, row in read_ids(booth).items():
        id_ = ids.get(their_id, their_id)  # someone who was left out has a row, and no folder
        if id_ not in ours:
            rows[id_] = row
        elif their_id in ahead:
            rows[id_] = {
                name: cell
                for name, cell in row.items()
                if name in ID_COLUMNS or not ours[id_].get(name)
            }
    write_ids(study, rows)
    for found in booth.root.glob("private/exported-*.toml"):
        name = f"private/{found.name}"
        if not study.path(name).exists():
            _keep_out_of_bids(study)
            copy_synced(booth.path(name), study.path(name))


def _keep_out_of_bids(study: Study) -> None:
    ignored = study.path(".bidsignore")
    lines = read_text(ignored).splitlines() if ignored.exists() else []
    if lines and "/private" not in lines:
        write_text(ignored, "\n".join([*lines, "/private", ""]))
