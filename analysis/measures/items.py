"""Which clips are hard, and for whom."""

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.bootstrap import Bootstrap, interval, ratio
from eigenlips.analysis.inference.quasi_f import Floats
from eigenlips.analysis.trials.scored import Scores

CLIP = ["condition", "item", "target"]


def item_accuracy(scores: Scores) -> pd.DataFrame:
    """Return each observer's accuracy on each clip, and its commonest answer."""
    keys = ["observer", *CLIP]
    table = scores.trials.groupby(keys).agg(
        right=("right", "sum"), words=("words", "sum"), trials=("words", "size")
    )
    answers = scores.trials.groupby([*keys, "response"]).size().rename("times")
    commonest = answers.sort_values(ascending=False, kind="stable").reset_index("response")
    table.insert(0, "accuracy", table.pop("right") / table.pop("words"))
    return table.join(commonest[~commonest.index.duplicated()]).reset_index()


def item_agreement(scores: Scores, bootstrap: Bootstrap) -> pd.DataFrame:
    """Correlate each machine's score on a clip with a panel's mean, within conditions.

    The panel with itself correlates each subject with the mean of the others: what a machine
    would reach if it were one more subject. The interval resamples items.
    """
    rows = []
    for panel in scores.panels:
        own = scores.trials[scores.trials["observer"] == panel]
        cells = _scores(own, ["condition", "i", "s"])
        clips = cells.groupby(["condition", "i"])["score"]
        others = (clips.transform("sum") - cells["score"]) / (clips.transform("size") - 1)
        centred = cells["score"] - cells.groupby(["condition", "s"])["score"].transform("mean")
        compared = {panel: cells.assign(score=centred, panel=others).dropna()}
        for machine in scores.machines:
            answers = _scores(
                scores.trials[scores.trials["observer"] == machine], ["condition", "i"]
            )
            compared[machine] = answers.merge(clips.mean().rename("panel").reset_index())
        for name, pairs in compared.items():
            if count := pairs.groupby(["condition", "i"]).ngroups:
                rows.append((panel, name, *interval(_correlation(pairs, bootstrap)), count))
    return pd.DataFrame(rows, columns=["a", "b", "r", "ci_low", "ci_high", "clips"])


def _scores(trials: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    scored = trials.assign(score=trials["right"] / trials["words"])
    return scored.groupby(keys)["score"].mean().reset_index()


def _correlation(pairs: pd.DataFrame, bootstrap: Bootstrap) -> Floats:
    both = pairs[["score", "panel"]]
    x, y = (both - both.groupby(pairs["condition"]).transform("mean")).round(12).to_numpy().T
    xy, xx, yy = (
        np.bincount(pairs["i"], product, len(bootstrap.items)) @ bootstrap.items
        for product in (x * y, x * x, y * y)
    )
    return ratio(xy.astype(float), np.sqrt(xx * yy))
