import tomllib
from pathlib import Path
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from eigenlips.errors import InputError
from eigenlips.experiments.psychopy import availability
from eigenlips.study import check_display, subject_progress

SYSTEMS = [
    ("win32", "AMD64"),
    ("darwin", "arm64"),
    ("darwin", "x86_64"),
    ("linux", "x86_64"),
    ("linux", "aarch64"),
]


@pytest.fixture(autouse=True)
def no_psychopy(monkeypatch):
    monkeypatch.setattr(availability, "find_spec", lambda name: None)


@pytest.mark.parametrize(("system", "machine"), SYSTEMS)
def test_the_python_that_is_named_is_one_that_gets_psychopy(system, machine, monkeypatch):
    project = tomllib.loads((Path(__file__).parents[3] / "pyproject.toml").read_text("utf-8"))
    requirements = map(Requirement, project["project"]["dependencies"])
    marker = next(r.marker for r in requirements if r.name == "psychopy-lib")
    computer = {"sys_platform": system, "platform_machine": machine}
    pythons = ["3.11", "3.12", "3.13", "3.14"]
    suitable = [p for p in pythons if marker.evaluate(computer | {"python_version": p})]
    monkeypatch.setattr(availability.platform, "machine", lambda: machine)
    for minor, python in enumerate(pythons, start=11):
        monkeypatch.setattr(
            availability, "sys", SimpleNamespace(platform=system, version_info=(3, minor))
        )
        with pytest.raises(InputError) as refusal:
            availability.require_psychopy()
        if python in suitable:
            assert "Install eigenlips again" in str(refusal.value)
        elif suitable:
            assert f"Install eigenlips under Python {' or '.join(suitable)}," in str(refusal.value)
        else:
            assert "a PC or a Mac" in str(refusal.value)


def test_a_sitting_without_psychopy_is_refused_and_nobody_is_registered(cli, study_copy):
    assert "Sittings need PsychoPy" in cli("run", study_copy.root, "--subject", "01", status=2)
    assert subject_progress(study_copy) == []
    with pytest.raises(InputError, match="Sittings need PsychoPy"):
        check_display(str(study_copy.root))
