"""``eigenlips stimuli``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("stimuli")
@study_argument
@parallel_options
def command(study: Path) -> None:
    """Render every item in its conditions."""
    from eigenlips.study import run_step

    click.echo(run_step(study, "stimuli", report=click.echo))
