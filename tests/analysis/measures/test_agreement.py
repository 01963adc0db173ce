from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from eigenlips.analysis import read_trials, score_trials
from eigenlips.analysis.inference.jackknife import Blocks
from eigenlips.analysis.measures import consistency
from eigenlips.analysis.measures.consistency import error_consistency
from eigenlips.analysis.measures.items import item_agreement
from eigenlips.analysis.trials.scored import Scores


def measure(statistic, trials):
    scores = Scores.of(score_trials(trials))
    return statistic(scores, Blocks(scores.trials))


def answers(trials):
    """Words by subjects: what was said, and what was answered."""
    words = trials.assign(target=trials.target.str.split(), response=trials.response.str.split())
    words = words.explode(["target", "response"])
    words["position"] = words.groupby(["subject", "item"]).cumcount()
    grid = words.pivot(index=["item", "position"], columns="subject")
    return grid["target"], grid["response"]


def test_geirhos_values(data):
    table = measure(error_consistency, read_trials(data / "statistics/edges-trials.csv"))
    rows = table[table.a == "human"].set_index("b")
    expected = {"human": 0.3184, "alexnet": 0.0978, "cornet-s": 0.0535, "resnet50": 0.0363}
    assert rows.kappa.to_dict() == pytest.approx(expected, abs=5e-5)
    assert ((rows.ci_low < rows.kappa) & (rows.kappa < rows.ci_high)).all()


def test_kappa_and_mistakes_pair_by_pair_with_missing_trials(draw):
    trials = draw({"c": 0.5}, subjects=5, items=30).sample(frac=0.8, random_state=0)
    said, heard = answers(trials)
    kappas, words, same = [], [], []
    for pair in map(list, combinations(heard, 2)):
        both = heard[pair].dropna()
        right = both == said[pair].dropna()
        kappas.append(cohen_kappa_score(*right.to_numpy().T))
        words.append(len(both))
        same += list(both[~right.any(axis=1)].nunique(axis=1) == 1)
    row = measure(error_consistency, trials).iloc[0]
    kappa = np.average(kappas, weights=words)
    assert (row.kappa, row.same_mistake) == pytest.approx((kappa, np.mean(same)))


def test_an_observer_without_errors_has_no_kappa(draw):
    machine = draw({"c": 1}, subjects=1, observer="machine", prefix="m")
    row = (
        measure(error_consistency, pd.concat([draw({"c": 0.6}), machine])).set_index("b").loc["m01"]
    )
    assert np.isnan(row.kappa)
    assert (row.pairs, row.undefined_pairs) == (0, 8)


def test_a_share_of_the_pairs_gives_nearly_the_same_kappa(draw, monkeypatch):
    trials = draw({"c": 0.6}, subjects=60, items=60)
    trials = trials[trials.subject.astype(int) % 3 == trials.item.astype(int) % 3]  # three lists
    exact = measure(error_consistency, trials).iloc[0]
    monkeypatch.setattr(consistency, "MAX_PAIRS", 300)
    fewer = measure(error_consistency, trials).iloc[0]
    assert 200 < fewer.pairs < exact.pairs
    assert fewer.kappa == pytest.approx(exact.kappa, abs=0.02)


def test_item_agreement_is_pearsons_r(draw):
    machine = draw({"c": 0.6}, subjects=1, items=40, observer="machine", prefix="m", seed=1)
    trials = pd.concat([draw({"c": 0.6}, items=40), machine])
    means = score_trials(trials).groupby(["item", "observer"]).words_right.mean().unstack()
    found = measure(item_agreement, trials).set_index("b").r["m01"]
    assert found == pytest.approx(means["human"].corr(means["machine"]))


def test_only_the_row_over_all_conditions_is_tested(draw):
    table = measure(error_consistency, draw({"a": 0.6, "b": 0.6}))
    assert list(table.p_holm.notna()) == [False, False, True]
    assert table.kappa.iloc[2] == pytest.approx(table.kappa.iloc[:2].mean())


def test_two_subjects_get_an_interval_over_items(draw):
    row = measure(error_consistency, draw({"c": 0.6}, subjects=2, items=40)).iloc[0]
    assert row.ci_low < row.kappa < row.ci_high
