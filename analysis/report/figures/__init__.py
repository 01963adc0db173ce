"""The report's figures."""

from collections.abc import Callable

from matplotlib.figure import Figure

from eigenlips.analysis.report.figures import (
    channels,
    confusions,
    curves,
    dot_plots,
    features,
    thresholds,
)
from eigenlips.analysis.results import Results

_Figures = dict[str, Callable[[Results], Figure | None]]

THRESHOLD_FIGURES: _Figures = {
    "benefit": thresholds.benefit,
    "psychometric": thresholds.functions,
    "tracks": thresholds.tracks,
}
"""By the name of their files. Each gives None if the data have no such figure."""

FIGURES: _Figures = THRESHOLD_FIGURES | {
    "intelligibility": channels.intelligibility,
    "curves": curves.curves,
    "accuracy": dot_plots.accuracy,
    "contrasts": dot_plots.contrasts,
    "consistency": dot_plots.consistency,
    "confusions": confusions.matrix_and_tree,
    "features": features.transmitted,
}
"""Those, and the figures that need trials at fixed levels."""
