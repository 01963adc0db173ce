"""The factors of each condition: from our short names, and from the columns that the user names."""

import math
import re

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import (
    MISSING_OR_WORD,
    NOTHING,
    categorize,
    in_natural_order,
    present,
    respell,
)
from eigenlips.analysis.trials.options import Options
from eigenlips.conditions import PICTURES, Condition, used_factors
from eigenlips.errors import InputError
from eigenlips.tables import TRIAL_COLUMNS, parse_number
from eigenlips.vocabulary import fold

OWN = "own_condition"
"""The column that keeps a table's own conditions, where ``--factor`` divides or pools them."""

_NUMBER_AND_UNIT = re.compile(r"(.*?[0-9])\s*([^\W0-9_]*|%|°)")
_NAMES = ("talker", "group")  # which are no quantities, even if they are numbered


def short_names(table: pd.DataFrame) -> dict[str, Condition]:
    """Return the condition that each name stands for, or nothing if the names are the user's own.

    Anyone may call a condition ``none`` or ``still``. So the names are ours only if one has a
    number, as ``pca15-test`` has, or if the column ``picture`` agrees with them. Any other name
    among ours is a picture of its own.
    """
    names = categorize(table[OWN if OWN in table else "condition"])
    pictures: dict[str, str] = {}
    if "picture" in table:
        shown = categorize(table["picture"])
        pairs = pd.DataFrame({"name": names, "picture": shown})[shown != ""].drop_duplicates()
        pictures = dict(pairs.to_numpy())
    conditions, ours = {}, False
    for name in names.categories:
        picture = pictures.get(name)
        condition = Condition.parse(name, [picture] if picture else [])
        if condition and (condition.picture == picture or re.search("[0-9]", name)):
            ours = True
        conditions[name] = condition or Condition(picture=name)
    return conditions if ours else {}


def our_spelling(name: str) -> str:
    """Return ``pca5-test`` for ``PCA5-Test``, and any name that may be the user's as it is."""
    if Condition.parse(name) or not Condition.parse(fold(name)):
        return name
    return fold(name) if re.search("[0-9]|^original$", fold(name)) else name


def factor_cells(conditions: dict[str, Condition]) -> pd.DataFrame:
    """Return a row for each name, and a column for each factor that some condition sets."""
    used = used_factors(conditions.values()) if conditions else []
    cells = {factor: [each.cell(factor) for each in conditions.values()] for factor in used}
    return pd.DataFrame(cells, index=list(conditions), dtype=object).convert_dtypes()


def with_our_factors(table: pd.DataFrame) -> pd.DataFrame:
    """Add the factors of our short names. A column that says otherwise is kept as ``file_NAME``."""
    cells = factor_cells(short_names(table))
    if cells.empty:
        return table
    rows = cells.index.get_indexer(table[OWN if OWN in table else "condition"])
    ours = cells.take(rows).set_axis(table.index)
    displaced = {
        factor: f"file_{factor}"
        for factor in cells.columns.intersection(table.columns)
        if _disagrees(levels(table[factor]), levels(ours[factor]))
    }
    return table.rename(columns=displaced).assign(**{factor: ours[factor].array for factor in ours})


def cross_factors(table: pd.DataFrame, options: Options, notes: list[str]) -> pd.DataFrame:
    """Give each combination of the factors' values a condition of its own.

    The table's names stay if they stand for those combinations already.
    """
    for factor in options.factors:
        if factor not in table or (factor in TRIAL_COLUMNS and factor != "condition"):
            usable = [name for name in table if name not in TRIAL_COLUMNS]
            raise InputError(f"--factor names {factor!r}. Use one of {listed(usable, 40)}.")
    values = _factor_values(table, options)
    combination = values.groupby(list(values), dropna=False).ngroup().to_numpy()
    own = table["condition"]
    has_own = present(own) != [""]
    if has_own and combination.max() + 1 == own.nunique():
        return table
    _, first = np.unique(combination, return_index=True)
    ours = factor_cells(short_names(table)).columns
    named = values.iloc[first].drop(columns=ours)
    if len(ours):
        named.insert(0, "condition", own.array[first])
    names = np.array([_name(row) for row in named.to_dict("records")], dtype=object)
    if has_own:
        table = table.assign(**{OWN: own})
        if "condition" not in named:
            notes.append(
                f"The conditions are those of {listed(values)}. The table's own conditions are "
                "pooled where they do not differ in that."
            )
    return table.assign(condition=categorize(pd.Series(names[combination])))


def factor_table(table: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each condition of a scored table, in order, and a column for each factor."""
    options = Options.of(table)
    rows = table.drop_duplicates("condition")
    values = _factor_values(with_our_factors(rows), options)
    return values.set_axis(pd.Index(rows["condition"].tolist())).loc[condition_order(table)]


def condition_order(table: pd.DataFrame) -> list[str]:
    """Return the conditions: ours from the finest picture, and others by their factors or names."""
    rows = table[~table["condition"].duplicated().to_numpy()]
    names = rows["condition"].tolist()
    own = rows[OWN].tolist() if OWN in rows else names
    ours = short_names(rows)
    chosen = [levels(_column(rows, factor)).tolist() for factor in Options.of(rows).factors]
    keys = [
        (_our_order(ours[own[n]]) if ours else (), [_level_order(each[n]) for each in chosen])
        for n in range(len(rows))
    ]
    return [
        name for *_, name in sorted(zip(keys, map(in_natural_order, names), names, strict=True))
    ]


def levels(column: pd.Series) -> pd.Series:
    """Return a factor's values: as numbers, if all are numbers with one unit; otherwise as text."""
    cells = pd.Series(categorize(column), column.index)
    numbers, units = dict[str, float](), set[str]()
    for text in cells.array.categories:
        if text in NOTHING | MISSING_OR_WORD:
            numbers[text] = math.nan
        elif text.lower() in ("inf", "quiet"):
            numbers[text] = math.inf
        elif (match := _NUMBER_AND_UNIT.fullmatch(text)) and parse_number(match[1]) < math.inf:
            numbers[text] = parse_number(match[1])
            units.add(match[2].lower())
    has_numbers = any(not math.isnan(number) for number in numbers.values())
    is_quantity = column.name not in (*_NAMES, "omit") and has_numbers and len(units) <= 1
    if is_quantity and len(numbers) == len(cells.array.categories):
        return cells.map(numbers).astype(float)
    if column.name == "colour":  # a spreadsheet writes TRUE
        cells = pd.Series(respell(cells, _flag_spelling), column.index)
    return cells.astype(str)


def _flag_spelling(text: str) -> str:
    return text.lower() if text.lower() in ("true", "false") else text


def _disagrees(theirs: pd.Series, ours: pd.Series) -> bool:
    return bool((theirs.notna() & (theirs != "") & (theirs != ours)).any())


def _column(table: pd.DataFrame, factor: str) -> pd.Series:
    return table[OWN if factor == "condition" and OWN in table else factor]


def _factor_values(table: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Return each row's factors. Conditions that vary in the others are one more factor."""
    ours = factor_cells(short_names(table)).columns
    factors = list(dict.fromkeys([*ours, *options.factors]))
    values = pd.DataFrame(
        {factor: levels(_column(table, factor)).array for factor in factors}, range(len(table))
    )
    if len(ours) or not factors or "condition" in factors:
        return values
    own = levels(_column(table, "condition")).array
    names = values.assign(condition=own).drop_duplicates()["condition"]
    if names.duplicated().any() and (names != "").any():
        values.insert(0, "condition", own)
    return values


def _name(values: dict[str, str | float]) -> str:
    parts = []
    for factor, value in values.items():
        text = value if isinstance(value, str) else f"{value:.15g}".replace("nan", "")
        if text:
            parts.append(text if factor == "condition" else f"{factor}={text}")
    if len(values) == 1 and isinstance(value, str) and value:
        return value
    return ", ".join(parts) or f"no {' or '.join(values)}"


def _level_order(level: str | float) -> tuple[float, str]:
    if isinstance(level, str):
        return 0, in_natural_order(level)
    return -math.inf if math.isnan(level) else level, ""


def _our_order(condition: Condition) -> tuple[object, ...]:
    picture = PICTURES.index(condition.picture) if condition.picture in PICTURES else len(PICTURES)
    return (
        picture == len(PICTURES),
        [-side for side in condition.resolution or ()],
        -(condition.fps or math.inf),
        condition.split == "test",
        condition.channels or 0,
        picture,
        in_natural_order(condition.but(snr=None).name),
        -math.inf if condition.snr is None else condition.snr,
    )
