"""Where PsychoPy can be had. The markers in ``pyproject.toml`` say the same."""

import platform
import sys
from importlib.util import find_spec

from eigenlips.errors import InputError


def require_psychopy() -> None:
    """Raise `InputError`, naming the Python to use, if PsychoPy is not installed."""
    if find_spec("psychopy") is None:
        advice = _advice(sys.platform, platform.machine(), "{}.{}".format(*sys.version_info))
        raise InputError(f"Sittings need PsychoPy, which {advice} Every other command works here.")


def _advice(system: str, machine: str, python: str) -> str:
    if system == "linux" and machine == "aarch64":
        return (
            "cannot be installed on Linux for Arm. Copy the study to a PC or a Mac, and install "
            "eigenlips there under Python 3.11."
        )
    suitable = ["3.11"] if system == "win32" else ["3.11", "3.12"]
    if python in suitable:
        return "is missing. Install eigenlips again, with its dependencies."
    return (
        f"cannot be installed under Python {python} on this system. Install eigenlips under "
        f"Python {' or '.join(suitable)}, and run the same command there on the same study."
    )
