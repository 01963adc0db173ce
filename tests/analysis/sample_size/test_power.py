from dataclasses import replace

import numpy as np
import pytest
from drawn_trials import draw_trials

from eigenlips.analysis import Assumptions, Components, Goal, pilot_components, plan_study
from eigenlips.analysis.inference.contrasts import compare
from eigenlips.analysis.sample_size.power import power
from eigenlips.analysis.sample_size.simulation import draw_study
from eigenlips.errors import InputError


@pytest.mark.parametrize(
    ("design", "goal"),
    [
        ("same", Goal(0.09)),
        ("different", Goal(0.09)),
        ("rotated", Goal(0.07)),
        ("machine", Goal(0.15)),
        ("groups", Goal(0.15)),
        ("same", Goal(margin=0.09)),
    ],
)
def test_planned_power_is_what_such_studies_achieve(design, goal):
    rng = np.random.default_rng(0)
    tests = [
        compare(*draw_study(rng, design, 10, 25, Assumptions(), goal.difference), goal.margin or 0)
        for _ in range(600)
    ]
    achieved = np.mean([(c.p_equivalence if goal.margin else c.p) < 0.05 for c in tests])
    assert power(Components.assume(design), goal, 10, 25) == pytest.approx(achieved, abs=0.06)


def test_a_plan_is_the_smallest_that_does(draw):
    [components] = pilot_components(draw({"a": 0.7, "b": 0.6}, items=30)).values()
    goal = Goal(margin=0.05)
    plans = plan_study(components, goal)
    assert plans.subjects.isna().iloc[0]  # no number of subjects makes up for ten items
    subjects, items, _ = plans.iloc[-2]
    assert (
        power(components, goal, subjects - 1, items)
        < 0.8
        <= power(components, goal, subjects, items)
    )


def test_a_pilot_that_shows_nothing_is_refused(draw):
    for trials in (
        draw({"a": 0.7, "b": 0.6}, subjects=1),
        draw({"a": 1, "b": 1}),
        draw({"a": 0.7}),
    ):
        with pytest.raises(InputError, match="plan from assumptions"):
            pilot_components(trials)


def test_the_command(cli, draw, tmp_path):
    output = cli("power", "--difference", 0.09, "--design", "same", "--subjects", 10, "--items", 25)
    assert 66 <= int(output.split()[-1].rstrip("%")) <= 75
    draw({"a": 0.7, "b": 0.6}).to_csv(tmp_path / "pilot.csv", index=False)
    assert "different items (people)" in cli("power", tmp_path / "pilot.csv", "--margin", 0.1)
    assert "not within a margin" in cli("power", "--margin", 0.05, "--difference", 0.1, status=2)


def test_subjects_are_rounded_up_to_whole_rotations(cli):
    accuracy = dict.fromkeys("abc", 0.6)
    rotated = draw_trials(np.random.default_rng(0), accuracy, subjects=6, design="rotated")
    [components] = pilot_components(rotated).values()
    assert components.lists == 3
    exact, rounded = (
        plan_study(c, Goal(0.06)).subjects.dropna()
        for c in (replace(components, lists=1), components)
    )
    assert (exact % 3).any()
    assert list(rounded) == list(3 * np.ceil(exact / 3))

    same = draw_trials(np.random.default_rng(0), accuracy, design="same")
    assert [c.lists for c in pilot_components(same).values()] == [1]
    for lists, options in ((2, ()), (7, ("--lists", 7))):
        output = cli("power", "--difference", 0.09, "--design", "rotated", "--items", 25, *options)
        assert f"rotation's {lists} lists" in output
        assert int(output.split()[-2]) % lists == 0
