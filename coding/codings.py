"""Fitted coders as a study keeps them: each with the reduction that its images went through."""

from __future__ import annotations

from dataclasses import dataclass, field
from html import escape
from typing import TYPE_CHECKING

import numpy as np

from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.images import Reduction, Size, size_name

if TYPE_CHECKING:
    import pandas as pd

    from eigenlips.coding.views import View


@dataclass(frozen=True)
class Coding:
    """The way from a mouth clip's frames to coded images. A notebook shows its eigenlips.

    Attributes
    ----------
    reduction : Reduction
        The block average and the contrast stretch that come before the coder.
    eigenlips : Eigenlips
        Fitted to images that went through `reduction`.
    file : str
        The coder's file in its study, for the manifest. Empty if it is not stored.
    sha256 : str
        That file's checksum.

    Examples
    --------
    >>> from eigenlips.coding import fit_eigenlips
    >>> frames = np.random.default_rng(0).integers(0, 256, (40, 72, 96), dtype=np.uint8)
    >>> reduction = Reduction((32, 24))
    >>> coding = Coding(reduction, fit_eigenlips([reduction(frames)], 15))
    >>> coding
    <Coding: 15 channels at 32x24, grey levels 48 to 208>
    """

    reduction: Reduction
    eigenlips: Eigenlips
    file: str = ""
    sha256: str = ""

    def __repr__(self) -> str:
        low, high = self.reduction.grey_range
        coder = f"{len(self.eigenlips)} channels at {size_name(self.reduction.size)}"
        return f"<Coding: {coder}, grey levels {low} to {high}>"

    def _repr_html_(self) -> str | None:
        return self.eigenlips._repr_html_()


@dataclass(frozen=True)
class Coders:
    """A study's fitted coders, and the split that they were fitted on.

    `eigenlips.study.load_coders` gives them. A notebook shows their eigenlips.

    Attributes
    ----------
    codings : dict of (str or None, tuple of int) to Coding
        By talker (None if the talkers are pooled) and by width and height. The study's own
        resolution comes first.
    train : frozenset of str
        The names of the utterances that the coders saw.
    test : frozenset of str
        The names of those that they did not.
    recut : dict of (str or None, View) to Coding
        The coders of colour and of faces, by talker and view, if conditions need any.

    Examples
    --------
    >>> coders = eigenlips.study.load_coders(eigenlips.study.Study("demo"))
    >>> coders
    <Coders at 32x24, 16x12, 24x18: ... training and ... test utterances>
    >>> coders.codings[None, (32, 24)]
    <Coding: 50 channels at 32x24, ...>
    """

    codings: dict[tuple[str | None, Size], Coding]
    train: frozenset[str]
    test: frozenset[str]
    recut: dict[tuple[str | None, View], Coding] = field(default_factory=dict)

    def variance_curve(self) -> pd.DataFrame:
        """Return the share of the training images' variance that each count of channels holds.

        Returns
        -------
        DataFrame
            The columns are ``channels``, from 1, and ``variance``, from 0 to 1. It is of the
            study's own resolution. Where talkers have their own coders, it is their mean.
        """
        import pandas as pd

        curves = [coding.eigenlips.explained for coding in self._at_own_resolution().values()]
        n_channels = min(len(curve) for curve in curves)
        variance = np.mean([curve[:n_channels] for curve in curves], axis=0)
        return pd.DataFrame({"channels": np.arange(1, n_channels + 1), "variance": variance})

    def _at_own_resolution(self) -> dict[str | None, Coding]:
        """Return each talker's coding at the study's own resolution."""
        _, own = next(iter(self.codings))
        return {talker: coding for (talker, size), coding in self.codings.items() if size == own}

    def __repr__(self) -> str:
        sizes = ", ".join(dict.fromkeys(size_name(size) for _, size in self.codings))
        talkers = self._at_own_resolution()
        whose = "" if None in talkers else f" for {len(talkers)} talkers"
        split = f"{len(self.train)} training and {len(self.test)} test utterances"
        return f"<Coders{whose} at {sizes}: {split}>"

    def _repr_html_(self) -> str:
        parts = [f"<p>{escape(repr(self))}</p>"]
        for talker, coding in self._at_own_resolution().items():
            if talker is not None:
                parts.append(f"<p>Talker {escape(talker)}</p>")
            parts.append(coding._repr_html_() or "")
        return "".join(parts)
