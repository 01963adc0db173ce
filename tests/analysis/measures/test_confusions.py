import numpy as np
import pandas as pd
import pytest
from drawn_trials import KEYWORDS, draw_trials, guess
from scipy.stats import chi2_contingency
from sklearn.metrics import confusion_matrix, mutual_info_score

from eigenlips.analysis import score_trials
from eigenlips.analysis.inference.jackknife import Blocks
from eigenlips.analysis.measures.confusions import Confusions
from eigenlips.analysis.measures.information import information
from eigenlips.analysis.measures.j_factor import j_factors
from eigenlips.analysis.measures.matrix_tests import matrix_tests
from eigenlips.analysis.measures.visemes import viseme_tree, visemes
from eigenlips.analysis.trials.scored import Scores
from eigenlips.vocabulary import DIGITS, Vocabulary

PLANNED = pd.DataFrame([{"observer": "human", "family": "conditions", "a": "a", "b": "b"}])


def confusions(trials):
    return Confusions(Scores.of(score_trials(trials)), Vocabulary())


def spoken(trials):
    return [" ".join(trials[name]).split() for name in ("target", "response")]


def mistaking(trials, said, heard):
    """Have the first five subjects take every `said` for `heard`."""
    wrong = trials.target.str.replace(said, heard)
    return trials.assign(response=wrong.where(trials.subject < "06", trials.response))


def test_matrix_and_information_match_scikit_learn(draw):
    trials = draw({"c": 0.6}, items=40)
    found = confusions(trials)
    assert (found.matrix("human") == confusion_matrix(*spoken(trials), labels=DIGITS)).all(
        axis=None
    )
    bits = mutual_info_score(*spoken(trials)) / np.log(2)
    assert information(found, "human").uncorrected_bits[0] == pytest.approx(bits)


def test_empty_and_foreign_answers_have_their_own_columns():
    columns = {"subject": "1", "condition": "c", "item": [1, 2, 3], "target": ["1", "2", "2"]}
    found = confusions(pd.DataFrame(columns | {"response": ["", "cat", "9"]}))
    assert found.matrix("human").to_dict("list") == {
        "one": [0, 0],
        "two": [0, 0],
        "nine": [0, 1],
        "(other word)": [0, 1],
        "(no answer)": [1, 0],
    }
    assert found.commonest()[["a", "b", "count"]].to_numpy().tolist() == [["two", "nine", 1]]


def test_guessing_transmits_nothing_once_corrected(draw):
    trials = draw({"c": 0.5}, subjects=3, items=25)

    def shuffled(seed):
        return trials.response.sample(frac=1, random_state=seed).to_numpy()

    rows = pd.concat(
        information(confusions(trials.assign(response=shuffled(seed))), "human")
        for seed in range(10)
    )
    assert rows.uncorrected_bits.mean() > 0.25
    assert rows.bits.mean() < 0.06


def test_information_from_fewer_answers_than_cells_is_flagged():
    rng = np.random.default_rng(0)
    few, many = (
        information(confusions(guess(draw_trials(rng, {"c": 0.5}, subjects=1, items=n), rng)), "")
        for n in (7, 100)
    )
    assert few.bits[0] > 0.5 and few.too_few_answers[0]
    assert many.bits[0] < 0.1 and not many.too_few_answers[0]


def test_knowing_which_words_belong_at_a_position_is_no_information():
    rng = np.random.default_rng(0)
    trials = guess(draw_trials(rng, {"c": 0.5}, subjects=1, items=3000, choices=KEYWORDS), rng)
    [row] = information(confusions(trials), "human").itertuples()
    assert row.available_bits == pytest.approx(np.log2([4, 25, 10]).mean(), abs=0.01)
    assert row.bits < 0.02
    assert row.p > 0.05


def test_a_planted_confusion_is_the_commonest_and_a_viseme(draw):
    found = confusions(mistaking(draw({"c": 0.95}, items=60), "zero", "seven"))
    top = found.commonest().iloc[0]
    assert (top.a, top.b) == ("zero", "seven")
    matrix = found.matrix("human")
    assert list(visemes(found, ["human"]).words) == ["zero seven"]
    pair = matrix.loc[["zero", "seven"]]
    pair = pair.div(pair.sum(axis=1), axis=0).loc[:, pair.any()]
    assert viseme_tree(matrix)[1][0, 2] == pytest.approx(
        chi2_contingency(pair, correction=False).statistic / 2
    )


@pytest.mark.parametrize("same", [True, False])
def test_the_permutation_test(draw, same):
    def test(trials):
        return matrix_tests(confusions(trials), PLANNED, "human", 0).iloc[0]

    def without_effect(seed):
        if same:
            return draw({"a": 0.6, "b": 0.6}, same=True, seed=seed)
        trials = draw({"a": 0.6}, items=24, seed=seed)
        dealt = np.random.default_rng(seed).permutation(["a", "b"] * 12)
        return trials.assign(condition=dealt[trials.item.astype(int)])

    null = [test(without_effect(seed)).p for seed in range(20)]
    assert np.mean(np.array(null) < 0.05) <= 0.1
    trials = draw({"a": 0.6, "b": 0.6}, same=same, subjects=10, items=30)
    planted = trials.target.str.replace("zero", "seven").str.replace("eight", "nine")
    trials["response"] = planted.where(
        (trials.condition == "a") & (planted != trials.target), trials.response
    )
    found, row = confusions(trials), test(trials)
    assert row.p < 0.05
    tables = np.stack([found.matrix("human", name) for name in "ab"], axis=1)
    chi_square = sum(
        chi2_contingency(t[:, t.any(axis=0)], correction=False).statistic for t in tables
    )
    assert row.chi_square == pytest.approx(chi_square)


def test_rare_words_that_are_balanced_over_conditions_make_no_difference():
    letters = list("abcdefghijklmnopqrst")

    def p(seed):
        responses = np.random.default_rng(seed).choice(letters, 40)
        trials = pd.DataFrame({"item": range(40), "target": letters * 2, "response": responses})
        trials = trials.assign(subject="01", condition=np.repeat(["a", "b"], 20))
        return matrix_tests(confusions(trials), PLANNED, "human", 0).p.item()

    assert min(map(p, range(5))) > 0.05


def test_j_is_three_for_independent_words_and_one_for_all_or_nothing(draw):
    independent = draw({"independent": 0.7}, items=300)
    together = independent.assign(
        condition="together", response=independent.target.where(independent.index % 3 > 0, "")
    )
    scores = Scores.of(score_trials(pd.concat([independent, together])))
    table = j_factors(scores, Blocks(scores.trials))
    assert list(table.j) == pytest.approx([3, 1, 2], rel=0.06)


def test_matrices_with_one_clip_of_each_word_cannot_be_shown_to_differ():
    cells = pd.MultiIndex.from_product([range(8), ["a", "b"], DIGITS])
    trials = cells.to_frame(index=False, name=["subject", "condition", "item"])
    answers = trials["item"].where(trials["condition"] == "a", "one")
    found = confusions(trials.assign(target=trials["item"], response=answers))
    assert matrix_tests(found, PLANNED, "human", 0)["least_p"].item() == 1
