"""Whether two conditions' confusion matrices differ, by permutation."""

from functools import partial

import numpy as np
import pandas as pd

from eigenlips import parallel
from eigenlips.analysis.inference.estimates import ALPHA, OTHERS_ALPHA, corrected
from eigenlips.analysis.measures.confusions import Confusions, SpokenWords
from eigenlips.numerics.arrays import Floats
from eigenlips.numerics.seeds import stream

PERMUTATIONS = 2000
"""So many are drawn, unless a family's correction needs a smaller p than they can give."""
MOST_PERMUTATIONS = 10_000
_FIRST_BATCH = 200
_ENOUGH_AS_LARGE = 50
"""Drawing stops once so many χ² are as large as the data's (Besag & Clifford 1991)."""
_LEAST_VARIANCE = 0.01  # so that rounding is not magnified where no permutation changes χ²
_MOST_BLOCKS = 200
_CELLS_AT_ONCE = 500_000


def matrix_tests(
    confusions: Confusions, contrasts: pd.DataFrame, lead: str, seed: int
) -> pd.DataFrame:
    """Compare the matrices of each planned pair of conditions.

    Single words are not exchangeable, so whole items change sides, and in a second test whole
    subjects do. The larger p stands: a difference must hold over both.

    Parameters
    ----------
    confusions : Confusions
    contrasts : DataFrame
        The table ``contrasts``, which names the pairs.
    lead : str
        The observer whom the findings are about.
    seed : int

    Returns
    -------
    DataFrame
        The table ``matrix_tests``. ``least_p`` is the smallest p that so few subjects or items
        could give. A family too large for any of its tests to be significant is left out.
    """
    planned = contrasts[contrasts["family"] == "conditions"]
    of_lead = (planned["observer"] == lead).sum()
    tests = []
    for observer, a, b in planned[["observer", "a", "b"]].itertuples(index=False):
        alpha = ALPHA / of_lead if observer == lead else OTHERS_ALPHA / (len(planned) - of_lead)
        if alpha * MOST_PERMUTATIONS >= 1:
            tests.append((observer, a, b, _permutations(alpha)))
    rows = parallel.each(partial(_compare, confusions, seed), tests, threads=True)
    table = pd.DataFrame(rows, columns=["observer", "a", "b", "chi_square", "p", "least_p"])
    return table.assign(p_holm=corrected(table["p"], table["observer"], lead))


def _compare(
    confusions: Confusions, seed: int, test: tuple[str, str, str, int]
) -> tuple[str | float, ...]:
    """Return the row of an observer and two conditions, with at most so many permutations."""
    observer, a, b, most = test
    sides = confusions.words[observer, a], confusions.words[observer, b]
    units = ["item"]
    if all(np.ptp(side.subject) > 0 for side in sides):
        units.append("subject")
    rng = stream(seed, "confusions", observer, a, b)
    by_unit = [_permutation_test(_by_unit(confusions, sides, unit), most, rng) for unit in units]
    return observer, a, b, *np.max(by_unit, axis=0)


def _permutations(alpha: float) -> int:
    """Return how many permutations it takes to show a p below `alpha`, if that is in reach."""
    needed = round(1.25 / alpha)
    return needed if PERMUTATIONS < needed <= MOST_PERMUTATIONS else PERMUTATIONS


def _by_unit(
    confusions: Confusions, sides: tuple[SpokenWords, SpokenWords], unit: str
) -> list[Floats]:
    """Return each unit's matrix: for a's shared units, b's shared ones, a's own and b's own."""
    codes = [getattr(side, unit) for side in sides]
    size = max(own.max() for own in codes) + 1
    in_a, in_b = (np.bincount(own, minlength=size) > 0 for own in codes)
    matrices = []
    for kind in (in_a & in_b, in_a ^ in_b):
        together = 1 + kind.sum() // _MOST_BLOCKS  # of very many units, several move as one
        for words, own, has in zip(sides, codes, (in_a, in_b), strict=True):
            block, chosen = ((kind & has).cumsum() - 1) // together, kind[own]
            matrices.append(confusions.counts(words.take(chosen), block[own[chosen]]))
    return matrices


def _permutation_test(
    matrices: list[Floats], most: int, rng: np.random.Generator
) -> tuple[float, float, float]:
    """Return χ², p and the least p. Shared units swap sides, and the others are dealt anew."""
    a_shared, _, a_own, b_own = matrices
    counts = np.concatenate(matrices)
    own_in_a = np.repeat([True, False], [len(a_own), len(b_own)])
    as_observed = np.concatenate([np.repeat([True, False], len(a_shared)), own_in_a])

    def draw(n: int) -> Floats:
        stays = rng.random((n, len(a_shared))) < 0.5
        return np.hstack([stays, ~stays, rng.permuted(np.tile(own_in_a, (n, 1)), axis=1)])

    in_a = np.vstack([as_observed, draw(_FIRST_BATCH - 1)])
    first = _chi_squares(in_a, counts)
    statistics = _standardised(first, first)
    # The data's own is lowered by the rounding of single precision, so that a tie counts.
    [observed] = _standardised(first[:1] * (1 - 1e-5), first)
    while len(in_a) < most and (statistics >= observed).sum() < _ENOUGH_AS_LARGE:
        further = draw(min(3 * len(in_a), most - len(in_a)))
        in_a = np.vstack([in_a, further])
        statistics = np.append(statistics, _standardised(_chi_squares(further, counts), first))
    unmoved = in_a == as_observed
    same_split = unmoved.all(axis=1) | ~unmoved.any(axis=1)
    least = max((same_split.sum() - 1) / (len(in_a) - 1), 1 / most)
    if counts.any(axis=2).sum(axis=0).max() <= 2:  # with one unit a word a side, χ² cannot change
        least = 1
    p = (statistics >= observed).mean()
    return float(np.nansum(first[0])), float(p), float(min(least, p))


def _standardised(chi_squares: Floats, sample: Floats) -> Floats:
    """Sum each row's χ² as a z score, by the `sample`'s values for the targets that the row has.

    A design puts each word on both sides, while a permutation often puts a rare one on one side,
    where it has no χ². So the data's plain sum would be the largest, with no difference at all.
    """
    n_samples = np.maximum(np.isfinite(sample).sum(axis=0), 1)
    means = np.nansum(sample, axis=0) / n_samples
    variances = np.nansum(np.square(sample - means), axis=0) / n_samples
    excess = np.nansum(chi_squares - means, axis=1)
    return np.asarray(excess / np.sqrt(np.isfinite(chi_squares) @ variances + _LEAST_VARIANCE))


def _chi_squares(in_a: Floats, counts: Floats) -> Floats:
    """Return Pearson's χ², of shape (len(in_a), n_targets): NaN for a target on one side only."""
    total = counts.sum(axis=0)
    target, response = np.nonzero(total)
    cells, rows = counts[:, target, response].astype(np.float32), counts.sum(axis=2)
    # Multiplying by this divides each cell by its total, and adds up each target's cells.
    over_totals = np.equal.outer(target, range(len(total))) / total[target, response][:, None]
    n = np.maximum(total.sum(axis=1), 1)
    statistics = []
    for chunk in np.array_split(in_a, 1 + len(in_a) * len(target) // _CELLS_AT_ONCE):
        share_in_a = chunk @ rows / n
        squares = np.square(chunk.astype(np.float32) @ cells, dtype=float)
        excess = squares @ over_totals - n * share_in_a**2
        balance = share_in_a * (1 - share_in_a)
        statistics.append(excess / np.where(balance > 0, balance, np.nan))
    return np.asarray(np.concatenate(statistics).round(6).clip(0))
