"""Gaussian mixtures with full covariances: Lucey's equation 2, fitted by EM.

Data are (dimensions, samples) throughout, so that each step is one matrix product for all
the mixtures.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

_RIDGE = 1e-11  # for standardised data: keeps constant and collinear features invertible
_REFINEMENTS = 5


@dataclass(frozen=True, eq=False)
class Mixture:
    """The α, μ and Σ of equation 2."""

    weights: Array
    """(mixtures,)"""
    means: Array
    """(mixtures, dimensions)"""
    covariances: Array
    """(mixtures, dimensions, dimensions)"""

    def regress(self, x: Array) -> Array:
        """Return the other dimensions' expected values, given the first ones (equation 4)."""
        n = len(x)
        inputs = Mixture(self.weights, self.means[:, :n], self.covariances[:, :n, :n])
        slopes = np.linalg.solve(inputs.covariances, self.covariances[:, :n, n:]).mT
        lines = self.means[:, n:, None] + slopes @ (x - inputs.means[:, :, None])
        expected: Array = np.einsum("qn,qdn->dn", inputs.posteriors(x)[0], lines)
        return expected

    def posteriors(self, z: Array) -> tuple[Array, float]:
        """Return each mixture's share of each sample (equation 5), and the mean log density.

        The sums are in the log domain, so a sample far from every mixture goes to the nearest.
        """
        n_mixtures, n_dimensions = self.means.shape
        whiten = np.linalg.inv(np.linalg.cholesky(self.covariances))
        white = (whiten.reshape(-1, n_dimensions) @ z).reshape(n_mixtures, n_dimensions, -1)
        white -= whiten @ self.means[:, :, None]
        scale = np.log(self.weights) + np.log(whiten.diagonal(axis1=1, axis2=2)).sum(axis=1)
        log_joint = scale[:, None] - 0.5 * np.einsum("qdn,qdn->qn", white, white)
        peak = log_joint.max(axis=0)
        shares = np.exp(np.maximum(log_joint - peak, -200.0))  # subnormal numbers are slow
        total = shares.sum(axis=0)
        log_density = (peak + np.log(total)).mean() - 0.5 * n_dimensions * np.log(2 * np.pi)
        return shares / total, float(log_density)


def fit_mixture(
    z: Array, shares: Array, *, shrinkage: float, max_iter: int, tol: float
) -> tuple[Mixture, int]:
    """Run EM on standardised `z` from a `partition`. Return the number of steps as well."""
    mixture = _maximise(z, shares, shrinkage)
    step, best = 1, -np.inf
    while step < max_iter and len(shares) > 1:
        shares, log_density = mixture.posteriors(z)
        if abs(log_density - best) < tol:
            break
        mixture, step, best = _maximise(z, shares, shrinkage), step + 1, log_density
    return mixture, step


def partition(x: Array, n_groups: int) -> Array:
    """Group the samples by k-means, started by halving the widest group again and again.

    Returns (groups, samples) ones and zeros. Too few distinct samples give fewer groups.
    """
    parts = [x - x.mean(axis=1, keepdims=True)]  # each about its own centre
    centres = [x.mean(axis=1)]
    while len(parts) < n_groups:
        widest = int(np.argmax([np.vdot(part, part) for part in parts]))
        side = np.linalg.eigh(parts[widest] @ parts[widest].T)[1][:, -1] @ parts[widest] > 0
        if side.all() or not side.any():
            break
        part, centre = parts.pop(widest), centres.pop(widest)
        for half in (part.compress(side, axis=1), part.compress(~side, axis=1)):
            parts.append(half - half.mean(axis=1, keepdims=True))
            centres.append(centre + half.mean(axis=1))
    means = np.array(centres)
    for _ in range(_REFINEMENTS):
        distances = (means**2).sum(axis=1)[:, None] - 2 * means @ x
        groups = distances.argmin(axis=0)
        members: Array = (groups == np.flatnonzero(np.bincount(groups))[:, None]).astype(np.float64)
        means = members @ x.T / members.sum(axis=1, keepdims=True)
    return members


def _maximise(z: Array, shares: Array, shrinkage: float) -> Mixture:
    counts = shares.sum(axis=1)
    means = shares @ z.T / counts[:, None]
    scatters = np.empty((len(counts), len(z), len(z)))
    for scatter, mean, root in zip(scatters, means, np.sqrt(shares), strict=True):
        weighted = z - mean[:, None]
        weighted *= root
        np.matmul(weighted, weighted.T, out=scatter)
    pooled = scatters.sum(axis=0) / counts.sum()
    covariances = (scatters + shrinkage * pooled) / (counts + shrinkage)[:, None, None]
    return Mixture(counts / counts.sum(), means, covariances + _RIDGE * np.eye(len(z)))
