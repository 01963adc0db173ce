import numpy as np
import pandas as pd
import pytest
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import proportion_confint

from eigenlips.analysis import AnalysisSettings, Assumptions, contrast, score_trials
from eigenlips.analysis.inference.contrasts import compare
from eigenlips.analysis.inference.planned import planned_contrasts
from eigenlips.analysis.inference.quasi_f import Sample, proportions
from eigenlips.analysis.sample_size.simulation import draw_study
from eigenlips.analysis.trials.scored import Scores
from eigenlips.errors import InputError


def grid(trials, **values):
    """Subjects by items."""
    scored = score_trials(trials)
    rows = scored[np.all([scored[name] == value for name, value in values.items()], axis=0)]
    return rows.pivot(index="subject", columns="item", values="words_right").to_numpy() / 3


def proportion(sample):
    return np.ravel(proportions(sample, np.zeros(len(sample.words), int)))


def mean_squares(y):
    """Vs, Vi and Vr from the textbook's two-way analysis of variance."""
    n, m = y.shape
    residual = y - y.mean(0) - y.mean(1)[:, None] + y.mean()
    vr = (residual**2).sum() / ((n - 1) * (m - 1) * n * m)
    return np.array([y.mean(1).var(ddof=1) / n, y.mean(0).var(ddof=1) / m, vr])


def check(result, difference, v, df):
    variance = max(v[0] + v[1] - v[2], *v)
    df = max(variance**2 / (v**2 / [*df, df[0] * df[1]]).sum(), min(df))
    assert result.difference == pytest.approx(difference)
    assert result.standard_error == pytest.approx(variance**0.5, rel=3e-3)
    assert result.df == pytest.approx(df, rel=0.05)
    t = stats.t(result.df, result.difference, result.standard_error)
    assert (result.ci_low, result.ci_high) == pytest.approx(t.interval(0.95))
    assert result.p == pytest.approx(2 * min(t.cdf(0), t.sf(0)))
    assert result.p_equivalence == pytest.approx(max(t.cdf(-0.05), t.sf(0.05)))


@pytest.mark.parametrize("seed", range(3))
def test_same_items_give_clarks_quasi_f(draw, seed):
    trials = draw({"a": 0.7, "b": 0.6}, same=True, seed=seed)
    d = grid(trials, condition="a") - grid(trials, condition="b")
    check(contrast(trials.drop(columns="observer"), "a", "b"), d.mean(), mean_squares(d), (7, 11))


def test_different_items_give_clarks_quasi_f(draw):
    trials = draw({"a": 0.7, "b": 0.6})
    a, b = grid(trials, condition="a"), grid(trials, condition="b")
    v = mean_squares(a) + mean_squares(b)
    v[0] = (a.mean(1) - b.mean(1)).var(ddof=1) / 8
    check(contrast(trials, "a", "b"), a.mean() - b.mean(), v, (7, 22))
    numbered_anew = trials.assign(item=trials.item.astype(int) % 12)
    assert contrast(numbered_anew, "a", "b").p == pytest.approx(contrast(trials, "a", "b").p)


def test_people_against_a_machine_however_it_is_asked(draw):
    machine = draw({"c": 0.6}, subjects=1, observer="machine", prefix="hmm", seed=1)
    trials = pd.concat([draw({"c": 0.7}), machine])
    d = grid(trials, observer="human") - grid(trials, observer="machine")
    relabelled = trials.assign(condition=trials.observer.map({"human": "a", "machine": "b"}))
    for result in (
        contrast(trials, "human", "hmm01"),
        contrast(trials, "human", "machine", condition="c"),
        contrast(relabelled, "a", "b"),
        contrast(relabelled.drop(columns="observer"), "a", "b"),
    ):
        check(result, d.mean(), mean_squares(d), (7, 11))


def test_people_and_a_machine_are_compared_on_the_clips_that_both_saw(draw):
    machine = draw({"easy": 1, "hard": 0.1}, subjects=1, observer="machine", prefix="m")
    trials = pd.concat([draw({"easy": 1}), machine])
    assert contrast(trials, "m01", "human").difference == 0


def test_groups_match_welchs_t_by_subject(draw):
    trials = draw({"c": 0.5}, subjects=12, items=300)
    trials["group"] = np.where(trials.subject < "05", "deaf", "hearing")
    means = grid(trials, condition="c").mean(1)
    welch = stats.ttest_ind(means[:4], means[4:], equal_var=False)
    assert contrast(trials, "deaf", "hearing").p == pytest.approx(welch.pvalue, rel=0.05)


def test_observers_are_never_pooled(draw):
    people = draw({"a": 0.7, "b": 0.6})
    simulated = draw({"a": 0.1, "b": 0.9}, observer="simulated")
    machines = draw({"a": 0.9, "b": 0.1}, subjects=2, observer="machine", prefix="m")
    trials = pd.concat([machines, simulated, people])
    assert contrast(trials, "a", "b").p == pytest.approx(contrast(people, "a", "b").p)
    assert contrast(trials, "a", "b", observer="simulated").difference < -0.5
    assert contrast(trials, "a", "b", observer="m02").generalises_to == "items"
    with pytest.raises(InputError, match="m01, m02"):
        contrast(machines, "a", "b")
    with pytest.raises(InputError, match=r"no condition 'z'\. Choose from a, b"):
        contrast(trials, "a", "z")


def test_one_subject_gives_the_paired_t_over_items(draw):
    trials = draw({"a": 0.6, "b": 0.4}, subjects=1, items=30, same=True)
    paired = stats.ttest_rel(grid(trials, condition="a")[0], grid(trials, condition="b")[0])
    assert contrast(trials, "a", "b").p == pytest.approx(paired.pvalue, rel=0.01)


def test_one_item_cannot_be_tested(draw):
    result = contrast(draw({"a": 0.6, "b": 0.4}, items=1), "a", "b")
    assert np.isnan(result.p)
    assert result.generalises_to == "nothing"


def test_no_errors_still_leave_doubt(draw):
    trials = draw({"a": 1, "b": 1}, subjects=1, items=5)
    result = contrast(trials, "a", "b")
    assert result.p == 1
    assert result.p_equivalence > 0.05
    _, low, high = proportion(Sample.of(Scores.of(score_trials(trials)).trials))
    wilson = proportion_confint(30, 30, 2 * stats.norm.sf(stats.t.ppf(0.975, 9)), "wilson")
    assert (low, high) == pytest.approx(wilson)


@pytest.mark.parametrize("design", ["same", "rotated", "different", "machine", "groups"])
@pytest.mark.parametrize("balanced", [True, False])
def test_error_rates(design, balanced):
    rng, assumed, outcomes = np.random.default_rng(0), Assumptions(), []
    for _ in range(600):
        done = np.where(balanced or rng.random(20) < 0.6, 1, rng.uniform(0.1, 1, 20))
        a, b = (
            side.take(
                np.flatnonzero(
                    rng.random(len(side.item)) < done[side.subject] + (side.n_subjects == 1)
                )
            )
            for side in draw_study(rng, design, 10, 25, assumed)
        )
        _, low, high = proportion(a)
        outcomes.append((compare(a, b, 0.05).p < 0.05, low <= assumed.accuracy <= high))
    false_positives, coverage = np.mean(outcomes, axis=0)
    assert 0.015 <= false_positives <= 0.065
    assert coverage >= 0.93


def test_holm_and_verdicts(draw):
    trials = draw({"a": 0.7, "b": 0.7, "c": 0.4, "d": 0.65}, subjects=30, items=60, same=True)
    table = planned_contrasts(Scores.of(score_trials(trials)), AnalysisSettings())
    assert list(table.p_holm) == pytest.approx(multipletests(table.p, method="holm")[1])
    verdicts = table.set_index(["a", "b"]).verdict
    assert (verdicts["b", "a"], verdicts["c", "a"]) == ("equivalent", "different")


def test_machines_share_a_fifth_of_alpha_and_change_nothing_for_people(draw):
    accuracy = {"a": 0.7, "b": 0.5, "c": 0.3}
    people = draw(accuracy)
    machines = draw(accuracy, subjects=3, observer="machine", prefix="m")
    alone, together = (
        planned_contrasts(Scores.of(score_trials(trials)), AnalysisSettings())
        .query("family == 'conditions'")
        .set_index("observer")
        for trials in (people, pd.concat([people, machines]))
    )
    assert list(together.p_holm["human"]) == list(alone.p_holm)
    others = together.drop("human")
    expected = np.minimum(5 * multipletests(others.p, method="holm")[1], 1)
    assert list(others.p_holm) == pytest.approx(expected)


def test_a_contrast_shows_itself(draw):
    result = contrast(draw({"a": 0.7, "b": 0.5}), "a", "b")
    assert repr(result).startswith(f"<Contrast: difference {result.difference:+.3f}, 95% CI")
    assert f"<td>{result.ci_low:.3g}</td>" in result._repr_html_()
