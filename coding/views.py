"""Views of a clip: its mouth or its face, in grey or in colour, as recorded or in a version."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from eigenlips.coding.images import (
    LUMA,
    Reduction,
    Size,
    block_average,
    size_name,
    stretch_contrast,
    to_grey,
)
from eigenlips.corpus.clips import Clip
from eigenlips.errors import InputError
from eigenlips.storage import listings
from eigenlips.storage.files import atomic, fingerprint, load_npy

_METHOD = 1  # raise it whenever the stored images change
_LEAST_FACE_WIDTH = 128  # at which a face is cut, so that a smaller one is averaged and not sampled
_FRAMES_AT_ONCE = 8


class View(NamedTuple):
    """What a picture is made from, before any transform.

    Attributes
    ----------
    size : tuple of int
        Width and height.
    region : {"mouth", "face"}
    colour : bool
    version : str or None
        The name of a version that another program made of the recordings.
    """

    size: Size
    region: Literal["mouth", "face"] = "mouth"
    colour: bool = False
    version: str | None = None

    @property
    def is_recut(self) -> bool:
        """Whether it needs the recording again, since a clip holds only the grey mouth."""
        return self != View(self.size)

    @property
    def shape(self) -> tuple[int, ...]:
        """That of one image."""
        width, height = self.size
        return (height, width, 3) if self.colour else (height, width)

    @property
    def name(self) -> str:
        """Such as ``128x96-face-colour``."""
        parts = [size_name(self.size)]
        if self.region != "mouth":
            parts.append(self.region)
        if self.colour:
            parts.append("colour")
        return "-".join(parts)


@dataclass(frozen=True)
class Footage:
    """Gives any view of a study's clips, and decodes a recording once for each view.

    Attributes
    ----------
    store : Path or None
        The folder that keeps the views that were cut again. With None, nothing is kept.
    versions : mapping of str to mapping of str to Path
        For each version, its file for each clip's name.
    """

    store: Path | None = None
    versions: Mapping[str, Mapping[str, Path]] = field(default_factory=dict)

    def images(
        self, clip: Clip, span: slice, view: View, grey_range: tuple[int, int]
    ) -> NDArray[np.uint8]:
        """Return some of a clip's frames in a view, reduced and stretched as a coder takes them.

        Parameters
        ----------
        clip : Clip
        span : slice
            Its frames.
        view : View
        grey_range : tuple of int
            The grey levels that become 0 and 255.

        Returns
        -------
        ndarray of uint8, shape (n_frames, *view.shape)
        """
        reduction = Reduction(view.size, grey_range)
        if not view.is_recut:
            return reduction(clip.frames[span])
        file = self._version_file(clip, view.version) if view.version else None
        if self.store is None:
            return np.concatenate(list(_recut(clip, view, reduction, file)))[span]
        changed = listings.checksums(listings.take(file.parent, [file], {})) if file else None
        key = fingerprint(_METHOD, clip.store.stem, view.name, grey_range, changed)
        path = self.store / f"{key[:32]}.npy"
        with suppress(FileNotFoundError, EOFError, ValueError):
            return np.array(load_npy(path, mapped=True)[span])
        shape = (len(clip.usable), *view.shape)
        header = {"descr": "|u1", "fortran_order": False, "shape": shape}
        with atomic(path) as partial:
            with partial.open("wb") as stored:
                np.lib.format.write_array_header_1_0(stored, header)
                for images in _recut(clip, view, reduction, file):
                    stored.write(images.tobytes())
            # Not from `path`: on Windows, that would keep another thread from replacing it.
            return np.array(load_npy(partial, mapped=True)[span])

    def _version_file(self, clip: Clip, version: str) -> Path:
        file = self.versions[version].get(clip.name)
        if file is None:
            raise InputError(
                f"The folder of {version!r} under [stimuli.versions] has no video named "
                f"{clip.name}. Give it every recording, under the same names and subfolders."
            )
        return file


def _recut(
    clip: Clip, view: View, reduction: Reduction, file: Path | None
) -> Iterator[NDArray[np.uint8]]:
    """Cut a view of a whole clip from its recording or a version's `file`, a few frames a time."""
    from eigenlips.corpus.mouth.recutting import cut_each_frame, cut_frames  # it loads slowly

    size = clip.mouth.size
    if view.region == "face":
        times = max(1, _LEAST_FACE_WIDTH // view.size[0])
        size = view.size[0] * times, view.size[1] * times
    gain = None
    if clip.mouth.correct_lighting:
        corrected = (clip.frames[0] + 1.0) / (cut_frames(clip, slice(0, 1))[0] + 1.0)
        gain = (corrected if view.region == "mouth" else np.median(corrected)).astype(np.float32)
    frames = cut_each_frame(clip, slice(None), view.region, view.colour, size, file)
    while some := list(islice(frames, _FRAMES_AT_ONCE)):
        planes = np.moveaxis(np.array(some), -1, 1) if view.colour else np.array(some)
        if gain is not None:
            planes = to_grey(planes * gain)
        yield _reduce_colour(planes, reduction) if view.colour else reduction(planes)


def _reduce_colour(planes: NDArray[np.uint8], reduction: Reduction) -> NDArray[np.uint8]:
    """Reduce (n, 3, height, width) planes to RGB images.

    Only the brightness is stretched, so that it is a grey picture's, and skin keeps its hue.
    """
    means = block_average(reduction.window(planes), reduction.size)
    luma = np.moveaxis(means, 1, -1) @ LUMA
    means += (stretch_contrast(luma, reduction.grey_range) - luma)[:, None]
    return np.moveaxis(to_grey(means), 1, -1)
