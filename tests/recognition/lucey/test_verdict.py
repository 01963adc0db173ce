import numpy as np
import pandas as pd
import pytest
from scipy import stats

from eigenlips.recognition.lucey import paper
from eigenlips.recognition.lucey.comparisons import mcnemar_table
from eigenlips.recognition.lucey.verdict import planned_comparisons, short_answer, verdict


def compared(n_wrong, tokens_in_item=1):
    """Test Table 1's rows on 200 tokens, of which some rows get the first few wrong."""
    tokens = pd.DataFrame({"token": range(200), "target": True}).eval(
        f"item = token // {tokens_in_item}"
    )
    answers = [
        tokens.assign(features=row.name, response=tokens["token"] >= n_wrong.get(row.name, 0))
        for row in paper.TABLE1
    ]
    return mcnemar_table(pd.concat(answers), "item")


def planned(*by_protocol):
    names = ["leave-one-out", "5-fold"]
    tables = [compared(n).assign(protocol=name) for n, name in zip(by_protocol, names, strict=True)]
    return planned_comparisons(pd.concat(tables, ignore_index=True))


BETTER, WORSE = {paper.TRACKED.name: 12}, {paper.ESTIMATED.name: 12}


@pytest.mark.parametrize(
    ("by_protocol", "answer", "said"),
    [
        (({"contour": 60}, {"contour": 60}), "No gain was found.", "not measurably better"),
        (({paper.TRACKED.name: 6}, {}), "No gain was found.", "not measurably"),  # p = 2 × 0.03
        ((BETTER, BETTER), "Yes.", "better than eigenlips with the tracked contour under every"),
        (({}, BETTER), "In part.", "under 5-fold, with no measurable difference otherwise."),
        ((WORSE, {}), "No.", "worse than eigenlips with the tracked contour under leave-one-out,"),
        ((WORSE, BETTER), "In part.", "under leave-one-out, and better than"),
    ],
)
def test_the_answer_is_that_of_the_papers_own_comparison(by_protocol, answer, said):
    tests = planned(*by_protocol)
    assert short_answer(tests) == answer
    assert said in verdict(tests, paper.TRACKED.name)


def test_a_gain_is_positive_and_has_bonett_and_prices_interval():
    own = planned(BETTER, {}).iloc[0]
    assert own[["only_estimated", "difference", "paper_difference"]].tolist() == [12, 0.06, 0.013]
    more, fewer = 13 / 202, 1 / 202
    error = np.sqrt((more + fewer - (more - fewer) ** 2) / 202)
    expected = stats.norm.interval(0.95, more - fewer, error)
    assert own[["ci_low", "ci_high"]].tolist() == pytest.approx(expected)


def test_the_interval_widens_where_an_utterances_tokens_go_wrong_together():
    apart, together = (compared({paper.AREA.name: 12}, n).iloc[0] for n in (1, 4))
    assert together["ci_low"] < apart["ci_low"] < apart["ci_high"] < 0 < together["ci_high"]
    assert apart["p"] < 0.05 < together["p"]
