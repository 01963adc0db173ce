"""``eigenlips import``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("import")
@study_argument
@parallel_options
def command(study: Path) -> None:
    """Find the mouths and the words in the recordings."""
    from eigenlips.study import run_step

    click.echo(run_step(study, "import", report=click.echo))
