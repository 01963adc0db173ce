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
from eigenlips.numerics.seeds import stream

_ATTEMPTS = 200


def count_lists(manifest: pd.DataFrame) -> int:
    """Return the number of Latin-square lists, which is 1 unless the design is rotated.

    Parameters
    ----------
    manifest : DataFrame
        The study's stimuli, from `eigenlips.stimuli.read_manifest`.

    Returns
    -------
    int
    """
    return int(_lists(manifest).fillna(0).max()) + 1


def choose_list(subject: str, taken: Iterable[int], n_lists: int) -> int:
    """Return the Latin-square list for a new subject.

    It is a list with the fewest subjects. Among those, it is the first from the id's own list
    (01 has list 0, 02 has list 1, and so on round), so that two booths that cannot see each
    other do not both begin with list 0.

    Parameters
    ----------
    subject : str
        The new subject's id.
    taken : iterable of int
        The list of each earlier subject who is not excluded.
    n_lists : int
        From `count_lists`.

    Returns
    -------
    int
        From 0 to ``n_lists - 1``.

    Examples
    --------
    >>> choose_list("02", taken=[], n_lists=3)
    1
    >>> choose_list("04", taken=[0, 2], n_lists=3)
    1
    """
    numbers = re.findall(r"\d+", subject)
    own = int(numbers[-1]) - 1 if numbers else zlib.crc32(subject.encode())
    preferred = [(own + step) % n_lists for step in range(n_lists)]
    n_subjects = Counter(taken)
    return min(preferred, key=lambda list_number: n_subjects[list_number])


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
    """Return the manifest's rows that a subject sees, in the order of the trials.

    No recording is shown twice in a row, and conditions are blocked, or mixed with a limit on
    their runs. The order of the items depends on `seed` and `subject` alone: the lists of a
    Latin square differ only in the conditions that the items are shown in.

    Parameters
    ----------
    manifest : DataFrame
        The study's stimuli, from `eigenlips.stimuli.read_manifest`.
    settings : SittingSettings
        Its ``blocked`` and ``max_run`` are used.
    seed : int
        The study's seed.
    subject : str
        The subject's id.
    list_number : int, default 0
        The subject's list in a rotated design, from `choose_list`.

    Returns
    -------
    DataFrame
        A row for each trial, with the manifest's columns, indexed from 0.

    Raises
    ------
    InputError
        If there are too few items for such an order.

    Examples
    --------
    >>> manifest = pd.DataFrame({"item": list("abcd"), "condition": ["original", "pca5-test"] * 2})
    >>> manifest["stim_file"] = manifest["item"] + ".mkv"
    >>> order = trial_order(manifest, SittingSettings(max_run=1), seed=1, subject="01")
    >>> order["condition"].tolist()
    ['pca5-test', 'original', 'pca5-test', 'original']
    """
    rows = list_rows(manifest, list_number).sort_values(["item", "condition", "stim_file"])
    random = stream(seed, "order", subject)
    order = shuffle_trials(rows["condition"].tolist(), sources_of(rows), settings, random)
    return rows.iloc[order].reset_index(drop=True)


def shuffle_trials(
    conditions: Sequence[str],
    sources: Sequence[frozenset[str]],
    settings: SittingSettings,
    random: np.random.Generator,
) -> list[int]:
    """Return an order of trials that have these conditions, and are cut from these sources."""
    limited = settings.max_run > 0 and not settings.blocked and len(set(conditions)) > 1
    max_run = settings.max_run if limited else len(conditions)
    for _ in range(_ATTEMPTS):
        order = _draw(conditions, sources, max_run, settings.blocked, random)
        if len(order) == len(conditions):
            return order
    rule = "keeps a recording from being shown twice in a row"
    fix = "use more items"
    if limited:
        rule += f" and runs of one condition to {max_run}"
        fix += ", or raise [sitting] max_run"
    raise InputError(
        f"No order of the {len(conditions)} stimuli was found that {rule}. In study.toml, {fix}."
    )


def sources_of(rows: pd.DataFrame) -> list[frozenset[str]]:
    """Return, for each row, its item and the utterances that the item is cut from."""
    if "utterances" not in rows:
        return [frozenset([item]) for item in rows["item"]]
    pairs = zip(rows["item"], rows["utterances"], strict=True)
    return [frozenset([item, *json.loads(utterances)]) for item, utterances in pairs]


def _lists(manifest: pd.DataFrame) -> pd.Series:
    """Return each row's list, or NaN for a row that every subject sees."""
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
    n_left = Counter(conditions)
    order: list[int] = []
    current = ""  # the last trial's condition
    run = 0  # how many trials in a row have had it
    just_seen: frozenset[str] = frozenset()
    while waiting:
        if blocked and n_left[current]:
            allowed = {current}
        else:
            # A condition must come now if the others' trials could no longer split its runs.
            urgent = {name for name, n in n_left.items() if n > max_run * (len(waiting) - n)}
            allowed = urgent or set(n_left)
            if run == max_run:
                allowed.discard(current)
        for place in random.permutation(len(waiting)):
            trial = waiting[place]
            if conditions[trial] in allowed and just_seen.isdisjoint(sources[trial]):
                break
        else:
            return order
        run = run + 1 if conditions[trial] == current else 1
        current = conditions[trial]
        just_seen = sources[trial]
        n_left[current] -= 1
        waiting.remove(trial)
        order.append(trial)
    return order
