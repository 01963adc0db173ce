"""Tables as labs really keep them. Their values were worked out when they were invented."""

from pathlib import Path

import pandas as pd
import pytest

from eigenlips.analysis import contrast, pilot_components, read_trials, score_trials
from eigenlips.errors import InputError
from eigenlips.storage.tables import write_table

CASES = Path(__file__).parent / "cases"

# The files, the option that they must ask for, and the right result.
RIGHT = [
    ("repeats-ceiling.csv", "", {"trials": 384, "a": 1.0, "b": 0.990}),
    ("few-repeats.csv", "", {"trials": 530, "unfinished": 0}),
    ("two-sheets.xlsx", "", {"trials": 144, "a": 0.782, "b": 0.528}),
    ("syllable-na.csv", "", {"trials": 144, "clear": 0.764, "blurred": 0.333}),
    ("german-null.csv", "", {"trials": 144, "a": 0.833, "b": 0.5}),
    ("full-stop.csv", "", {"a": 0.815, "b": 0.759}),
    ("typed-punct.csv", "", {"A": 1.0, "B": 1.0}),
    ("practice-flag.csv", "", {"trials": 144, "original": 0.759}),
    ("excluded-WAHR.csv", "", {"trials": 120}),
    ("excluded-fell-asleep.csv", '--true "excluded=fell asleep"', {"trials": 120}),
    ("psychopy-numpad-single.csv", "", {"A": 1.0}),
    ("builder-letters.csv", "", {"a": 0.750, "b": 0.583}),
    ("keywords.csv", "", {"words": 720, "original": 1.0, "pca5-test": 1.0}),
    ("case-conditions.csv", "--distinct condition", {"AV": 0.935, "Av": 0.778, "aV": 0.319}),
    ("sampa.csv", "--distinct target", {"x": 0.0, "y": 0.0}),
    ("digit-span.csv", "", {"len3": 0.640, "len4": 0.591, "len5": 0.596}),
    ("omit-first.csv", "--scoring position", {"a": 0.921, "b": 0.486}),
    ("zeros-intact.csv zeros-lost.csv", "--numerals padded", {"a": 0.686, "b": 0.722}),
    ("teens.csv", "--numerals whole", {"a": 0.573, "b": 0.135}),
    ("codes16.csv", "--numerals whole", {"a": 0.250, "b": 0.042}),
    ("ids-a.csv ids-b.csv", "--same subject", {"subjects": 6}),
    ("ids-a.csv ids-b.csv", "--distinct subject", {"subjects": 12}),
    ("groups-renumbered.csv", "--groups between", {"subjects": 16}),
    ("groups-renumbered.csv", "--groups within", {"subjects": 8}),
    ("jspsych-two-rows.csv", "", {"trials": 48, "A": 1.0, "B": 1.0}),
    ("gorilla.csv", "--where zone_type=response_text_entry", {"trials": 32, "A": 1.0}),
    ("jspsych-button-index.csv", "--buttons 0=moon,1=boat,2=fish,3=leaf", {"A": 1.0}),
    ("sentence-first-word-missed.csv", "--scoring keywords", {"A": 0.833}),
    ("sentence-first-word-missed.csv", "--scoring whole", {"A": 0.0, "words": 32}),
    ("nosubject-1.csv nosubject-2.csv", "--subject-from-name", {"subjects": 2, "trials": 48}),
]


def summary(found):
    sums = found.scores.words.groupby("condition")[["right", "words"]].sum()
    return (sums["right"] / sums["words"]).round(3).to_dict() | {
        "trials": len(found.table),
        "words": found.table["words"].sum(),
        "subjects": found.scores.trials["subject_code"].nunique(),
        "unfinished": (~found.subjects["finished"]).sum(),
    }


@pytest.mark.parametrize(("files", "option", "right"), RIGHT)
def test_each_table_gives_its_right_result(prepared, answered, tmp_path, files, option, right):
    paths = [CASES / name for name in files.split()]
    found = summary(scored := answered(paths, option) if option else prepared(paths))
    assert {name: found[name] for name in right} == right

    write_table(tmp_path / "trials.csv", scored.table)
    assert summary(prepared(tmp_path / "trials.csv")) == found


def test_a_vocabulary_settles_numerals(prepared, tmp_path):
    (tmp_path / "words.txt").write_text("13\n14\n15\n16\n30\n40\n50\n60\n")
    for vocabulary in ("13,14,15,16,30,40,50,60", f"'{tmp_path / 'words.txt'}'"):
        found = prepared(CASES / "teens.csv", f"--vocabulary {vocabulary}")
        assert summary(found)["a"] == 0.573
    write_table(tmp_path / "trials.csv", found.table)
    assert summary(prepared(tmp_path / "trials.csv"))["a"] == 0.573


@pytest.mark.parametrize("name", ["dates.csv", "dates.xlsx"])
def test_dates_are_refused_with_the_cause(prepared, name):
    with pytest.raises(InputError, match=rf"{name}, .* 2 .*spreadsheet turns"):
        prepared(CASES / name)


def test_python_leaves_out_the_same_trials_as_the_command():
    trials = read_trials(CASES / "excluded-api.csv")
    assert contrast(trials, "a", "b").difference == pytest.approx(0.229, abs=5e-4)
    included = trials[trials["excluded"] == "false"]
    assert len(score_trials(trials)) == len(included)
    assert repr(pilot_components(trials)) == repr(pilot_components(included))


def test_conditions_that_differ_in_case_can_be_contrasted():
    trials = read_trials(CASES / "case-conditions.csv", distinct="condition")
    assert contrast(trials, "AV", "aV").difference == pytest.approx(0.935 - 0.319, abs=1e-3)


def test_other_columns_pass_through_and_numbers_stay_numbers(prepared, tmp_path):
    write_table(tmp_path / "trials.csv", prepared(CASES / "modality-by-snr.csv").table)
    given, written = map(pd.read_csv, (CASES / "modality-by-snr.csv", tmp_path / "trials.csv"))
    further = ["modality", "snr", "age", "confidence", "rt"]
    pd.testing.assert_frame_equal(written[further], given[further])


def test_the_command_shows_the_line_and_takes_the_option(cli, tmp_path):
    arguments = ["analyze", CASES / "teens.csv", "-o", tmp_path]
    said = cli(*arguments, status=2)
    assert "teens.csv, line 2 (subject '1', condition 'a', item 'a0', target '14'" in said
    cli(*arguments, "--numerals", "whole", "--where", "condition=a")
    accuracy = pd.read_csv(tmp_path / "accuracy.csv")["accuracy"]
    assert accuracy.round(3).tolist() == [0.573]
    assert "96 are taken, by --where condition=a" in (tmp_path / "report.html").read_text("utf-8")
