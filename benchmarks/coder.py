"""PCACoder.fit against scikit-learn's fastest solver, on GRID's mouths. Add --cpu for CPU time.

Both get the same array. float32 is scikit-learn's best case: it turns uint8 into float64. The
errors are against its exact float64 fit: the largest relative one in a variance, and the largest
angle of an eigenlip.
"""

import sys
import tracemalloc
from functools import partial

import cv2
import numpy as np
from common import print_table, seconds
from grid import grid_study
from sklearn.decomposition import PCA

from eigenlips.coding import PCACoder, Reduction, stretch_contrast
from eigenlips.study import load_clips

CHANNELS = 25
CASES = (
    ((32, 24), 1_200, np.uint8),
    ((32, 24), 15_000, np.uint8),
    ((32, 24), 15_000, np.float32),
    ((32, 24), 15_000, np.float64),
    ((32, 24), 50_000, np.uint8),
    ((140, 120), 400, np.float32),
    ((140, 120), 1_200, np.float32),
    ((140, 120), 6_000, np.float32),
)
CPU = "--cpu" in sys.argv


def mouths(frames, size):
    if size[0] <= frames.shape[2]:
        return Reduction(size)(frames)
    return stretch_contrast([cv2.resize(f, size, interpolation=cv2.INTER_CUBIC) for f in frames])


def exact(pixels):
    """scikit-learn's float64 variances and components, by a solver that suits the shape."""
    solver = "covariance_eigh" if pixels.shape[1] < 1000 else "arpack"
    pca = PCA(CHANNELS, svd_solver=solver, random_state=0).fit(pixels.astype(np.float64))
    return pca.explained_variance_, pca.components_


def compare(frames, size, n, dtype):
    images = mouths(frames[:n], size).astype(dtype)
    pixels = images.reshape(n, -1)
    solvers = ["randomized", "arpack"] + ["covariance_eigh"] * (pixels.shape[1] < 1000)
    repeats = 5 if pixels.size < 2e7 else 2
    time = partial(seconds, repeats=repeats, cpu=CPU)
    theirs = {s: time(partial(PCA(CHANNELS, svd_solver=s).fit, pixels)) for s in solvers}
    best = min(theirs, key=theirs.get)
    coder = PCACoder(CHANNELS)
    ours = time(partial(coder.fit, images))

    tracemalloc.start()
    coder.fit(images)
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    variances, components = exact(pixels)
    off = np.abs(coder.explained_variance_ / variances - 1).max()
    angle = np.linalg.norm(coder.components_ - components, axis=1).max()
    name = f"{n:,} at {size[0]}×{size[1]}, {np.dtype(dtype)}"
    return name, best, theirs[best], ours, theirs[best] / ours, peak, f"{off:.0e}", f"{angle:.0e}"


if __name__ == "__main__":
    frames = np.concatenate([clip.frames[clip.usable] for clip in load_clips(grid_study())])
    print_table(
        ["Images", "Fastest solver", "Its s", "Our s", "Ratio", "Our MB", "Variance", "Angle"],
        (compare(frames, *case) for case in CASES),
    )
