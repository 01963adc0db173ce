"""The window's fixtures are the sittings' own."""

import runpy
from pathlib import Path

booth = runpy.run_path(str(Path(__file__).parents[1] / "experiments/conftest.py"))["booth"]
