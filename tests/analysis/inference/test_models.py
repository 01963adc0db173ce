import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from drawn_trials import draw_trials

from eigenlips.analysis import AnalysisSettings, analyze, read_trials, score_trials, write_results
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.mixed import laplace, specification
from eigenlips.analysis.inference.mixed.model import fit as fit_specified
from eigenlips.analysis.inference.mixed.precision import Division, Precision
from eigenlips.analysis.report import page
from eigenlips.analysis.trials.scored import Scores

pytestmark = pytest.mark.filterwarnings("error")


def specify(trials, slopes=2):
    scores = Scores.of(score_trials(trials))
    return specification.specify(scores.trials, Design.of(scores), slopes)


def fit(trials, slopes=2):
    return fit_specified(specify(trials, slopes))


@pytest.mark.parametrize("by", ["subject", "item", "chance", "nothing"])
def test_every_division_of_the_trials_gives_the_dense_matrix_s_answers(by):
    rng = np.random.default_rng(0)
    subject, item = np.divmod(np.arange(80 * 70), 70)
    effects = np.column_stack([subject, 80 + subject, 160 + item])
    loadings, weights = rng.normal(size=effects.shape), rng.random(len(effects))
    whole = np.zeros((len(effects), 230))
    np.put_along_axis(whole, effects, loadings, axis=1)
    matrix = np.eye(230) + whole.T * weights @ whole

    sets = {"subject": subject, "item": item, "nothing": 0 * item}
    sets["chance"] = rng.integers(200, size=len(item))
    precision = Precision(Division(effects, sets[by]), loadings, weights)
    values = rng.normal(size=(230, 2))
    assert precision.log_determinant == pytest.approx(np.linalg.slogdet(matrix)[1])
    np.testing.assert_allclose(precision.solve(values), np.linalg.solve(matrix, values))
    solved = np.take_along_axis(whole @ np.linalg.inv(matrix), effects, axis=1)
    np.testing.assert_allclose(precision.solve_loadings(), solved)


def test_the_likelihood_s_gradient_is_its_rate_of_change():
    rng = np.random.default_rng(0)
    subject, item = np.divmod(np.arange(60), 10)
    terms = np.column_stack([np.ones(60), rng.normal(size=60)])
    groupings = [laplace.Grouping(subject, terms), laplace.Grouping(item, terms)]
    right, words = rng.integers(4, size=60), np.full(60, 3)
    cost = laplace._Likelihood(right, words, terms, groupings, [item]).cost_and_gradient
    at = rng.normal(size=8)
    rates = [(cost(at + nudge)[0] - cost(at - nudge)[0]) / 2e-4 for nudge in 1e-4 * np.eye(8)]
    assert cost(at)[1] == pytest.approx(rates, abs=1e-4)


def test_the_fit_matches_lme4_on_verbal_aggression(data):
    expected = json.loads((data / "statistics/lme4-fits.json").read_text())["fits"][1]
    table = pd.read_csv(data / "statistics/verbal-aggression.csv")
    ones = np.ones((len(table), 1))
    others = pd.get_dummies(table[["Anger", "Gender", "btype", "situ"]], drop_first=True)
    levels = [pd.factorize(table[by])[0] for by in ("id", "item")]
    found = laplace.fit(
        (table["r2"] == "Y").to_numpy(float),
        ones[:, 0],
        np.column_stack([ones, others.to_numpy(float)]),
        [laplace.Grouping(level, ones) for level in levels],
        levels,
        hessian=True,
    )
    assert found.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-3)
    assert found.coefficients == pytest.approx(list(expected["estimate"].values()), abs=1e-3)
    errors = np.sqrt(np.diag(found.covariance))
    assert errors == pytest.approx(list(expected["std_error"].values()), rel=0.005)
    sds = np.abs(found.scales).ravel()
    assert sds == pytest.approx(list(expected["random_sd"].values()), abs=1e-3)


def test_the_mixed_model_matches_lme4(data):
    expected = json.loads((data / "statistics/lme4-fits.json").read_text())["fits"][0]
    model = fit(read_trials(data / "statistics/simulated-trials.csv"), 0)
    assert model.log_likelihood == pytest.approx(expected["log_likelihood"], abs=1e-3)
    assert model.random_sd == pytest.approx(expected["random_sd"], abs=1e-3)
    assert model.coefficients[0] == pytest.approx(expected["estimate"]["(Intercept)"], abs=1e-3)
    pairs = pd.DataFrame({"a": model.specification.conditions[1:], "b": "original"})
    for row in model.contrasts(pairs).itertuples():
        name = f"condition{row.a}"
        assert row.log_odds_ratio == pytest.approx(expected["estimate"][name], abs=1e-3)
        assert row.standard_error == pytest.approx(expected["std_error"][name], rel=0.01)
        assert row.df == 9


def test_it_reproduces_brown_2021(data):
    columns = {"subject": "PID", "correct": "acc", "item": "stim", "condition": "modality"}
    trials = read_trials(data / "statistics/brown-2021.csv", columns=columns)
    model = fit(trials)
    assert model.specification.formula.endswith("x1 + (1 + x1 | subject) + (1 + x1 | item)")
    fixed = model.terms().query("kind == 'coefficient'")
    assert list(fixed.term) == ["(intercept)", "condition=Audiovisual"]
    assert list(fixed.estimate) == pytest.approx([0.780, 1.431], abs=0.005)
    assert list(fixed.standard_error) == pytest.approx([0.050, 0.057], abs=0.002)
    assert model.log_likelihood == pytest.approx(-13986.3, abs=0.05)


def test_very_easy_and_very_hard_items_do_not_derail_the_fit(data):
    people = read_trials(data / "statistics/edges-trials.csv").query("observer == 'human'")
    p = 0.87  # their accuracy: a fit must beat the model without random effects
    assert fit(people).log_likelihood > len(people) * (p * np.log(p) + (1 - p) * np.log(1 - p))


def test_random_slopes_follow_the_design_and_perfect_conditions_are_left_out(draw):
    same = specify(draw({"a": 0.7, "b": 0.5, "c": 1}, same=True))
    assert (same.conditions, same.random) == (["a", "b"], {"subject": ["x1"], "item": ["x1"]})
    assert specify(draw({"a": 0.7, "b": 0.5})).random == {"subject": ["x1"], "item": []}
    many = specify(draw({f"pca{count}-test": 0.6 for count in (2, 4, 8, 16)}))
    assert many.random == {"subject": ["x1"], "subject:condition": [], "item": []}
    assert many.terms["x1"] == "channels^1"


def test_of_very_many_conditions_only_the_chosen_are_fitted(draw):
    trials = draw({f"c{n}": 0.6 for n in range(51)}, subjects=3, items=3)
    with pytest.raises(ValueError, match="at most 50 conditions"):
        specify(trials)
    results = analyze(trials, AnalysisSettings(contrasts=[("c1", "c2")]))
    assert results.specifications["human"].conditions == ["c1", "c2"]


def test_where_the_approximation_breaks_down_the_report_says_so_and_the_script_remains(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(page, "FIGURES", {})
    subject, item = np.divmod(np.arange(80), 10)
    trials = pd.DataFrame({"subject": subject, "item": item, "correct": item > 0, "condition": "a"})
    results = analyze(trials)
    assert not results.models and "all right or all wrong" in " ".join(results.notes)
    report = write_results(results, tmp_path)
    assert "Run mixed_model.R to fit it in R" in report.read_text(encoding="utf-8")
    assert "glmer(" in (tmp_path / "mixed_model.R").read_text()


@pytest.mark.parametrize("seed", [1, 5])  # with slopes, one fit fails and one gives 8.3 for 4.5
def test_slopes_that_run_away_near_the_ceiling_are_dropped(seed):
    rng = np.random.default_rng(seed)
    subject, item = np.divmod(np.arange(12 * 60), 60)
    condition = (subject + item // 20) % 3
    logits = np.array([-0.5, 2, 4])[condition]
    logits += rng.normal(0, 0.6, 12)[subject] + rng.normal(0, 0.9, 60)[item]
    trials = pd.DataFrame({"subject": subject, "item": item, "condition": condition})
    trials["condition"] = trials["condition"].map({0: "a", 1: "b", 2: "c"})
    trials["correct"] = rng.logistic(size=len(trials)) < logits
    results = analyze(trials)
    model = results.models["human"]
    assert model.coefficients[1:] == pytest.approx([2.5, 4.5], abs=1)
    assert list(model.random_sd) == ["subject", "subject:condition", "item", "item:condition"]
    assert results.specifications["human"].formula == model.specification.formula
    assert "has no random slopes" in " ".join(results.notes)


def test_the_r_script_fits_the_same_model_and_users_text_stays_text(tmp_path, need, monkeypatch):
    need(shutil.which("Rscript"), "R with lme4")
    monkeypatch.setattr(page, "FIGURES", {})
    awkward = 'é"), quit(status = 3) #\nquit(status = 3) `'
    accuracy = {"NA": 0.4, awkward: 0.6, "=c": 0.7, "d": 0.6}
    trials = draw_trials(np.random.default_rng(2), accuracy, items=10)
    results = analyze(trials, AnalysisSettings(mixed_model_slopes=3))
    folder = write_results(results, tmp_path / "my results").parent
    script = folder / "mixed_model.R"
    with script.open("a") as file:
        file.write("cat('\\n', logLik(human), fixef(human), sqrt(diag(vcov(human))))\n")
    run = subprocess.run(["Rscript", script], capture_output=True, text=True, check=True)
    model = results.models["human"]
    assert "(1 + x1 + x2 + x3 | subject)" in model.specification.formula
    expected = [model.log_likelihood, *model.coefficients, *np.sqrt(np.diag(model.covariance))]
    found = list(map(float, run.stdout.splitlines()[-1].split()))
    assert found == pytest.approx(expected, abs=0.01)


def test_few_items_limit_the_degrees_of_freedom(draw):
    assert specify(draw({"a": 0.7, "b": 0.5}, subjects=12, items=5, same=True)).df == 4
