import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.decomposition import PCA

from eigenlips.coding import find_knee, fit_eigenlips, rms_errors, worst_block_errors
from eigenlips.coding.assessment.tables import assess


def differences(train, images, channels):
    pca = PCA(channels, svd_solver="full").fit(train.reshape(len(train), -1).astype(float))
    rebuilt = pca.inverse_transform(pca.transform(images.reshape(len(images), -1)))
    return rebuilt.reshape(images.shape) - images


def test_errors_agree_with_a_plain_computation(make_images):
    train, test = np.split(make_images(1700, (16, 12)), [200])
    eigenlips = fit_eigenlips([train], 10)
    rms, worst = rms_errors(eigenlips, test), worst_block_errors(eigenlips, test, [1, 4, 10])
    for channels, found in zip([1, 4, 10], worst, strict=True):
        errors = differences(train, test, channels)
        assert rms[channels - 1] == pytest.approx(np.sqrt(np.square(errors).mean()))
        blocks = (sliding_window_view(np.abs(errors), (n, n), (1, 2)) for n in range(1, 6))
        expected = [b.mean(axis=(3, 4)).max(axis=(1, 2)).mean() for b in blocks]
        assert found == pytest.approx(expected, rel=1e-4)


def test_the_knee_of_two_straight_lines_is_their_corner():
    assert find_knee(np.cumsum([0.1] * 7 + [0.005] * 43)) == 7


def test_the_tables_hold_our_values_beside_the_papers(make_images):
    train, test = np.split(make_images(1400, (32, 24)), [1300])
    found = assess(fit_eigenlips([train], 30), train, test)
    part = PCA(21, svd_solver="covariance_eigh").fit(train[:1200].reshape(1200, -1).astype(float))
    [row] = found.training_size.dropna().itertuples()
    assert (row.images, row.channels, row.paper) == (1200, 21, 0.9)
    assert row.variance == pytest.approx(part.explained_variance_ratio_.sum())
    summary = found.summary().set_index("measure")
    curve = part.explained_variance_ratio_.cumsum()
    needed = summary.loc["Channels for 90% of 1,200 images at 32x24"]
    assert needed.tolist() == [np.argmax(curve >= 0.9) + 1, 21]
    assert np.isnan(summary.loc["Channels for 90% of 12,000 images at 32x24", "ours"])
    frame, *rebuilt = found.specimen_images
    assert (test == frame).all(axis=(1, 2)).any()
    for channels, image in zip((3, 6, 15), rebuilt, strict=True):
        expected = (frame + differences(train, frame[None], channels)[0]).clip(0, 255)
        assert np.abs(image - expected).max() < 0.501
