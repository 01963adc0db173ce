"""Gaussian mixtures with full covariances: Lucey's equation 2, fitted by EM.

Data have the shape (n_dimensions, n_samples) throughout, the transpose of scikit-learn's, so that
each step is one matrix product for all the mixtures.
"""

from dataclasses import dataclass

import numpy as np

from eigenlips.numerics.arrays import Floats

_RIDGE = 1e-11  # for standardised data: keeps constant and collinear features invertible
_K_MEANS_STEPS = 5


@dataclass(frozen=True, eq=False)
class Mixture:
    """A mixture of Gaussians (equation 2).

    Attributes
    ----------
    weights : ndarray, shape (n_mixtures,)
        The paper's α.
    means : ndarray, shape (n_mixtures, n_dimensions)
        Its μ.
    covariances : ndarray, shape (n_mixtures, n_dimensions, n_dimensions)
        Its Σ.
    """

    weights: Floats
    means: Floats
    covariances: Floats

    def __repr__(self) -> str:
        return "<Mixture: {} Gaussians in {} dimensions>".format(*self.means.shape)

    def regress(self, x: Floats) -> Floats:
        """Return the expected values of the other dimensions, given the first ones (equation 4).

        Parameters
        ----------
        x : ndarray, shape (n_inputs, n_samples)
            The first dimensions.

        Returns
        -------
        ndarray, shape (n_dimensions - n_inputs, n_samples)
        """
        n = len(x)
        inputs = Mixture(self.weights, self.means[:, :n], self.covariances[:, :n, :n])
        slopes = np.linalg.solve(inputs.covariances, self.covariances[:, :n, n:]).mT
        linear_estimates = self.means[:, n:, None] + slopes @ (x - inputs.means[:, :, None])
        posteriors, _ = inputs.posteriors(x)
        expected: Floats = np.einsum("qn,qdn->dn", posteriors, linear_estimates)
        return expected

    def posteriors(self, z: Floats) -> tuple[Floats, float]:
        """Share each sample among the Gaussians (equation 5).

        The sums are in the log domain, so a sample far from every Gaussian goes to the nearest.

        Parameters
        ----------
        z : ndarray, shape (n_dimensions, n_samples)
            The samples.

        Returns
        -------
        posteriors : ndarray, shape (n_mixtures, n_samples)
        log_density : float
            The mean over the samples.
        """
        n_mixtures, n_dimensions = self.means.shape
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariances))
        whitened = (whitening.reshape(-1, n_dimensions) @ z).reshape(n_mixtures, n_dimensions, -1)
        whitened -= whitening @ self.means[:, :, None]
        distances = np.einsum("qdn,qdn->qn", whitened, whitened)  # Mahalanobis, squared
        log_scales = np.log(self.weights) + np.log(whitening.diagonal(axis1=1, axis2=2)).sum(axis=1)
        log_joint = log_scales[:, None] - 0.5 * distances

        peak = log_joint.max(axis=0)
        relative = np.exp(np.maximum(log_joint - peak, -200.0))  # subnormal numbers are slow
        total = relative.sum(axis=0)
        log_density = (peak + np.log(total)).mean() - 0.5 * n_dimensions * np.log(2 * np.pi)
        return relative / total, float(log_density)


def fit_mixture(
    z: Floats, posteriors: Floats, *, shrinkage: float, max_iter: int, tol: float
) -> tuple[Mixture, int]:
    """Fit a mixture by expectation-maximisation.

    Parameters
    ----------
    z : ndarray, shape (n_dimensions, n_samples)
        Standardised samples.
    posteriors : ndarray, shape (n_mixtures, n_samples)
        The start, as `k_means` gives it.
    shrinkage, max_iter, tol
        As for `DirectEstimator`.

    Returns
    -------
    mixture : Mixture
    n_steps : int
    """
    mixture = _maximise(z, posteriors, shrinkage)
    n_steps, previous = 1, -np.inf
    while n_steps < max_iter and len(posteriors) > 1:  # one Gaussian needs only one step
        posteriors, log_density = mixture.posteriors(z)
        if abs(log_density - previous) < tol:
            break
        mixture = _maximise(z, posteriors, shrinkage)
        previous = log_density
        n_steps += 1
    return mixture, n_steps


def k_means(x: Floats, n_groups: int) -> Floats:
    """Group samples by a few steps of k-means, from a start with nothing random in it.

    Parameters
    ----------
    x : ndarray, shape (n_dimensions, n_samples)
        The samples.
    n_groups : int
        How many groups are wanted. Too few distinct samples give fewer.

    Returns
    -------
    ndarray, shape (n_groups, n_samples)
        1 where a sample is in a group, and 0 elsewhere.
    """
    means = _bisect(x, n_groups)
    for _ in range(_K_MEANS_STEPS):
        distances = (means**2).sum(axis=1)[:, None] - 2 * means @ x  # squared, less a constant
        nearest = distances.argmin(axis=0)
        occupied = np.flatnonzero(np.bincount(nearest))
        members: Floats = (nearest == occupied[:, None]).astype(np.float64)
        means = members @ x.T / members.sum(axis=1, keepdims=True)
    return members


def _bisect(x: Floats, n_groups: int) -> Floats:
    """Return the groups' centres, after halving the widest across its main axis again and again."""
    groups = [x - x.mean(axis=1, keepdims=True)]  # each about its own centre
    centres = [x.mean(axis=1)]
    while len(groups) < n_groups:
        widest = int(np.argmax([np.vdot(group, group) for group in groups]))
        group, centre = groups[widest], centres[widest]
        main_axis = np.linalg.eigh(group @ group.T).eigenvectors[:, -1]
        side = main_axis @ group > 0
        if side.all() or not side.any():
            break
        del groups[widest], centres[widest]
        for half in (group.compress(side, axis=1), group.compress(~side, axis=1)):
            groups.append(half - half.mean(axis=1, keepdims=True))
            centres.append(centre + half.mean(axis=1))
    return np.array(centres)


def _maximise(z: Floats, posteriors: Floats, shrinkage: float) -> Mixture:
    """The M-step, with each covariance drawn towards the pooled one."""
    counts = posteriors.sum(axis=1)
    means = posteriors @ z.T / counts[:, None]
    scatters = np.empty((len(counts), len(z), len(z)))
    for scatter, mean, root in zip(scatters, means, np.sqrt(posteriors), strict=True):
        weighted = z - mean[:, None]
        weighted *= root
        np.matmul(weighted, weighted.T, out=scatter)
    pooled = scatters.sum(axis=0) / counts.sum()
    covariances = (scatters + shrinkage * pooled) / (counts + shrinkage)[:, None, None]
    return Mixture(counts / counts.sum(), means, covariances + _RIDGE * np.eye(len(z)))
