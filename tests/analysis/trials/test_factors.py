from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from eigenlips.errors import InputError
from eigenlips.storage.tables import write_table

CASES = Path(__file__).parent / "cases"
WORDS = ["moon", "boat", "fish", "leaf"]


@pytest.fixture
def four(table):
    return table(WORDS, WORDS)


@pytest.fixture
def factors(prepared, tmp_path):
    """factors(table, options): its factors, which must be the same when trials.csv is read back."""

    def read(sources, options=""):
        found = prepared(sources, options)
        write_table(tmp_path / "trials.csv", found.table)
        again = prepared(tmp_path / "trials.csv")
        pd.testing.assert_frame_equal(again.scores.factors, found.scores.factors)
        assert set(again.table) == set(found.table)
        assert list(found.scores.factors.index) == list(
            found.scores.trials.condition.cat.categories
        )
        return found.scores.factors.replace(np.nan, None).to_dict("index")

    return read


def test_the_senses_are_not_pooled_when_only_the_snr_is_named(factors):
    table = CASES / "modality-by-snr.csv"
    assert factors(table, "--factor snr") == factors(table, "--factor snr --factor modality")


def test_conditions_keep_their_names_if_the_factors_say_the_same(factors):
    found = factors(CASES / "modality-by-snr.csv", "--factor Modality --factor snr")
    assert found["A_-20dB"] == {"modality": "A", "snr": -20.0}
    assert list(found)[:2] == ["A_-20dB", "A_-16dB"]


def test_factors_need_no_condition(four, factors):
    trials = four.drop(columns="condition")
    trials = trials.assign(mode=["A", "A", "A", "V"], snr=["5 dB", "-10dB", "quiet", ""])
    assert factors(trials, "--factor mode --factor snr") == {
        "mode=A, snr=-10": {"mode": "A", "snr": -10},
        "mode=A, snr=5": {"mode": "A", "snr": 5},
        "mode=A, snr=inf": {"mode": "A", "snr": np.inf},
        "mode=V": {"mode": "V", "snr": None},
    }
    assert list(factors(trials, "--factor mode")) == ["A", "V"]


def test_conditions_that_vary_in_a_factor_are_one_more(four, factors):
    trials = four.assign(condition=["A", "A", "AV", "AV"], snr=["-5", "0", "-5.0", "0"])
    for options in ("--factor snr", "--factor condition --factor snr"):
        found = factors(trials, options)
        assert len(found) == 4 and found["AV, snr=-5"] == {"condition": "AV", "snr": -5}


def test_conditions_with_the_same_factors_are_pooled_with_a_note(prepared, factors):
    assert list(factors(CASES / "modality-by-snr.csv", "--factor modality")) == ["A", "AV", "V"]
    assert "pooled" in " ".join(prepared(CASES / "modality-by-snr.csv", "--factor modality").notes)


def test_our_short_names_give_their_factors(four, factors):
    trials = four.assign(condition=["PCA5-test-snr-6", "none-quiet", "original-colour", "mine"])
    found = factors(trials)
    assert found["pca5-test-snr-6"] == {
        **{"picture": "pca", "channels": 5, "split": "test", "colour": "False"},
        "snr": -6,
    }
    assert found["none-quiet"]["snr"] == np.inf and found["mine"]["picture"] == "mine"
    crossed = factors(four.assign(condition="pca5-test", talker=[1, 1, 2, 2]), "--factor talker")
    assert crossed["pca5-test, talker=2"]["talker"] == "2"


def test_a_users_own_names_are_not_ours(four, prepared, factors):
    trials = four.assign(condition=["None", "still", "still-face", "original"])
    assert not any(factors(trials).values())
    assert not prepared(trials).scores.short_names and "None" in set(
        prepared(trials).table.condition
    )
    versions = four.assign(condition=["mask-quiet", "none-quiet"] * 2, picture=["mask", "none"] * 2)
    assert factors(versions)["mask-quiet"] == {"picture": "mask", "snr": np.inf}


def test_a_column_that_disagrees_with_a_short_name_is_kept(four, prepared):
    found = prepared(four.assign(condition="pca5-test", split=list("aabb"), channels=5)).table
    assert list(found.file_split) == list("aabb") and "file_channels" not in found


def test_a_factors_levels_have_one_spelling(four, answered):
    trials = four.assign(mode=["AV", "av", "V", "V"])
    assert len(answered(trials, "--same mode", "--factor mode").scores.factors) == 2


def test_a_stray_word_among_a_factors_numbers_is_named(four, prepared):
    found = prepared(four.assign(snr=["-5", "0", "5", "#REF!"]), "--factor snr")
    assert "has '#REF!' among its numbers" in " ".join(found.notes)


def test_every_table_needs_the_factor(four, prepared):
    with pytest.raises(InputError, match="but the columns of table 2 are"):
        prepared([four.assign(snr=0), four.assign(subject="02")], "--factor snr")


@pytest.mark.parametrize(
    ("targets", "responses", "options", "chance"),
    [
        (["317"], ["317"], "", 0.1),
        (["317"], ["317"], "--scoring whole", 0.001),
        (WORDS, WORDS, "", 1 / 4),
        (WORDS, WORDS, "--vocabulary moon,boat,fish,leaf,hat", 1 / 5),
        (WORDS, ["moon", "coat", "dish", "leaf"], "", 0),
        (["red a", "blue b", "red c", "red d"], ["red a"] * 4, "", (1 / 2 + 1 / 4) / 2),
    ],
)
def test_chance_comes_from_the_response_set(table, prepared, targets, responses, options, chance):
    scores = prepared(table(targets, responses), options).scores
    assert scores.trials["chance"].mean() == pytest.approx(chance)
    assert scores.words["chance"].mean() == pytest.approx(chance)


def test_a_table_may_state_its_response_set(table, prepared):
    grid = table(["red a one"], ["red a two"], n_choices="4 25 10", slots="colour letter digit")
    scores = prepared(grid).scores
    assert scores.trials["chance"][0] == pytest.approx(0.13)
    assert scores.words["chance"].tolist() == [0.25, 0.04, 0.1]
    assert scores.slots == ("colour", "letter", "digit")
    with pytest.raises(InputError, match="for n_choices"):
        prepared(grid.assign(n_choices="many"))
