import numpy as np
import pytest
from gmr import GMM
from sklearn.linear_model import LinearRegression
from sklearn.mixture import GaussianMixture
from sklearn.utils.estimator_checks import parametrize_with_checks

from eigenlips.recognition import DirectEstimator


def two_regimes(n=600, gap=3.0, seed=0):
    rng = np.random.default_rng(seed)
    side = rng.choice([-1.0, 1.0], n)[:, None]
    x = rng.normal(size=(n, 4)) + gap * side * [1, 0, 0, 0]
    clean = side * (x @ np.arange(8).reshape(4, 2) / 4)
    return x, clean + rng.normal(scale=0.1, size=clean.shape), clean


@parametrize_with_checks([DirectEstimator()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("units", [1.0, 1e-6, 1e6, [1e-3, 1, 1e3, 5]])
def test_one_mixture_is_linear_regression_in_any_units(units):
    x, y, _ = two_regimes()
    expected = LinearRegression().fit(x, y).predict(3 * x)
    estimator = DirectEstimator(n_mixtures=1).fit((x + 100) * units, y)
    np.testing.assert_allclose(estimator.predict((3 * x + 100) * units), expected, atol=1e-8)


@pytest.mark.parametrize("n_mixtures", [1, 2, 4, 8])
def test_equation_4_agrees_with_gmr(n_mixtures):
    x, y, _ = two_regimes(gap=1.0)
    ours = DirectEstimator(n_mixtures).fit(x, y)
    theirs = GMM(n_mixtures, ours.weights_, ours.means_, ours.covariances_)
    np.testing.assert_allclose(ours.predict(x), theirs.predict(np.arange(4), x), atol=1e-8)


def test_plain_em_finds_scikit_learns_mixture():
    x, y, _ = two_regimes(gap=2.0)
    ours = DirectEstimator(2, shrinkage=0, tol=1e-12).fit(x, y)
    theirs = GaussianMixture(2, reg_covar=0, tol=1e-12, random_state=0).fit(np.hstack([x, y]))
    a, b = np.argsort(ours.means_[:, 0]), np.argsort(theirs.means_[:, 0])
    np.testing.assert_allclose(ours.weights_[a], theirs.weights_[b], atol=1e-6)
    np.testing.assert_allclose(ours.means_[a], theirs.means_[b], atol=1e-6)
    np.testing.assert_allclose(ours.covariances_[a], theirs.covariances_[b], atol=1e-6)


def test_two_mixtures_recover_two_regimes_without_their_noise():
    x, y, _ = two_regimes(gap=10.0)
    new, _, clean = two_regimes(gap=10.0, seed=1)
    assert np.abs(DirectEstimator(2).fit(x, y).predict(new) - clean).mean() < 0.03
    assert np.abs(DirectEstimator(1).fit(x, y).predict(new) - clean).mean() > 1


@pytest.mark.parametrize("seed", range(8))
def test_a_fold_along_any_input_is_found(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(1500, 3))
    y = np.abs(x[:, seed % 3]) + rng.normal(scale=0.05, size=len(x))
    assert DirectEstimator(2).fit(x, y).score(x, y) > 0.9


def test_an_input_far_from_every_mixture_follows_the_nearest():
    x = np.r_[-11:-9:50j, 9:11:50j][:, None]
    estimator = DirectEstimator(2, shrinkage=0).fit(x, np.abs(x[:, 0]))
    np.testing.assert_allclose(estimator.predict([[-1e6], [1e6]]), [1e6, 1e6], rtol=1e-6)


@pytest.mark.parametrize("n_samples", [1, 2, 5, 200])
@pytest.mark.parametrize("n_mixtures", [1, 2, 8])
def test_constant_repeated_and_scarce_data_are_fitted(n_samples, n_mixtures):
    t = np.random.default_rng(0).normal(size=n_samples)
    x = np.column_stack([t, 2 * t, np.full(n_samples, 0.1), np.zeros(n_samples)])
    y = np.column_stack([3 * t + 1, np.full(n_samples, 7.0)])
    np.testing.assert_allclose(DirectEstimator(n_mixtures).fit(x, y).predict(x), y, atol=1e-4)


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="n_mixtures"):
        DirectEstimator(0).fit([[0.0], [1.0]], [0.0, 1.0])
