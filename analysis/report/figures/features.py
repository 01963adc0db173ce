"""The information transmitted for each feature: a panel each, with a row for each condition."""

import numpy as np
from matplotlib.figure import Figure

from eigenlips.analysis.report.figures import canvas
from eigenlips.analysis.report.figures.dot_plots import MOST_ROWS
from eigenlips.analysis.report.wording import capital
from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.cells import present

_MOST_PANELS = 5


def transmitted(results: Results) -> Figure | None:
    """Draw each observer's share of each feature's information, with its interval."""
    table = results.rows("features")
    if table.empty:
        return None
    conditions = present(results.scores.trials["condition"])[:MOST_ROWS]
    observers = canvas.drawn_observers(results)
    features = table["feature"].unique()[:_MOST_PANELS]
    height = 1.8 + len(conditions) * (0.12 + 0.09 * len(observers))
    figure = canvas.new_figure(results, min(9.5, height))
    [panels] = figure.subplots(1, len(features), sharey=True, squeeze=False)
    for axes, feature in zip(panels, features, strict=True):
        for observer, offset in canvas.offsets(observers).items():
            rows = results.rows("features", observer=observer, feature=feature)
            rows = rows.set_index("condition").reindex(conditions)
            heights, look = np.arange(len(conditions)) + offset, canvas.look(results, observer)
            axes.hlines(heights, 100 * rows["ci_low"], 100 * rows["ci_high"], look["color"], lw=1.2)
            axes.plot(100 * rows["proportion"], heights, ls="", clip_on=False, **look)
        axes.set(title=capital(canvas.shortened(feature)), xlim=(0, 100))
    panels[0].set_yticks(range(len(conditions)), list(map(canvas.shortened, conditions)))
    panels[0].set_ylim(len(conditions) - 0.5, -0.5)
    panels[len(panels) // 2].set_xlabel("Information transmitted (%), with 95% interval")
    canvas.add_legend(figure, results, observers)
    return figure
