"""Direct estimation's speed: against scikit-learn and NumPy, and against the lip tracker.

Times are CPU time on one core. The peer's PCA uses whichever solver is fastest on the data, its EM
skips the k-means start, and its regression is plain NumPy, which is several times as fast as gmr.
``--profile`` shows where the peer's time goes.
"""

import cProfile
import pstats
import sys
import tempfile
import warnings
from functools import partial

import cv2
import numpy as np
from common import one_core, print_table, race, seconds
from grid import grid_study
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from eigenlips.corpus import read_video
from eigenlips.recognition import DirectEstimator, LipTracker, LuceyFeatures
from eigenlips.recognition.lucey.eigencontours import centre_contours
from eigenlips.recognition.lucey.protocols import leave_one_out
from eigenlips.recognition.lucey.table1 import answer_folds
from eigenlips.recognition.tracking.gaps import bridge_gaps
from eigenlips.study import load_examples

STEPS = 20
SOLVERS = ("arpack", "randomized", "covariance_eigh")
cpu = partial(seconds, repeats=5, cpu=True)


def plain_regression(weights, means, covariances, x):
    """Equation 4, with a loop over the mixtures."""
    n = x.shape[1]
    log_joint, estimates = [], []
    for weight, mean, covariance in zip(weights, means, covariances, strict=True):
        centred = x - mean[:n]
        scaled = centred @ np.linalg.inv(covariance[:n, :n])
        log_determinant = np.linalg.slogdet(covariance[:n, :n]).logabsdet
        distances = np.einsum("nd,nd->n", scaled, centred)
        log_joint.append(np.log(weight) - (distances + log_determinant) / 2)
        estimates.append(mean[n:] + scaled @ covariance[:n, n:])
    shares = np.exp(log_joint - np.max(log_joint, axis=0))
    return np.einsum("qn,qnd->nd", shares / shares.sum(axis=0), estimates)


def plain_features(images, contours, solver):
    flat = images.reshape(len(images), -1)
    flat = flat - flat.mean(axis=1, keepdims=True)
    flat /= flat.std(axis=1, keepdims=True)
    x = PCA(10, svd_solver=solver, random_state=0).fit_transform(flat)
    y = PCA(6).fit_transform(centre_contours(contours).reshape(len(images), -1))
    model = GaussianMixture(2, init_params="k-means++", random_state=0).fit(np.hstack([x, y]))
    return x, y, plain_regression(model.weights_, model.means_, model.covariances_, x)


def against_libraries(examples, n_tokens):
    images = np.concatenate([e.images for e in examples[:n_tokens]])
    contours = np.concatenate([bridge_gaps(e.contours) for e in examples[:n_tokens]])
    by_solver = race(*(partial(plain_features, images, contours, solver) for solver in SOLVERS))
    solver = SOLVERS[np.argmin(by_solver)]
    x, y, _ = plain_features(images, contours, solver)
    x, z = x.astype(float), np.hstack([x, y])
    tasks = {
        f"Both PCAs (theirs by {solver}) and the mapping": (
            lambda: LuceyFeatures().fit([images], [contours]).transform([images]),
            partial(plain_features, images, contours, solver),
        )
    }
    for n in (2, 8):
        ours = DirectEstimator(n, max_iter=STEPS + 1, tol=0).fit(x, y)  # its start is a step
        theirs = GaussianMixture(n, max_iter=STEPS, tol=0, init_params="k-means++", random_state=0)
        regress = partial(plain_regression, ours.weights_, ours.means_, ours.covariances_, x)
        np.testing.assert_allclose(regress(), ours.predict(x), atol=1e-6)
        tasks[f"Fit {n} mixtures, {STEPS} steps"] = partial(ours.fit, x, y), partial(theirs.fit, z)
        tasks[f"Predict, {n} mixtures"] = partial(ours.predict, x), regress
    for task, works in tasks.items():
        our_time, their_time = race(*works, repeats=9)
        yield task, len(images), 1000 * our_time, 1000 * their_time, their_time / our_time
    if "--profile" in sys.argv:
        with cProfile.Profile() as profile:
            for _, peer in tasks.values():
                peer()
        pstats.Stats(profile, stream=sys.stderr).sort_stats("tottime").print_stats(8)


def against_tracker(tokens):
    """Both start from cropped frames in memory: grey for one, colour for the other."""
    model = LuceyFeatures().fit([e.images for e in tokens], [e.contours for e in tokens])
    clips = [token.clip for token in tokens.values()][:8]
    grey = [np.array(clip.frames) for clip in clips]
    colour = [colour_crops(clip) for clip in clips]
    count = sum(map(len, grey))
    ours = cpu(lambda: [model.draw_contours(frames) for frames in grey])
    yield "Direct estimation", count / ours, 1.0
    for preset in ("best", "lucey"):
        tracker = LipTracker(preset)
        theirs = cpu(lambda t=tracker: [t.track(frames) for frames in colour], repeats=2)
        yield f"Tracker, {preset}", count / theirs, theirs / ours


def colour_crops(clip):
    size = clip.frames.shape[:0:-1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    frames = zip(read_video(clip.source)[0], clip.to_source, strict=True)
    return np.array([cv2.warpAffine(frame, move, size, flags=flags) for frame, move in frames])


def report(cache):
    tokens, _ = load_examples(grid_study(), cache)
    examples = list(tokens)
    with one_core(), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        print_table(
            ["Task", "Frames", "Ours, ms", "scikit-learn and NumPy, ms", "Times as fast"],
            (row for n in (180, 700) for row in against_libraries(examples, n)),
        )
        print_table(["Contours by", "Frames a second", "Times as long"], against_tracker(tokens))
        table1 = cpu(lambda: answer_folds(leave_one_out(examples)), repeats=2)
    print(f"\nLucey's Table 1 takes {table1:.1f} s, after import and tracking.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report(folder)
