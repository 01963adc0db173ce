"""Direct estimation's gains, and Lucey's Figures 2 and 3 on tokens that were held out."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from eigenlips.presentation.figures import COLOURS
from eigenlips.recognition.lucey.examples import Example
from eigenlips.recognition.lucey.features import LuceyFeatures
from eigenlips.recognition.lucey.verdict import RIVALS
from eigenlips.recognition.tracking.gaps import is_tracked

_CONTOURS: dict[str, dict[str, Any]] = {
    "tracked": {  # outlined, since a colour may be as grey as the lips
        "color": "white",
        "linewidth": 1.8,
        "path_effects": [withStroke(linewidth=2.6, foreground="black")],
        "label": "Tracked",
    },
    "estimated": {
        "color": "black",
        "linewidth": 1.2,
        "linestyle": ":",
        "label": "Estimated from the grey image (2 mixtures)",
    },
}
_TRACES = {
    "tracked": {"color": "black", "linewidth": 0.9, "marker": ".", "markersize": 3},
    "1 mixture": {"color": COLOURS[0], "linewidth": 1.1, "linestyle": "--"},
    "2 mixtures": {"color": COLOURS[1], "linewidth": 1.3},
}


def fit_features(examples: Sequence[Example], n_mixtures: int) -> LuceyFeatures:
    """Fit the paper's features to `examples`, with a mapping of `n_mixtures`."""
    images, contours = [e.images for e in examples], [e.contours for e in examples]
    return LuceyFeatures(n_mixtures=n_mixtures).fit(images, contours)


def difference_figure(differences: pd.DataFrame) -> Figure:
    """Draw direct estimation's gains with their intervals, from `Evaluation.differences`."""
    figure = Figure(figsize=(5.4, 3.7), layout="constrained")
    panels = figure.subplots(len(RIVALS), sharex=True)
    for axes, (rival, description) in zip(panels, RIVALS.items(), strict=True):
        rows = differences[differences["against"] == rival]
        places = np.arange(len(rows))
        axes.axvline(0, color="0.6", linewidth=0.8)
        axes.hlines(places, 100 * rows["ci_low"], 100 * rows["ci_high"], color=COLOURS[0])
        axes.plot(100 * rows["difference"], places, "o", label="Here, with 95% interval")
        theirs = 100 * rows["paper_difference"].iloc[0]
        axes.plot(theirs, len(rows), "D", color="black", mfc="white", label="Lucey et al.")
        axes.set_yticks([*places, len(rows)], [*rows["protocol"].str.capitalize(), "The paper"])
        axes.set_ylim(len(rows) + 0.6, -0.6)
        axes.set_title(f"Against {description}", loc="left", fontsize="medium")
    axes.set_xlabel("Gain of direct estimation (percentage points)")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def choose_frames(tracked: NDArray[Any], drawn: NDArray[Any]) -> dict[str, int]:
    """Choose Figure 2's four frames by rule, the worst among them.

    Parameters
    ----------
    tracked, drawn : ndarray, shape (n_frames, n_points, 2)
        The frames' contours from the tracker, and from direct estimation.

    Returns
    -------
    dict of str to int
        Each panel's title, with its frame.
    """
    whole = np.flatnonzero(is_tracked(tracked))
    heights = np.ptp(tracked[whole, :, 1], axis=1)
    by_height = whole[heights.argsort(kind="stable")]
    apart = np.linalg.norm(drawn[whole] - tracked[whole], axis=2).mean(axis=1)
    return {
        "(a) Nearly closed": by_height[len(whole) // 20],
        "(b) Median opening": by_height[len(whole) // 2],
        "(c) Wide open": by_height[-1 - len(whole) // 20],
        "(d) Largest disagreement": whole[apart.argmax()],
    }


def contour_points(
    panels: Mapping[str, int], tracked: NDArray[Any], drawn: NDArray[Any]
) -> pd.DataFrame:
    """Return Figure 2's values: ``panel, contour, point, x, y``, in the mouth clip's pixels."""
    rows = [
        (title, name, point, x, y)
        for title, frame in panels.items()
        for name, contours in {"tracked": tracked, "estimated": drawn}.items()
        for point, (x, y) in enumerate(contours[frame])
    ]
    return pd.DataFrame(rows, columns=["panel", "contour", "point", "x", "y"])


def contour_figure(images: Mapping[str, NDArray[Any]], points: pd.DataFrame) -> Figure:
    """Draw Figure 2 from each panel's grey image, and `contour_points`' `points`."""
    figure = Figure(figsize=(7.2, 2.2), layout="constrained")
    for axes, (title, image) in zip(figure.subplots(1, len(images)), images.items(), strict=True):
        axes.imshow(image, cmap="gray", interpolation="bilinear")
        for name, contour in points[points["panel"] == title].groupby("contour", sort=False):
            closed = pd.concat([contour, contour.head(1)])
            axes.plot(closed["x"], closed["y"], scalex=False, scaley=False, **_CONTOURS[str(name)])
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
