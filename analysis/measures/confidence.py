"""Confidence ratings, and whether subjects know when they are right."""

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.estimates import corrected
from eigenlips.analysis.inference.quasi_f import Means, Sample, proportions
from eigenlips.analysis.inference.threshold import Difference
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.scored import PANELS, Scores
from eigenlips.storage.tables import parse_number

MOST_RATINGS = 11
"""A scale with more steps than this, such as a slider's, is tabulated in tenths of its range."""


def confidence_tables(scores: Scores) -> dict[str, pd.DataFrame]:
    """Describe the panels' ratings, which are any numbers in the column ``confidence``.

    Parameters
    ----------
    scores : Scores

    Returns
    -------
    dict of str to DataFrame
        ``confidence``, the mean rating in each condition or track; ``confidence_ratings``, the
        score at each rating; and ``confidence_insight``. Or nothing.
    """
    ratings = scores.column("confidence").each(parse_number, float)
    is_rated = np.isfinite(ratings) & scores.trials["observer"].isin(PANELS)
    if not is_rated.any():
        return {}
    tracks = "track " + pd.Series(scores.column("track").each(str))
    shown = tracks.where(scores.trials["on_track"], scores.trials["condition"].astype(str))
    in_order = shown[scores.trials["condition"].sort_values().index].unique()
    trials = scores.trials.assign(rating=ratings, shown=pd.Categorical(shown, in_order))[is_rated]

    means = []
    as_scores = trials.assign(right=trials["rating"], words=1)
    for key, sample in samples_by(as_scores, ["observer", "shown"]):
        interval = Means(sample, are_proportions=False).estimate([1]).interval()
        interval = interval.clipped(trials["rating"].min(), trials["rating"].max())
        means.append((*key, *interval, len(sample.words)))
    columns = ["observer", "condition", "confidence", "ci_low", "ci_high", "trials"]
    return {
        "confidence": pd.DataFrame(means, columns=columns),
        "confidence_ratings": _by_rating(trials),
        "confidence_insight": _insight(trials, scores.observers[0]),
    }


def _by_rating(trials: pd.DataFrame) -> pd.DataFrame:
    rating = trials["rating"]
    if rating.nunique() > MOST_RATINGS:
        tenth = np.ptp(rating) / (MOST_RATINGS - 1)
        rating = rating.min() + tenth * ((rating - rating.min()) / tenth).round()
    groups = trials.groupby(["observer", rating])
    accuracy, low, high = proportions(Sample.of(trials), groups.ngroup().to_numpy())
    table = groups.size().reset_index(name="trials").astype({"observer": str})
    return table.assign(accuracy=accuracy, ci_low=low, ci_high=high)


def _insight(trials: pd.DataFrame, lead: str) -> pd.DataFrame:
    """Regress the rating on the share right, within each subject and condition.

    Otherwise easy conditions, or able and confident subjects, would look like insight.
    """
    measures = trials[["rating"]].assign(score=trials["right"] / trials["words"])
    cells = measures.groupby([trials["subject_code"], trials["condition"]])
    rating, score = (measures - cells.transform("mean")).round(12).to_numpy().T
    # The least-squares slope is a ratio of two sums, as a proportion is.
    varying = trials.assign(right=rating * score, words=score**2)[score != 0]
    rows = []
    for panel, sample in samples_by(varying, ["observer"]):
        slope = Means(sample, are_proportions=False).estimate([1])
        rows.append({"observer": panel} | Difference.of(slope)._asdict())
    if not rows:
        return pd.DataFrame()
    table = pd.DataFrame(rows)
    return table.assign(p_holm=corrected(table["p"], table["observer"], lead))
