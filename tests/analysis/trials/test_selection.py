import numpy as np
import pandas as pd
import pytest

from eigenlips.analysis import AnalysisSettings, score_trials
from eigenlips.analysis.trials.caveats import gaps
from eigenlips.errors import InputError

WORDS = ["moon", "boat", "fish", "leaf"]


@pytest.fixture
def four(table):
    return table(WORDS, WORDS)


def test_no_row_is_dropped_because_it_equals_another(draw, prepared):
    clean = draw({"a": 0.7})
    found = prepared(pd.concat([clean, clean]))
    assert len(found.table) == 2 * len(clean)
    assert "Duplicated rows (96)" in " ".join(found.notes)


@pytest.mark.parametrize(
    "column", ["excluded", "practice", "exclusion", "exclude_trial", "isPractice"]
)
@pytest.mark.parametrize(
    ("yes", "no"), [(True, False), (1.0, None), ("VRAI", "FAUX"), ("x", ""), ("Yes", "NA")]
)
def test_flags_as_programs_and_people_write_them(four, prepared, column, yes, no):
    assert list(prepared(four.assign(**{column: [yes, no, no, yes]})).table.item) == ["1", "2"]


def test_every_column_of_a_flag_counts_in_a_bare_data_frame(four):
    trials = four.assign(excluded=[1, 0, 0, 0], Exclude=[0, 1, 0, 0], include=[1, 1, 0, 1])
    assert list(score_trials(trials).item) == ["3"]


def test_a_column_gives_the_groups(four):
    trials = four.assign(subject=list("aabb"), hearing=["deaf", "deaf", "normal", "normal"])
    scored = score_trials(trials, settings=AnalysisSettings(group_by="Hearing"))
    assert list(scored.group) == list(trials.hearing)


def test_machines_alone_need_no_column_of_groups(four):
    trials = four.assign(observer="machine")
    assert len(score_trials(trials, settings=AnalysisSettings(group_by="hearing"))) == 4


def test_a_flag_that_is_text_asks(four, answered):
    trials = four.assign(excluded=["asleep", "ok", "late", ""])
    found = answered(trials, '--true "excluded=*"', "--false excluded=ok")
    assert list(found.table.item) == ["1", "3"]


def test_what_is_excluded_raises_no_question(table):
    trials = table(["317", "317"], ["317", "17"], excluded=[False, True])
    assert list(score_trials(trials).words_right) == [3]


def test_timing_faults_are_left_out_if_the_settings_say_so(four, prepared):
    trials = four.assign(timing_fault=[1, 0, None, None], subject=list("aabb"))
    assert len(score_trials(trials, settings=AnalysisSettings(drop_timing_faults=True))) == 3
    faults = prepared(trials).subjects["timing_faults"]
    assert faults[0] == 1 and faults.isna()[1]


@pytest.mark.parametrize(
    "columns",
    [
        {"phase": ["Practice", "test", "test", "test"]},
        {"condition": ["practice_AV", "c", "c", "c"]},
        {"block": ["Warm-up", "1", "1", "1"]},
        {"block": ["training", "1", "1", "1"]},
        {"is_warmup": [1, 0, 0, 0]},
        {"item": ["prac1", "a", "b", "c"]},
        {"practice_loop.thisN": [0, None, None, None]},
    ],
)
def test_rows_that_look_like_practice_ask(four, answered, columns):
    assert len(answered(four.assign(**columns), "--practice drop").table) == 3
    assert len(answered(four.assign(**columns), "--practice keep").table) == 4


def test_practice_as_a_condition_and_as_a_word(four, table, prepared):
    assert len(prepared(four.assign(condition=["practice", "c", "c", "c"])).table) == 3
    assert len(prepared(four.assign(item="practice1", stim_file="a.mkv")).table) == 4
    assert len(prepared(four.assign(group="training", training_years=1)).table) == 4
    assert len(prepared(table(["practice"], ["practice"], item="practice")).table) == 1


def test_a_row_for_the_clip_and_a_row_for_the_answer(four, answered):
    def both(clip, **columns):
        kinds = {name: np.repeat(values, 4) for name, values in columns.items()}
        return pd.concat([four.assign(response=clip), four]).assign(**kinds)

    cases = {
        "--where part=answer": both("", part=["clip", "answer"]),
        '--where "response!=VIDEO ENDED"': both("VIDEO ENDED"),
        "--where trial_type=survey-text": both("0", trial_type=["video-button", "survey-text"]),
    }
    for option, trials in cases.items():
        assert answered(trials, option).table.words_right.tolist() == [1] * 4
    assert answered(both(""), "--repeats keep").table.words_right.mean() == 0.5


def test_a_rating_in_a_row_of_its_own_is_not_taken_for_digits(table, answered):
    answers = table(["317", "905"], ["317", "905"], task="answer")
    trials = pd.concat([answers, answers.assign(response=["3", "5"], task="rating")])
    assert answered(trials, "--where task=answer").table.words_right.tolist() == [3, 3]


def test_repeats_on_two_screens_need_no_option(four, prepared):
    assert len(prepared(pd.concat([four.assign(screen=side) for side in "LR"])).table) == 8


def test_repeats_with_some_time_outs_need_no_option(four, prepared):
    trials = pd.concat([four] * 5 + [four.assign(response="")])
    assert prepared(trials).table.words_right.mean() == 5 / 6


def test_answers_in_rows_of_their_own_are_not_scored_as_nothing(four):
    with pytest.raises(InputError, match="has a response and no target"):
        score_trials(pd.concat([four.assign(response="null"), four[["subject", "response"]]]))


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("subject", ["S01", "s1"]),
        ("subject", ["sub-01", "01"]),
        ("condition", ["Clear", "clear"]),
        ("condition", ["2.50", "2,5"]),
    ],
)
def test_names_that_differ_only_in_their_writing_ask(four, answered, column, names):
    trials = four.assign(**{column: names * 2})
    assert answered(trials, f"--same {column}").table[column].nunique() == 1
    assert answered(trials, f"--distinct {column}").table[column].nunique() == 2


def test_names_that_have_one_reading_do_not_ask(four, prepared):
    trials = four.assign(
        subject=["01", "01", "1", "1"],
        observer=["human", "Human", "simulated", "simulated"],
        condition=["gain0.5", "gain0.05", "Original", "original"],
        item=["007", "7", "007", "7"],
        target=["moon", "moon", "fish", "leaf"],
    )
    found = prepared(trials)
    assert found.table["condition"].nunique() == 3
    assert found.scores.trials["item_code"].nunique() == 3


def test_observers_with_no_item_in_common_are_said_not_to_be_compared(four, prepared):
    machine = four.assign(observer="machine", subject="m", item=WORDS)
    scores = prepared([four, machine]).scores
    assert "so they are not compared" in " ".join(gaps(scores, []))


@pytest.mark.parametrize("saved_with", ["clip", "answer", "both"])
def test_a_jspsych_clip_is_joined_to_the_answer_after_it(four, prepared, saved_with):
    clips = four.assign(trial_type="video-keyboard-response", response="null")
    blanks = four[["subject"]].assign(trial_type="html-keyboard-response", response="null")
    answers = four.assign(trial_type="survey-text", response=['{"Q0":""}', *WORDS[1:]])
    bare = ["subject", "trial_type", "response"]
    rows = [
        clips[bare] if saved_with == "answer" else clips,
        blanks,
        answers[bare] if saved_with == "clip" else answers,
    ]
    found = prepared(pd.concat(rows).sort_index(kind="stable")).table
    assert list(found.item) == list("0123") and list(found.words_right) == [0, 1, 1, 1]


@pytest.mark.parametrize(
    "column",
    ["Excluded?", "to_exclude", "Exclude (1=yes)", "ausgeschlossen", "is.practice", "prac"],
)
def test_flags_are_known_however_their_names_are_written(four, prepared, column):
    assert prepared(four.assign(**{column: [1, 0, 0, 0]})).table["target"].tolist() == WORDS[1:]


@pytest.mark.parametrize(
    ("column", "bad", "good"),
    [
        ("exclusion_reason", "asleep", ""),
        ("rejected", "1", "0"),
        ("keep", "no", "yes"),
        ("status", "excluded", "ok"),
    ],
)
def test_a_hint_of_exclusion_is_asked_about(four, answered, prepared, column, bad, good):
    trials = four.assign(**{column: [bad, good, good, good]})
    assert answered(trials, f"--where {column}={good}").table["target"].tolist() == WORDS[1:]
    kept = answered(trials, "--column excluded=none").table
    assert len(kept) == len(prepared(kept).table) == 4
    assert len(prepared(trials.assign(excluded=[0, 1, 1, 0])).table) == 2


@pytest.mark.parametrize("name", ["PracProc", "lips_practice", "Übungsblock", "entraînement"])
def test_other_names_for_practice_are_asked_about(four, answered, prepared, name):
    trials = four.assign(running=[name, "main", "main", "main"])
    assert answered(trials, "--practice drop").table["target"].tolist() == WORDS[1:]
    assert len(prepared(four.assign(experiment=name)).table) == 4


def test_two_rows_a_trial_are_noticed_with_right_or_wrong_alone(four, answered):
    trials = four.drop(columns=["target", "response"])
    clips, answers = trials.assign(part="video", correct=0), trials.assign(part="keys", correct=1)
    found = answered(pd.concat([clips, answers]), "--where part=keys")
    assert found.table["words_right"].tolist() == [1] * 4


def test_a_rating_that_looks_like_an_answer_is_noticed_by_its_screen(table, answered):
    answers, ratings = table([*"1234"], [*"1234"], screen=1), table([*"1234"], [*"3231"], screen=2)
    found = answered(pd.concat([answers, ratings]).sort_index(kind="stable"), "--where screen=1")
    assert found.table["words_right"].tolist() == [1] * 4


def test_a_cross_among_ticks_is_asked_about(four, answered):
    trials = four.drop(columns=["target", "response"]).assign(correct=["✓", "x", "✓", "✓"])
    assert answered(trials, "--false correct=x").table["words_right"].tolist() == [1, 0, 1, 1]


@pytest.mark.parametrize("column", ["Gruppe", "age_group", "site"])
def test_ids_may_start_anew_in_groups_of_other_names(four, answered, column):
    trials = pd.concat([four.assign(**{column: group}) for group in "ab"])
    assert answered(trials, "--groups between").subjects["subject"].tolist() == ["a-01", "b-01"]


@pytest.mark.parametrize("other", ["non-practice", "no_practice", "post_practice"])
def test_what_is_named_as_not_practice_is_kept(four, answered, other):
    trials = four.assign(phase=["practice", other, other, other])
    assert answered(trials, "--practice drop").table["target"].tolist() == WORDS[1:]


def test_a_practice_trial_is_one_whatever_its_word_begins_with(table, answered):
    words = ["demon", "practical", "moon"]
    trials = table(words, words, phase=["practice", "practice", "main"])
    assert answered(trials, "--practice drop").table["target"].tolist() == ["moon"]


def test_a_flag_that_may_say_who_has_practice_is_asked_about(four, answered, prepared):
    trials = pd.concat([four.assign(übung="ja"), four.assign(übung="nein", subject="02")])
    assert len(answered(trials, "--practice keep").table) == 8
    trials = pd.concat([four.assign(practice=1, subject=""), four.assign(practice=0)])
    assert len(prepared(trials).table) == 4


def test_a_flag_whose_name_gives_other_codes_is_not_taken_as_ours(four, prepared):
    trials = four.assign(**{"Excluded (yes=0)": [0, 1, 1, 1]})
    with pytest.raises(InputError, match="may be meant to be left out"):
        prepared(trials)


def test_words_and_conditions_in_columns_of_other_names_are_no_hints(table, prepared):
    words = ["example", "rejected", "catch", "moon"]
    marked = pd.DataFrame({"subject": "01", "word": words, "valid": [1, 0, 1, 0], "correct": 1})
    assert len(prepared(marked, "--column item=word --column condition=valid").table) == 4
    typed = table(["included", "cat", "moon"], "", typed=["excluded", "catch", "moon"])
    assert len(prepared(typed, "--column response=typed").table) == 3


def test_errors_among_a_clips_repeats_are_no_further_screens(four, prepared):
    trials = pd.concat([four.drop(columns=["target", "response"])] * 5)
    marks = ["FALSE"] * 6 + ["TRUE"] * 10 + ["FALSE", "TRUE"] * 2
    found = prepared(trials.assign(acc=marks), "--column correct=acc").table
    assert (len(found), found["words_right"].sum()) == (20, 12)


@pytest.mark.parametrize(
    ("column", "catch", "other"),
    [("is_catch", "1", "0"), ("kind", "catch", "test"), ("kind", "Attention check", "test")],
)
def test_catch_trials_are_not_pooled_unasked(four, answered, prepared, column, catch, other):
    trials = four.assign(**{column: [catch, other, other, other]}, excluded=0)
    assert answered(trials, f"--where {column}={other}").table["target"].tolist() == WORDS[1:]
    apart = answered(trials, f"--factor {column}").table
    assert sorted(apart["condition"].value_counts()) == [1, 3]
    assert len(prepared(apart).table) == 4
    assert len(prepared(trials.assign(condition=["check", "c", "c", "c"])).table) == 4
