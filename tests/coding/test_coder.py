import tracemalloc
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import check_estimator

from eigenlips.coding import PCACoder
from eigenlips.errors import InputError

# One case for each solver: the covariance, the Gram matrix, and LOBPCG.
SOLVERS = [(1100, (32, 24)), (200, (50, 40)), (2010, (42, 40))]


@pytest.mark.parametrize("coder", [PCACoder(), PCACoder(2)], ids=repr)
def test_scikit_learns_estimator_checks(coder):
    with warnings.catch_warnings(action="ignore"):
        check_estimator(coder)


@pytest.mark.parametrize(
    ("n", "size", "dtype", "tolerance"),
    [
        *((1500, size, np.uint8, 1e-9) for size in [(32, 24), (24, 18), (16, 12)]),
        (1500, (32, 24), np.float32, 1e-4),
        (1500, (32, 24), np.float64, 1e-4),
        (200, (140, 120), np.uint8, 1e-4),
        (2010, (64, 48), np.uint8, 2e-3),
    ],
)
def test_agrees_with_scikit_learn_in_float64(make_images, n, size, dtype, tolerance):
    images = make_images(n, size).astype(dtype)
    pixels = images.reshape(n, -1).astype(np.float64)
    coder, pca = PCACoder(15).fit(images), PCA(15, svd_solver="arpack", random_state=0).fit(pixels)
    assert np.linalg.norm(coder.components_ - pca.components_, axis=1).max() < tolerance
    assert np.allclose(coder.explained_variance_, pca.explained_variance_, rtol=1e-5)
    assert np.allclose(coder.explained_variance_ratio_, pca.explained_variance_ratio_, rtol=1e-5)
    rebuilt = coder.inverse_transform(coder.transform(images[:50]))
    expected = pca.inverse_transform(pca.transform(pixels[:50])).reshape(images[:50].shape)
    assert np.abs(rebuilt - expected).max() < 0.05


def test_images_of_pure_noise_converge_too():
    images = np.random.default_rng(0).integers(0, 256, (2010, 41, 40), dtype=np.uint8)
    expected = np.linalg.eigvalsh(np.cov(images.reshape(2010, -1).T))[::-1][:5]
    assert np.allclose(PCACoder(5).fit(images).explained_variance_, expected, rtol=1e-4)


def test_an_iteration_that_does_not_settle_gives_way_to_the_exact_solver(monkeypatch):
    images = np.random.default_rng(0).integers(0, 256, (2010, 41, 40), dtype=np.uint8)
    settled = PCACoder(5).fit(images).explained_variance_
    monkeypatch.setattr("eigenlips.coding.solvers._MOST_ITERATIONS", 2)
    assert np.allclose(PCACoder(5).fit(images).explained_variance_, settled, rtol=1e-4)


def test_equal_variances_are_all_found():
    images = np.concatenate([np.diag(np.repeat([9.0, 5, 1], [6, 6, 188]))] * 2)
    images[200:] *= -1
    variances = PCACoder(12).fit(images).explained_variance_
    assert np.allclose(variances, np.repeat([81, 25], 6) * 2 / 399)


def test_a_weak_channel_on_a_large_mean_is_not_lost_to_rounding():
    rng = np.random.default_rng(0)
    images = 1e4 + (rng.standard_normal((900, 3)) * [100, 1, 0.01]) @ rng.standard_normal((3, 400))
    expected = PCA(3, svd_solver="full").fit(images).explained_variance_
    assert np.allclose(PCACoder(3).fit(images).explained_variance_, expected, rtol=1e-6)


@given(st.integers(2, 30), st.integers(1, 5), st.integers(1, 5), st.integers(0, 1000))
def test_channels_are_orthonormal_signed_and_together_lossless(n, height, width, seed):
    images = np.random.default_rng(seed).normal(100, 30, (n, height, width))
    coder = PCACoder().fit(images)
    components = coder.components_
    assert len(components) == min(n - 1, height * width)
    assert np.allclose(components @ components.T, np.eye(len(components)))
    assert (components.max(axis=1) >= -components.min(axis=1)).all()
    assert np.allclose(coder.inverse_transform(coder.transform(images)), images)


def test_one_fit_serves_every_channel_count(make_images):
    images = make_images(300, (16, 12))
    many, few = PCACoder(25).fit(images), PCACoder(5).fit(images)
    expected = few.inverse_transform(few.transform(images))
    assert np.allclose(many.inverse_transform(many.transform(images)[:, :5]), expected)
    assert np.allclose(many.truncate(5).transform(images), few.transform(images))
    with pytest.raises(InputError, match="has 25"):
        many.truncate(26)


@pytest.mark.parametrize(("n", "size"), SOLVERS)
def test_batches_give_the_coder_that_one_array_gives(make_images, n, size):
    images = make_images(n, size)
    batched = PCACoder(8).fit_batches([images[:0], *np.array_split(images, 7)])
    assert np.allclose(batched.components_, PCACoder(8).fit(images).components_, atol=1e-5)


def test_the_order_of_8_bit_images_changes_no_bit(make_images):
    images = make_images(2500, (32, 24))
    forward, backward = PCACoder(8).fit(images), PCACoder(8).fit(images[::-1])
    assert np.array_equal(forward.components_, backward.components_)


@pytest.mark.parametrize("size", [(32, 24), (42, 40)])
def test_memory_does_not_grow_with_the_frames(make_images, size, tmp_path):
    peaks = []
    for repeats in (2, 8):
        np.save(tmp_path / f"{repeats}.npy", np.tile(make_images(1100, size), (repeats, 1, 1)))
        images = np.load(tmp_path / f"{repeats}.npy", mmap_mode="r")
        tracemalloc.start()
        PCACoder(5).fit(images)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]


def test_a_saved_coder_reloads_exactly(make_images, tmp_path):
    images = make_images(300, (24, 18))
    coder = PCACoder(15).fit(images)
    coder.save(tmp_path / "coder.npz")
    loaded = PCACoder.load(tmp_path / "coder.npz")
    codes = coder.transform(images)
    assert np.array_equal(loaded.transform(images), codes)
    assert np.array_equal(loaded.inverse_transform(codes), coder.inverse_transform(codes))
    (tmp_path / "cut.npz").write_bytes((tmp_path / "coder.npz").read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        PCACoder.load(tmp_path / "cut.npz")


@pytest.mark.parametrize(("n", "size"), SOLVERS)
def test_a_channel_count_above_the_rank_is_refused(make_images, n, size):
    images = make_images(4, size)[np.arange(n) % 4]
    with pytest.raises(InputError, match=r"n_channels=15 is above the rank .* which is 3"):
        PCACoder(15).fit(images)
    with pytest.raises(InputError, match="all the same"):
        PCACoder(1).fit(images[::4] / 7)
    coder = PCACoder(3).fit(images)
    assert np.allclose(coder.inverse_transform(coder.transform(images[:4])), images[:4], atol=0.01)


@pytest.mark.parametrize(("n", "size"), SOLVERS)
def test_nan_is_refused(make_images, n, size):
    images = make_images(n, size).astype(np.float32)
    images[-1, 2, 3] = np.nan
    with pytest.raises(InputError, match="NaN"):
        PCACoder(3).fit(images)


def test_a_fitted_coder_shows_its_eigenlips_in_a_notebook(make_images):
    images = make_images(30, (16, 12))
    assert "first 3 eigenlips" in PCACoder(3).fit(images)._repr_mimebundle_()["text/html"]
    for no_pictures in (PCACoder(3), PCACoder(3).fit(images.reshape(30, -1))):
        bundle = no_pictures._repr_mimebundle_()
        assert bundle["text/plain"] == "PCACoder(n_channels=3)"
        assert "<img" not in bundle["text/html"]


def test_other_mistakes_are_named(make_images):
    images = make_images(30, (16, 12))
    with pytest.raises(InputError, match="grey"):
        PCACoder(3).fit(np.stack([images] * 3, axis=-1))
    with pytest.raises(InputError, match=r"shape \(12, 16\), but got \(16, 12\)"):
        PCACoder(3).fit(images).transform(images.transpose(0, 2, 1))
    with pytest.raises(InputError, match="whole number"):
        PCACoder(0.9).fit(images)
    with pytest.raises(InputError, match="generator"):
        PCACoder(3).fit_batches(iter([images]))
