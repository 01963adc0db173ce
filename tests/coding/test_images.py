import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenlips.coding import Reduction, block_average, fit_grey_range, stretch_contrast
from eigenlips.errors import InputError

sides = st.integers(1, 12)


@given(sides, sides, sides, sides)
def test_block_average_is_the_mean_over_each_pixels_area(height, width, new_height, new_width):
    images = np.random.default_rng(0).integers(0, 256, (2, height, width), dtype=np.uint8)
    fine = images.repeat(new_height, axis=1).repeat(new_width, axis=2)
    expected = fine.reshape(2, new_height, height, new_width, width).mean(axis=(2, 4))
    assert np.allclose(block_average(images, (new_width, new_height)), expected, atol=1e-4)


def test_block_average_of_many_images_is_that_of_each():
    images = np.random.default_rng(0).integers(0, 256, (100, 72, 96), dtype=np.uint8)
    assert np.array_equal(block_average(images, (32, 24))[77], block_average(images[77], (32, 24)))
    assert block_average(images[:0], (32, 24)).shape == (0, 24, 32)
    with pytest.raises(InputError, match="positive"):
        block_average(images, (0, 24))


@pytest.mark.parametrize("size", [(32, 24), (24, 18), (96, 72), (64, 48), (7, 1)])
def test_8_bit_block_means_are_exact_however_the_images_lie_in_memory(size):
    images = np.random.default_rng(0).integers(0, 256, (40, 80, 192), dtype=np.uint8)
    view = images[::-1, 4:-4, ::2]
    fine = view.repeat(size[1], axis=1).reshape(40, size[1], 72, 96).sum(axis=2)
    sums = fine.repeat(size[0], axis=2).reshape(40, size[1], size[0], 96).sum(axis=3)
    expected = (sums / (72 * 96)).astype(np.float32)
    for same in (view, view.copy(), view.astype(np.float32)):
        assert np.array_equal(block_average(same, size), expected)


@pytest.mark.parametrize("shape", [(), (0, 3), (5,), (200, 24, 32), (2, 3, 4, 700)])
def test_the_stretch_is_the_same_for_every_type_and_shape(shape):
    greys = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8).T
    expected = np.rint((greys - 31.0) * 255 / 170).clip(0, 255)
    for dtype in (np.uint8, np.int64, np.float32, np.float64):
        assert np.array_equal(stretch_contrast(greys.astype(dtype), (31, 201)), expected)


def test_the_stretch_takes_the_central_five_eighths_to_the_full_range():
    stretched = stretch_contrast(np.arange(256, dtype=np.uint8))
    assert not stretched[:49].any() and (stretched[208:] == 255).all()
    assert np.allclose(stretched[48:209], np.linspace(0, 255, 161), atol=0.5001)


def test_a_reduction_to_another_shape_keeps_pixels_square():
    y, x = np.mgrid[:120, :160]
    disc = np.where(np.hypot(x - 79.5, y - 59.5) < 40, 255, 0).astype(np.uint8)
    image = Reduction((70, 60))(disc[None])[0] > 127
    assert image.any(axis=0).sum() == image.any(axis=1).sum() == 40


@pytest.mark.parametrize(("mean", "spread"), [(25, 8), (55, 18), (215, 12), (128, 50)])
def test_the_fitted_range_spares_talkers_whom_the_papers_range_would_clip(mean, spread):
    images = np.random.default_rng(0).normal(mean, spread, (50, 24, 32)).clip(0, 255).astype("u1")

    def clipped(grey_range):
        return np.isin(stretch_contrast(images, grey_range), (0, 255)).mean()

    low, high = fit_grey_range([images])
    assert clipped((48, 208)) > 0.1 and clipped((low, high)) < 0.025
    assert 0 <= low <= high - 160 <= 95
    assert abs(np.median(stretch_contrast(images, (low, high))) - 128) <= abs(mean - 128) + 2


def test_the_fitted_range_is_the_papers_where_that_suits_even_before_a_white_wall():
    images = np.random.default_rng(0).normal(130, 25, (50, 24, 32)).clip(0, 255).astype("u1")
    images[:, :, :3] = 255
    assert fit_grey_range([images]) == (48, 208)
