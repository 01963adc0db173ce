"""Which stimuli a subject sees, and in which order."""

import json
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from eigenlips.errors import InputError
from eigenlips.experiments.settings import SittingSettings
from eigenlips.seeds import stream

_ATTEMPTS = 200


def count_lists(manifest: pd.DataFrame) -> int:
    """Return the number of Latin-square lists, which is 1 unless the design is rotated."""
    return int(_lists(manifest).fillna(0).max()) + 1


def choose_list(subject: str, taken: Iterable[int], n_lists: int) -> int:
    """Return the list for a new subject, given the lists `taken` by those who still count.

    It is a list with the fewest subjects. Among those, it is the first from the id's own list
    (01 has list 0, 02 has list 1, and so on round), so that two booths that cannot see each
    other do not both begin with list 0.
    """
    numbers = re.findall(r"\d+", subject)
    own = int(numbers[-1]) - 1 if numbers else zlib.crc32(subject.encode())
    counts = Counter(taken)
    return min(((own + step) % n_lists for step in range(n_lists)), key=counts.__getitem__)


def list_rows(manifest: pd.DataFrame, list_number: int) -> pd.DataFrame:
    """Return the rows of the manifest that a subject with this list sees."""
    return manifest[_lists(manifest).fillna(list_number) == list_number]


def trial_order(
    manifest: pd.DataFrame,
    settings: SittingSettings,
    *,
    seed: int,
    subject: str,
    list_number: int = 0,
) -> pd.DataFrame:
    """Return the manifest's rows that `subject` sees, in order, indexed from 0.

    No recording is shown twice in a row, and conditions are blocked, or mixed with a limit on
    their runs. The order of the items depends on `seed` and `subject` alone: the lists of a
    Latin square differ only in the conditions that the items are shown in.
    """
    rows = list_rows(manifest, list_number).sort_values(["item", "condition", "stim_file"])
    conditions = rows["condition"].tolist()
    sources = [frozenset([item]) for item in rows["item"]]
    if "utterances" in rows:
        sources = [s | {*json.loads(u)} for s, u in zip(sources, rows["utterances"], strict=True)]
    limited = settings.max_run and not settings.blocked and len(set(conditions)) > 1
    max_run = settings.max_run if limited else len(rows)
    random = stream(seed, "order", subject)
    for _ in range(_ATTEMPTS):
        order = _draw(conditions, sources, max_run, settings.blocked, random)
        if len(order) == len(rows):
            return rows.iloc[order].reset_index(drop=True)
    raise InputError(
        f"No order of the {len(rows)} stimuli was found that keeps a recording from being shown "
        f"twice in a row{f' and runs of one condition to {max_run}' if limited else ''}. In "
        f"study.toml, use more items{', or raise [sitting] max_run' if limited else ''}."
    )


def rests(conditions: Sequence[str], settings: SittingSettings) -> set[int]:
    """Return the numbers of finished trials after which there is a rest."""
    after = set()
    last = 0
    for done in range(1, len(conditions)):
        new_block = settings.blocked and conditions[done] != conditions[done - 1]
        if new_block or done - last == settings.rest_every:
            after.add(last := done)
    return after


def _lists(manifest: pd.DataFrame) -> pd.Series:
    column = manifest.get("list", pd.Series("", index=manifest.index))
    return pd.to_numeric(column, errors="coerce")


def _draw(
    conditions: Sequence[str],
    sources: Sequence[frozenset[str]],
    max_run: int,
    blocked: bool,
    random: np.random.Generator,
) -> list[int]:
    """Draw trials one by one from those that may come next, until none may."""
    waiting = list(range(len(conditions)))
    left = Counter(conditions)
    order: list[int] = []
    current, run, seen = "", 0, frozenset[str]()
    while waiting:
        if blocked and left[current]:
            allowed = {current}
        else:
            # A condition must come now if the others' trials could no longer split its runs.
            urgent = {c for c, n in left.items() if n > max_run * (len(waiting) - n)}
            allowed = (urgent or set(left)) - ({current} if run == max_run else set())
        choices = (waiting[i] for i in random.permutation(len(waiting)))
        trial = next(
            (t for t in choices if conditions[t] in allowed and seen.isdisjoint(sources[t])), None
        )
        if trial is None:
            break
        run = run + 1 if conditions[trial] == current else 1
        current, seen = conditions[trial], sources[trial]
        left[current] -= 1
        waiting.remove(trial)
        order.append(trial)
    return order
