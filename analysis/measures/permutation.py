"""Whether two conditions' confusion matrices differ, by permutation."""

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.planned import holm
from eigenlips.analysis.inference.quasi_f import Floats
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.seeds import stream

PERMUTATIONS = 1999
_BLOCKS = 200
_CELLS_AT_ONCE = 500_000


def confusion_tests(confusions: Confusions, contrasts: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Compare the matrices of each planned pair of conditions.

    Single words are not exchangeable, so whole items change sides, and in a second test whole
    subjects do. The larger p stands: a difference must hold over both. ``least_p`` is the
    smallest p that so few subjects or items could give.
    """
    planned = contrasts[contrasts["family"] == "conditions"]
    rows = []
    for observer, a, b in planned[["observer", "a", "b"]].itertuples(index=False):
        first, second = confusions.words[observer, a], confusions.words[observer, b]
        rng = stream(seed, "confusions", observer, a, b)
        units = ["i", "s"] if min(first["s"].nunique(), second["s"].nunique()) > 1 else ["i"]
        tests = [_permute(confusions, first, second, unit, rng) for unit in units]
        rows.append((observer, a, b, *np.max(tests, axis=0)))
    table = pd.DataFrame(rows, columns=["observer", "a", "b", "chi_square", "p", "least_p"])
    return table.assign(p_holm=table.groupby("observer")["p"].transform(holm))


def _permute(
    confusions: Confusions, a: pd.DataFrame, b: pd.DataFrame, unit: str, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Swap the sides of units that are in both conditions, and deal out the others anew."""
    sets = a[unit].to_numpy(), b[unit].to_numpy()
    counts = []  # of a's shared units, b's shared ones, a's own and b's own
    for members in (np.intersect1d(sets[0], sets[1]), np.setxor1d(sets[0], sets[1])):
        together = 1 + len(members) // _BLOCKS  # of very many units, several move as one
        for words in (a, b):
            own = words[words[unit].isin(members)]
            blocks = np.unique(own[unit], return_inverse=True)[1] // together
            counts.append(confusions.counts(own, blocks, blocks.max(initial=-1) + 1))
    stay = rng.random((1 + PERMUTATIONS, len(counts[0]))) < 0.5
    lone = np.repeat([True, False], [len(counts[2]), len(counts[3])])
    dealt = rng.permuted(np.tile(lone, (1 + PERMUTATIONS, 1)), axis=1)
    stay[0], dealt[0] = True, lone
    sides = np.hstack([stay, ~stay, dealt])
    statistics = _chi_square(sides, np.concatenate(counts))
    alike = sides == sides[0]
    p, least = statistics >= statistics[0] * (1 - 1e-5), alike.all(axis=1) | ~alike.any(axis=1)
    return float(statistics[0]), float(p.mean()), float(least.mean())


def _chi_square(sides: Floats, counts: Floats) -> Floats:
    """Return Pearson's χ² between the sides, summed over targets, for each row of `sides`."""
    total = counts.sum(axis=0)
    target, response = np.nonzero(total)
    in_row = (target[:, None] == np.arange(len(total))) / total[target, response][:, None]
    cells, rows = counts[:, target, response].astype("f4"), counts.sum(axis=2)
    n = np.maximum(total.sum(axis=1), 1)
    statistics = []
    for chunk in np.array_split(sides, 1 + len(sides) * len(target) // _CELLS_AT_ONCE):
        share = chunk @ rows / n
        excess = np.square(chunk.astype("f4") @ cells, dtype=float) @ in_row - n * share**2
        statistics.append((excess / np.maximum(share * (1 - share), 1e-6)).sum(axis=1))
    return np.asarray(np.concatenate(statistics).round(6).clip(0))
