"""The report's figures."""

from collections.abc import Callable

from matplotlib.figure import Figure

from eigenlips.analysis.report.figures import channels, confusions, curves, dot_plots, features
from eigenlips.analysis.results import Results

FIGURES: dict[str, Callable[[Results], Figure | None]] = {
    "intelligibility": channels.intelligibility,
    "curves": curves.curves,
    "accuracy": dot_plots.accuracy,
    "contrasts": dot_plots.contrasts,
    "consistency": dot_plots.consistency,
    "confusions": confusions.matrix_and_tree,
    "features": features.transmitted,
}
"""By the name of their files. Each gives None if the data have no such figure."""
