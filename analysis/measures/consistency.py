"""Whether two observers fail on the same words (Geirhos et al. 2020), and in the same way."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.bootstrap import Bootstrap, columns, interval, ratio
from eigenlips.analysis.inference.quasi_f import Codes, Floats
from eigenlips.analysis.trials.scored import ALL, Scores

MAX_PAIRS = 5000
"""All pairs of up to 100 subjects are used. Of more, each subject is in equally many pairs."""

_COLUMNS = ["condition", "a", "b", "kappa", "ci_low", "ci_high", "pairs", "undefined_pairs"]
_COLUMNS += ["same_mistake", "same_mistake_ci_low", "same_mistake_ci_high", "shared_mistakes"]


@dataclass(frozen=True)
class _Agreement:
    kappa: Floats
    """In each resample, as are the next two."""
    both_mistaken: Floats
    same_mistake: Floats
    pairs: int
    undefined: int

    def row(self) -> dict[str, Any]:
        return {
            **dict(zip(("kappa", "ci_low", "ci_high"), interval(self.kappa), strict=True)),
            "pairs": self.pairs,
            "undefined_pairs": self.undefined,
            **columns("same_mistake", interval(ratio(self.same_mistake, self.both_mistaken))),
            "shared_mistakes": round(self.both_mistaken[0]),
        }


def error_consistency(scores: Scores, bootstrap: Bootstrap) -> pd.DataFrame:
    """Return Cohen's κ on right and wrong, word by word, averaged over pairs of observers.

    A panel with itself is the ceiling for that panel with a machine. A pair is left out, and
    counted in ``undefined_pairs``, when one of them has no errors or nothing right.
    ``same_mistake`` is how often two who both named a wrong word named the same one.
    """
    compared = [(panel, other) for panel in scores.panels for other in (panel, *scores.machines)]
    compared += combinations(scores.machines, 2)
    found: dict[tuple[str, str], dict[str, _Agreement]] = {pair: {} for pair in compared}
    for condition, words in scores.words.groupby("condition"):
        answers = _Answers(words)
        for a, b in compared:
            if agreement := answers.agreement(a, b, bootstrap):
                found[a, b][condition] = agreement
    for by_condition in found.values():
        if len(by_condition) > 1:
            by_condition[ALL] = _overall(list(by_condition.values()))
    rows = [
        {"condition": condition, "a": a, "b": b} | agreement.row()
        for (a, b), by_condition in found.items()
        for condition, agreement in by_condition.items()
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


class _Answers:
    """One condition's first answers, as a grid of subjects by spoken words."""

    def __init__(self, words: pd.DataFrame) -> None:
        words = words.drop_duplicates(["s", "i", "position"])
        words = words[words.duplicated(["i", "position"], keep=False)]
        tokens = words.groupby(["i", "position"])
        self.subjects, row = np.unique(words["s"], return_inverse=True)
        self.observers = words.groupby("s")["observer"].first().to_numpy()
        self.items, self.starts = np.unique(tokens["i"].first(), return_index=True)
        self.outcome = np.zeros((len(self.subjects), tokens.ngroups), np.int32)
        """0 not seen, 1 right, 2 no answer, and above that a code for the wrong word."""
        self.outcome[row, tokens.ngroup()] = np.select(
            [words["right"] == 1, words["response"] == ""],
            [1, 2],
            3 + words["response"].cat.codes.astype(np.int32),
        )

    def agreement(self, a: str, b: str, bootstrap: Bootstrap) -> _Agreement | None:
        """Compare two observers, or a panel's subjects with each other."""
        first, second = self._pairs(a, b)
        x, y = self.outcome[first], self.outcome[second]
        seen, mistaken = (x > 0) & (y > 0), (x > 2) & (y > 2)
        if not seen.any():
            return None
        events = (seen, seen & (x == 1), seen & (y == 1), (x == 1) & (y == 1))
        counts = np.add.reduceat(
            np.array([*events, mistaken, mistaken & (x == y)]), self.starts, axis=2, dtype="f4"
        )
        items = bootstrap.items[self.items]
        weights = (
            bootstrap.subjects[self.subjects[first]] * bootstrap.subjects[self.subjects[second]]
        )
        kappas = _kappa(*(counts[:4] @ items))
        defined = ~np.isnan(kappas)
        n, x_right, y_right, both = counts[:4].sum(axis=2, dtype=float)
        exact = _kappa(n, x_right, y_right, both)
        kappa = ratio((np.where(defined, kappas, 0) * weights).sum(0), (defined * weights).sum(0))
        kappa = np.r_[np.nanmean(exact) if defined[:, 0].any() else np.nan, kappa[1:]]
        shared, same = ((counts[4:].swapaxes(1, 2) @ weights) * items).sum(axis=1, dtype=float)
        pairs = int(defined[:, 0].sum())
        return _Agreement(kappa, shared, same, pairs, int(seen.any(axis=1).sum()) - pairs)

    def _pairs(self, a: str, b: str) -> tuple[Codes, Codes]:
        first, second = (np.flatnonzero(self.observers == name) for name in (a, b))
        if a != b:
            return np.repeat(first, len(second)), np.tile(second, len(first))
        n = len(first)
        if n * (n - 1) / 2 <= MAX_PAIRS:
            one, other = np.triu_indices(n, 1)
            return first[one], first[other]
        first = first[np.lexsort((self.outcome[first] > 0).T)]  # neighbours saw the same items
        steps = range(1, max(1, MAX_PAIRS // n) + 1)
        return np.tile(first, len(steps)), np.concatenate([np.roll(first, step) for step in steps])


def _kappa(n: Floats, x: Floats, y: Floats, both: Floats) -> Floats:
    """Return κ from the words that two saw, that each got right, and that both did."""
    x_wrong, y_wrong = n - x, n - y
    varied = np.minimum(np.minimum(x, x_wrong), np.minimum(y, y_wrong)) > 0.1
    return 2 * (n * both - x * y) / np.where(varied, x * y_wrong + y * x_wrong, np.nan)


def _overall(conditions: list[_Agreement]) -> _Agreement:
    """Average κ over conditions: pooling their words would count a hard condition as agreement."""
    kappas = np.array([c.kappa for c in conditions])
    defined = ~np.isnan(kappas) & ~np.isnan(kappas[:, :1])
    return _Agreement(
        ratio(np.where(defined, kappas, 0).sum(axis=0), defined.sum(axis=0)),
        np.sum([c.both_mistaken for c in conditions], axis=0),
        np.sum([c.same_mistake for c in conditions], axis=0),
        sum(c.pairs for c in conditions),
        sum(c.undefined for c in conditions),
    )
