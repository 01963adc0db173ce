import numpy as np
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from eigenlips.recognition import Take
from eigenlips.recognition.lipreader.augmentation import Jitter
from eigenlips.recognition.lipreader.hog import Cells, describe
from eigenlips.recognition.lipreader.lda import fit_lda
from eigenlips.recognition.lipreader.mlp import MLP


def test_descriptors_show_an_edge_its_direction_and_its_motion_in_any_light():
    ramp = np.arange(26)[None, :, None] * 4 - np.arange(200)[:, None, None] % 4 + 10
    frames = np.broadcast_to(ramp, (200, 26, 34)).astype(np.uint8)  # brighter below; moving down

    def described(frames):
        batches = describe(Take(frames, 25), Cells(8, 6, 4), [Jitter()])
        return np.concatenate(list(batches), axis=1).reshape(-1, 11, 48)

    dim = described(frames)
    np.testing.assert_allclose(dim[:, 2], 48**-0.5, atol=1e-4)
    assert not dim[:, [0, 1, 3, 4, 5, 6, 7, 9]].any()
    assert (dim[1, 10] > 0).all()
    np.testing.assert_allclose(dim[120:136], dim[8:24], atol=1e-5)  # across a batch's edge
    np.testing.assert_allclose(described(frames * 2 + 20), dim, atol=1e-3)


def test_discriminants_span_scikit_learns():
    rng = np.random.default_rng(0)
    classes = rng.integers(5, size=900)
    rows = (rng.normal(size=(5, 8))[classes] + rng.normal(size=(900, 8))) @ rng.normal(size=(8, 8))
    batches = [(rows[:100], classes[:100]), (rows[100:], classes[100:])]
    peer = LinearDiscriminantAnalysis(solver="eigen").fit(rows, classes)
    assert subspace_angles(fit_lda(batches, 5, 2, 0), peer.scalings_[:, :2]).max() < 1e-3


def test_the_mlps_gradient_equals_finite_differences():
    rng, widths = np.random.default_rng(0), np.array([3, 4, 4, 2])
    parameters, inputs, classes = rng.normal(size=46), rng.normal(size=(6, 3)), np.arange(6) % 2
    slopes = MLP(widths, np.zeros(46))
    MLP(widths, parameters).backpropagate(
        inputs, classes, slopes.layers, rng, input_dropout=0, dropout=0
    )

    def loss(parameters):
        return -MLP(widths, parameters).log_probabilities(inputs)[range(6), classes].mean()

    expected = [(loss(parameters + h) - loss(parameters - h)) / 2e-6 for h in 1e-6 * np.eye(46)]
    np.testing.assert_allclose(slopes.parameters, expected, atol=1e-6)
