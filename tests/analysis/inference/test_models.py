import json

import numpy as np
import pandas as pd
import pytest

from eigenlips.analysis import AnalysisSettings, analyze, read_trials, score_trials
from eigenlips.analysis.inference.mixed import _fit, fit_mixed_model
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


def test_of_very_many_conditions_only_the_chosen_are_fitted(draw):
    trials = draw({f"c{n}": 0.6 for n in range(51)}, subjects=3, items=3)
    with pytest.raises(ValueError, match="at most 50 conditions"):
        fit(trials)
    results = analyze(trials, AnalysisSettings(contrasts=[("c1", "c2")]))
    assert results.models["human"].conditions == ["c1", "c2"]
