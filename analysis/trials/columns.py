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
from eigenlips.tables import TRIAL_COLUMNS, Sheet, column_name, describe_missing

FLAGS = ("correct", "excluded", "practice", "timing_fault", "finished")
MAPPABLE = (*TRIAL_COLUMNS, "group", *FLAGS)

_SAME_FLAG = {"excluded": ("exclude", "is_excluded"), "practice": ("is_practice", "practise")}
_LIKELY = {  # only ever suggested
    "subject": "participant participant_id participant_private_id participant_public_id pid "
    "subject_id subject_nr subj sub id prolific_pid run_id",
    "condition": "cond modality",
    "item": "stim stimulus movie movie_file video clip stim_file word target",
    "target": "corrans correct_response correct_answer",
    "response": "key_resp.keys textbox.text resp answer",
    "correct": "acc accuracy key_resp.corr corr",
}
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

    def applies_to(self, path: Path) -> bool:
        """Return whether the pattern is empty, or matches the file's name or its path."""
        return not self.files or Path(self.files) == path or fnmatch(path.name, self.files)


def named_by_file(path: Path, pattern: str | None) -> dict[str, str]:
    """Return the columns that a pattern such as ``{subject}_*`` takes from a file's name."""
    if pattern is None:
        return {}
    expression = ""
    for part in re.split(r"(\{\w+\}|\*)", pattern.removesuffix(path.suffix).replace("\\", "/")):
        if part == "*":
            expression += "[^/]*"
        elif re.fullmatch(r"\{[^\W0-9]\w*\}", part) and f"<{part[1:-1]}>" not in expression:
            expression += f"(?P<{part[1:-1]}>[^/]+?)"
        else:
            expression += re.escape(part)
    match = re.search(f"(?:^|/){expression}$", path.absolute().with_suffix("").as_posix())
    if not match or not match.groupdict():
        raise InputError(
            f"The name of {path} does not fit the pattern {pattern!r}. Write a column as "
            "{subject}, and * for any other text, as in {subject}_*."
        )
    return {column_name(name): value for name, value in match.groupdict().items()}


def required_columns(
    path: Path, renamings: Sequence[Renaming], named: Sequence[str]
) -> list[list[str]]:
    """Return, for each column that a file's header must have, the names that would do."""
    supplied = {*named, *(one.ours for one in renamings if one.theirs in (*named, "sheet"))}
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
    return table.loc[:, table.columns != ""]


def rename_columns(
    path: Path, table: pd.DataFrame, renamings: Sequence[Renaming], named: dict[str, str]
) -> pd.DataFrame:
    """Add our columns to a file's table. One that they displace is kept as ``file_NAME``."""
    available = table.assign(**named)
    added: dict[str, pd.Series | str] = dict(named)
    for ours in MAPPABLE:
        found = [one for one in renamings if one.ours == ours and one.theirs in available]
        theirs = sorted({one.theirs for one in [one for one in found if one.files] or found})
        if len(theirs) > 1:
            raise question(
                f"{path} has the columns {' and '.join(theirs)}, and each is given as {ours}.",
                [("column", f"{path.name}:{ours}={name}", "Use this one.") for name in theirs],
            )
        if not theirs and ours not in available:
            theirs = [name for name in _SAME_FLAG.get(ours, ()) if name in table]
        if theirs and theirs[0] != ours:
            added[ours] = available[theirs[0]]
    if "subject" not in table and (bids := _BIDS_SUBJECT.match(path.name)):
        added.setdefault("subject", bids[1])
    observer_is_subject = any(one.theirs == "observer" != one.ours for one in renamings)
    if "observer" not in table or (observer_is_subject and "subject" not in table):
        added.setdefault("observer", "human")
    displaced = {name: f"file_{name}" for name in added if name in table}
    return table.rename(columns=displaced).assign(**added)


def explain_missing(path: Path, sheet: Sheet) -> InputError:
    """Return the error for a table that lacks columns, with the options that may supply them."""
    written = dict(zip(sheet.names, sheet.header, strict=True))
    missing = list(sheet.missing)
    likely = {
        ours: next((written[name] for name in names.split() if name in written), None)
        for ours, names in _LIKELY.items()
    }
    if "response" in missing and likely["correct"] and not likely["response"]:
        missing[missing.index("response")] = "correct"
    elif "target" not in (*written, *missing) and "correct" not in (*written, *missing):
        missing.append("target")
    options = [typed("column", f"{ours}={likely.get(ours) or 'YOURS'}") for ours in missing]
    advice = "Say which of its columns is which"
    if any(not likely.get(ours) for ours in missing):
        advice += ", with their names in place of YOURS"
    lines = [f"{describe_missing(path, sheet)} {advice}:", f"  {' '.join(options)}"]
    if "subject" in missing and not likely["subject"]:
        lines += ["Or, if each file is one subject and is named for them:", "  --subject-from-name"]
    return InputError("\n".join(lines))
