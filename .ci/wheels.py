"""Check, by resolving, that eigenlips installs on every supported set-up without a compiler.

    python .ci/wheels.py [REQUIREMENT...]

Requirements given here are added to the project's, to try a new dependency. Like pip, the
resolver takes the newest release even if it has no wheel. It is not told to prefer wheels, since
that would hide the very fault that this looks for.
"""

import os
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")
WITH_PSYCHOPY = ("3.11", "3.12")


@dataclass(frozen=True)
class System:
    """An operating system, as uv and as environment markers name it."""

    name: str
    target: str
    sys_platform: str
    machine: str
    pythons: tuple[str, ...] = PYTHONS
    pythons_for_sittings: tuple[str, ...] = WITH_PSYCHOPY
    macos: int | None = None


SYSTEMS = (
    System("Windows", "x86_64-pc-windows-msvc", "win32", "AMD64", pythons_for_sittings=("3.11",)),
    System("Linux, x86-64", "x86_64-manylinux_2_28", "linux", "x86_64"),
    System("Linux, Arm", "aarch64-manylinux_2_28", "linux", "aarch64", pythons_for_sittings=()),
    System("macOS 13, Apple silicon", "aarch64-apple-darwin", "darwin", "arm64", macos=13),
    System("macOS 14, Apple silicon", "aarch64-apple-darwin", "darwin", "arm64", macos=14),
    System("macOS 12, Intel", "x86_64-apple-darwin", "darwin", "x86_64", PYTHONS[:3], macos=12),
    System("macOS 15, Intel", "x86_64-apple-darwin", "darwin", "x86_64", PYTHONS[:3], macos=15),
)


def applicable(requirements: list[str], system: System, python: str) -> list[str]:
    """Settle the markers here, because uv leaves another computer's platform_version empty."""
    environment = {
        "python_version": python,
        "sys_platform": system.sys_platform,
        "platform_machine": system.machine,
        "platform_version": f"Darwin Kernel Version {system.macos + 9}.0.0" if system.macos else "",
    }
    kept = []
    for requirement in map(Requirement, requirements):
        if requirement.marker is None or requirement.marker.evaluate(environment):
            requirement.marker = None
            kept.append(str(requirement))
    return kept


def faults(requirements: list[str], system: System, python: str) -> list[str]:
    """Return what is wrong with installing `requirements` on one set-up."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--format", "pylock.toml"]
    resolved = subprocess.run(
        [*command, "--python-platform", system.target, "--python-version", python],
        input="\n".join(applicable(requirements, system, python)),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{system.macos or 14}.0"},
        capture_output=True,
        encoding="utf-8",
    )
    if resolved.returncode:
        return [resolved.stderr]
    packages = tomllib.loads(resolved.stdout)["packages"]
    found = [f"{p['name']} {p['version']} has no wheel" for p in packages if not p.get("wheels")]
    has_psychopy = any(package["name"] == "psychopy-lib" for package in packages)
    if has_psychopy != (python in system.pythons_for_sittings):
        found.append(f"PsychoPy should {'not ' if has_psychopy else ''}be installed")
    return found


def main() -> int:
    project = tomllib.loads(PYPROJECT.read_text(encoding="utf-8"))["project"]
    requirements = project["dependencies"] + sys.argv[1:]
    set_ups = [(system, python) for system in SYSTEMS for python in system.pythons]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda set_up: faults(requirements, *set_up), set_ups))
    for (system, python), found in zip(set_ups, results, strict=True):
        print(f"{system.name}, Python {python}: {'; '.join(found) or 'wheels'}")
    return 1 if any(results) else 0


if __name__ == "__main__":
    sys.exit(main())
