"""A fitted set of eigenlips: what codes and rebuilds images. It needs NumPy alone."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eigenlips.errors import InputError
from eigenlips.files import StrPath, load_arrays, save_arrays

_BATCH = 1 << 20  # pixels


@dataclass(frozen=True, eq=False)
class Eigenlips:
    """The mean image and the leading principal components of a set of images."""

    mean: NDArray[np.float64]
    """(height, width) the average image, which is not counted as a channel."""
    components: NDArray[np.float64]
    """(channels, pixels) orthonormal rows, each with its largest entry positive."""
    variances: NDArray[np.float64]
    """(channels,) the variance of each channel over the training images, largest first."""
    total_variance: float
    n_images: int

    def __len__(self) -> int:
        return len(self.components)

    @property
    def explained(self) -> NDArray[np.float64]:
        """(channels,) the proportion of the variance that the first 1, 2, ... channels hold."""
        return np.cumsum(self.variances) / self.total_variance

    def first(self, n_channels: int) -> Self:
        """Return the eigenlips that a fit of only `n_channels` would give."""
        if not 1 <= n_channels <= len(self):
            raise InputError(
                f"{n_channels} channels were asked for, but this coder has {len(self)}. "
                f"Ask for 1 to {len(self)}, or fit a coder with more."
            )
        return replace(
            self, components=self.components[:n_channels], variances=self.variances[:n_channels]
        )

    def encode(self, images: NDArray[Any]) -> NDArray[np.float64]:
        """Return the (n, channels) coefficients of (n, height, width) `images`."""
        pixels = images.reshape(len(images), self.mean.size)
        codes = np.empty((len(pixels), len(self)))
        step = max(1, _BATCH // self.mean.size)
        for start in range(0, len(pixels), step):
            centred = pixels[start : start + step] - self.mean.ravel()
            np.matmul(centred, self.components.T, out=codes[start : start + step])
        return codes

    def decode(self, codes: ArrayLike) -> NDArray[np.float64]:
        """Rebuild images from the (n, k) coefficients of the first k channels."""
        codes = np.asarray(codes, np.float64)
        pixels: NDArray[np.float64] = codes @ self.first(codes.shape[1]).components
        pixels += self.mean.ravel()
        return pixels.reshape(len(codes), *self.mean.shape)

    def save(self, path: StrPath) -> None:
        """Store the eigenlips exactly, as a versioned ``.npz`` file."""
        arrays = {"mean": self.mean, "components": self.components, "variances": self.variances}
        facts = {"total_variance": self.total_variance, "n_images": self.n_images}
        save_arrays(path, "coder", 1, arrays, facts)

    @classmethod
    def load(cls, path: StrPath) -> Self:
        """Read what `save` stored."""
        arrays, facts = load_arrays(path, "coder", 1)
        try:
            mean, variances = arrays["mean"], arrays["variances"]
            components = arrays["components"].reshape(len(variances), mean.size)
            return cls(
                mean, components, variances, float(facts["total_variance"]), int(facts["n_images"])
            )
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole coder. Fit the coder again.") from error
