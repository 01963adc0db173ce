"""Arguments that several commands share."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from eigenlips.parallel import workers

PATH = click.Path(path_type=Path)
FOLDER = click.Path(file_okay=False, path_type=Path)

study_argument = click.argument("study", type=PATH)


def parallel_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command ``--jobs`` and ``--scheduler``, and run it on those workers."""

    @click.option("--jobs", type=click.IntRange(min=1), help="Cores to use.  [default: all]")
    @click.option("--scheduler", metavar="ADDRESS", help="Send the work to a Dask cluster.")
    @functools.wraps(command)
    def on_workers(jobs: int | None, scheduler: str | None, **arguments: Any) -> None:
        with workers(jobs or -1, scheduler=scheduler):
            command(**arguments)

    return on_workers
