import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eigenlips.analysis import read_trials, score_trials
from eigenlips.analysis.trials.answers import split_words
from eigenlips.errors import InputError
from eigenlips.vocabulary import DIGITS, Vocabulary


def table(targets, responses, **columns):
    facts = {"subject": "01", "condition": "c", "item": list(range(len(targets)))}
    return pd.DataFrame(facts | {"target": targets, "response": responses} | columns)


def numerals(column):
    return column.map(lambda words: "".join(str(DIGITS.index(word)) for word in words.split()))


@pytest.mark.parametrize(
    "answer",
    [
        *(
            "317",
            "3 1 7",
            " Three  ONE seven ",
            "3,1,7",
            "3-1-7",
            "３１７",
            "three 17",
            "'317",
            317,
            317.0,
        ),
        *(
            "['3', 'num_1', '5', 'backspace', '7', 'return']",
            '{"Q0":"317"}',
            "3.17E+02",
            "317.00",
            "317\n",
        ),
    ],
)
def test_spellings_of_one_answer(answer):
    scored = score_trials(table(["three one seven"], [answer]))
    assert (scored.response[0], scored.words_right[0]) == ("three one seven", 3)


@pytest.mark.parametrize(
    ("response", "right"),
    [
        ("", 0),
        (None, 0),
        ("n/a", 0),
        ("3 1", 2),
        ("1 7", 0),
        ("3?7", 2),
        ("3 1 7 7", 3),
        ("7 1 3", 1),
    ],
)
def test_words_are_scored_by_position(response, right):
    assert score_trials(table(["3 1 7"], [response])).words_right[0] == right


def test_other_vocabularies():
    french = Vocabulary(words=("un", "deux", "none", "10"), aliases={"1": "un"})
    assert split_words("1 Deux 10 aujourd'hui", french) == ("un", "deux", "10", "aujourd'hui")
    assert split_words("none", french) == ("none",)


words = st.lists(st.sampled_from(DIGITS), max_size=4)


@given(st.lists(st.tuples(words.filter(len), words), min_size=1, max_size=8))
def test_scoring_counts_matching_positions(pairs):
    scored = score_trials(table(*([" ".join(pair[k]) for pair in pairs] for k in (0, 1))))
    assert list(scored.words_right) == [sum(map(str.__eq__, *pair)) for pair in pairs]
    assert list(scored.words) == [len(target) for target, _ in pairs]


@given(st.text())
def test_scoring_a_scored_table_changes_nothing(response):
    once = score_trials(table(["3 1 7"], [response]))
    assert list(score_trials(once).words_right) == list(once.words_right)


def test_dropped_zeros_are_put_back_and_said(draw, caplog):
    clean = draw({"a": 0.7}, items=40)
    compact = clean.assign(target=numerals(clean.target), response=numerals(clean.response))
    assert score_trials(compact).equals(score_trials(clean))
    assert not caplog.text
    as_numbers = pd.read_csv(io.StringIO(compact.to_csv(index=False)))
    assert as_numbers.target.min() < 100
    assert list(score_trials(as_numbers).response) == list(clean.response)
    assert list(score_trials(as_numbers).target) == list(clean.target)
    assert "dropped the leading zeros" in caplog.text


@pytest.mark.parametrize("responses", [["31", "007"], ["31", "507"]])
def test_an_answer_that_stops_short_gains_no_zeros(responses, caplog):
    assert score_trials(table(["3 1 7", "0 0 7"], responses)).response[0] == "three one"
    assert "fewer digits" in caplog.text


def test_targets_of_several_lengths_gain_no_zeros():
    targets = ["12", "345", "456", "6789"]
    assert list(score_trials(table(targets, targets)).words) == [2, 3, 3, 4]


def test_duplicated_rows_count_once(draw, caplog):
    clean = draw({"a": 0.7})
    assert score_trials(pd.concat([clean, clean])).equals(score_trials(clean))
    assert "Duplicated rows (96)" in caplog.text


def test_a_design_that_repeats_its_items_keeps_equal_answers(draw):
    twice = pd.concat([draw({"a": 0.8}, seed=seed) for seed in (1, 2)])
    assert twice.duplicated().any()
    assert len(score_trials(twice)) == len(twice)


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ("robot,07", "line 3 has the observer 'robot'"),
        ("human,", "line 3 has no subject"),
        ("machine,human", "machine named"),
    ],
)
def test_a_bad_row_is_named(tmp_path, cli, column, message):
    path = tmp_path / "t.csv"
    path.write_text(
        f"observer,subject,condition,item,target,response\nhuman,1,c,1,1,1\n{column},c,2,1,1"
    )
    output = cli("analyze", path, "-o", tmp_path / "out", status=2)
    assert message in output
    assert str(path) in output


def test_tables_from_excel_equal_the_clean_one(draw, tmp_path):
    clean = draw({"original": 0.7, "pca5-test": 0.4})
    clean.to_csv(tmp_path / "clean.csv", index=False)
    loud = clean.apply(lambda column: column.str.upper()).rename(columns=str.title)
    lines = loud.to_csv(index=False, sep=";").splitlines()
    text = "\r\n".join(["Lip reading;;", "", *lines[:5], ";;;;;", *lines[5:]])
    (tmp_path / "excel.csv").write_text(text, encoding="utf-8-sig", newline="")
    loud.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    expected = score_trials(read_trials(tmp_path / "clean.csv"))
    assert "007" in set(expected.item)
    for name in ("excel.csv", "book.xlsx"):
        assert score_trials(read_trials(tmp_path / name)).equals(expected)


def test_builder_files_with_mapped_columns(tmp_path):
    header = "movie,Corr Ans,condition,key_resp.keys,response,participant,\n"
    for who, keys in (("001", "\"['0', '0', '7', 'return']\""), ("002", "None")):
        (tmp_path / f"{who}.csv").write_text(
            f"{header},,,,space,{who},\na.mp4,007,c,{keys},,{who},\n"
        )
    columns = {
        "subject": "participant",
        "item": "movie",
        "target": "corr ans",
        "response": "key_resp.keys",
    }
    paths = sorted(tmp_path.iterdir())
    scored = score_trials(read_trials(*paths, columns=columns))
    assert dict(zip(scored.subject, scored.words_right, strict=True)) == {"001": 3, "002": 0}
    with pytest.raises(InputError, match="--column subject=participant"):
        read_trials(*paths)
