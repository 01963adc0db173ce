"""Where in the picture each channel's weight lies."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.focus import oval

REGIONS = ("middle", "top", "bottom", "sides", "corners")


def region_masks(height: int, width: int) -> dict[str, NDArray[np.bool_]]:
    """Divide a picture into `REGIONS`, and return each one's (height, width) mask.

    The corners are what lies outside the oval, and the sides are its outer eighths. The rest is
    cut into thirds, of which the middle one holds the lips at rest.
    """
    down, across = np.meshgrid(
        (np.arange(height) + 0.5) / height, (np.arange(width) + 0.5) / width, indexing="ij"
    )
    region = np.select(
        [~oval(height, width), (across < 1 / 8) | (across > 7 / 8), down < 1 / 3, down > 2 / 3],
        ["corners", "sides", "top", "bottom"],
        default="middle",
    )
    return {name: region == name for name in REGIONS}


def weights_by_region(eigenlips: Eigenlips) -> pd.DataFrame:
    """Return each channel's share of the variance, and its squared weights' in each region."""
    squares = np.square(eigenlips.components)
    masks = region_masks(*eigenlips.mean.shape)
    return pd.DataFrame(
        {
            "channel": np.arange(1, len(eigenlips) + 1),
            "variance": eigenlips.variances / eigenlips.total_variance,
            **{name: squares[:, mask.ravel()].sum(axis=1) for name, mask in masks.items()},
        }
    )
