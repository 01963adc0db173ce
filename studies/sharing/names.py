"""Codes in the place of names that would tell a reader who was filmed, or when."""

import re
from collections.abc import Collection, Iterable, Mapping

import pandas as pd

_YEAR, _MONTH, _DAY = "(?:19|20)[0-9]{2}", "(?:0[1-9]|1[0-2])", "(?:0[1-9]|[12][0-9]|3[01])"
_MONTH_NAME = "(?i:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6})"
_DATE = re.compile(
    rf"{_YEAR}[-_./ ]?{_MONTH}[-_./ ]?{_DAY}"  # 2026-05-12, and a camera's VID_20260512
    rf"|[0-9]{{1,2}}[-_./][0-9]{{1,2}}[-_./]{_YEAR}"  # 12.5.2026
    rf"|[0-9]{{1,2}}[-_ ]?{_MONTH_NAME}[-_ ]?{_YEAR}"  # 12May2026
    rf"|{_MONTH_NAME}[-_ ]?[0-9]{{1,2}},?[-_ ]{_YEAR}"  # May 12, 2026
)
_SHORT_DATE = re.compile(
    r"[0-9]{1,2}[-./][0-9]{1,2}[-./][0-9]{2}"  # 5/12/26
    rf"|[0-9]{{1,2}}[- ]{_MONTH_NAME}[- ][0-9]{{2}}"  # 12-May-26
)
_SHORTEST_TELLING = 8  # letters: a shorter online id could as well be an age, or a booth's subject
_LABELS = ("condition", "track", "picture", "noise", "subject")
"""The columns whose names can come from a file's: a noise's, a version's or a machine's."""


def has_date(names: Iterable[object]) -> bool:
    """Whether any of these holds a day, a month and a four-digit year."""
    return any(_DATE.search(str(name)) for name in names)


def has_date_cell(cells: Collection[object]) -> bool:
    """Do as `has_date` does, for cells, in which a spreadsheet may have shortened the year."""
    return has_date(cells) or any(_SHORT_DATE.match(str(cell)) for cell in cells)


def has_online_id(cells: Iterable[object], online_ids: Collection[str]) -> bool:
    """Whether any of these holds an id that an online subject came with."""
    text = " ".join(map(str, cells)).casefold()
    return any(id_.casefold() in text for id_ in online_ids if len(id_) >= _SHORTEST_TELLING)


class Codes:
    """New names for the items, the talkers and the people of a trial table.

    Codes sort as the names did, so that no statistic changes. Any other name keeps all but its
    date, as in ``cafe-01-undated.wav``.

    Parameters
    ----------
    trials : DataFrame
    always : bool
        Whether all three get codes. Otherwise only a kind does in which some name has a date, or
        one of `online_ids`.
    others : mapping of str to iterable of str
        For ``item``, ``subject`` and ``group``, names that the settings have. A dropped item has
        no trials, but the report names it.
    online_ids : collection of str
        Those that subjects came with.

    Attributes
    ----------
    by_column : dict of str to dict
        For ``item``, ``talker`` and ``subject``, each name's code, if that kind has codes.
    """

    def __init__(
        self,
        trials: pd.DataFrame,
        *,
        always: bool,
        others: Mapping[str, Iterable[str]],
        online_ids: Collection[str],
    ) -> None:
        people = trials[trials["observer"] == "human"]
        kinds = {"item": trials["item"], "talker": trials["talker"], "subject": people["subject"]}
        self.by_column: dict[str, dict[str, str]] = {}
        for column, cells in kinds.items():
            names = sorted({*cells.dropna(), *others.get(column, ())} - {""})
            if names and (always or has_date(names) or has_online_id(names, online_ids)):
                digits = len(str(len(names)))
                self.by_column[column] = {
                    name: f"{column}{number:0{digits}}" for number, name in enumerate(names, 1)
                }
        labels = self._coded(trials).filter(_LABELS).to_numpy().flat
        named = " | ".join(map(str, {*labels, *others.get("group", ())}))
        dates = sorted(set(_DATE.findall(named)))
        self._dates = {date: f"{number:02}-undated" for number, date in enumerate(dates, 1)}

    def in_table(self, trials: pd.DataFrame) -> pd.DataFrame:
        """Return the trials with the codes for the names."""
        coded = self._coded(trials)
        for column in coded.filter(_LABELS):
            coded[column] = coded[column].map(self.undated, na_action="ignore")
        return coded

    def _coded(self, trials: pd.DataFrame) -> pd.DataFrame:
        coded = trials.replace(self.by_column)
        is_person = trials["observer"] == "human"  # a machine may have a person's id for its name
        return coded.assign(subject=coded["subject"].where(is_person, trials["subject"]))

    def undated(self, text: str) -> str:
        """Return a name or a sentence with a code for each date."""
        return _DATE.sub(lambda found: self._dates.get(found[0], "(date)"), text)

    def of_subject(self, subject: str) -> str:
        """Return what a person is called in the shared folder."""
        return self.by_column.get("subject", {}).get(subject, subject)
