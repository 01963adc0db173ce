import numpy as np
import pytest
from intervals import POPULATIONS

from eigenlips.analysis import score_trials
from eigenlips.analysis.inference.jackknife import Blocks, Jackknife, leave_out
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.trials.scored import Scores


def test_for_a_mean_it_gives_the_quasi_fs_three_variances(draw):
    trials = Scores.of(score_trials(draw({"c": 0.6}, items=20))).trials
    sample, blocks = Sample.of(trials), Blocks(trials)
    right, words = (blocks.sums(sample.subject, sample.item, x) for x in sample[2:])
    jackknife = Jackknife.of(leave_out(right) / leave_out(words), words)
    moves = jackknife.by_subject, jackknife.by_item, jackknife.by_both
    spread = Means(sample).spread([1])
    assert [np.sum(move**2) for move in moves] == pytest.approx(
        np.array([spread.subjects, spread.items, spread.residual])
    )


def test_it_finds_the_bias_of_a_variance():
    values = np.random.default_rng(0).normal(size=(1, 12))
    n, total, squares = (leave_out(x) for x in (np.ones_like(values), values, values**2))
    with np.errstate(invalid="ignore"):  # without its one subject
        jackknife = Jackknife.of(squares / n - (total / n) ** 2, np.ones_like(values))
    assert jackknife.value - jackknife.bias == pytest.approx(values.var(ddof=1))


def test_the_intervals_hold_the_truth_about_nineteen_times_in_twenty():
    population = POPULATIONS["70% right"]
    studies = [population.intervals(0, number) for number in range(20)]
    covered = []
    for key, truth in population.truth(0, studies=2).items():
        _, low, high = np.transpose([study[key] for study in studies])
        covered.append(((low <= truth) & (truth <= high)).mean())
    assert 0.92 < np.mean(covered) < 0.985
    assert min(covered) >= 0.75
