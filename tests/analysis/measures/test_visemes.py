from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from drawn_trials import BROOKE_2, KEYWORDS, Mistakes, draw_trials
from scenarios import VISEMES

from eigenlips.analysis import read_trials, score_trials
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.analysis.measures.guessing import Guessing
from eigenlips.analysis.measures.visemes import visemes
from eigenlips.analysis.trials.scored import Scores
from eigenlips.vocabulary import Vocabulary

CONSONANTS = (("pa", "ba", "ma"), ("fa", "va"), ("ta", "da", "sa", "za"), ("ka", "ga", "na"))


def study(seed, mistakes, **design):
    rng = np.random.default_rng(seed)
    return draw_trials(rng, dict.fromkeys(BROOKE_2, 0.65), mistakes=mistakes, **design)


def confusions(trials):
    return Confusions(Scores.of(score_trials(trials)), Vocabulary())


def groups(trials):
    return {frozenset(words.split()) for words in visemes(confusions(trials), ["human"]).words}


def test_uniformly_random_errors_have_none():
    assert not groups(read_trials(Path(__file__).parent / "random-errors.csv"))


@pytest.mark.parametrize(
    "design",
    [
        {"mistakes": Mistakes(quirk=0, difficulty=1, bias=1.5)},
        {"mistakes": Mistakes(quirk=0.9, own_bias=1), "design": "same"},
        {"mistakes": Mistakes(bias=1), "choices": KEYWORDS},
    ],
    ids=["hard words and bias", "tokens' and subjects' quirks", "a set of words at each position"],
)
def test_structure_that_is_not_likeness_gives_none(design):
    assert sum(bool(groups(study(seed, **design))) for seed in range(20)) <= 1


def test_one_subjects_habit_is_not_a_viseme():
    trials = study(0, Mistakes(quirk=0))
    habit = trials.target.str.replace("two", "three")
    assert not groups(trials.assign(response=trials.response.where(trials.subject != "s0", habit)))


def test_planted_groups_are_found_exactly():
    found = [groups(study(seed, Mistakes(visemes=VISEMES))) for seed in range(10)]
    assert found.count(set(map(frozenset, VISEMES))) >= 9


@pytest.mark.parametrize("likeness", [0.8, 1])
def test_groups_that_cover_the_words_are_found_with_one_clip_a_word(likeness):
    mistakes = Mistakes(quirk=0, visemes=CONSONANTS, likeness=likeness)
    trials = study(0, mistakes, choices=(sum(CONSONANTS, ()),))
    assert groups(trials.assign(item=trials.target)) == set(map(frozenset, CONSONANTS))


def test_the_expected_count_is_the_log_linear_models():
    found = confusions(study(0, Mistakes(quirk=0, difficulty=0.5, bias=0.7), subjects=30))
    matrix = found.matrix("human").rename_axis(columns="response")
    cells = matrix.stack().rename("n").reset_index().query("target != response")
    pair = cells.target.isin(["zero", "one"]) & cells.response.isin(["zero", "one"])
    fit = smf.poisson("n ~ target + response", cells[~pair]).fit(disp=False)
    odds = fit.predict(cells)
    errors = cells.groupby("target").n.transform("sum")
    expected = errors * odds / odds.groupby(cells.target).transform("sum")
    excess = Guessing(found.words["human", "(all)"], 10).excess([0], [1])
    assert excess.observed == cells.n[pair].sum()
    assert excess.expected == pytest.approx(expected[pair].sum(), rel=0.02)
