"""``eigenlips recognize``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("recognize")
@study_argument
@parallel_options
def command(study: Path) -> None:
    """Have the machine answer the stimuli."""
    from eigenlips.study import run_step

    click.echo(run_step(study, "recognize", report=click.echo))
