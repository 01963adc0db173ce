"""Codes in the place of names that would tell a reader who was filmed, or when."""

import re
from collections.abc import Iterable

import pandas as pd

_YEAR, _MONTH, _DAY = "(?:19|20)[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_DATE = re.compile(
    rf"{_YEAR}[-_./ ]?{_MONTH}[-_./ ]?{_DAY}"  # 2026-05-12, and a camera's VID_20260512
    rf"|[0-9]{{1,2}}[-_./][0-9]{{1,2}}[-_./]{_YEAR}"  # 12.5.2026
)


def has_date(names: Iterable[object]) -> bool:
    """Whether any of these holds a day, a month and a four-digit year."""
    return any(_DATE.search(str(name)) for name in names)


class Codes:
    """New names for the items, the talkers and the people of a trial table.

    Codes sort as the names did, so that no statistic changes.

    Parameters
    ----------
    trials : DataFrame
    always : bool
        Whether all three get codes. Otherwise only a kind in which some name has a date does.

    Attributes
    ----------
    by_column : dict of str to dict
        For ``item``, ``talker`` and ``subject``, each name's code, if that kind has codes.
    """

    def __init__(self, trials: pd.DataFrame, *, always: bool) -> None:
        people = trials[trials["observer"] == "human"]
        kinds = {"item": trials["item"], "talker": trials["talker"], "subject": people["subject"]}
        self.by_column: dict[str, dict[str, str]] = {}
        for column, cells in kinds.items():
            names = sorted(set(cells.dropna()) - {""})
            if names and (always or has_date(names)):
                digits = len(str(len(names)))
                self.by_column[column] = {
                    name: f"{column}{number:0{digits}}" for number, name in enumerate(names, 1)
                }

    def in_table(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Return the trials with the codes for the names."""
        return trials.replace(self.by_column)

    def of_subject(self, subject: str) -> str:
        """Return what a person is called in the shared folder."""
        return self.by_column.get("subject", {}).get(subject, subject)

    def in_text(self, text: str) -> str:
        """Return a sentence with the codes for the names, and with no date."""
        codes = {name: code for kind in self.by_column.values() for name, code in kind.items()}
        # A name such as 12 tells nothing, and could not be told from a count.
        telling = sorted((name for name in codes if not _is_count(name)), key=len, reverse=True)
        if telling:
            names = "|".join(map(re.escape, telling))
            text = re.sub(rf"(?<!\w)({names})(?!\w)", lambda found: codes[found[0]], text)
        return _DATE.sub("(date)", text)


def _is_count(name: str) -> bool:
    return name.isdecimal() and not has_date([name])
