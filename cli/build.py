"""``eigenlips build``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("build")
@study_argument
@parallel_options
def command(study: Path) -> None:
    """Run every step that is out of date."""
    from eigenlips.study import build

    build(study, report=click.echo)
