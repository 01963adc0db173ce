"""What `eigenlips code` leaves to look at: tables, figures, and a page that runs the coder."""

import base64
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from eigenlips.coding.assessment import charts
from eigenlips.coding.assessment.tables import Assessment, Images
from eigenlips.coding.basis import Eigenlips
from eigenlips.coding.images import size_name
from eigenlips.coding.sheet import draw_sheet
from eigenlips.presentation.figures import save_figure, style
from eigenlips.presentation.pages import data_uri, write_page
from eigenlips.storage.files import atomic
from eigenlips.storage.tables import write_table

SYNTHETIC = "Synthetic talker"
_SUMMARY, _SHEET, _PAGE = "summary.csv", "eigenlips.png", "coder.html"
_PAGE_CHANNELS = 100

_MEASUREMENTS = {
    "variance": (charts.variance, "Variance against channels"),
    "training-size": (charts.training_size, "Variance against the size of the training set"),
    "worst-block": (charts.worst_block, "Error of the worst block"),
    "rms-error": (charts.rms_error, "RMS error inside and outside the training set"),
    "specimen": (charts.specimen, "A test frame and its reconstructions"),
}


def remove_results(folder: Path) -> None:
    """Remove what `write_results` wrote in `folder` or below it, and none of the user's files."""
    ours = {f"{name}.{suffix}" for name in _MEASUREMENTS for suffix in ("csv", "png", "pdf")}
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.name in ours | {_SUMMARY, _SHEET, _PAGE}:
            path.unlink()
        elif path.is_dir() and not any(path.iterdir()):
            path.rmdir()


def write_results(
    folder: Path,
    eigenlips: Eigenlips,
    assessment: Assessment,
    clips: Mapping[str, tuple[Images, float]],
    *,
    synthetic: bool,
) -> None:
    """Write each measurement as CSV, PNG and PDF, ``eigenlips.png``, and ``coder.html``.

    The page plays the `clips`, which are named (images, frames a second).
    """
    figures = {}
    for name, (draw, title) in _MEASUREMENTS.items():
        stem = folder / name
        table = getattr(assessment, name.replace("-", "_"))
        write_table(stem.with_suffix(".csv"), table.assign(synthetic=synthetic))
        with style():
            figure = draw(assessment)
            if synthetic:
                figure.text(0.99, 0.99, SYNTHETIC, size=7, color="0.35", ha="right", va="top")
            save_figure(figure, stem)
        figures[title] = data_uri(stem.with_suffix(".png").read_bytes(), "image/png")
    summary = assessment.summary()
    write_table(folder / _SUMMARY, summary.assign(synthetic=synthetic))
    with atomic(folder / _SHEET) as partial:
        draw_sheet(eigenlips.mean, eigenlips.components).save(partial)

    eigenlips = eigenlips.first(min(len(eigenlips), _PAGE_CHANNELS))
    height, width = eigenlips.mean.shape
    write_page(
        folder / _PAGE,
        "eigenlips.coding.assessment",
        "coder.html",
        synthetic=synthetic,
        resolution=size_name((width, height)).replace("x", "×"),
        n_images=eigenlips.n_images,
        summary=[
            (row.measure, _spell(row.ours), _spell(row.paper)) for row in summary.itertuples()
        ],
        figures=figures,
        coder={
            "width": width,
            "height": height,
            "mean": _packed(eigenlips.mean, "<f4"),
            "components": _packed(eigenlips.components, "<f4"),
            "deviations": np.sqrt(eigenlips.variances).tolist(),
            "explained": eigenlips.explained.tolist(),
            "clips": [
                {"name": name, "fps": fps, "images": _packed(images, "u1")}
                for name, (images, fps) in clips.items()
            ],
        },
    )


def _spell(value: float) -> str:
    """Write a share as a percentage, and a count of channels as a whole number."""
    if pd.isna(value):
        return "not measured"
    return f"{value:.0%}" if value < 1 else f"{value:.0f}"


def _packed(array: ArrayLike, dtype: str) -> str:
    return base64.b64encode(np.asarray(array, dtype).tobytes()).decode()
