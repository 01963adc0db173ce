import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from eigenlips.errors import InputError
from eigenlips.recognition import LuceyFeatures
from eigenlips.recognition.lucey.eigencontours import (
    centre_contours,
    fit_eigencontours,
)
from eigenlips.recognition.tracking.gaps import bridge_gaps


def mouths(n, seed, size=(64, 48)):
    """Dark ellipses on a light ground, and their outlines in a 64×48 image."""
    rng = np.random.default_rng(seed)
    radii = rng.uniform([16, 6], [24, 14], (n, 1, 2))
    centres = rng.normal([31.5, 23.5], 0.7, (n, 1, 2))
    angles = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    contours = centres + radii * np.column_stack([np.cos(angles), np.sin(angles)])
    axes = [
        (np.arange(new) + 0.5) * old / new - 0.5 for new, old in zip(size, (64, 48), strict=True)
    ]
    pixels = np.stack(np.meshgrid(*axes), axis=-1)
    distance = np.linalg.norm((pixels - centres[:, None]) / radii[:, None], axis=-1)
    images = 125 + 60 * np.tanh(4 * (distance - 1)) + rng.normal(0, 2, distance.shape)
    return images.round().astype(np.uint8), contours


@pytest.fixture(scope="module")
def model():
    images, contours = mouths(400, 0)
    return LuceyFeatures().fit(np.split(images, 40), np.split(contours, 40))


def test_one_mixture_gives_scikit_learns_pca_and_regression():
    images, contours = mouths(200, 0, (32, 24))
    flat = images.reshape(200, -1).astype(float)
    flat = (flat - flat.mean(axis=1, keepdims=True)) / flat.std(axis=1, keepdims=True)
    area = PCA(4, svd_solver="full").fit_transform(flat)
    shapes = PCA(2).fit_transform((contours - contours.mean(1, keepdims=True)).reshape(200, -1))
    expected = np.hstack([area, LinearRegression().fit(area, shapes).predict(area)])
    [ours] = LuceyFeatures(4, 2, 1).fit([images], [contours]).transform([images])
    np.testing.assert_allclose(ours * np.sign(ours[0] * expected[0]), expected, atol=1e-3)


@pytest.mark.parametrize("size", [(64, 48), (32, 24), (140, 105)])
def test_contours_are_drawn_on_new_images_of_any_size(model, size):
    images, contours = mouths(50, 1, size)
    assert np.linalg.norm(model.draw_contours(images) - contours, axis=2).mean() < 0.15


def test_brightness_and_contrast_change_nothing(model):
    images, _ = mouths(5, 1)
    np.testing.assert_allclose(*model.transform([images, 0.5 * images + 40]), atol=1e-3)
    assert np.isfinite(model.draw_contours(np.zeros((1, 48, 64)))).all()


def test_the_trackers_noise_and_gaps_are_not_learned():
    images, contours = mouths(600, 0)
    noisy = contours + np.random.default_rng(2).normal(0, 1, contours.shape)
    noisy[::3, 4] = np.nan
    new, truth = mouths(50, 1)
    drawn = LuceyFeatures().fit([images], [noisy]).draw_contours(new)
    assert np.linalg.norm(drawn - truth, axis=2).mean() < 0.3


def test_a_stored_model_gives_the_same_contours(model, tmp_path):
    images, _ = mouths(5, 1)
    model.save(tmp_path / "lips.npz")
    loaded = LuceyFeatures.load(tmp_path / "lips.npz")
    np.testing.assert_array_equal(loaded.draw_contours(images), model.draw_contours(images))


def test_eigencontours_ignore_position():
    _, contours = mouths(50, 0)
    modes = fit_eigencontours(contours, 6)
    assert len(modes) == 2  # width and height
    shapes = centre_contours(contours + 100)
    np.testing.assert_allclose(modes.decode(modes.encode(shapes)), shapes, atol=1e-9)


def test_gaps_are_bridged_in_a_straight_line():
    steps = np.array([np.nan, 1, np.nan, np.nan, 4, 7, np.nan])
    bridged = bridge_gaps(steps[:, None, None] * np.ones((3, 2)))
    np.testing.assert_allclose(bridged[:, 0, 0], [1, 1, 2, 3, 4, 7, 7])


def test_mistakes_are_named(model):
    images, contours = mouths(20, 0)
    with pytest.raises(InputError, match="one contour"):
        LuceyFeatures().fit([images], [contours[1:]])
    with pytest.raises(InputError, match="0 of 20 frames"):
        LuceyFeatures().fit([images], [contours * np.nan])
    with pytest.raises(InputError, match=r"grey images .* \(20, 48, 64, 3\)"):
        model.draw_contours(np.stack([images] * 3, axis=-1))
