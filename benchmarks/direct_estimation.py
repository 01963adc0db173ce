"""Direct estimation's speed: against scikit-learn and gmr, and against the lip tracker.

Times are CPU time on one thread, but for the last table, which is by the clock on every core.
"""

import tempfile
import warnings
from functools import partial

import cv2
import numpy as np
from common import DATA, print_table, seconds
from gmr import GMM
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

from eigenlips.corpus import read_video
from eigenlips.recognition import DirectEstimator, LipTracker, LuceyFeatures
from eigenlips.recognition.lucey.eigencontours import bridge_gaps, centre_contours
from eigenlips.recognition.lucey.protocols import leave_one_out
from eigenlips.recognition.lucey.table1 import answer_folds
from eigenlips.study import evaluate
from eigenlips.study.standalone.examples import load_examples

GRID = DATA / "grid" / "s1"
STEPS = 20
cpu = partial(seconds, repeats=5, cpu=True)


def plain_features(images, contours):
    flat = images.reshape(len(images), -1)
    flat = (flat - flat.mean(axis=1, keepdims=True)) / flat.std(axis=1, keepdims=True)
    x = PCA(10, random_state=0).fit_transform(flat)
    y = PCA(6).fit_transform(centre_contours(contours).reshape(len(images), -1))
    model = GaussianMixture(2, random_state=0).fit(np.hstack([x, y]))
    return x, y, GMM(2, model.weights_, model.means_, model.covariances_).predict(range(10), x)


def against_libraries(examples, n_tokens):
    images = np.concatenate([e.images for e in examples[:n_tokens]])
    contours = np.concatenate([bridge_gaps(e.contours) for e in examples[:n_tokens]])
    x, y, _ = plain_features(images, contours)
    z = np.hstack([x, y]).astype(float)
    pairs = {
        "Both PCAs (theirs randomised) and the mapping": (
            lambda: LuceyFeatures().fit([images], [contours]).transform([images]),
            partial(plain_features, images, contours),
        )
    }
    for n in (2, 8):
        ours = DirectEstimator(n, max_iter=STEPS + 1, tol=0).fit(x, y)  # its start is a step
        theirs = GaussianMixture(n, max_iter=STEPS, tol=0, random_state=0)
        regression = GMM(n, ours.weights_, ours.means_, ours.covariances_)
        pairs[f"Fit {n} mixtures, {STEPS} steps"] = partial(ours.fit, x, y), partial(theirs.fit, z)
        pairs[f"Predict, {n} mixtures"] = (
            partial(ours.predict, x),
            partial(regression.predict, np.arange(10), x),
        )
    for task, works in pairs.items():
        ours, theirs = (1000 * cpu(work) for work in works)
        yield task, len(images), ours, theirs, theirs / ours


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


def report(output):
    tokens, _ = load_examples(GRID, f"{output}/cache")
    examples = list(tokens)
    with (
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore", category=ConvergenceWarning),
    ):
        print_table(
            ["Task", "Frames", "Ours, ms", "scikit-learn and gmr, ms", "Ratio"],
            (row for n in (180, 700) for row in against_libraries(examples, n)),
        )
        print_table(["Contours by", "Frames a second", "Times as long"], against_tracker(tokens))
    print_table(
        ["After import and tracking", "Seconds"],
        [
            ("Table 1", seconds(lambda: answer_folds(leave_one_out(examples)), repeats=2)),
            ("All of evaluate", seconds(lambda: evaluate(GRID, output), repeats=2)),
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        report(folder)
