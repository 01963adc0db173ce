"""What `eigenlips code` leaves to look at: tables, figures, and a page that runs the coder."""

import base64
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from eigenlips.coding.assessment import charts, paper
from eigenlips.coding.assessment.regions import REGIONS, region_masks
from eigenlips.coding.assessment.tables import Assessment
from eigenlips.coding.codings import Coding
from eigenlips.coding.images import Reduction
from eigenlips.coding.sheet import draw_sheet
from eigenlips.corpus.clips import Utterance
from eigenlips.presentation.figures import save_figure, style
from eigenlips.presentation.pages import figure_uri, write_page
from eigenlips.storage.files import atomic
from eigenlips.storage.tables import write_table

_SUMMARY, _WEIGHTS, _SHEET, _PAGE = "summary.csv", "weights.csv", "eigenlips.png", "coder.html"
_PAGE_CHANNELS, _PAGE_CLIPS, _PAGE_FRAMES = 100, 5, 250
_MUCH_IN_CORNERS = 0.4  # about twice their share of the pixels


class _Measurement(NamedTuple):
    draw: Callable[[Assessment], Figure]
    title: str
    in_the_paper: str


_MEASUREMENTS = {
    "variance": _Measurement(charts.variance, "Variance against channels", paper.VARIANCE_FINDING),
    "training-size": _Measurement(
        charts.training_size, "Variance against the size of the training set", paper.GROWTH_FINDING
    ),
    "worst-block": _Measurement(
        charts.worst_block, "Error of each image's worst block", paper.WORST_BLOCK_FINDING
    ),
    "rms-error": _Measurement(
        charts.rms_error, "RMS error inside and outside the training set", paper.RMS_FINDING
    ),
    "specimen": _Measurement(
        charts.specimen, "A test frame and its reconstructions", paper.SPECIMEN_FINDING
    ),
}


def remove_assessment(folder: Path) -> None:
    """Remove what `write_assessment` wrote in or below `folder`, and none of the user's files."""
    ours = {f"{name}.{end}" for name in _MEASUREMENTS for end in ("csv", "png", "pdf", "svg")}
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.name in ours | {_SUMMARY, _WEIGHTS, _SHEET, _PAGE}:
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def write_assessment(
    folder: Path,
    coding: Coding,
    assessment: Assessment,
    utterances: Sequence[Utterance],
    *,
    talker: str | None,
    unseen: bool,
) -> None:
    """Write each measurement's table and figure, ``eigenlips.png``, and ``coder.html``.

    Parameters
    ----------
    folder : Path
    coding : Coding
        What was measured.
    assessment : Assessment
    utterances : sequence of Utterance
        The page plays the first few, with those that have no damaged frame before the others.
    talker : str or None
        Whose coder it is, where each talker has one.
    unseen : bool
        Whether the `utterances` were kept from the coder.
    """
    synthetic = assessment.synthetic
    for name, measurement in _MEASUREMENTS.items():
        table = getattr(assessment, name.replace("-", "_"))
        write_table(folder / f"{name}.csv", table.assign(synthetic=synthetic))
        with style():
            save_figure(measurement.draw(assessment), folder / name)
    summary = assessment.summary()
    write_table(folder / _SUMMARY, summary.assign(synthetic=synthetic))
    write_table(folder / _WEIGHTS, assessment.weights.assign(synthetic=synthetic))
    with atomic(folder / _SHEET) as partial:
        draw_sheet(coding.eigenlips.mean, coding.eigenlips.components).save(partial)

    eigenlips = coding.eigenlips.first(min(len(coding.eigenlips), _PAGE_CHANNELS))
    height, width = eigenlips.mean.shape
    weights = assessment.weights.head(len(eigenlips))
    whole_first = sorted(utterances, key=lambda u: not u.clip.usable[u.span].all())
    playable = [u for u in whole_first if u.span.start < u.span.stop][:_PAGE_CLIPS]
    write_page(
        folder / _PAGE,
        "eigenlips.coding.assessment",
        "coder.html",
        talker=talker,
        unseen=unseen,
        focus=assessment.focus,
        n_images=eigenlips.n_images,
        n_fitted=len(coding.eigenlips),
        weights=weights.to_dict("records"),
        areas={name: mask.mean() for name, mask in region_masks(height, width).items()},
        in_corners=weights[weights["corners"] > _MUCH_IN_CORNERS].to_dict("records"),
        summary=[
            (row.measure, _spell(row.ours), _spell(row.paper)) for row in summary.itertuples()
        ],
        figures=[(name, m, figure_uri(folder / name)) for name, m in _MEASUREMENTS.items()],
        coder={
            "synthetic": synthetic,
            "width": width,
            "height": height,
            "mean": _packed(eigenlips.mean, "<f8"),
            "components": _packed(eigenlips.components, "<f8"),
            "deviations": np.sqrt(eigenlips.variances).tolist(),
            "shares": weights["variance"].tolist(),
            "regions": weights[list(REGIONS)].to_dict("records"),
            "clips": [_clip(utterance, coding.reduction) for utterance in playable],
        },
    )


def _clip(utterance: Utterance, reduction: Reduction) -> dict[str, Any]:
    """Return what the page plays of an utterance. Times are seconds into its recording."""
    clip, span = utterance.clip, utterance.span
    images = reduction(clip.frames[span][:_PAGE_FRAMES])
    start, end = span.start / clip.fps, (span.start + len(images)) / clip.fps
    return {
        "name": utterance.name,
        "fps": clip.fps,
        "start": start,
        "words": [
            {"text": word.text, "start": word.start, "end": word.end}
            for word in utterance.words
            if word.start < end
        ],
        "images": _packed(images, "u1"),
    }


def _spell(value: float) -> str:
    """Write a share as a percentage, and a count of channels as a whole number."""
    if pd.isna(value):
        return "not measured"
    return f"{value:.0%}" if value < 1 else f"{value:.0f}"


def _packed(array: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()
