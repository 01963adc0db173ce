"""Brooke & Scott's five measurements of a coder, as tables with their values beside ours."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.coding.assessment import paper
from eigenlips.coding.assessment.measures import find_knee, rms_errors, worst_block_errors
from eigenlips.coding.assessment.regions import weights_by_region
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.focus import fit_with_focus
from eigenlips.coding.images import size_name, to_grey
from eigenlips.errors import InputError

Images = NDArray[np.uint8]

CURVE = 50
"""The knee is that of this many channels, and the worst block is measured at each of them."""
_TRAINING_SIZES = (300, 600, 1200, 3000, 12000)
_BLOCK_SAMPLE = 1 << 20  # pixels: 1,365 images at 32×24


@dataclass(frozen=True)
class Assessment:
    """A table for each of the paper's Figures 1 to 5, and where the channels' weight lies.

    Attributes
    ----------
    variance : DataFrame
        Variance against channels at each resolution, with the knee.
    training_size : DataFrame
        Variance against channels for growing training sets.
    worst_block : DataFrame
        The error of the worst block against channels, for each side of block.
    rms_error : DataFrame
        The error against channels, inside and outside the training set.
    specimen : DataFrame
        The error of one test frame from 3, 6 and 15 channels.
    specimen_images : ndarray of uint8, shape (1 + len(specimen), height, width)
        That frame, then its reconstructions.
    weights : DataFrame
        Each channel's share of the variance, and its weight in each part of the picture.
    focus : {"oval", "whole"}
        What the channels were chosen by.
    synthetic : bool
        Whether the talker is drawn rather than filmed.
    """

    variance: pd.DataFrame
    training_size: pd.DataFrame
    worst_block: pd.DataFrame
    rms_error: pd.DataFrame
    specimen: pd.DataFrame
    specimen_images: Images
    weights: pd.DataFrame
    focus: str
    synthetic: bool

    def summary(self) -> pd.DataFrame:
        """Return each value that the paper prints, beside ours."""
        rows: list[tuple[str, float, float]] = []
        for (size, channels), share in paper.VARIANCE.items():
            name = size_name(size)
            curve = self.variance[self.variance["resolution"] == name]
            if share == 0.8:
                rows.append((f"Channels for 80% at {name}", _needed(curve, share), channels))
            else:
                ours = curve.loc[curve["channels"] == channels, "variance"].max()
                rows.append((f"Variance in {channels} channels at {name}", ours, share))
                knee = curve.loc[curve["knee"], "channels"].max()
                rows.append((f"Knee at {name}", knee, paper.KNEE))
        growth = self.training_size[self.training_size["resolution"] == "32x24"]
        for (n_images, channels), share in paper.GROWTH.items():
            ours = _needed(growth[growth["images"] == n_images], share)
            rows.append((f"Channels for 90% of {n_images:,} images at 32x24", ours, channels))
        return pd.DataFrame(rows, columns=["measure", "ours", "paper"])


def assess(
    eigenlips: Eigenlips,
    train: Images,
    test: Images,
    others: Sequence[Eigenlips] = (),
    *,
    focus: str = "whole",
    synthetic: bool = False,
) -> Assessment:
    """Measure `eigenlips`, which were fitted to `train`, whose first images are a fair sample.

    `others` are those of the same frames at other resolutions. `focus` is the fit's.
    """
    specimen, pictures = _specimen(eigenlips, test if len(test) else train)
    coarsest_first = sorted([eigenlips, *others], key=lambda fitted: fitted.mean.size)
    return Assessment(
        pd.concat([_variance(fitted) for fitted in coarsest_first]),
        _training_size(eigenlips, train, focus),
        _worst_block(eigenlips, train),
        _rms_error(eigenlips, test),
        specimen,
        pictures,
        weights_by_region(eigenlips),
        focus,
        synthetic,
    )


def _needed(curve: pd.DataFrame, share: float) -> float:
    """Return the fewest channels that hold `share` of the variance, or NaN if none do."""
    return float(curve.loc[curve["variance"] >= share, "channels"].min())


def _curve(eigenlips: Eigenlips) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "resolution": size_name(eigenlips.mean.shape[::-1]),
            "images": eigenlips.n_images,
            "channels": np.arange(1, len(eigenlips) + 1),
            "variance": eigenlips.explained,
        }
    )


def _variance(eigenlips: Eigenlips) -> pd.DataFrame:
    table = _curve(eigenlips)
    size = eigenlips.mean.shape[::-1]
    return table.assign(
        paper=[paper.VARIANCE.get((size, count), np.nan) for count in table["channels"]],
        knee=table["channels"] == find_knee(eigenlips.explained[:CURVE]),
    )


def _training_size(eigenlips: Eigenlips, train: Images, focus: str) -> pd.DataFrame:
    curves = []
    for n_images in _TRAINING_SIZES:
        if n_images >= len(train):
            break
        try:
            fitted = fit_with_focus(train[:n_images], min(CURVE, len(eigenlips)), focus)
        except InputError:  # so few images may all be alike
            continue
        curves.append(_curve(fitted))
    table = pd.concat([*curves, _curve(eigenlips).head(CURVE)])
    printed = paper.GROWTH if eigenlips.mean.shape == (24, 32) else {}
    pairs = zip(table["images"], table["channels"], strict=True)
    return table.assign(paper=[printed.get(pair, np.nan) for pair in pairs])


def _worst_block(eigenlips: Eigenlips, train: Images) -> pd.DataFrame:
    count = min(len(train), max(100, _BLOCK_SAMPLE // eigenlips.mean.size))
    sample = train[np.linspace(0, len(train) - 1, count).astype(int)]
    channels = range(1, min(CURVE, len(eigenlips)) + 1)
    errors = worst_block_errors(eigenlips, sample, channels, min(5, *eigenlips.mean.shape))
    rows = [
        (side, n, error, count)
        for side, column in enumerate(errors.T, start=1)
        for n, error in zip(channels, column, strict=True)
    ]
    return pd.DataFrame(rows, columns=["block", "channels", "error", "images"])


def _rms_error(eigenlips: Eigenlips, test: Images) -> pd.DataFrame:
    # The error in the training images is the variance that the channels leave.
    n_images, n_pixels = eigenlips.n_images, eigenlips.mean.size
    variance_left = (1 - eigenlips.explained).clip(0) * eigenlips.total_variance
    return pd.DataFrame(
        {
            "channels": np.arange(1, len(eigenlips) + 1),
            "train": np.sqrt(variance_left * (n_images - 1) / (n_images * n_pixels)),
            "test": rms_errors(eigenlips, test) if len(test) else np.nan,
        }
    )


def _specimen(eigenlips: Eigenlips, images: Images) -> tuple[pd.DataFrame, Images]:
    """Take a frame of typical error from among those of most contrast, where the mouth is open."""
    sample = images[:: max(1, len(images) // 400)]
    counts = sorted({min(count, len(eigenlips)) for count in paper.SPECIMEN_CHANNELS})
    codes = eigenlips.encode(sample)
    most_contrast = np.argsort(-sample.std(axis=(1, 2)))[: len(sample) // 10 + 1]
    misses = eigenlips.decode(codes[most_contrast, : counts[-1]]) - sample[most_contrast]
    by_error = most_contrast[np.argsort(np.square(misses).sum(axis=(1, 2)))]
    chosen = by_error[len(by_error) // 2]

    rebuilt = [to_grey(eigenlips.decode(codes[[chosen], :count]))[0] for count in counts]
    original = sample[chosen].astype(float)
    errors = [np.sqrt(np.square(image - original).mean()) for image in rebuilt]
    table = pd.DataFrame({"channels": counts, "rms_error": errors})
    return table, np.stack([sample[chosen], *rebuilt])
