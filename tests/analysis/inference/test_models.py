import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import curve_fit

from eigenlips.analysis import read_trials, score_trials
from eigenlips.analysis.inference.bootstrap import Bootstrap
from eigenlips.analysis.inference.mixed import _fit, fit_mixed_model
from eigenlips.analysis.measures.curves import fit_curves
from eigenlips.analysis.trials.scored import Scores


def fit(trials, most=100):
    return fit_mixed_model(Scores.of(score_trials(trials)).trials, most, np.random.default_rng(0))


@pytest.fixture
def lme4(data):
    return json.loads((data / "statistics/lme4-fits.json").read_text())["fits"]


def test_the_mixed_model_matches_lme4(data, lme4):
    model, expected = fit(read_trials(data / "statistics/simulated-trials.csv")), lme4[0]
    assert model.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-3)
    assert model.random_sd == pytest.approx(expected["random_sd"], abs=1e-3)
    assert model.logits[0] == pytest.approx(expected["estimate"]["(Intercept)"], abs=1e-3)
    for name in model.conditions[1:]:
        row = model.contrast(name, "original")
        assert row["log_odds_ratio"] == pytest.approx(
            expected["estimate"][f"condition{name}"], abs=1e-3
        )
        assert row["standard_error"] == pytest.approx(
            expected["std_error"][f"condition{name}"], rel=0.01
        )
        assert row["df"] == 9


def test_the_fitter_matches_lme4_on_real_responses(data, lme4):
    table = pd.read_csv(data / "statistics/verbal-aggression.csv")
    result = _fit(lme4[1]["formula"], table.assign(r2=1 * (table.r2 == "Y")))
    assert list(result.beta) == pytest.approx(list(lme4[1]["estimate"].values()), abs=2e-3)


def test_very_easy_and_very_hard_items_do_not_derail_the_fit(data):
    people = read_trials(data / "statistics/edges-trials.csv").query("observer == 'human'")
    model = fit(people)
    p = 0.87  # their accuracy: a fit must beat the model without random effects
    assert model.log_likelihood > len(people) * (p * np.log(p) + (1 - p) * np.log(1 - p))


def test_random_slopes_follow_the_design_and_perfect_conditions_are_left_out(draw):
    model = fit(draw({"a": 0.7, "b": 0.5, "c": 1}, same=True), most=5)
    assert list(model.random_sd) == ["subject", "subject:condition", "item", "item:condition"]
    assert (model.conditions, model.subjects) == (["a", "b"], 5)


def curves(trials, variance=None):
    scores = Scores.of(score_trials(trials))
    return fit_curves(scores, Bootstrap(scores.trials, np.random.default_rng(0)), variance)


def test_the_curve_is_the_least_squares_one_and_covers_the_truth(draw):
    def rise(channels, ceiling, scale):
        return 0.1 + (ceiling - 0.1) * (1 - np.exp(-channels / scale))

    counts = np.array([3, 6, 12, 30])
    truth = {f"pca{n}-test": rise(n, 0.7, 5) for n in counts} | {"original": 0.7}
    trials = draw(truth, items=80, same=True)
    variance = pd.DataFrame({"channels": range(1, 41)}).assign(
        variance=lambda v: 1 - np.exp(-v.channels / 5)
    )
    row = curves(trials, variance).iloc[0]
    means = (score_trials(trials).groupby("condition").words_right.mean() / 3)[list(truth)]
    (ceiling, scale), _ = curve_fit(rise, counts, means.iloc[:4], (0.7, 5))
    assert (row.ceiling, row.knee) == pytest.approx((ceiling, scale * np.log(10)), rel=0.01)
    assert rise(row.channels_95, ceiling, scale) == pytest.approx(
        0.95 * means["original"], abs=2e-3
    )
    assert row.knee_ci_low < 5 * np.log(10) < row.knee_ci_high < 2 * row.knee_ci_low
    assert row.variance_slope_ci_low < 0.6 < row.variance_slope_ci_high


def test_a_curve_that_starts_late(draw):
    truth = {f"pca{n}-test": 0.9 - 0.8 * np.exp(-(n - 4) / 5) for n in (5, 10, 15, 40)}
    row = curves(draw(truth, items=80, same=True)).iloc[0]
    assert row.largest_miss < 0.03
    assert row.knee_ci_low < 4 + 5 * np.log(10) < row.knee_ci_high


def test_a_curve_that_never_reaches_the_original(draw):
    trials = draw(
        {"original": 0.95, "pca5-test": 0.4, "pca15-test": 0.5, "pca25-test": 0.5}, items=40
    )
    assert curves(trials).channels_95[0] == np.inf
    assert curves(trials[trials.condition != "pca15-test"]).empty
