"""The precision of a mixed model's random effects, which is too large to factor whole.

It is I + M′WM. The *loadings* M have a row for each trial, which is zero but for the trial's few
effects, and W holds the trials' weights. The trials are divided into parts. An effect that only one
part has is eliminated within that part, and what is left is a small matrix of the shared effects
(the Schur complement). Any division gives the same answers, but a good one shares few effects.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from eigenlips.analysis.trials.cells import numbered
from eigenlips.numerics.arrays import Floats, Integers

_OWN_EFFECTS = 96  # of a part: with fewer, calling LAPACK takes longer than its arithmetic


@dataclass(frozen=True)
class Part:
    """Some trials, and their effects. Its matrix has its own effects first, and then the shared.

    Attributes
    ----------
    trials : ndarray of int, shape (n_trials,)
    own : ndarray of int
        The effects that no other part has.
    shared : ndarray of int
        Its other effects, as places in `Division.shared`.
    places : ndarray of int, shape (n_trials, n_terms)
        The row of each trial's effects in its matrix.
    n_shared : int
        How many effects are shared, by any parts.
    """

    trials: Integers
    own: Integers
    shared: Integers
    places: Integers
    n_shared: int

    @property
    def size(self) -> int:
        """How many effects it has."""
        return len(self.own) + len(self.shared)

    @cached_property
    def cells(self) -> Integers:
        """Where each pair of a trial's effects lies in its flattened matrix."""
        return self.places[:, :, None] * self.size + self.places[:, None, :]

    @cached_property
    def shared_cells(self) -> Integers:
        """Where each pair of its shared effects lies in the flattened matrix of all those."""
        return self.shared[:, None] * self.n_shared + self.shared


class Division:
    """Trials in parts.

    Parameters
    ----------
    effects : ndarray of int, shape (n_trials, n_terms)
        Each trial's random effects, numbered from 0.
    sets : ndarray of int, shape (n_trials,)
        Trials that have the same number stay together. Small sets are joined.

    Attributes
    ----------
    parts : list of Part
    shared : ndarray of int
        The effects that several parts have.
    """

    def __init__(self, effects: Integers, sets: Integers) -> None:
        sets = numbered(sets)
        own_in_a_set = np.count_nonzero(~_is_shared(effects, sets)) / (sets.max() + 1)
        part_of = sets // max(1, int(_OWN_EFFECTS / max(own_in_a_set, 1)))
        is_shared = _is_shared(effects, part_of)
        self.shared = np.flatnonzero(is_shared)
        self.parts = []
        ends = np.bincount(part_of).cumsum()
        for trials in np.split(np.argsort(part_of, kind="stable"), ends[:-1]):
            used = np.unique(effects[trials])
            own, shared = used[~is_shared[used]], used[is_shared[used]]
            place = np.zeros(len(is_shared), int)
            place[np.concatenate([own, shared])] = np.arange(len(used))
            among_shared = np.searchsorted(self.shared, shared)
            self.parts.append(
                Part(trials, own, among_shared, place[effects[trials]], len(self.shared))
            )

    @property
    def cost(self) -> int:
        """Roughly how many multiplications it takes to factor the matrix."""
        within_parts = sum((len(part.own) + _OWN_EFFECTS) * part.size**2 for part in self.parts)
        return within_parts + len(self.shared) ** 3 // 3


def cheapest_division(effects: Integers, candidates: Iterable[Integers]) -> Division:
    """Return the best `Division` by any of some candidates for its ``sets``."""
    return min((Division(effects, sets) for sets in candidates), key=lambda each: each.cost)


def _is_shared(effects: Integers, sets: Integers) -> np.ndarray:
    """Return whether each effect is in more than one set of trials."""
    one_of_its_sets = np.zeros(effects.max() + 1, int)
    one_of_its_sets[effects] = sets[:, None]
    is_shared = np.zeros(effects.max() + 1, bool)
    is_shared[effects[one_of_its_sets[effects] != sets[:, None]]] = True
    return is_shared


class Precision:
    """I + M′WM, factored.

    Parameters
    ----------
    division : Division
    loadings : ndarray, shape (n_trials, n_terms)
        The entries of M, at each trial's effects.
    weights : ndarray, shape (n_trials,)

    Attributes
    ----------
    log_determinant : float
    """

    def __init__(self, division: Division, loadings: Floats, weights: Floats) -> None:
        self._division, self._loadings = division, loadings
        self._own_inverses, self._regressions = [], []
        self.log_determinant = 0.0
        of_shared = np.eye(len(division.shared))
        for part in division.parts:
            rows, n_own = loadings[part.trials], len(part.own)
            products = np.einsum("ti,tj->tij", rows * weights[part.trials, None], rows)
            matrix = np.bincount(part.cells.ravel(), products.ravel(), part.size**2)
            matrix = matrix.reshape(part.size, part.size)
            between = matrix[:n_own, n_own:]
            factor = cholesky(matrix[:n_own, :n_own] + np.eye(n_own), check_finite=False)
            inverse = _inverse(factor)
            regression = inverse @ between  # of own effects on shared
            left = matrix[n_own:, n_own:] - between.T @ regression
            np.add.at(of_shared.ravel(), part.shared_cells.ravel(), left.ravel())
            self._own_inverses.append(inverse)
            self._regressions.append(regression)
            self.log_determinant += _log_determinant(factor)
        self._shared_factor = cholesky(of_shared.T, overwrite_a=True, check_finite=False)
        self.log_determinant += _log_determinant(self._shared_factor)

    def solve(self, values: Floats) -> Floats:
        """Return its inverse times `values`, of shape (n_effects, ...)."""
        parts, shared = self._division.parts, self._division.shared
        left = values[shared]
        for part, regression in zip(parts, self._regressions, strict=True):
            left[part.shared] -= regression.T @ values[part.own]
        solution = np.empty_like(values)
        solution[shared] = of_shared = cho_solve(
            (self._shared_factor, False), left, check_finite=False
        )
        for part, inverse, regression in zip(
            parts, self._own_inverses, self._regressions, strict=True
        ):
            solution[part.own] = inverse @ values[part.own] - regression @ of_shared[part.shared]
        return solution

    def solve_loadings(self) -> Floats:
        """Return its inverse times each trial's row of M, at that trial's own effects alone."""
        solutions = np.empty_like(self._loadings)
        of_shared = _inverse(self._shared_factor)
        for part, own_inverse, regression in zip(
            self._division.parts, self._own_inverses, self._regressions, strict=True
        ):
            shared = of_shared.take(part.shared_cells)
            between = -regression @ shared
            own = own_inverse - between @ regression.T
            inverse = np.block([[own, between], [between.T, shared]])
            solutions[part.trials] = np.einsum(
                "tij,tj->ti", inverse.take(part.cells), self._loadings[part.trials]
            )
        return solutions


def _inverse(factor: Floats) -> Floats:
    """Return the inverse of the matrix that has this upper Cholesky factor."""
    if not len(factor):  # LAPACK refuses it
        return factor
    upper, _ = lapack.dpotri(factor)
    return np.ascontiguousarray(upper + np.triu(upper, 1).T)  # or each `take` would copy it all


def _log_determinant(factor: Floats) -> float:
    return float(2 * np.log(np.diagonal(factor)).sum())
