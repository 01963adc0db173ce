"""Whether some words are taken for each other more often than guessing would have it.

Words can differ in difficulty, and observers can favour some answers, without any two words
looking alike. Errors then follow quasi-independence (Goodman 1968): whatever was said, a wrong
answer is one of the other words, in proportion to the observer's bias for it.
"""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from eigenlips.analysis.measures.confusions import SpokenWords
from eigenlips.analysis.trials.cells import Mask
from eigenlips.numerics.arrays import Floats, Integers

_NEWTON_STEPS = 50


class Excess(NamedTuple):
    """The confusions within a group of words, those that guessing gives, and a one-sided p."""

    observed: int
    expected: float
    p: float


class Guessing:
    """One observer's wrong answers, and what guessing predicts of them.

    The choices at a position are the words that were ever said there. Other answers are left out.

    Parameters
    ----------
    words : SpokenWords
    n_targets : int
        The rows of the confusion matrix. Words are named by their row.
    """

    def __init__(self, words: SpokenWords, n_targets: int) -> None:
        position, said, named = words.position, words.row, words.column
        n_positions = position.max() + 1
        choices = np.zeros((n_positions, max(n_targets, named.max() + 1)), bool)
        choices[position, said] = True
        is_error = (said != named) & choices[position, named]
        self._said, self._named = said[is_error], named[is_error]

        token = words.item * n_positions + position
        tokens = np.unique(token * n_targets + said)
        self._has_other_tokens = np.bincount(tokens % n_targets, minlength=n_targets) > 1
        self._has_other_subjects = np.ptp(words.subject) > 0
        clusters = token, words.subject, words.condition, position
        self._clusters = [cluster[is_error] for cluster in clusters]
        self._correlations = _correlations(self._said, self._named, self._clusters)

        # A case is a word at a position. Its errors are spread over the other choices there.
        cases, self._case = np.unique(
            position[is_error] * n_targets + self._said, return_inverse=True
        )
        case_position, self._case_word = np.divmod(cases, n_targets)
        self._choices = choices[case_position, :n_targets]
        self._choices[np.arange(len(cases)), self._case_word] = False
        self._counts = np.zeros(self._choices.shape)
        np.add.at(self._counts, (self._case, self._named), 1)
        each_word = [self._said == word for word in np.unique(self._said)]
        inflated = sum(errors.sum() * self._design_effect(errors) for errors in each_word)
        self._worth = len(self._said) / max(inflated, 1)  # of an error, in independent ones

    def excess(
        self, one: Sequence[int], other: Sequence[int], set_aside: Sequence[Sequence[int]] = ()
    ) -> Excess:
        """Test the confusions between two sets of words, either way round.

        The bias is estimated from the other errors alone. The count is then compared with a
        beta-binomial, whose variance allows for that estimate's error, and for errors that come
        in clusters: from one token, subject, condition or position.

        Parameters
        ----------
        one, other : sequence of int
            Give the same set twice to test all the confusions within it.
        set_aside : sequence of sequence of int
            Groups already known to look alike. Their confusions are not tested, and say nothing
            of the bias.

        Returns
        -------
        Excess
            Its counts are over the two sets as one group.
        """
        n_words = self._choices.shape[1]
        known, between, inside = np.zeros((3, n_words, n_words), bool)
        for group in set_aside:
            known[np.ix_(group, group)] = True
        between[np.ix_(one, other)] = between[np.ix_(other, one)] = True
        inside[np.ix_([*one, *other], [*one, *other])] = True
        known, between, inside = (cells[self._case_word] for cells in (known, between, inside))
        tested = self._choices & between & ~known
        if not (self._counts * tested).any():
            return Excess(0, np.nan, 1)
        unexplained = self._choices & ~inside & ~known
        bias, information = _fit_bias(self._worth * self._counts * unexplained, unexplained)

        counted = self._counted(tested)
        errors = np.bincount(self._case[counted], minlength=len(tested))
        shares = _shares(bias, self._choices)
        chance = (shares * tested).sum(axis=1)
        gradient = errors @ (shares * (tested - chance[:, None]))
        variance = self._design_effect(counted) * (errors @ (chance * (1 - chance)))
        variance += gradient @ np.linalg.solve(information, gradient)
        observed = int(tested[self._case, self._named][counted].sum())
        p = _beta_binomial_tail(observed, int(errors.sum()), errors @ chance, variance)
        expected = self._counts.sum(axis=1) @ (shares * inside).sum(axis=1)
        return Excess(int((self._counts * inside).sum()), float(expected), p)

    def _counted(self, tested: Mask) -> Mask:
        """Choose the errors that a test counts, so that one token or subject cannot decide it.

        The subject with the most such confusions keeps only as many as the runner-up, and so does
        the token with the most, for each word.
        """
        counted = (tested.sum(axis=1) > 0)[self._case]
        is_confusion = tested[self._case, self._named]
        token, subject, *_ = self._clusters
        for word in np.unique(self._said[is_confusion]):
            if self._has_other_tokens[word]:
                counted[_beyond_runner_up(token, is_confusion & (self._said == word))] = False
        if self._has_other_subjects:
            counted[_beyond_runner_up(subject, is_confusion & counted)] = False
        return np.asarray(counted)

    def _design_effect(self, errors: Mask) -> float:
        """Return how much clustering multiplies the variance of a count among some errors."""
        sizes = [np.bincount(cluster[errors]) for cluster in self._clusters]
        pairs = np.array([size @ (size - 1) for size in sizes])
        return float(1 + self._correlations @ pairs / errors.sum())


def _beyond_runner_up(cluster: Integers, chosen: Mask) -> Integers:
    """Return the places of the `chosen` that the largest cluster has beyond the next, or one."""
    sizes = np.bincount(cluster[chosen])
    runner_up = max([1, *np.sort(sizes)[-2:-1]])
    return np.flatnonzero(chosen & (cluster == sizes.argmax()))[runner_up:]


def _correlations(said: Integers, named: Integers, clusters: list[Integers]) -> Floats:
    """Return the correlation that each kind of cluster adds between two errors on one word.

    Whether the two name the same word is regressed, within words, on which clusters they share.
    The sums that the regression needs are all counts of pairs.
    """

    def pairs(*shared: Integers) -> Floats:
        key = np.ravel_multi_index((said, *shared), [c.max() + 1 for c in (said, *shared)])
        _, example, size = np.unique(key, return_index=True, return_counts=True)
        return np.bincount(said[example], size * (size - 1)).astype(float)

    if len(said) == 0 or not (every := pairs()).any():
        return np.zeros(len(clusters))
    variables = [*clusters, named]
    alone = np.array([pairs(variable) for variable in variables])
    products = -(alone / np.maximum(every, 1)) @ alone.T
    for j, k in combinations_with_replacement(range(len(variables)), 2):
        products[j, k] += pairs(variables[j], variables[k]).sum()
        products[k, j] = products[j, k]
    products = products.round(6)
    slopes = np.linalg.lstsq(products[:-1, :-1], products[:-1, -1])[0].clip(0)
    *sharing, agreeing = alone.sum(axis=1) / every.sum()
    otherwise_agreeing = agreeing - slopes @ sharing
    return np.asarray(np.clip(slopes / max(1 - otherwise_agreeing, 1e-9), 0, 1))


def _shares(bias: Floats, choices: Mask) -> Floats:
    weights = np.exp(bias) * choices
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


def _fit_bias(counts: Floats, choices: Mask) -> tuple[Floats, Floats]:
    """Return each word's log bias, by Newton's method, and the information matrix.

    One more guess of every word is added, so that the estimate exists however few the errors.
    """
    n_words = counts.shape[1]
    counts = np.vstack([counts, np.ones(n_words)])
    choices = np.vstack([choices, np.ones(n_words, bool)])
    errors, answers = counts.sum(axis=1), counts.sum(axis=0)
    bias = np.log(answers / (errors @ _shares(np.zeros(n_words), choices)))
    for _ in range(_NEWTON_STEPS):
        shares = _shares(bias, choices)
        expected = errors @ shares
        # Adding a constant to every bias changes nothing, so the 1 pins their sum.
        information = np.diag(expected) - (shares.T * errors) @ shares + 1
        step = np.linalg.solve(information, answers - expected)
        longest = np.abs(step).max()
        bias += step / max(longest, 1)
        if longest < 1e-4:
            break
    return bias, information


def _beta_binomial_tail(observed: int, n: int, mean: float, variance: float) -> float:
    """Return the chance of `observed` or more of `n`, for this mean and at least this variance."""
    share = mean / n
    if observed <= mean or share > 1 - 1e-9:
        return 1.0
    overdispersion = variance / (n * share * (1 - share)) - 1
    correlation = np.clip(overdispersion / max(n - 1, 1), 1e-7, 0.999)
    a, b = np.array([share, 1 - share]) * (1 / correlation - 1)
    k = np.arange(observed, n + 1)
    ways = -np.log(n + 1) - betaln(n - k + 1, k + 1)
    return float(np.exp(ways + betaln(k + a, n - k + b) - betaln(a, b)).sum())
