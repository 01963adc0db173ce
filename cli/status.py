"""``eigenlips status``."""

from pathlib import Path

import click

from eigenlips.cli.options import study_argument


@click.command("status")
@study_argument
def command(study: Path) -> None:
    """Show what is done, out of date and next."""
    from eigenlips.study import status

    click.echo(status(study))
