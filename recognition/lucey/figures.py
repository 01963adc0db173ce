"""Lucey's Figures 2 and 3: estimated contours beside tracked ones, on tokens held out."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from eigenlips.presentation.figures import COLOURS
from eigenlips.recognition.lucey.eigencontours import is_tracked
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.features import LuceyFeatures

_TRACES = {
    "tracked": {"color": "black", "linewidth": 0.9, "marker": ".", "markersize": 3},
    "1 mixture": {"color": COLOURS[0], "linewidth": 1.1, "linestyle": "--"},
    "2 mixtures": {"color": COLOURS[1], "linewidth": 1.3},
}


def fit_features(examples: Sequence[Example], n_mixtures: int) -> LuceyFeatures:
    """Fit the paper's features to `examples`, with a mapping of `n_mixtures`."""
    images, contours = [e.images for e in examples], [e.contours for e in examples]
    return LuceyFeatures(n_mixtures=n_mixtures).fit(images, contours)


def contour_figure(images: NDArray[Any], tracked: NDArray[Any], drawn: NDArray[Any]) -> Figure:
    """Draw Figure 2. Its four frames are chosen by rule, the worst among them.

    Parameters
    ----------
    images : ndarray, shape (n_frames, height, width)
        Grey images that the mapping has not seen.
    tracked, drawn : ndarray, shape (n_frames, n_points, 2)
        Their contours from the tracker, and from direct estimation.

    Returns
    -------
    matplotlib.figure.Figure
    """
    whole = np.flatnonzero(is_tracked(tracked))
    heights = np.ptp(tracked[whole, :, 1], axis=1)
    by_height = whole[heights.argsort(kind="stable")]
    apart = np.linalg.norm(drawn[whole] - tracked[whole], axis=2).mean(axis=1)
    panels = {
        "(a) Nearly closed": by_height[len(whole) // 20],
        "(b) Median opening": by_height[len(whole) // 2],
        "(c) Wide open": by_height[-1 - len(whole) // 20],
        "(d) Largest disagreement": whole[apart.argmax()],
    }
    figure = Figure(figsize=(7.2, 2.05), layout="constrained")
    for axes, (title, frame) in zip(figure.subplots(1, len(panels)), panels.items(), strict=True):
        axes.imshow(images[frame], cmap="gray", interpolation="bilinear")
        for contour, label, colour, dashes in (
            (tracked[frame], "Tracked", COLOURS[5], "-"),
            (drawn[frame], "Estimated from the grey image (2 mixtures)", COLOURS[1], "--"),
        ):
            outline = np.vstack([contour, contour[:1]]).T
            axes.plot(*outline, dashes, color=colour, label=label, scalex=False, scaley=False)
        axes.set_title(title, fontsize="medium")
        axes.set_axis_off()
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def first_eigencontour(train: Sequence[Example], test: Sequence[Example]) -> pd.DataFrame:
    """Return Figure 3's values: the first contour feature, tracked and estimated.

    Parameters
    ----------
    train : sequence of Example
        What the features are fitted to.
    test : sequence of Example
        The tokens to show.

    Returns
    -------
    DataFrame
        A row for each frame: ``item, word, token, tracked, 1 mixture, 2 mixtures``.
    """
    models = {"1 mixture": fit_features(train, 1), "2 mixtures": fit_features(train, 2)}
    traces = pd.DataFrame(
        [(e.utterance, e.word, number) for number, e in enumerate(test) for _ in e.images],
        columns=["item", "word", "token"],
    )
    contours = np.concatenate([example.contours for example in test])
    traces["tracked"] = models["1 mixture"].bases_.shape(contours)[:, 0]
    for name, model in models.items():
        features = np.concatenate(model.transform([example.images for example in test]))
        n_area = len(model.bases_.eigenlips)
        traces[name] = features[:, n_area]
    return traces


def trace_figure(traces: pd.DataFrame) -> Figure:
    """Draw Figure 3 from `first_eigencontour`'s `traces`: all of them, and the first three."""
    figure = Figure(figsize=(7.2, 4.4), layout="constrained")
    panels = {"(a) A sequence of words": traces, "(b) Its start": traces[traces["token"] < 3]}
    for axes, (title, shown) in zip(figure.subplots(2), panels.items(), strict=True):
        for number, token in shown.groupby("token"):
            for name, look in _TRACES.items():
                axes.plot(token[name], label=None if number else name.capitalize(), **look)
            first, last = token.index[0] - 0.5, token.index[-1] + 0.5
            axes.axvspan(first, last, color="0.94" if number % 2 else "white", linewidth=0)
            place = {"ha": "center", "va": "top", "transform": axes.get_xaxis_transform()}
            axes.text((first + last) / 2, 0.98, token["word"].iloc[0], **place)
        axes.set_title(title, loc="left", fontsize="medium")
        axes.set_ylabel("First eigencontour (pixels)")
        axes.margins(x=0, y=0.18)
        axes.locator_params(axis="x", integer=True)
    axes.set_xlabel("Frame (the words' own frames, joined)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
