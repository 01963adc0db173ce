"""What pip needs of pyproject.toml, beyond what .ci/wheels.py can see by resolving with uv."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"


@pytest.mark.parametrize("python", ["3.11", "3.12", "3.13", "3.14"])
@pytest.mark.parametrize(
    "computer", ["win32 AMD64", "darwin arm64", "darwin x86_64", "linux x86_64", "linux aarch64"]
)
def test_no_package_is_required_twice(computer, python):
    """pip starts on the newest release that the first line allows, before it reads the second."""
    system, machine = computer.split()
    set_up = {"sys_platform": system, "platform_machine": machine, "python_version": python}
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    requirements = map(Requirement, project["dependencies"])
    names = [r.name for r in requirements if r.marker is None or r.marker.evaluate(set_up)]
    assert sorted(names) == sorted(set(names))
