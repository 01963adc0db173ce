"""A sitting's flow, with no display and no files."""

import json
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import pandas as pd
import pytest

from eigenlips.conditions import Condition
from eigenlips.errors import InputError
from eigenlips.experiments import (
    Procedure,
    SittingSettings,
    Trial,
    plan_practice,
    plan_test,
    trial_order,
)

SNRS = range(-20, 1, 2)
RIGHT, WRONG = ["a", "b", "c"], ["a", "b", "x"]


def stimuli(items_of):
    """A manifest, from the items of each condition."""
    rows = [
        {"condition": condition, "item": item, "stim_file": f"{condition} {item}"}
        for condition, items in items_of.items()
        for item in items
    ]
    return pd.DataFrame(rows).assign(sha256="", target="a b c", fps=25.0)


def in_noise(**items_of):
    return {f"{name}-snr{snr}": items for name, items in items_of.items() for snr in SNRS}


def adaptive(sitting=(), **settings):
    return SittingSettings(adaptive={"factor": "snr"} | settings, **dict(sitting))


def sit(manifest, settings, answer, before=(), **options):
    trials = plan_test(manifest, settings, seed=1, subject="01", **options)
    procedure = Procedure((*before, *trials), settings)
    for trial in procedure:
        procedure.record(trial, answer(trial))
    return procedure


def levels(pattern, **settings):
    """The levels of one track whose answers are right (1) or wrong (0) by `pattern`."""
    settings = adaptive(trials=len(pattern), **settings)
    procedure = sit(
        stimuli(in_noise(none="pq")),
        settings,
        lambda trial: RIGHT if pattern[trial.number - 1] == "1" else WRONG,
    )
    return [trial.level for trial, _ in procedure.answered]


def test_without_tracks_the_order_is_the_fixed_one_and_each_visit_has_its_own():
    manifest, settings = stimuli({"original": "abcdef", "outline": "ghijkl"}), SittingSettings()
    fixed = trial_order(manifest, settings, seed=1, subject="01")["stim_file"].tolist()
    first, second = (
        [row["stim_file"] for row in sit(manifest, settings, lambda _: RIGHT, session=n).rows()]
        for n in (1, 2)
    )
    assert first == fixed != second and sorted(second) == sorted(fixed)


def test_up_down_tracks_move_as_in_the_textbook_and_stay_within_their_levels():
    assert levels("1101001", start=-4.4) == [-4, -6, -8, -6, -8, -6, -4]
    assert levels("00111", start=-2) == [-2, 0, 0, -2, -4]
    assert levels("11101", start=-18) == [-18, -20, -20, -20, -18]
    opening, weighted = [0, -2, -4, -2, -4, -2, -4], [-2, -2, -2, -4, -4, -4]
    assert levels("1101010" + "111111", target=0.8) == opening + weighted
    assert levels("0000", score="words", target=2 / 3, start=-8) == [-8, -10, -12, -14]


@pytest.mark.parametrize("target", [0.5, 0.8])
def test_an_up_down_track_holds_the_score_at_its_target(target):
    random = np.random.default_rng(0)
    procedure = sit(
        stimuli(in_noise(none="pq")),
        adaptive(target=target, trials=400),
        lambda trial: RIGHT if random.logistic(-11, 1.5) < trial.level else WRONG,
    )
    right = [list(words) == RIGHT for _, words in procedure.answered]
    assert np.mean(right) == pytest.approx(target, abs=0.015)


def test_a_bayesian_track_closes_in_on_the_threshold():
    settings = adaptive(rule="bayesian", trials=12)
    procedure = sit(
        stimuli(in_noise(none="pq")), settings, lambda t: RIGHT if t.level > -15 else WRONG
    )
    shown = [trial.level for trial, _ in procedure.answered]
    assert shown[0] == 0 and set(shown[-6:]) <= {-18, -16, -14, -12}


@pytest.mark.parametrize("rule", ["up-down", "bayesian"])
def test_replaying_the_answers_gives_the_very_next_trial(rule):
    manifest, settings = stimuli(in_noise(none="pq", original="rs")), adaptive(rule=rule, trials=4)
    random = np.random.default_rng(1)
    whole = sit(manifest, settings, lambda _: RIGHT if random.random() < 0.6 else WRONG).answered
    for done in range(len(whole)):
        resumed = Procedure(plan_test(manifest, settings, seed=1, subject="01"), settings)
        for trial, words in whole[:done]:
            resumed.record(trial, words)
        assert resumed.next_trial() == whole[done][0]


def test_tracks_are_interleaved_and_no_item_comes_twice_while_others_are_unused():
    items = [f"i{n}" for n in range(30)]
    manifest = stimuli(in_noise(none=items, original=items))
    rows = pd.DataFrame(sit(manifest, adaptive(), lambda _: RIGHT).rows())
    assert Counter(rows["track"]) == {"none": 24, "original": 24}
    assert max(len(list(run)) for _, run in groupby(rows["track"])) <= 3
    assert rows["item"][:30].is_unique and not rows.duplicated(["track", "item"]).any()
    assert all(first != second for first, second in pairwise(rows["item"]))
    assert json.loads(rows["track_levels"][0]) == list(SNRS)

    later = sit(manifest, adaptive(trials=5), lambda _: RIGHT, session=2, seen=items[:20])
    assert {trial.item for trial, _ in later.answered} == set(items[20:])


def test_a_condition_that_is_on_no_track_shows_each_of_its_items_once():
    manifest = stimuli(in_noise(none="pq") | {"original": "xyz", "none-quiet": "uv"})
    rows = pd.DataFrame(sit(manifest, adaptive(trials=4), lambda _: RIGHT).rows())
    assert sorted(rows["item"][rows["track"].isna()]) == list("uvxyz") and len(rows) == 9


@pytest.mark.parametrize(
    ("factor", "names", "expected"),
    [
        ("channels", ["pca2-test", "pca10-test", "pca5-test"], [10, 5, 2]),
        ("blur", ["original-blur1", "original-blur4", "original-blur2.5"], [4, 2.5, 1]),
        ("offset", ["still-quiet", "still-quiet-offset200", "still-quiet-offset80"], [0, 80, 200]),
    ],
)
def test_right_answers_make_any_ordered_factor_harder(factor, names, expected):
    settings = adaptive(factor=factor, trials=3)
    procedure = sit(stimuli(dict.fromkeys(names, "pqr")), settings, lambda _: RIGHT)
    assert [trial.level for trial, _ in procedure.answered] == expected


def test_a_track_whose_items_are_not_at_every_level_is_refused():
    with pytest.raises(InputError, match="each of its items at every snr"):
        sit(stimuli({"none-snr0": "p", "none-snr-2": "q"}), adaptive(), lambda _: RIGHT)


def test_practice_and_training_come_first_and_leave_the_tracks_at_their_start():
    practice = stimuli(in_noise(none="uv", original="uv") | {"outline": "uv"})
    settings = adaptive({"training": {"blocks": 2, "trials": 6}, "rest_every": 2}, trials=3)
    before = plan_practice(practice, settings, seed=1, subject="01")
    procedure = sit(stimuli(in_noise(none="pqr")), settings, lambda _: RIGHT, before)
    given = [trial for trial, _ in procedure.answered]
    assert [t.training_block for t in given if t.practice] == [0] * 3 + [1] * 6 + [2] * 6
    for block, each in ((given[:3], 1), (given[3:9], 2)):
        kinds = Counter(trial.track or trial.condition for trial in block)
        assert kinds == dict.fromkeys(["none", "original", "outline"], each)
    assert [row["level"] for row in procedure.rows()] == [0, -2, -4]

    said = [procedure.announcement(now, last) for last, now in pairwise([None, *given])]
    assert {place: text[1][:18] for place, text in enumerate(said) if text} == {
        0: "First, some practi",
        3: "Training, block 1 ",
        9: "Training, block 2 ",
        15: "The practice is ov",
        17: "2 of 3 done. Take ",
    }


def test_training_is_given_at_the_chosen_visits_alone():
    settings = SittingSettings(practice=False, training={"blocks": 1, "sessions": [2]})
    practice = stimuli({"original": "uv"})
    sizes = [len(plan_practice(practice, settings, seed=1, subject="1", session=n)) for n in (1, 2)]
    assert sizes == [0, 20]
    with pytest.raises(InputError, match="needs practice items"):
        plan_practice(practice[:0], settings, seed=1, subject="1", session=2)


@pytest.mark.parametrize(
    ("factor", "names", "message"),
    [
        ("snr", ["original", "original-quiet", "none-snr0"], "no two conditions"),
        ("offset", ["still-quiet-offset-40", "still-quiet-offset80"], "no order"),
        ("resolution", ["original-8x6", "original-8x8"], "no order"),
    ],
)
def test_conditions_that_cannot_be_tracked_are_refused(factor, names, message):
    with pytest.raises(ValueError, match=message):
        adaptive(factor=factor).adaptive.check_conditions([Condition.parse(n) for n in names])


def test_an_open_set_counts_a_word_anywhere_but_only_once():
    trial = Trial(1, False, "", "", "", "", "one two one", 25)
    assert trial.marks(["uh", "two", "one"]) == [False, True, True]
    assert trial.marks(["two", "uh", "one"], any_order=True) == [True, True, False]
