"""One file's columns, under the trial table's names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path
from typing import Self

import pandas as pd

from eigenlips.analysis.trials.options import Pairs, question, split_pairs, typed
from eigenlips.errors import InputError
from eigenlips.storage.tables import TRIAL_COLUMNS, Sheet, column_name, describe_missing

FLAGS = ("correct", "excluded", "practice", "timing_fault", "finished")
MAPPABLE = (*TRIAL_COLUMNS, "group", *FLAGS)

_LIKELY = {  # only ever suggested
    "subject": "participant participant_id participant_private_id participant_public_id pid "
    "subject_id subject_nr subj sub id prolific_pid run_id",
    "condition": "cond modality",
    "item": "stim stimulus movie movie_file video clip stim_file word target",
    "target": "corrans correct_response correct_answer *.cresp",
    "response": "textbox*.text key_resp*.keys *.resp resp answer",
    "correct": "acc accuracy key_resp*.corr *.acc corr",
}
_FOR_NONE = {"condition": "all", "excluded": "false"}  # what --column OURS=none fills in
_FIELD = re.compile(r"\{(\w+)\}")
_BIDS_SUBJECT = re.compile(r"sub-([^_]+)_")


@dataclass(frozen=True)
class Renaming:
    """That the files which match a pattern have one of our columns under a name of their own."""

    files: str
    ours: str
    theirs: str

    @classmethod
    def parse(cls, columns: Pairs | None) -> list[Self]:
        """Read ``OURS=THEIRS`` and ``FILES:OURS=THEIRS``."""
        renamings = []
        for name, theirs in split_pairs(columns, "--column"):
            files, _, ours = name.rpartition(":")
            if column_name(ours) not in MAPPABLE:
                raise InputError(
                    f"A trial table has no column {ours!r} to map. Write OURS=YOURS, where OURS is "
                    f"one of {', '.join(MAPPABLE)}."
                )
            renamings.append(cls(files, column_name(ours), column_name(theirs)))
        return renamings

    @property
    def is_none(self) -> bool:
        """Whether it says that the files have one condition, or exclude no row."""
        return self.theirs == "none" and self.ours in _FOR_NONE

    def applies_to(self, path: Path) -> bool:
        """Return whether the pattern is empty, or matches the file's name or its path."""
        return not self.files or Path(self.files) == path or fnmatch(path.name, self.files)


def pattern_columns(pattern: str) -> list[str]:
    """Return the columns that a pattern such as ``{subject}_*`` takes from a file's name."""
    return [column_name(name) for name in _FIELD.findall(pattern)]


def read_name(path: Path, pattern: str) -> dict[str, str]:
    """Return the values of a pattern's columns in a file's name."""
    between_fields = _FIELD.split(pattern.removesuffix(path.suffix).replace("\\", "/"))[::2]
    literals = [re.escape(text).replace(r"\*", "[^/]*") for text in between_fields]
    expression = "/" + "([^/]+?)".join(literals) + "$"
    match = re.search(expression, path.absolute().with_suffix("").as_posix())
    if not match or not match.groups():
        raise InputError(
            f"The name of {path} does not fit the pattern {pattern!r}. Write a column as "
            "{subject}, and * for any other text, as in {subject}_*."
        )
    return dict(zip(pattern_columns(pattern), match.groups(), strict=True))


def required_columns(
    path: Path, renamings: Sequence[Renaming], named: Sequence[str]
) -> list[list[str]]:
    """Return the names that would do for each column of a header, unless it is `named`."""
    supplied = {*named, *(one.ours for one in renamings if one.theirs in (*named, "sheet"))}
    supplied.update(one.ours for one in renamings if one.is_none)
    if _BIDS_SUBJECT.match(path.name):
        supplied.add("subject")
    return [
        [*ours, *(one.theirs for one in renamings if one.ours in ours)]
        for ours in (["subject"], ["condition"], ["item"], ["response", "correct"])
        if supplied.isdisjoint(ours)
    ]


def as_frame(path: Path, sheet: Sheet) -> pd.DataFrame:
    """Return a sheet's rows, indexed by file and line. A repeated name gains a number."""
    names: list[str] = []
    for name in sheet.names:
        if name in names and name in MAPPABLE:
            raise InputError(f"{path} has two columns that mean {name}. Remove or rename one.")
        repeat = sheet.names[: len(names)].count(name)
        names.append(f"{name}_{repeat + 1}" if name and repeat else name)
    place = f"{path}, sheet {sheet.title!r}, row" if sheet.title else f"{path}, line"
    table = pd.DataFrame(
        [cells for _, cells in sheet.rows],
        index=[f"{place} {line}" for line, _ in sheet.rows],
        columns=names,
        dtype=str,
    )
    return table.drop(columns="") if "" in names else table


def rename_columns(
    path: Path, table: pd.DataFrame, renamings: Sequence[Renaming], named: dict[str, str]
) -> pd.DataFrame:
    """Add our columns to a file's table, by those `renamings` that it has the columns for.

    A column that they displace is kept as ``file_NAME``.
    """
    available = table.assign(**named)
    added: dict[str, pd.Series | str] = dict(named)
    for ours in MAPPABLE:
        theirs = _their_name(path, ours, renamings)
        if theirs not in (None, ours):
            added[ours] = available[theirs] if theirs in available else _FOR_NONE[ours]
    if "subject" not in table and (bids := _BIDS_SUBJECT.match(path.name)):
        added.setdefault("subject", bids[1])
    observers_are_subjects = _their_name(path, "subject", renamings) == "observer"
    if "observer" not in table or observers_are_subjects:
        added.setdefault("observer", "human")
    displaced = {name: f"file_{name}" for name in added if name in table}
    return table.rename(columns=displaced).assign(**added)


def _their_name(path: Path, ours: str, renamings: Sequence[Renaming]) -> str | None:
    """Return a file's name for a column. One that is given for this file beats one for all."""
    given = [renaming for renaming in renamings if renaming.ours == ours]
    for_this_file = [renaming for renaming in given if renaming.files]
    names = sorted({renaming.theirs for renaming in for_this_file or given})
    if len(names) > 1:
        raise question(
            f"{path} has the columns {' and '.join(names)}, and each is given as {ours}.",
            *(("column", f"{path.name}:{ours}={name}", "Use this one.") for name in names),
        )
    return names[0] if names else None


def explain_missing(path: Path, sheet: Sheet) -> InputError:
    """Return the error for a table that lacks columns, with the options that may supply them."""
    written = dict(zip(sheet.names, sheet.header, strict=True))
    missing = list(sheet.missing)
    likely = {ours: _first_match(patterns, written) for ours, patterns in _LIKELY.items()}
    if "response" in missing and likely["correct"] and not likely["response"]:
        missing[missing.index("response")] = "correct"
    elif "target" not in (*written, *missing) and "correct" not in (*written, *missing):
        missing.append("target")
    options = [typed("column", f"{ours}={likely.get(ours) or 'YOURS'}") for ours in missing]
    advice = "Say which of its columns is which"
    if any(not likely.get(ours) for ours in missing):
        advice += ", with their names in place of YOURS"
    lines = [f"{describe_missing(path, sheet)} {advice}:", f"  {' '.join(options)}"]
    if "response" in missing and not likely["response"]:
        lines += ["For right or wrong alone, give this in place of the target and the response:"]
        lines += ["  --column correct=YOURS"]
    if "condition" in missing:
        lines += ["For a design with several factors, name each in place of the condition:"]
        lines += ["  --factor YOURS", "With one condition alone:", "  --column condition=none"]
    if "subject" in missing and not likely["subject"]:
        lines += ["Or, if each file is one subject and is named for them:", "  --subject-from-name"]
    if sheet.title and missing[0] in ("subject", "condition"):
        lines += [f"Or, if each sheet is one {missing[0]}:", f"  --column {missing[0]}=sheet"]
    return InputError("\n".join(lines))


def _first_match(patterns: str, written: dict[str, str]) -> str | None:
    """Return the first column that fits one of some patterns, as the file writes its name."""
    names = (name for pattern in patterns.split() for name in written if fnmatch(name, pattern))
    return next(map(written.get, names), None)
