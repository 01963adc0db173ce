import numpy as np
import pytest


@pytest.fixture(scope="session")
def make_images():
    """make_images(n, (width, height)): 8-bit images whose variances fall off as mouths' do."""

    def make(n, size):
        rng = np.random.default_rng(0)
        patterns = rng.standard_normal((80, size[0] * size[1]), np.float32)
        codes = (24 * rng.standard_normal((n, 80)) / np.arange(1, 81)).astype(np.float32)
        pixels = np.rint(120 + codes @ patterns).clip(0, 255)
        return pixels.astype(np.uint8).reshape(n, size[1], size[0])

    return make
