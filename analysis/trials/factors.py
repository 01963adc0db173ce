"""The factors of each condition: from our short names, and from the columns that the user names."""

import math
import re

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import listed
from eigenlips.analysis.trials.cells import (
    Cells,
    combinations,
    first_rows,
    in_natural_order,
    is_empty,
)
from eigenlips.analysis.trials.modalities import modality_of
from eigenlips.analysis.trials.names import name_key, one_spelling
from eigenlips.analysis.trials.rows import Rows
from eigenlips.conditions import PICTURES, Condition, used_factors
from eigenlips.errors import InputError
from eigenlips.storage.tables import TRIAL_COLUMNS, parse_number
from eigenlips.vocabulary import fold

OWN = "own_condition"
"""The column that keeps a table's own conditions, where ``--factor`` divides or pools them."""

_NUMBER_AND_UNIT = re.compile(r"([-−+]?[0-9.,]*[0-9](?:e-?[0-9]+)?)\s*([^\W0-9_]*|%|°)")
_NO_QUANTITIES = ("talker", "group", "omit")  # even if they are numbered


def short_names(rows: Rows) -> dict[str, Condition]:
    """Return the condition that each name stands for, or nothing if the names are the user's own.

    Anyone may call a condition ``none`` or ``still``. So the names are ours only if one has a
    number, as ``pca15-test`` has, or if the column ``picture`` agrees with them. Any other name
    among ours is a picture of its own.
    """
    names, pictures = _own(rows), rows["picture"]
    shown = np.zeros(len(names.texts), np.int64)
    np.maximum.at(shown, names.codes, pictures.codes)  # "" is first, so any other picture wins
    conditions, are_ours = {}, False
    for name, picture in zip(names.texts, (pictures.texts[code] for code in shown), strict=True):
        condition = Condition.parse(name, [picture] if picture else [])
        if condition and (condition.picture == picture or re.search("[0-9]", name)):
            are_ours = True
        conditions[name] = condition or Condition(picture=name)
    return conditions if are_ours else {}


def our_factors(rows: Rows) -> dict[str, Cells]:
    """Return a column for each factor that our short names set. Names of the user's have none."""
    conditions, names = short_names(rows), _own(rows)
    columns = {}
    for factor in used_factors(conditions.values()) if conditions else ():
        texts = [_text(conditions[name].cell(factor)) for name in names.texts]
        columns[factor] = Cells.coded(names.codes, texts)
    return columns


def add_our_factors(rows: Rows) -> None:
    """Add the factors of our short names. A column that says otherwise is kept as ``file_NAME``."""
    for factor, ours in our_factors(rows).items():
        theirs = rows[factor]
        if (
            factor in rows
            and (theirs.holds(bool) & (theirs.each(name_key) != ours.each(name_key))).any()
        ):
            rows[f"file_{factor}"] = theirs
        rows[factor] = ours


def cross_factors(rows: Rows) -> None:
    """Give each combination of the factors' values a condition of its own.

    The table's names stay if they stand for those combinations already.
    """
    for factor in rows.factors:
        if rows.column(factor, "--factor") in TRIAL_COLUMNS and factor != "condition":
            raise InputError(f"--factor names {factor}, which is no factor. Name another column.")
        if _numbers(factor, rows[factor]) is None:
            rows[factor] = one_spelling(rows, factor)
            _note_stray_text(rows, factor)
    _add_modality(rows)
    own, factors, ours = rows["condition"], _all_factors(rows), our_factors(rows)
    combination = combinations(*factors.values())
    if own.texts != [""]:
        if combination.max() + 1 == len(own.texts):
            return
        rows[OWN] = own
        if not ours and "condition" not in factors:
            rows.notes.append(
                f"The conditions are those of {listed(factors)}. The table's own conditions are "
                "pooled where they do not differ in that."
            )
    named = {"condition": own} if ours else {}
    named |= {factor: cells for factor, cells in factors.items() if factor not in ours}
    table = pd.DataFrame({factor: cells.each(str) for factor, cells in named.items()})
    names = map(_name, table.iloc[first_rows(combination)].to_dict("records"))
    rows["condition"] = Cells.coded(combination, list(names))


def factor_table(rows: Rows) -> pd.DataFrame:
    """Return a row for each condition of a scored table, and a column for each factor."""
    first, columns = first_rows(rows["condition"].codes), {}
    for factor, cells in _all_factors(rows).items():
        numbers = _numbers(factor, cells)
        columns[factor] = (
            cells[first].each(numbers.__getitem__, float) if numbers else cells[first].each(str)
        )
    return pd.DataFrame(columns, rows["condition"].texts)


def condition_order(rows: Rows) -> list[str]:
    """Return the conditions: ours from the finest picture, and others by their factors or names."""
    names, ours = rows["condition"].texts, short_names(rows)
    own = _own(rows)[first_rows(rows["condition"].codes)].each(str)
    levels = factor_table(rows).to_numpy().tolist() if rows.factors else [[]] * len(names)

    def key(place: int) -> tuple[object, ...]:
        our_key = _our_order(ours[own[place]]) if ours else ()
        return our_key, list(map(_level_order, levels[place])), in_natural_order(names[place])

    return [names[place] for place in sorted(range(len(names)), key=key)]


def _add_modality(rows: Rows) -> None:
    """Make a factor of a column of A, V and AV, if the senses would otherwise share a condition."""
    for name in rows.text_columns():
        if name in (*TRIAL_COLUMNS, OWN, *rows.factors):
            continue
        modalities = {modality_of(text) for text in rows[name].texts if text}
        if None in modalities or not {"heard", "both"} <= modalities:
            continue
        factors = _all_factors(rows).values()
        if combinations(rows[name], *factors).max() > combinations(*factors).max():
            rows.options["factors"] += f"|{name}"
            rows[name] = one_spelling(rows, name)
            rows.notes.append(
                f"The column {name} is taken as a factor too, so that the sound alone is not "
                "pooled with both senses."
            )


def _note_stray_text(rows: Rows, factor: str) -> None:
    texts = [text for text in rows[factor].texts if text]
    others = [repr(text) for text in texts if math.isnan(parse_number(text))]
    if 0 < 2 * len(others) < len(texts):
        rows.notes.append(
            f"The factor {factor} has {listed(others)} among its numbers, so its values are taken "
            "as names, and it has no curve. Leave a cell empty where the factor does not apply."
        )


def _own(rows: Rows) -> Cells:
    return rows[OWN if OWN in rows else "condition"]


def _all_factors(rows: Rows) -> dict[str, Cells]:
    """Return ours and the user's. Conditions of their own that vary in those are one more."""
    own, factors = _own(rows), our_factors(rows)
    has_names_of_its_own = not factors and own.texts != [""]
    for factor in rows.factors:
        cells = own if factor == "condition" else rows[factor]
        if numbers := _numbers(factor, cells):
            cells = Cells.coded(cells.codes, [_text(numbers[text]) for text in cells.texts])
        factors.setdefault(factor, cells)
    if has_names_of_its_own and combinations(own, *factors.values()).max() >= len(own.texts):
        return {"condition": own} | factors
    return factors


def _numbers(factor: str, cells: Cells) -> dict[str, float] | None:
    """Return the number that each text is, if all are numbers in one unit, or are empty."""
    numbers, units = {}, set()
    for text in cells.texts:
        if match := _NUMBER_AND_UNIT.fullmatch(fold(text)):
            numbers[text] = parse_number(match[1])
            units.add(match[2])
        elif text.lower() in ("inf", "quiet"):
            numbers[text] = math.inf
        elif is_empty(text):
            numbers[text] = math.nan
        if text not in numbers or (match and math.isnan(numbers[text])):
            return None
    is_quantity = factor not in _NO_QUANTITIES and (
        len(units) == 1 or ("inf" in numbers and not units)
    )
    return numbers if is_quantity else None


def _text(value: str | float | None) -> str:
    if isinstance(value, float):
        return "" if math.isnan(value) else f"{value + 0:.15g}"  # adding 0 turns -0 into 0
    return "" if value is None else str(value)


def _name(values: dict[str, str]) -> str:
    """Return ``AV`` for one factor of text, and otherwise a name such as ``mode=AV, snr=-10``."""
    parts = []
    for factor, text in values.items():
        is_enough = factor == "condition" or (len(values) == 1 and math.isnan(parse_number(text)))
        if text:
            parts.append(text if is_enough else f"{factor}={text}")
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
