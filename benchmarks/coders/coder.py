"""Reducing, fitting, coding and rebuilding GRID's mouths, against their peers and their limits.

A peer is the fastest way that we know to the same result with NumPy, OpenCV or scikit-learn. A
limit is the part of the work that no way can avoid. Times are CPU time on one core.
"""

from functools import partial

import cv2
import numpy as np
from common import one_core, print_table, race
from grid import grid_frames
from sklearn.decomposition import PCA

from eigenlips.coding import PCACoder, Reduction, block_average, stretch_contrast

SIZE = (32, 24)
N_IMAGES = 15_000
FITS = (
    (SIZE, 1_200, np.uint8),
    (SIZE, N_IMAGES, np.uint8),
    (SIZE, N_IMAGES, np.float32),
    (SIZE, N_IMAGES, np.float64),
    ((140, 120), 400, np.float32),
    ((140, 120), 1_200, np.float32),
    ((96, 72), 6_000, np.uint8),
)
FITTED_CHANNELS = 25
CODED_CHANNELS = 15


def opencv_average(frames):
    """Average in float32, since OpenCV rounds 8-bit means. Tall stacks take it fewer calls."""
    means = np.empty((len(frames), SIZE[1], SIZE[0]), np.float32)
    for start in range(0, len(frames), 25):
        tall = frames[start : start + 25].reshape(-1, frames.shape[2]).astype(np.float32)
        out = means[start : start + 25].reshape(-1, SIZE[0])
        cv2.resize(tall, out.shape[::-1], out, interpolation=cv2.INTER_AREA)
    return means


def numpy_stretch(images):
    levels = np.subtract(images, 48, dtype=np.float32)
    levels *= 255
    levels /= 160
    np.clip(levels, 0, 255, out=levels)
    return np.rint(levels, out=levels).astype(np.uint8)


def versus(name, ours, peer, limit):
    """Race our work against a named peer and a named limit, once their results agree."""
    peer_name, peers_work = peer
    limit_name, limits_work = limit
    np.testing.assert_allclose(ours().ravel()[::101], peers_work().ravel()[::101], atol=1e-3)
    own, theirs, least = race(ours, peers_work, limits_work)
    return name, 1000 * own, peer_name, theirs / own, limit_name, own / least


def array_rows(frames):
    tall = frames.reshape(-1, frames.shape[2])
    tall_size = (SIZE[0], SIZE[1] * len(frames))
    yield versus(
        "`block_average`, 96×72 to 32×24",
        partial(block_average, frames, SIZE),
        ("`cv2.resize` in float32", partial(opencv_average, frames)),
        (
            "`cv2.resize`, rounding to 8 bits",
            partial(cv2.resize, tall, tall_size, interpolation=cv2.INTER_AREA),
        ),
    )

    means = block_average(frames, SIZE)
    greys = means.astype(np.uint8)
    table = numpy_stretch(np.arange(256))
    yield versus(
        "`stretch_contrast`, `uint8`",
        partial(stretch_contrast, greys),
        ("A NumPy look-up table", lambda: table[greys]),
        ("`cv2.LUT`", partial(cv2.LUT, greys.reshape(len(greys), -1), table)),
    )
    yield versus(
        "`stretch_contrast`, `float32`",
        partial(stretch_contrast, means),
        ("NumPy, in place", partial(numpy_stretch, means)),
        ("One pass over the floats", partial(np.copy, means)),
    )

    images = stretch_contrast(means)
    flat = images.reshape(len(images), -1)
    floats = flat.astype(np.float64)
    coder = PCACoder(CODED_CHANNELS).fit(images)
    pca = PCA(CODED_CHANNELS, svd_solver="covariance_eigh").fit(floats)
    codes = coder.transform(images)
    yield versus(
        "`PCACoder.transform`",
        partial(coder.transform, images),
        ("scikit-learn", partial(pca.transform, flat)),
        ("The bare product", lambda: floats @ coder.components_.T),
    )
    yield versus(
        "`PCACoder.inverse_transform`",
        partial(coder.inverse_transform, codes),
        ("scikit-learn", partial(pca.inverse_transform, codes)),
        ("The bare product", lambda: codes @ coder.components_),
    )


def mouths(frames, size):
    if size[0] <= frames.shape[2]:
        return Reduction(size)(frames)
    return stretch_contrast([cv2.resize(f, size, interpolation=cv2.INTER_CUBIC) for f in frames])


def fit_in_float32(solver, pixels):
    """scikit-learn at its fastest. Left to itself, it would turn 8-bit pixels into float64."""
    floats = pixels.astype(np.float32, copy=False)
    return PCA(FITTED_CHANNELS, svd_solver=solver, random_state=0).fit(floats)


def fit_row(frames, size, n_images, dtype):
    images = mouths(frames[:n_images], size).astype(dtype)
    pixels = images.reshape(n_images, -1)
    floats = pixels.astype(np.float32)
    n_pixels = pixels.shape[1]
    solvers = ["arpack", "covariance_eigh" if n_pixels < 1000 else "randomized"]
    coder = PCACoder(FITTED_CHANNELS)
    works = [partial(coder.fit, images), *(partial(fit_in_float32, s, pixels) for s in solvers)]
    own, *theirs = race(*works, repeats=5 if n_pixels < 1000 else 2)

    over_limit = ""
    if min(pixels.shape) <= 2000:  # otherwise no fit forms that product
        narrow = floats if n_pixels < n_images else floats.T
        again, product = race(works[0], lambda: narrow.T @ narrow, repeats=3)
        over_limit = again / product
    name = f"{n_images:,} at {size[0]}×{size[1]}, `{np.dtype(dtype)}`"
    return name, 1000 * own, f"`{solvers[np.argmin(theirs)]}`", min(theirs) / own, over_limit


def main():
    frames = grid_frames(N_IMAGES)
    print_table(
        [f"{N_IMAGES:,} images", "Our ms", "Peer", "Times as fast", "Limit", "Ours over it"],
        array_rows(frames),
    )
    header = [f"Fitting {FITTED_CHANNELS} channels", "Our ms", "scikit-learn's fastest solver"]
    print_table(
        [*header, "Times as fast", "Ours over the bare covariance or Gram product"],
        (fit_row(frames, *case) for case in FITS),
    )


if __name__ == "__main__":
    with one_core():
        main()
