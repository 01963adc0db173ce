import json
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
from drawn_trials import draw_trials

from eigenlips.analysis import AnalysisSettings, analyze, read_trials, score_trials, write_results
from eigenlips.analysis.inference import mixed
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.report import page
from eigenlips.analysis.trials.scored import Scores

pytestmark = pytest.mark.filterwarnings("error")


def specify(trials, slopes=2):
    scores = Scores.of(score_trials(trials))
    return mixed.specify(scores.trials, Design.of(scores), slopes)


@pytest.fixture
def fit():
    pytest.importorskip("glmm", reason="it has no wheel for this computer")
    return lambda *arguments: mixed.fit(specify(*arguments))


def test_the_mixed_model_matches_lme4(data, fit):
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


def test_it_reproduces_brown_2021(data, fit):
    columns = {"subject": "PID", "correct": "acc", "item": "stim", "condition": "modality"}
    trials = read_trials(data / "statistics/brown-2021.csv", columns=columns)
    model = fit(trials)
    assert model.specification.formula.endswith("x1 + (1 + x1 | subject) + (1 + x1 | item)")
    fixed = model.terms().query("kind == 'coefficient'")
    assert list(fixed.term) == ["(intercept)", "condition=Audiovisual"]
    assert list(fixed.estimate) == pytest.approx([0.780, 1.431], abs=0.005)
    assert list(fixed.standard_error) == pytest.approx([0.050, 0.057], abs=0.002)
    assert model.log_likelihood == pytest.approx(-13986.3, abs=0.05)


def test_very_easy_and_very_hard_items_do_not_derail_the_fit(data, fit):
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


def test_without_the_library_the_report_says_so_and_the_script_remains(draw, tmp_path, monkeypatch):
    monkeypatch.setattr(mixed, "find_spec", lambda name: None)
    monkeypatch.setattr(page, "FIGURES", {})
    report = write_results(analyze(draw({"a": 0.7, "b": 0.5})), tmp_path)
    assert "Run mixed_model.R to fit it in R" in report.read_text(encoding="utf-8")
    assert "glmer(" in (tmp_path / "mixed_model.R").read_text()


def test_the_r_script_fits_the_same_model_and_users_text_stays_text(
    tmp_path, need, fit, monkeypatch
):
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
