import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression

from eigenlips.coding.focus import fit_with_focus, oval
from eigenlips.errors import InputError

INSIDE = oval(12, 16)


@pytest.fixture(scope="module")
def images():
    """Four movements of the whole picture, and a stronger backdrop in one corner."""
    rng = np.random.default_rng(0)
    movements = rng.normal(size=(3000, 4)) * [10, 7, 5, 3] @ rng.normal(size=(4, 12 * 16))
    images = (128 + movements + rng.normal(size=movements.shape)).reshape(-1, 12, 16)
    images[:, -2:, :2] += rng.choice([-70, 70], size=(3000, 1, 1))
    return images.clip(0, 255).astype(np.uint8)


def in_the_corner(eigenlips):
    return np.square(eigenlips.components.reshape(-1, 12, 16)[:, -2:, :2]).sum(axis=(1, 2))


def test_the_oval_touches_each_side_and_has_an_ellipses_area():
    mask = oval(120, 160)
    assert mask.mean() == pytest.approx(np.pi / 4, abs=0.002)
    assert mask[60].all() and mask[:, 80].all() and oval(2, 2).all()


def test_a_backdrop_takes_a_channel_of_the_whole_picture_and_none_of_the_oval(images):
    whole, middle = (fit_with_focus(images, 4, focus) for focus in ("whole", "oval"))
    assert in_the_corner(whole).sum() > 0.9 > 0.15 > in_the_corner(middle).sum()

    errors = [(e.decode(e.encode(images)) - images)[:, INSIDE].std() for e in (whole, middle)]
    assert errors[1] < 0.75 * errors[0]


def test_the_channels_span_each_pixels_regression_on_the_ovals_components(images):
    fitted = fit_with_focus(images, 4, "oval")
    codes = PCA(4, svd_solver="full").fit_transform(images[:, INSIDE].astype(float))
    slopes = LinearRegression().fit(codes, images.reshape(len(images), -1)).coef_
    for count in range(1, 5):
        basis = fitted.components[:count]
        np.testing.assert_allclose(
            basis.T @ basis @ slopes[:, :count], slopes[:, :count], atol=1e-8
        )
    np.testing.assert_allclose(fitted.components @ fitted.components.T, np.eye(4), atol=1e-12)
    np.testing.assert_allclose(fitted.encode(images).var(axis=0, ddof=1), fitted.variances)
    assert fitted.total_variance == pytest.approx(images.var(axis=0, ddof=1).sum())


def test_colour_is_fitted_as_grey_is(images):
    grey = fit_with_focus(images, 3, "oval")
    colour = fit_with_focus(np.repeat(images[..., None], 3, axis=-1), 3, "oval")
    np.testing.assert_allclose(colour.components[:, ::3] * np.sqrt(3), grey.components, atol=1e-8)


def test_another_focus_is_refused(images):
    with pytest.raises(InputError, match='"oval" or "whole"'):
        fit_with_focus(images, 3, "mouth")
