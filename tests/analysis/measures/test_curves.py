import numpy as np
import pandas as pd
import pytest
from drawn_trials import draw_trials

from eigenlips.analysis import AnalysisSettings, contrast, score_trials
from eigenlips.analysis.inference.planned import planned_contrasts
from eigenlips.analysis.measures.curves import curve_tables
from eigenlips.analysis.trials.scored import Scores


def study(accuracy, seed=0, **design):
    names = {key: key if isinstance(key, str) else f"pca{key}-test" for key in accuracy}
    levels = {names[key]: level for key, level in accuracy.items()}
    return draw_trials(np.random.default_rng(seed), levels, **design)


def tables(trials, variance=None):
    scores = Scores.of(score_trials(trials))
    contrasts = planned_contrasts(scores, AnalysisSettings())
    found = curve_tables(scores, contrasts, 0.05, variance)
    return found["curves"], found["curve_points"], contrasts


LARGE = {"subjects": 20, "items": 80, "design": "same"}


def test_a_flat_curve_has_no_knee():
    curves, _, _ = tables(study({5: 0.7, 15: 0.7, 25: 0.7}))
    assert curves["shape"][0] == "not shown to change"
    assert curves.filter(regex="^(knee|gain)").isna().all(axis=None)


def test_the_knee_is_the_corner_and_its_gain_is_the_contrast():
    trials = study({2: 0.2, 4: 0.45, 8: 0.8, 16: 0.8, 32: 0.8}, **LARGE)
    [curve] = tables(trials)[0].itertuples()
    assert (curve.shape, curve.knee) == ("knee", 8)
    gain = contrast(trials, "pca32-test", "pca8-test")
    ends = curve.gain_after_knee_ci_low, curve.gain_after_knee_ci_high
    assert ends == pytest.approx((gain.ci_low, gain.ci_high))


def test_no_knee_is_named_where_a_larger_count_is_significantly_better():
    curves, _, contrasts = tables(study({5: 0.4, 15: 0.74, 25: 0.83}, **LARGE))
    assert (contrasts.verdict == "different").all()
    assert curves["shape"][0] == "still rising"
    assert np.isnan(curves.knee[0])


@pytest.mark.parametrize("seed", range(8))
def test_the_channels_for_95_lie_between_the_counts_that_straddle_it(seed):
    curves, points, _ = tables(study({"original": 0.86, 5: 0.5, 15: 0.76, 25: 0.83}, seed))
    reached = points.value[points.share_of_original >= 0.95]
    [curve] = curves.itertuples()
    if reached.empty:
        assert curve.channels_95 == np.inf
    else:
        assert reached.min() - 10 < curve.channels_95 <= reached.min()
        share = np.interp(curve.channels_95, points.value, points.share_of_original)
        assert share == pytest.approx(0.95)
    assert curve.channels_95_ci_low <= curve.channels_95 <= curve.channels_95_ci_high


def test_a_curve_that_never_reaches_the_original():
    curves, points, _ = tables(study({"original": 0.95, 5: 0.4, 25: 0.5}))
    assert list(points.verdict) == ["below 95%"] * 2
    assert list(curves.filter(like="channels_95").iloc[0]) == [np.inf, 25, np.inf]


def test_training_and_test_items_are_pooled_unless_they_differ():
    def splits(advantage):
        train = {"pca5-train": 0.4 + advantage, "pca25-train": 0.6 + advantage}
        return list(tables(study({5: 0.4, 25: 0.6} | train))[0].split)

    assert splits(0) == ["both"]
    assert splits(0.3) == ["train", "test"]


def test_the_slope_on_variance_is_the_least_squares_one():
    variance = pd.DataFrame({"channels": [5, 15, 25], "variance": [0.6, 0.82, 0.88]})
    curves, points, _ = tables(study({5: 0.4, 15: 0.7, 25: 0.7}), variance)
    slope = np.polyfit(variance.variance, points.accuracy, 1)[0]
    assert curves.variance_slope[0] == pytest.approx(slope)


def test_any_numeric_factor_has_a_curve_for_each_series():
    rising = {"none-snr-15": 0.1, "none-snr-10": 0.8, "none-snr-5": 0.8, "none-quiet": 0.9}
    peaked = {f"original-snr0-offset{ms}": p for ms, p in ((-200, 0.4), (1, 0.8), (200, 0.4))}
    falling = {"pca5-test": 0.8, "pca5-test-gain2": 0.6, "pca5-test-gain4": 0.4}
    curves, points, _ = tables(study(rising | peaked | falling, **LARGE))
    shapes = dict(zip(curves.factor, curves["shape"], strict=True))
    assert shapes == {"gain": "falls", "snr": "knee", "offset": "rises and falls"}
    assert curves.knee.dropna().tolist() == [-10]
    assert list(points.query("factor == 'snr'").value) == [-15, -10, -5]
