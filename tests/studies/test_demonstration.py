import pytest

from eigenlips.errors import InputError
from eigenlips.study import demo, demonstration, init


@pytest.fixture(autouse=True)
def no_steps(monkeypatch):
    """They would take a minute, and have their own tests in noise."""
    monkeypatch.setattr(demonstration, "_UTTERANCES", 1)
    monkeypatch.setattr(demonstration, "run_step", lambda *_, **__: "")
    monkeypatch.setattr(demonstration, "why_outdated", lambda *_: None)


def test_the_demo_in_noise_has_the_conditions_of_grid_noise(tmp_path):
    study = demo(tmp_path / "demo", noise=True)
    design = init(tmp_path / "grid", study.recordings, design="grid-noise")
    assert study.settings.stimuli.crossed == design.settings.stimuli.crossed


def test_a_silent_demo_is_not_passed_off_as_one_in_noise(tmp_path):
    demo(tmp_path)
    with pytest.raises(InputError, match="holds a silent demo"):
        demo(tmp_path, noise=True)
