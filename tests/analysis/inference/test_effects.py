import numpy as np
import pandas as pd
import pytest
from drawn_trials import channels_by_snr, draw_trials, timed

from eigenlips.analysis import AnalysisSettings, analyze, contrast, read_trials, score_trials
from eigenlips.analysis.inference import quasi_f
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.effects import effects
from eigenlips.analysis.measuring import measure
from eigenlips.analysis.trials.scored import Scores

QUICK = AnalysisSettings(mixed_model_subjects=0)


def study(with_5, with_15, **design):
    return draw_trials(np.random.default_rng(1), channels_by_snr(with_5, with_15), **design)


def table(trials):
    scores = Scores.of(score_trials(trials))
    return effects(scores, Design.of(scores)).set_index("effect")


@pytest.mark.parametrize("design", ["same", "rotated", "different"])
def test_a_factor_of_two_levels_has_the_p_of_their_contrast(design):
    trials = study([0.6], [0.7], design=design)
    expected = contrast(trials, *trials["condition"].unique())
    [found] = table(trials).itertuples()
    assert (found.p, found.df_error) == pytest.approx((expected.p, expected.df))


def test_a_balanced_design_gives_the_quasi_f_of_the_mean_squares():
    trials = study([0.5, 0.6, 0.7, 0.6], [], design="same", items=40)
    right = score_trials(trials)["words_right"].to_numpy().reshape(10, 4, 40) / 3

    def without_means(values, *axes):
        for axis in axes:
            values = values - values.mean(axis=axis, keepdims=True)
        return np.square(values).sum() / np.prod([values.shape[axis] - 1 for axis in axes])

    effect = 400 * without_means(right.mean(axis=(0, 2)), 0)
    by_subjects = 40 * without_means(right.mean(axis=2), 0, 1)
    by_items = 10 * without_means(right.mean(axis=0), 0, 1)
    expected = effect / (by_subjects + by_items - without_means(right, 0, 1, 2))
    assert table(trials).f["snr"] == pytest.approx(expected, rel=1e-3)


def test_a_ceiling_makes_no_interaction_and_lines_that_cross_do():
    large = {"design": "same", "subjects": 20, "items": 40}
    ceiling = table(study([0.27, 0.73, 0.95], [0.62, 0.92, 0.99], **large))
    assert ceiling.p_proportions["channels:snr"] < 0.001 < 0.05 < ceiling.p["channels:snr"]
    crossing = table(study([0.4, 0.5, 0.6], [0.6, 0.5, 0.4], **large))
    assert list(crossing.index[crossing.p < 0.001]) == ["channels:snr"]


def test_very_many_cells_give_the_same_answer(monkeypatch):
    trials = study([0.5, 0.6], [0.6, 0.6])
    expected = table(trials)
    monkeypatch.setattr(quasi_f, "_MOST_DENSE", 0)
    pd.testing.assert_frame_equal(table(trials), expected)


def test_a_users_factors_may_lie_between_subjects(tmp_path):
    accuracy = {"young 1": 0.5, "young 2": 0.8, "old 1": 0.2, "old 2": 0.5}
    trials = draw_trials(np.random.default_rng(0), accuracy, subjects=16, design="same")
    trials[["age", "light"]] = trials.pop("condition").str.split(expand=True)
    trials = trials[(trials["subject"].str[1:].astype(int) < 8) == (trials["age"] == "old")]
    trials.to_csv(tmp_path / "trials.csv", index=False)
    results = analyze(read_trials(tmp_path / "trials.csv", factors=["age", "light"]))
    found = results.tables["effects"].set_index("effect")
    assert dict(found.p_holm < 0.05) == {"age": True, "light": True, "age:light": False}
    assert found.df_error["age"] < 20
    model = results.specifications["human"]
    assert [model.terms[name] for name in model.random["subject"]] == ["light=2"]


def test_response_times_are_compared_as_ratios():
    trials = timed(study([0.6, 0.6], [0.6, 0.6], machines=1), np.random.default_rng(0), "pca15")
    trials.loc[:2, "response_time"] = [0, np.nan, -1]
    results = analyze(trials.rename(columns={"response_time": "rt"}), QUICK)
    assert "leave out 3 of 1,000 trials" in " ".join(results.notes)
    times = results.tables["response_times"].set_index("condition")
    assert set(times.observer) == {"human"}
    own = trials.query("observer == 'human' and condition == 'pca15-test-snr-10'").response_time
    found = times.loc["pca15-test-snr-10"]
    assert found.geometric_mean == pytest.approx(np.exp(np.log(own).mean()))
    assert found["median"] == pytest.approx(own.median())
    slower = results.rows("response_time_contrasts", question="channels")
    assert ((slower.ci_low < 1.25) & (slower.ci_high > 1.25)).all()
    assert list(results.tables["response_time_effects"].query("p_holm < 0.05").effect) == [
        "channels"
    ]


def test_thousands_in_response_times_are_not_taken_for_decimals():
    trials = study([0.6, 0.6], [0.6, 0.6])
    for times, is_analysed in ((["950", "1,234"], False), (["0,950", "1,234"], True)):
        results = measure(trials.assign(rt=np.resize(times, len(trials))), ["times"])
        assert ("response_times" in results.tables) == is_analysed
        assert ("may be one or a thousand" in " ".join(results.notes)) != is_analysed


def test_results_by_talker_slot_and_group_add_up():
    trials = study([0.6], [0.7], group_gain=0.2, machines=1)
    trials = trials.assign(talker=trials["item"].astype(int) % 3, slots="first second third")
    results = analyze(trials, QUICK)
    overall = results.rows("accuracy", observer="human").accuracy.mean()
    levels = {"talker": ["0", "1", "2"], "slot": ["first", "second", "third"], "group": ["a", "b"]}
    for part, names in levels.items():
        rows = results.rows(f"accuracy_by_{part}", observer="human", condition="(all)")
        assert list(rows[part]) == names
        assert np.average(rows.accuracy, weights=rows.words) == pytest.approx(overall)
