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

PYPROJECT = Path(__file__).parents[1] / "pyproject.toml"
PYTHONS = ("3.11", "3.12", "3.13", "3.14")


@dataclass(frozen=True)
class System:
    """An operating system: uv's name for it, its Pythons, and those that run sittings."""

    name: str
    target: str
    pythons: tuple[str, ...] = PYTHONS
    pythons_for_sittings: tuple[str, ...] = ("3.11", "3.12")
    macos: str = "14.0"


SYSTEMS = (
    System("Windows", "x86_64-pc-windows-msvc", pythons_for_sittings=("3.11",)),
    System("Linux, x86-64", "x86_64-manylinux_2_28"),
    System("Linux, Arm", "aarch64-manylinux_2_28", pythons_for_sittings=()),
    System("macOS 14, Apple silicon", "aarch64-apple-darwin"),
    System("macOS 12, Intel", "x86_64-apple-darwin", PYTHONS[:3], macos="12.0"),
    System("macOS 15, Intel", "x86_64-apple-darwin", PYTHONS[:3], macos="15.0"),
)


def faults(requirements: list[str], system: System, python: str) -> list[str]:
    """Return what is wrong with installing `requirements` on one set-up."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "-", "--format", "pylock.toml"]
    resolved = subprocess.run(
        [*command, "--python-platform", system.target, "--python-version", python],
        input="\n".join(requirements),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": system.macos},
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
