"""``eigenlips code``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("code")
@study_argument
@parallel_options
def command(study: Path) -> None:
    """Fit the PCA coders and measure them."""
    from eigenlips.study import run_step

    click.echo(run_step(study, "code", report=click.echo))
