from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawn_trials import Listeners, draw_tracks, rated
from scipy.special import expit, logit
from scipy.stats import t, trim_mean

from eigenlips.analysis import AnalysisSettings, analyze, read_trials, write_results
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.measures.benefit import gains
from eigenlips.errors import InputError

SNRS = np.arange(-20, 1, 4)
CASE = Path(__file__).parents[1] / "trials/cases/modality-by-snr.csv"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def exact(curves, factor="snr", n=400, n_choices=10):
    """Return one subject's trials, with just these scores at each modality's levels."""
    parts = [
        pd.DataFrame({"modality": name, factor: level, "correct": np.arange(n) < round(n * score)})
        for name, scores in curves.items()
        for level, score in scores.items()
    ]
    table = pd.concat(parts, ignore_index=True).assign(subject="01", n_choices=n_choices)
    return read_trials(table.assign(item=table.index), factors=[factor, "modality"])


def tables(trials, **settings):
    return analyze(trials, AnalysisSettings(mixed_model_subjects=0, **settings)).tables


def logistic(midpoint, floor=0.1, lapse=0.04):
    return dict(zip(SNRS, floor + (1 - lapse - floor) * expit((SNRS - midpoint) / 2), strict=True))


@pytest.mark.parametrize("target", [0.5, 0.8])
def test_a_known_function_gives_its_threshold_floor_lapses_and_benefit(target):
    found = tables(exact({"A": logistic(-9), "AV": logistic(-12, 0.3)}), threshold_target=target)
    rows = found["thresholds"]
    assert list(rows)[:6] == ["observer", "series", "factor", "threshold", "ci_low", "ci_high"]
    truth = [m + 2 * logit((target - low) / (0.96 - low)) for m, low in ((-9, 0.1), (-12, 0.3))]
    assert rows["threshold"].tolist() == pytest.approx(truth, abs=0.1)
    assert rows["floor"].tolist() == pytest.approx([0.1, 0.3], abs=0.02)
    assert rows["lapse"].tolist() == pytest.approx([0.04, 0.04], abs=0.01)
    assert found["benefit"]["benefit"].item() == pytest.approx(truth[0] - truth[1], abs=0.1)


def test_a_falling_factor_that_doubles_has_a_threshold_and_a_positive_benefit():
    levels = 2.0 ** np.arange(7)
    curves = {
        name: dict(zip(levels, expit(2 * np.log(half / levels)), strict=True))
        for name, half in (("audio-only", 6), ("Audiovisual", 12))
    }
    found = tables(exact(curves, "maskers", n_choices="inf"))
    assert sorted(found["thresholds"]["threshold"]) == pytest.approx([6, 12], rel=0.02)
    assert found["benefit"]["benefit"].item() == pytest.approx(6, abs=0.3)


def test_the_share_and_the_prediction_are_their_closed_forms():
    curves = {"A": {-12: 0.4, -6: 1}, "AV": {-12: 0.85, -6: 1}, "V": {np.nan: 0.55}}
    at_12, at_6 = tables(exact(curves))["benefit_by_level"].itertuples()
    assert at_12.share == pytest.approx(0.75)
    assert at_12.independent == pytest.approx(0.1 + 0.9 * (1 - (1 - 1 / 3) * (1 - 1 / 2)))
    assert np.isnan(at_6.share)


def test_a_picture_that_removes_every_error_is_shown_to_help():
    found = tables(exact({"A": logistic(-9), "AV": dict.fromkeys(SNRS, 1)}, n=100))
    [row] = found["benefit"].itertuples()
    assert row.share == 1 and row.share_ci_low > 0.9 and row.p_share < 0.001


def test_one_error_among_many_levels_does_not_hide_the_benefit():
    def level(*right):
        return Sample(np.zeros(11, int), np.arange(11), np.resize(right, 11), np.full(11, 3))

    with_both = [level(2, *[3] * 10), *[level(3)] * 13]
    row = gains([(both, level(0, 1, 2), None) for both in with_both], chance=0.1)
    assert row["share"] > 0.99 and row["share_ci_low"] > 0.9 and row["p_share"] < 0.001


def test_a_curve_that_never_crosses_has_no_threshold_and_says_why():
    curves = {
        "stays above the target": logistic(-10, floor=0.6),
        "stays below the target": logistic(-10, lapse=0.6),
        "does not rise or fall steadily": dict(
            zip(SNRS, [0.2, 0.4, 0.9, 0.9, 0.6, 0.3], strict=True)
        ),
        "not shown to change": dict(zip(SNRS, np.linspace(0.48, 0.52, 6), strict=True)),
    }
    rows = tables(exact(curves))["thresholds"]
    assert rows[["threshold", "ci_low", "ci_high", "floor", "lapse"]].isna().all(axis=None)
    assert ("modality=" + rows["flag"]).tolist() == rows["series"].tolist()
    [flag] = tables(exact({"A": logistic(-10, 0.5)}, n_choices=2))["thresholds"]["flag"]
    assert flag == "guessing reaches the target"


def test_a_step_lies_between_the_levels_on_either_side_of_it():
    step = dict(zip(SNRS, [0, 0, 0, 1, 1, 1], strict=True))
    [row] = tables(exact({"A": step}, n=50, n_choices="inf"))["thresholds"].itertuples()
    assert (row.ci_low, row.threshold, row.ci_high) == pytest.approx((-12, -10, -8), abs=0.1)


def test_a_lip_reader_above_the_target_has_a_bound_and_no_benefit():
    found = tables(exact({"A": logistic(-9), "AV": logistic(-12, 0.7)}))
    [row] = found["benefit"].itertuples()
    assert np.isnan(row.benefit)
    assert row.more_than == pytest.approx(found["thresholds"]["threshold"][0] + 20)


def test_levels_with_other_names_are_senses_only_if_the_user_says_so():
    trials = exact({"A": logistic(-9), "B": logistic(-12)}, n=40)
    assert "benefit" not in tables(trials)
    assert tables(trials, sound_alone="a")["benefit"]["benefit"].item() == pytest.approx(3, abs=0.4)
    with pytest.raises(InputError, match="levels are A and B"):
        tables(trials, sound_alone="C")


def test_each_picture_is_matched_with_its_own_noise_and_its_own_silence():
    scores = {"none-snr-8": 0.2, "none-snr-8-in-babble": 0.4, "original": 0.6, "pca5-test": 0.3}
    scores |= {"original-snr-8": 0.9, "pca5-test-snr-8-in-babble": 0.7, "pca9-test-snr-8": 0.5}
    trials = pd.concat(
        pd.DataFrame({"condition": name, "item": range(10), "correct": np.arange(10) < 10 * score})
        for name, score in scores.items()
    ).assign(subject="01")
    rows = tables(trials)["benefit"].set_index("both").sort_index()
    assert rows["heard"].tolist() == pytest.approx([0.2, 0.4, 0.2])
    assert rows["seen"].tolist() == pytest.approx([np.nan, 0.3, 0.6], nan_ok=True)


def test_a_users_table_gets_thresholds_and_the_figure(tmp_path):
    results = analyze(read_trials(CASE, factors=["snr", "modality"]))
    assert results.tables["thresholds"]["series"].tolist() == ["modality=A", "modality=AV"]
    assert len(results.tables["thresholds_by_subject"]) == 4
    assert "Visual benefit" in write_results(results, tmp_path).read_text()
    assert (tmp_path / "figures/psychometric.pdf").exists()


def test_the_benefit_of_tracks_is_a_paired_t_test_with_the_items_variance_added():
    trials = draw_tracks(np.random.default_rng(1), {"none": -10, "original": -14})
    results = analyze(trials)
    by_subject = results.tables["tracks"].pivot(index="subject", columns="track")["threshold"]
    shifts = by_subject["none"] - by_subject["original"]
    subjects, items, residual = shifts.var() / 10, 0, 0
    for sweep in results.sweeps:  # each has 24 items of its own, and so its own two-way ANOVA
        pulls = sweep.trials.pivot(index="subject_code", columns="item_code", values="influence")
        items += pulls.mean().var() / 24
        residual += np.square(pulls - pulls.mean()).sum(axis=None) / (9 * 23) / (10 * 24)
    variance = max(subjects + items - residual, subjects, items, residual)
    [row] = results.tables["benefit"].itertuples()
    assert row.benefit == pytest.approx(shifts.mean())
    heard, both = (sweep.threshold for sweep in results.sweeps)
    error, df = Means(*heard.samples, *both.samples, are_proportions=False).errors([1, -1])
    assert error == pytest.approx(np.sqrt(variance))
    assert row.benefit_ci_high - row.benefit == pytest.approx(t.isf(0.025, df) * error)


def test_tracks_at_a_limit_do_not_leave_a_mean_of_the_worse_subjects():
    found = tables(draw_tracks(np.random.default_rng(1), {"original": -21.5}, subjects=12))
    each = found["tracks"]["threshold"]
    assert 0 < each.isna().sum() <= 4
    trimmed = trim_mean(each.fillna(-99), each.isna().mean() + 1e-9)
    assert found["thresholds"]["threshold"].item() == pytest.approx(trimmed)


def test_a_subject_who_came_once_is_no_part_of_the_change_between_visits():
    trials = draw_tracks(np.random.default_rng(0), {"none": -10}, subjects=5, learning=(0, 3))
    found = tables(trials[(trials["subject"] != "s0") | (trials["session"] == 1)])
    means = found["tracks"].query("subject != 's0'").groupby("session")["threshold"].mean()
    [row] = found["visits"].itertuples()
    assert (row.subjects, row.difference) == (4, pytest.approx(means["2"] - means["1"]))


def test_insight_is_the_regression_within_subjects_and_conditions():
    rng = np.random.default_rng(0)
    found = tables(rated(Listeners(subjects=3, items=6).draw(rng), rng, insight=1))
    trials = found["trials"]
    cells = pd.get_dummies(trials.groupby(["subject", "condition"]).ngroup())
    predictors = np.column_stack([trials["words_right"] / 3, cells])
    slope = np.linalg.lstsq(predictors, trials["confidence"].astype(float))[0][0]
    assert found["confidence_insight"]["difference"].item() == pytest.approx(slope)
