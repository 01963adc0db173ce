"""Which clips are hard, and for whom."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import Interval, ratio
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.trials.cells import Mask, first_rows, numbered
from eigenlips.analysis.trials.groups import Groups
from eigenlips.analysis.trials.scored import Scores
from eigenlips.numerics.arrays import Floats, Integers

CLIP = ["condition", "item", "target"]


class _Scored(NamedTuple):
    """Each subject's mean `score` on each clip that it saw, with their codes."""

    subject: Integers
    item: Integers
    condition: Integers
    clip: Integers
    score: Floats

    def take(self, chosen: Mask) -> "_Scored":
        subject, item, condition, clip, score = self
        return _Scored(
            subject[chosen], item[chosen], condition[chosen], clip[chosen], score[chosen]
        )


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
    trials = scores.trials
    clips = Groups(trials, "observer", *CLIP)
    accuracy = clips.sums(trials["right"]) / clips.sums(trials["words"])
    columns = clips.values | {"accuracy": accuracy, "trials": clips.sizes}
    if scores.scoring != "correct":
        answers = Groups(trials, "observer", *CLIP, "response")
        clip, times = clips.codes[first_rows(answers.codes)], answers.sizes
        most_first = np.argsort(-times, kind="stable")
        commonest = most_first[first_rows(clip[most_first])]
        responses = np.array(answers.values["response"], object)
        columns |= {"response": responses[commonest], "times": times[commonest]}
    return pd.DataFrame(columns)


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
    trials = scores.trials
    cells = Groups(trials, "subject_code", "condition", "item_code")
    first = trials.iloc[first_rows(cells.codes)]
    subject, item = first["subject_code"].to_numpy(), first["item_code"].to_numpy()
    condition = first["condition"].array.codes
    score = cells.sums(trials["right"] / trials["words"]) / cells.sizes
    everyone = _Scored(subject, item, condition, numbered(condition, item), score)
    of = {name: everyone.take(first["observer"].array == name) for name in scores.observers}

    rows = []
    for panel in scores.panels:
        own, n_clips = of[panel], everyone.clip.max() + 1
        sums, counts = (
            np.bincount(own.clip, own.score, n_clips),
            np.bincount(own.clip, None, n_clips),
        )
        others = ratio(sums[own.clip] - own.score, counts[own.clip] - 1)
        within_subjects = _centred(own.score, numbered(own.condition, own.subject))
        compared = {panel: (own._replace(score=within_subjects), others)}
        for machine in scores.machines:
            compared[machine] = of[machine], ratio(sums, counts)[of[machine].clip]
        for name, (scored, means) in compared.items():
            if (shared := ~np.isnan(means)).any():
                r = _correlation(scored.take(shared), means[shared], blocks)
                rows.append((panel, name, *r, len(np.unique(scored.clip[shared]))))
    return pd.DataFrame(rows, columns=["a", "b", "r", "ci_low", "ci_high", "clips"])


def _centred(values: Floats, group: Integers) -> Floats:
    means = ratio(np.bincount(group, values), np.bincount(group))
    return np.asarray((values - means[group]).round(12))


def _correlation(scored: _Scored, panel: Floats, blocks: Blocks) -> Interval:
    """Return Pearson's r within conditions, with an interval made on Fisher's z."""
    x, y = _centred(scored.score, scored.condition), _centred(panel, scored.condition)
    *products, counts = (
        blocks.sums(scored.subject, scored.item, values)
        for values in (x * y, x * x, y * y, np.ones(len(x)))
    )
    xy, xx, yy = leave_out(np.array(products)).round(12)
    r = ratio(xy, np.sqrt(xx.clip(0) * yy.clip(0)))
    z = np.arctanh(np.where(np.abs(r) < 1 - 1e-9, r, np.nan))
    estimate = Jackknife.of(z, counts).estimate()
    # The jackknife holds the conditions' means fixed, though each was estimated from its clips.
    free = 1 - len(np.unique(scored.condition)) / len(np.unique(scored.clip))
    error = float(ratio(estimate.standard_error, np.sqrt(free)))
    _, low, high = np.tanh(replace(estimate, standard_error=error).interval())
    return Interval(float(r[0, 0]), low, high)
