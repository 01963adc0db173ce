import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eigenlips.analysis import read_trials, score_trials
from eigenlips.errors import InputError
from eigenlips.vocabulary import DIGITS, Vocabulary


def numerals(column):
    return column.map(lambda words: "".join(str(DIGITS.index(word)) for word in words.split()))


def right(found):
    return found.table["words_right"].tolist()


@pytest.mark.parametrize(
    "answer",
    [
        *(
            "317",
            "3 1 7",
            " Three  ONE seven ",
            "3,1,7",
            "3-1-7",
            "3 - 1 - 7",
            "３１７",
            "three 17",
        ),
        *("'317", 317, 317.0, "3.17E+02", "317.00", "317\n", "317.", "three-one-seven"),
        *("['3', 'num_1', '5', 'backspace', '7', 'return']", "[3, 1, 7]", "[three, one, seven]"),
        *("['num_pagedown', 'num_end', 'num_home']", '{"Q0":"317"}', '{"a":"3","b":"1","c":"7"}'),
    ],
)
def test_spellings_of_one_answer(table, answer):
    scored = score_trials(table(["three one seven"], [answer]))
    assert (scored.response[0], scored.words_right[0]) == ("three one seven", 3)


@pytest.mark.parametrize(
    ("target", "answer", "words"),
    [
        ("Where is Ann's hat?", "where is ann’s hat", 4),
        ("¿Dónde está?", "«dónde está»", 2),
        ("bin blue", "['b', 'i', 'n', 'space', 'lshift', 'b', 'l', 'u', 'e', 'return']", 2),
        ("bin blue", '["bin", "blue"]', 2),
        ("b d g", "['b', 'd', 'g']", 3),
        ("b d g", "BDG", 3),
        ("red f two", "Red,F2", 3),
        ("ma1 ma3", "ma1 ma3", 2),
        ("x-ray", "X-ray!", 1),
        ("thirteen toys", "13 toys", 2),
        ("left", "['left']", 1),
        ("3", "KP_3", 1),
        ("bin blue", "*bin blue*\u200b", 2),
        ("ba", "['lctrl', 'b', 'a']", 1),
        ("317,0", "317,0", 3),
    ],
)
def test_a_right_answer_is_right_however_it_was_typed(table, target, answer, words):
    scored = score_trials(table([target], [answer]))
    assert (scored.words_right[0], scored.words[0]) == (words, words)


@pytest.mark.parametrize(
    ("response", "words"),
    [
        *(("", 0), (None, 0), ("n/a", 0), ("None", 0), ("null", 0), ("[]", 0), ('{"Q0":""}', 0)),
        *(("31", 2), ("3?7", 2), ("?17", 2), ("3*7", 2), ("17?", 0), ("3177", 3), ("7 1 3", 1)),
    ],
)
def test_words_are_scored_by_position(table, response, words):
    assert score_trials(table(["317"], [response])).words_right[0] == words


words = st.lists(st.sampled_from(DIGITS), max_size=4)


@settings(max_examples=25)
@given(pairs=st.lists(st.tuples(words.filter(len), words), min_size=1, max_size=8))
def test_each_scoring_counts_as_it_says(table, prepared, pairs):
    trials = table(*([" ".join(pair[k]) for pair in pairs] for k in (0, 1)))
    expected = {
        "position": [sum(map(str.__eq__, said, heard)) for said, heard in pairs],
        "keywords": [sum(min(a.count(w), b.count(w)) for w in set(a)) for a, b in pairs],
        "whole": [int(said == heard) for said, heard in pairs],
    }
    for scoring, counts in expected.items():
        found = prepared(trials, f"--scoring {scoring}")
        assert right(found) == counts
        assert found.scores.words["right"].sum() == sum(counts)
        assert len(found.scores.words) == found.table["words"].sum()


@given(response=st.text())
def test_scoring_a_scored_table_changes_nothing(table, response):
    trials = read_trials(table(["3 1 7"], [response]), scoring="position", buttons="none")
    once = score_trials(trials)
    assert list(score_trials(once).words_right) == list(once.words_right)


def test_keywords_are_found_in_a_whole_sentence(table, answered):
    trials = table(["white t four", "red a two"], ["bin white at v4 now", "set red by A2 soon."])
    assert right(answered(trials, "--scoring keywords")) == [2, 3]


def test_a_dash_for_a_missed_digit_asks(table, answered):
    assert right(answered(table(["317", "905"], ["-17", "905"]), "--scoring keywords")) == [2, 3]


def test_an_added_word_asks_too(table, answered):
    assert right(answered(table(["moon"], ["the moon"]), "--scoring position")) == [0]


def test_a_word_of_the_targets_is_never_an_empty_cell(table, prepared):
    assert right(prepared(table(["NA", "MA", "NA"], ["na", "MA", "n/a"]))) == [1, 1, 0]
    assert right(prepared(table(["none", "some"], ["none", "some"]))) == [1, 1]
    assert right(prepared(table(["Null", "Eins"], ["null", "eins"]))) == [1, 1]
    assert right(prepared(table(["na", "ma"], ["NA", "ma"]))) == [0, 1]  # as R writes a gap
    assert right(prepared(table(["NA", "null", "3 1 7"], ["", "", "317"]))) == [3]


def test_a_vocabulary_gives_other_spellings(table, prepared):
    french = Vocabulary(words=("un", "deux", "none", "10"), aliases={"1": "un"})
    scored = score_trials(table(["un deux 10", "none"], ["1 Deux 10", "none"]), french)
    assert list(scored.words_right) == [3, 1]
    german = table(["null eins", "zwei null"], ["01", "21"])
    assert right(prepared(german, "--vocabulary null=0,eins=1,zwei=2")) == [2, 1]
    with pytest.raises(InputError, match="listed twice"):
        prepared(german, "--vocabulary eins,Eins")


@pytest.mark.parametrize(
    ("targets", "responses"),
    [
        (["Sa", "sa"], ["sa", "sa"]),
        (["ta Sa", "sa ta"], ["ta sa", "sa ta"]),
        (["aSa", "ata"], ["asa", "ata"]),
        (["a?", "a"], ["a", "a"]),
    ],
)
def test_words_that_differ_only_in_case_ask(table, answered, targets, responses):
    distinct = answered(table(targets, responses), "--distinct target").table
    assert (distinct.words - distinct.words_right).tolist() == [1, 0]
    same = answered(table(targets, responses), "--same target").table
    assert same.words.equals(same.words_right)


def test_dropped_zeros_are_put_back_only_when_the_user_says_so(draw, prepared, answered):
    clean = draw({"a": 0.7}, items=40)
    compact = clean.assign(target=numerals(clean.target), response=numerals(clean.response))
    assert score_trials(compact).equals(score_trials(clean))
    lost = pd.read_csv(io.StringIO(compact.to_csv(index=False)), dtype={"item": str})
    assert lost.target.min() < 100
    for trials in (lost, lost.assign(target=clean.target)):
        restored = answered(trials, "--numerals padded").table
        assert list(restored.response) == list(clean.response)
        assert list(restored.target) == list(clean.target)


def test_a_subject_who_kept_a_zero_gains_none(table, prepared):
    trials = table(["317", "007", "007"], ["31", "007", "7"], subject=["a", "a", "b"])
    assert right(prepared(trials, "--numerals padded --scoring position")) == [2, 3, 3]


def test_targets_of_several_lengths_ask(table, answered):
    targets = ["12", "345", "6789"]
    assert answered(table(targets, targets), "--numerals digits").table.words.tolist() == [2, 3, 4]
    assert answered(table(targets, targets), "--numerals whole").table.words.tolist() == [1, 1, 1]


@pytest.mark.parametrize("codes", [["101", "102", "115", "116"], ["100", "200", "500", "800"]])
def test_long_numbers_that_are_no_random_digits_ask(table, answered, codes):
    assert right(answered(table(codes, codes[::-1]), "--numerals whole")) == [0] * 4


def test_numbers_among_words_ask(table, answered):
    trials = table(["take 13 toys", "take 07 toys"], ["take thirteen toys", "take 7 toys"])
    assert right(answered(trials, "--numerals whole")) == [3, 3]
    assert right(answered(table(["red v4"], ["red v four"]), "--numerals digits")) == [3]


@pytest.mark.parametrize(
    "date", ["3/1/2007", "03.01.07", "3/1/07", "2003-01-07", "3-Jan-07", "01. Mrz", "03:01:07"]
)
def test_one_date_among_the_responses_is_refused(table, date):
    with pytest.raises(InputError, match=r"Row 1 .* has a date for its response"):
        score_trials(table(["3-1-7", "3-1-7"], ["3-1-7", date]))


def test_a_target_that_is_no_words_is_refused(table):
    with pytest.raises(InputError, match="punctuation in place of a word"):
        score_trials(table(["a ? a"], ["a ? a"]))
    with pytest.raises(InputError, match="more words than the limit"):
        score_trials(table(["a " * 51], ["a"]))


def test_keys_and_buttons_stand_for_words(table, prepared, answered):
    assert right(answered(table(["ba", "da"], ["f", "j"]), "--buttons f=ba,j=da")) == [1, 1]
    assert right(answered(table(["ba", "da"], ["pa", "ta"]), "--buttons none")) == [0, 0]
    places = table(["1", "2"], ["0", "1"], trial_type="html-button-response")
    assert right(answered(places, "--buttons 0=1,1=2")) == [1, 1]
    one_of_two = table(["ba", "da"] * 2, ["ba", "da", "1", "2"], subject=list("aabb"))
    assert right(answered(one_of_two, "--buttons 1=ba,2=da")) == [1] * 4
    with pytest.raises(InputError, match="a button that --buttons lacks"):
        prepared(one_of_two, "--buttons 0=ba,1=da")


@pytest.mark.parametrize(
    ("targets", "responses"),
    [
        (["I saw Bill", "Stop. The bill is the same"], ["i saw bill", "stop the bill is the same"]),
        (["bin blue at A two", "set red by a one"], ["bin blue at a two", "set red by A one"]),
        (["red|a|two", "blue|b|one"], ["red a two", "blue|b|one"]),
        (["317", "456"], ["٣١٧", "456"]),
    ],
)
def test_ordinary_answers_raise_no_question(table, targets, responses):
    scored = score_trials(table(targets, responses))
    assert scored.words_right.equals(scored.words) and scored.words.min() >= 3


def test_a_capital_that_only_some_syllables_have_asks(table, answered):
    assert right(answered(table(["Sa", "ta"], ["sa", "ta"]), "--distinct target")) == [0, 1]


def test_a_response_of_zeros_that_lost_them_asks(table, answered):
    assert right(answered(table(["0 0 0", "3 4 5"], [0, 345]), "--numerals padded")) == [3, 3]


@pytest.mark.parametrize("column", ["subject", "condition"])
def test_keys_in_a_part_of_the_table_ask(table, answered, column):
    trials = table(["ba", "da"] * 2, ["ba", "da", "f", "j"], **{column: list("aabb")})
    assert right(answered(trials, "--buttons f=ba,j=da")) == [1] * 4


def test_a_table_with_no_response_at_all_is_refused(table):
    with pytest.raises(InputError, match="--column response=YOURS"):
        score_trials(table(["moon", "boat"] * 6, [""] * 12))


@pytest.mark.parametrize(
    ("target", "response", "words"),
    [
        ("bin blue", "{SHIFT}bim{BACKSPACE}n{SPACE}blue{ENTER}", 2),
        ('="007"', "007{ENTER}", 3),
        ("3", "3#", 1),
        ("3", "Digit3", 1),
        ("<p>bin blue</p>", "bin blue\\n", 2),
        ("Elle dit : viens ?", "elle dit: viens", 3),
    ],
)
def test_what_programs_put_round_an_answer_does_not_count(table, target, response, words):
    scored = score_trials(table([target], [response]))
    assert scored[["words_right", "words"]].to_numpy().tolist() == [[words, words]]


@pytest.mark.parametrize("date", ["03-janv", "3-févr.", "03-ago", "3 Jan", "39085"])
def test_dates_of_other_countries_are_refused(table, date):
    with pytest.raises(InputError, match="has a date for its response"):
        score_trials(table(["3-1", "4-0"], [date, "4-0"]))


def test_buttons_that_count_from_zero_are_noticed_among_digits(table, answered):
    trials = table([*"1234"] * 5, [*"0123"] * 4 + [*"1120"])
    assert answered(trials, "--buttons 0=1,1=2,2=3,3=4").table["words_right"].sum() == 18


def test_digits_typed_for_the_words_of_another_language_are_asked_about(table, answered):
    trials = table(["null eins", "zwei eins"], ["null eins", "21"])
    assert answered(trials, "--vocabulary null=0,eins=1,zwei=2").table["words_right"].sum() == 4


@pytest.mark.parametrize(
    ("targets", "responses"),
    [
        (["ma1 ma3", "ba2 da4"], ["ma1 ma3", "pa2 ta4"]),
        (["red kite", "blue moon"], ['{"Q0":"red","Q1":"kite"}', '{"Q0":"plume","Q1":"boon"}']),
        (["four sets", "two hours"], ["4 set", "2 out"]),
    ],
)
def test_wrong_answers_with_digits_in_them_are_only_wrong(table, targets, responses):
    assert score_trials(table(targets, responses))["words_right"].sum() == 2


@pytest.mark.parametrize("point", ".,")
def test_a_decimal_is_one_number_or_its_digits(table, answered, prepared, point):
    targets = [text.replace(".", point) for text in ("1.5", "2.5", "2.0", "0.5")]
    trials = table(targets, ["1,50", "3.5", "2", "5"])
    whole = answered(trials, "--numerals whole").table
    for found in (whole, prepared(whole).table):
        assert found["words_right"].tolist() == [1, 0, 1, 0]
        assert found["words"].tolist() == [1] * 4
    assert answered(trials[:2], "--numerals digits").table["words_right"].tolist() == [2, 1]


def test_pairs_among_longer_lists_of_digits_are_no_decimals(table):
    scored = score_trials(table(["1,5", "1,5,2"], ["1,6", "1,5,2"]))
    assert scored["words_right"].tolist() == [1, 3]


def test_a_colon_marks_a_long_vowel_anywhere_if_a_target_ends_in_one(table):
    scored = score_trials(table(["bla: bli", "bla bli:"], ["bla bli", "bla bli:"]))
    assert scored["words_right"].tolist() == [1, 2]
