"""Correcting a wrong label once subjects have seen its item: ``[corrections]`` in ``study.toml``.

The stimuli and the responses stay as they are. Every observer's trials are scored anew.
"""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import TYPE_CHECKING

from eigenlips.errors import InputError
from eigenlips.study.folder import Study
from eigenlips.study.settings import Corrections

if TYPE_CHECKING:
    import pandas as pd

HOW_TO_CORRECT = "To correct a wrong label, use [corrections] in study.toml"


def correct(table: pd.DataFrame, corrections: Corrections) -> pd.DataFrame:
    """Return rows that have an ``item`` and a ``target``, corrected and without dropped items."""
    kept = table[~table["item"].isin(corrections.dropped)]
    corrected = kept["item"].isin(corrections.targets)
    return kept.assign(target=kept["target"].mask(corrected, kept["item"].map(corrections.targets)))


def check_corrections(study: Study, codes: Mapping[str, str] | None = None) -> list[str]:
    """Refuse a correction that fits no item, and return the report's sentences on the others.

    The sentences call an item by its code, if it has one in `codes`.
    """
    corrections, codes = study.settings.corrections, codes or {}
    if not corrections.targets and not corrections.dropped:
        return []
    labelled = _labels(study)
    for item in (*corrections.targets, *corrections.dropped):
        if item not in labelled:
            near = difflib.get_close_matches(item, labelled, n=1)
            raise InputError(
                f"{study.file}: [corrections] names {item!r}, which is no item of the study. "
                f"Copy the name from the item column of {study.manifest}"
                + (f", such as {near[0]!r}." if near else ".")
            )

    notes = []
    for item, target in corrections.targets.items():
        if len(target.split()) != len(labelled[item].split()):
            raise InputError(
                f"{study.file}: [corrections] gives {item!r} the words {target!r}, but subjects "
                f"were asked for {len(labelled[item].split())}. Give that many, or list the item "
                "under dropped."
            )
        if target != labelled[item] and item not in corrections.dropped:
            notes.append(
                f"The target of the item {codes.get(item, item)} was corrected from "
                f"“{labelled[item]}” to “{target}”, and every observer is scored by the correction."
            )
    if corrections.dropped:
        items = ", ".join(codes.get(item, item) for item in corrections.dropped)
        notes.append(f"These items were dropped, for every observer: {items}.")
    return notes


def _labels(study: Study) -> dict[str, str]:
    """Return each item's target, as its recording was labelled."""
    from eigenlips.stimuli.manifest import read_manifest

    labelled: dict[str, str] = {}
    for path in (study.practice, study.manifest):
        if path.exists():
            rows = read_manifest(path)
            labelled |= zip(rows["item"], rows["target"], strict=True)
    return labelled
