"""Whether two observers fail on the same words (Geirhos et al. 2020), and in the same way."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Estimate, Interval, corrected, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.inference.quasi_f import proportion_interval
from eigenlips.analysis.trials.cells import Mask, first_rows, numbered
from eigenlips.analysis.trials.groups import Groups
from eigenlips.analysis.trials.scored import ALL, PANELS, Scores
from eigenlips.numerics.arrays import Floats, Integers

MAX_PAIRS = 5000
"""All pairs of up to 100 subjects are used. Of more, each subject is in equally many pairs."""

_NOT_SEEN, _RIGHT, _NO_WORD = 0, 1, 2  # a higher outcome is the code of a wrong word
_MANY = 1e9  # partners, where no pair has two subjects who might be left out
_LARGE = 50  # a logarithm beyond which an interval is clipped anyway
_COLUMNS = [
    *("condition", "a", "b", "kappa", "ci_low", "ci_high", "pairs", "undefined_pairs"),
    *("same_mistake", "same_mistake_ci_low", "same_mistake_ci_high", "shared_mistakes", "p"),
]


def error_consistency(scores: Scores, blocks: Blocks) -> pd.DataFrame:
    """Return Cohen's κ on right and wrong, word by word, averaged over pairs of observers.

    Each pair counts by the words that both saw. A panel with itself is the ceiling for that panel
    with a machine.

    Parameters
    ----------
    scores : Scores
    blocks : Blocks

    Returns
    -------
    DataFrame
        The table ``consistency``. A pair is left out, and counted in ``undefined_pairs``, when one
        of them has no errors or nothing right. ``same_mistake`` is how often two who both named a
        wrong word named the same one. Two observers' last row sums up their conditions, and it
        alone has a test against κ = 0.
    """
    compared = [(panel, other) for panel in scores.panels for other in (panel, *scores.machines)]
    compared += combinations(scores.machines, 2)
    found: dict[tuple[str, str], dict[str, _Agreement]] = {pair: {} for pair in compared}
    words = _outcomes(scores)
    for condition, places in Groups(scores.words, "condition").rows().items() if compared else ():
        answers = _Answers({name: values[places] for name, values in words.items()}, blocks)
        for a, b in compared:
            if agreement := answers.agreement(a, b):
                found[a, b][condition] = agreement
    rows = []
    for (a, b), by_condition in found.items():
        if len(by_condition) > 1:
            by_condition[ALL] = _Agreement.overall(list(by_condition.values()))
        for condition, agreement in by_condition.items():
            rows.append({"condition": condition, "a": a, "b": b} | agreement.row())
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table["p"] = table["p"].mask(table.duplicated(["a", "b"], keep="last"))
    return table.assign(p_holm=corrected(table["p"], table["a"], scores.observers[0]))


@dataclass(frozen=True)
class _Agreement:
    """Two observers' agreement, in one condition or over several."""

    kappa: Jackknife
    step: float  # how far one more shared error would move κ
    least: float  # κ, had they shared no error
    mistakes: Floats  # those that both made, and those made alike, as `leave_out` lays them out
    partners: float  # how many of the pairs a subject is in
    pairs: int
    undefined_pairs: int

    @classmethod
    def overall(cls, conditions: list[Self]) -> Self:
        """Average κ: pooling the words would count a hard condition as agreement."""
        defined = [condition for condition in conditions if condition.pairs] or conditions
        return cls(
            Jackknife.mean([condition.kappa for condition in defined]),
            float(np.mean([condition.step for condition in defined])) / len(defined),
            float(np.mean([condition.least for condition in defined])),
            np.sum([condition.mistakes for condition in conditions], axis=0),
            float(np.mean([condition.partners for condition in conditions])),
            sum(condition.pairs for condition in conditions),
            sum(condition.undefined_pairs for condition in conditions),
        )

    def row(self) -> dict[str, Any]:
        kappa, p = self._interval_and_p()
        return {
            "kappa": kappa.value,
            "ci_low": kappa.low,
            "ci_high": kappa.high,
            "pairs": self.pairs,
            "undefined_pairs": self.undefined_pairs,
            **self._same_mistake().columns("same_mistake"),
            "shared_mistakes": round(self.mistakes[0, 0, 0]),
            "p": p,
        }

    def _interval_and_p(self) -> tuple[Interval, float]:
        """Work on the log of the errors shared, plus one: a count varies more the larger it is."""
        kappa = self.kappa.widened().estimate(self.step**2)
        by_chance = self.step - self.least
        shared = max(by_chance + kappa.value - self.kappa.bias, self.step)
        log_ratio = Estimate(np.log(shared / by_chance), kappa.standard_error / shared, kappa.df)
        _, low, high = by_chance * np.expm1(np.minimum(log_ratio.interval(), _LARGE))
        low, high = np.minimum(low, kappa.value), np.maximum(high, kappa.value)
        return Interval(kappa.value, low, high).clipped(-1, 1), log_ratio.p

    def _same_mistake(self) -> Interval:
        shared, alike = self.mistakes
        shares = ratio(alike, shared)
        share = Jackknife.of(shares, self.kappa.counts).of_pairs(self.partners).estimate()
        low, high = proportion_interval(
            share.value, shared[0, 0], share.standard_error**2, share.df
        )
        return Interval(share.value, float(low), float(high))


def _outcomes(scores: Scores) -> dict[str, np.ndarray]:
    """Return the ``outcome`` of each answer to a spoken word, with who gave it and to what."""
    words = scores.words
    named_a_word = (words["response"].array != "") & (scores.scoring == "position")
    wrong_word = _NO_WORD + 1 + words["response"].array.codes.astype(np.int32)
    outcome = np.select([words["right"] == 1, named_a_word], [_RIGHT, wrong_word], _NO_WORD)
    kept = ("observer", "subject_code", "item_code", "position")
    return {name: words[name].to_numpy() for name in kept} | {"outcome": outcome}


class _Answers:
    """The outcomes of the first answers in one condition, as a grid of subjects by spoken words."""

    def __init__(self, words: dict[str, np.ndarray], blocks: Blocks) -> None:
        subject, item = words["subject_code"], words["item_code"]
        row, column = numbered(subject), numbered(item, words["position"])
        first = first_rows(numbered(row, column))
        self.outcome = np.full((row.max() + 1, column.max() + 1), _NOT_SEEN, np.int32)
        self.outcome[row[first], column[first]] = words["outcome"][first]
        self.observers = words["observer"][first_rows(row)]
        self.shape = blocks.shape
        is_sampled = np.isin(self.observers, PANELS)  # a machine is never left out
        self.subject_block = np.where(is_sampled, blocks.of_subject[subject[first_rows(row)]], -1)
        item_block = blocks.of_item[item[first_rows(column)]]
        self.item_blocks, block = np.unique(item_block, return_inverse=True)
        self.in_block = np.eye(len(self.item_blocks), dtype=np.float32)[block]

    def agreement(self, a: str, b: str) -> _Agreement | None:
        """Compare two observers, or a panel's subjects with each other."""
        first, second = self._pairs(a, b)
        x, y = self.outcome[first], self.outcome[second]
        seen = (x != _NOT_SEEN) & (y != _NOT_SEEN)
        if not seen.any():
            return None
        x_right, y_right = seen & (x == _RIGHT), seen & (y == _RIGHT)
        both_mistaken = (x > _NO_WORD) & (y > _NO_WORD)
        same_mistake = both_mistaken & (x == y)
        events = [seen, x_right, y_right, x_right & y_right, both_mistaken, same_mistake]
        by_block = np.array([event @ self.in_block for event in events], dtype=float)
        counts = leave_out(by_block, axes=[-1])  # (events, pairs, 1 + item blocks)

        blocks = np.arange(self.shape[0])[:, None]
        involved = (self.subject_block[first] == blocks) | (self.subject_block[second] == blocks)
        kept = np.vstack([np.ones(len(first)), ~involved])  # (1 + subject blocks, pairs)

        n, x_right, y_right, both_right = counts[:4]
        defined = _varies(n[:, 0], x_right[:, 0]) & _varies(n[:, 0], y_right[:, 0])
        words = defined[:, None] * n
        disagreement = x_right * (n - y_right) + y_right * (n - x_right)  # by chance, times n²
        kappas = np.nan_to_num(ratio(2 * (n * both_right - x_right * y_right), disagreement))
        mean_kappa = ratio(kept @ (kappas * words), kept @ words)
        weights = ratio(words[:, 0], words[:, 0].sum())
        one_more = np.nan_to_num(ratio(2 * n, disagreement)[:, 0])
        least = np.nan_to_num(ratio(-2 * (n - x_right) * (n - y_right), disagreement)[:, 0])

        present = np.zeros(self.shape)
        sampled = involved if involved.any() else np.ones_like(involved) * (blocks == 0)
        present[:, self.item_blocks] = sampled @ by_block[0]
        partners = _MANY
        if a == b:
            together = seen.any(axis=1)
            partners = 2 * together.sum() / len({*first[together], *second[together]})
        return _Agreement(
            Jackknife.of(self._widened(mean_kappa), present).of_pairs(partners),
            float(weights**2 @ one_more),
            float(weights @ least),
            self._widened(kept @ counts[4:]),
            partners,
            pairs=int(defined.sum()),
            undefined_pairs=int((~defined & seen.any(axis=1)).sum()),
        )

    def _widened(self, values: Floats) -> Floats:
        """Add the blocks of items that the condition lacks: leaving one out changes nothing."""
        column = np.zeros(1 + self.shape[1], int)
        column[1 + self.item_blocks] = 1 + np.arange(len(self.item_blocks))
        return values[..., column]

    def _pairs(self, a: str, b: str) -> tuple[Integers, Integers]:
        first, second = (np.flatnonzero(self.observers == name) for name in (a, b))
        if a != b:
            return np.repeat(first, len(second)), np.tile(second, len(first))
        n = len(first)
        if n * (n - 1) / 2 <= MAX_PAIRS:
            one, other = np.triu_indices(n, 1)
            return first[one], first[other]
        seen = self.outcome[first] != _NOT_SEEN
        first = first[np.lexsort(seen.T)]  # so that neighbours saw the same items
        steps = range(1, max(1, MAX_PAIRS // n) + 1)
        return np.tile(first, len(steps)), np.concatenate([np.roll(first, step) for step in steps])


def _varies(n: Floats, right: Floats) -> Mask:
    return (right > 0) & (right < n)
