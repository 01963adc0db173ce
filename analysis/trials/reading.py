"""Trial tables as spreadsheets, PsychoPy Builder and jsPsych save them."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from eigenlips.analysis.trials.scoring import REQUIRED
from eigenlips.errors import InputError
from eigenlips.files import StrPath
from eigenlips.tables import TRIAL_COLUMNS, read_table
from eigenlips.vocabulary import fold

MAPPABLE = (*TRIAL_COLUMNS, "group", "timing_fault", "excluded")


def read_trials(*paths: StrPath, columns: Mapping[str, str] | None = None) -> pd.DataFrame:
    """Read CSV, TSV or ``.xlsx`` trial tables as one table of text, indexed by file and line.

    `columns` gives the files' own name for a column, as in ``{"subject": "participant"}``.
    """
    columns = {fold(ours): theirs for ours, theirs in (columns or {}).items()}
    if unknown := sorted(set(columns) - set(MAPPABLE)):
        raise InputError(
            f"A trial table has no column {unknown[0]!r} to map. Write OURS=YOURS, where OURS is "
            f"one of {', '.join(MAPPABLE)}."
        )
    return pd.concat([_read(Path(path), columns) for path in paths])


def _read(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give a study's folder, or trial tables.")
    sources = {name: name for name in REQUIRED}
    sources |= {ours: "_".join(fold(theirs).split()) for ours, theirs in columns.items()}
    try:
        table = read_table(path, list(dict.fromkeys(sources.values())))
    except InputError as error:
        if "no column named" not in str(error):
            raise
        raise InputError(f"{error} Or map yours, as in --column subject=participant.") from None
    table = table.assign(**{ours: table[theirs] for ours, theirs in sources.items()})
    table.index = f"{path}, line " + table.index.astype(str)
    return table if "observer" in table else table.assign(observer="human")
