"""How much of a talking mouth can be thrown away before people, or a machine, stop reading it?"""

import importlib
from types import ModuleType

__version__ = "0.1.0"

_MODULES = (
    *("analysis", "coding", "corpus", "experiments", "recognition", "stimuli", "study"),
    *("conditions", "errors", "parallel", "vocabulary"),
)


def __getattr__(name: str) -> ModuleType:
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
