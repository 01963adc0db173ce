"""What the report's methods say of sittings that have been run."""

import pandas as pd

from eigenlips.study.steps.methods.sittings import of_people


def test_each_way_of_running_a_sitting_is_described_as_it_was_run(study_copy, edit, sit):
    sit(study_copy, "01", trials=1)
    study = edit(study_copy, sitting={"display": {"width_pixels": 512, "filter": "lanczos"}})
    sit(study, "02", trials=1)
    trials = pd.DataFrame({"subject": ["01", "02", "03"], "excluded": [False, False, True]})
    count, first, second = of_people(study, trials).split(" In 1 sitting: ")
    assert count == "In all, 3 subjects took part, and the analysis includes 2."
    assert "384 pixels wide. They were enlarged by nearest-neighbour" in first
    assert "512 pixels wide. They were enlarged by Lanczos" in second
    assert "typed their answers under forced choice" in second


def test_only_visits_with_answers_are_described(study_copy, edit, sit):
    sit(study_copy, "01", trials=1)
    sit(study_copy, "02", trials=1)
    sit(study_copy, "01", trials=1, session=2)
    sit(edit(study_copy, sitting={"blocked": True}), "02", trials=0, session=2)
    text = of_people(study_copy, pd.DataFrame({"subject": ["01", "02"], "excluded": False}))
    assert "Of those, 1 came more than once" in text
    assert "with the conditions mixed (at most 3" in text and "blocked" not in text
