"""A user's own function, called at each event of a sitting, as for marking an EEG recording."""

import runpy
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eigenlips.errors import InputError, failing_line
from eigenlips.experiments.trials import Trial, Trigger


def load_trigger(path: Path) -> Trigger:
    """Run the user's Python file, and return its function ``trigger``."""
    with _blaming(path):
        trigger: Trigger | None = runpy.run_path(str(path)).get("trigger")
    if not callable(trigger):
        raise InputError(f"{path} has no function trigger(event, trial). Define one in it.")

    def call(event: str, trial: Trial | None) -> object:
        with _blaming(path):
            return trigger(event, trial)

    return call


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Report an error in the block as a mistake in the user's file, with its line."""
    try:
        yield
    except Exception as error:
        line = failing_line(error, str(path))
        place = f"{path}, line {line}," if line else path
        raise InputError(
            f"The trigger {place} failed with {error!r}. Mend it, and run the "
            "same command. Every answer so far is saved."
        ) from error
