"""Which clips are hard, and for whom."""

from dataclasses import replace

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Interval, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.trials.scored import Scores

CLIP = ["condition", "item", "target"]
_CLIP_CODES = ["condition", "item_code"]


def item_accuracy(scores: Scores) -> pd.DataFrame:
    """Return each observer's accuracy on each clip, and its commonest answer.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    DataFrame
        The table ``accuracy_by_item``.
    """
    keys = ["observer", *CLIP]
    clips = scores.trials.groupby(keys)
    table = pd.DataFrame(
        {"accuracy": clips["right"].sum() / clips["words"].sum(), "trials": clips.size()}
    )
    if scores.scoring != "correct":
        times = scores.trials.groupby([*keys, "response"]).size().rename("times")
        answers = times.sort_values(ascending=False, kind="stable").reset_index("response")
        table = table.join(answers[~answers.index.duplicated()])
    return table.reset_index()


def item_agreement(scores: Scores, blocks: Blocks) -> pd.DataFrame:
    """Correlate each machine's score on a clip with a panel's mean, within conditions.

    The panel with itself correlates each subject with the mean of the others: what a machine
    would reach if it were one more subject.

    Parameters
    ----------
    scores : Scores
    blocks : Blocks

    Returns
    -------
    DataFrame
        The table ``item_agreement``.
    """
    scored = scores.trials.assign(score=scores.trials["right"] / scores.trials["words"])
    cells = scored.groupby(["observer", *_CLIP_CODES, "subject_code"])["score"].mean()
    by_observer = dict(iter(cells.reset_index().groupby("observer")))
    rows = []
    for panel in scores.panels:
        own = by_observer[panel]
        clips = own.groupby(_CLIP_CODES)["score"]
        others = (clips.transform("sum") - own["score"]) / (clips.transform("size") - 1)
        subject_means = own.groupby(["condition", "subject_code"])["score"].transform("mean")
        compared = {panel: own.assign(score=own["score"] - subject_means, panel=others).dropna()}
        panel_means = clips.mean().rename("panel").reset_index()
        for machine in scores.machines:
            compared[machine] = by_observer[machine].merge(panel_means, on=_CLIP_CODES)
        for name, pairs in compared.items():
            if len(pairs):
                n_clips = len(pairs.drop_duplicates(_CLIP_CODES))
                rows.append((panel, name, *_correlation(pairs, blocks), n_clips))
    return pd.DataFrame(rows, columns=["a", "b", "r", "ci_low", "ci_high", "clips"])


def _correlation(pairs: pd.DataFrame, blocks: Blocks) -> Interval:
    """Return Pearson's r within conditions, with an interval made on Fisher's z."""
    both = pairs[["score", "panel"]]
    centred = both - both.groupby(pairs["condition"]).transform("mean")
    x, y = centred.round(12).to_numpy().T
    subject, item = pairs["subject_code"].to_numpy(), pairs["item_code"].to_numpy()
    products = np.array([blocks.sums(subject, item, values) for values in (x * y, x * x, y * y)])
    xy, xx, yy = leave_out(products).round(12)
    r = ratio(xy, np.sqrt(xx.clip(0) * yy.clip(0)))
    z = np.arctanh(np.where(np.abs(r) < 1 - 1e-9, r, np.nan))
    counts = blocks.sums(subject, item, np.ones(len(pairs)))
    estimate = Jackknife.of(z, counts).estimate()
    # The jackknife holds the conditions' means fixed, though each was estimated from its clips.
    n_clips = len(pairs.drop_duplicates(_CLIP_CODES))
    free = 1 - pairs["condition"].nunique() / n_clips
    error = float(ratio(estimate.standard_error, np.sqrt(free)))
    _, low, high = np.tanh(replace(estimate, standard_error=error).interval())
    return Interval(float(r[0, 0]), low, high)
