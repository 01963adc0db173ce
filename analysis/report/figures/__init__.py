"""The report's figures."""

from collections.abc import Callable

from eigenlips.analysis.report.figures import (
    accuracy,
    benefit,
    channels,
    confusions,
    curves,
    thresholds,
)
from eigenlips.analysis.report.figures.canvas import Drawing
from eigenlips.analysis.report.names import Names
from eigenlips.analysis.results import Results

FIGURES: dict[str, Callable[[Results, Names], Drawing | None]] = {
    "benefit": benefit.shift,
    "benefit_share": benefit.share,
    "thresholds": thresholds.of_tracks,
    "psychometric": thresholds.functions,
    "tracks": thresholds.tracks,
    "intelligibility": channels.intelligibility,
    "curves": curves.first,
    "curves_2": curves.second,
    "accuracy": accuracy.by_condition,
    "groups": accuracy.by_group,
    "visits": accuracy.between_visits,
    "contrasts": accuracy.contrasts,
    "consistency": confusions.consistency,
    "confusions": confusions.matrix_and_tree,
    "features": confusions.features,
}
"""By the name of their files. Each gives None if the data have no such figure."""
