"""``eigenlips export``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, parallel_options, study_argument


@click.command("export")
@study_argument
@click.option("-o", "--output", type=FOLDER, help="Folder.  [default: STUDY/derivatives/export]")
@click.option("--width", default=384, show_default=True, help="Of the videos, in pixels.")
@parallel_options
def command(study: Path, output: Path | None, width: int) -> None:
    """Copy the stimuli as MP4, for other experiment programs and for talks."""
    from eigenlips.study import export_study

    click.echo(export_study(study, output, width=width, report=click.echo))
