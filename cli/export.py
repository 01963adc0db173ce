"""``eigenlips export``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, parallel_options, study_argument


@click.command("export")
@study_argument
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    help="Folder.  [default: STUDY/derivatives/export, or STUDY/derivatives/online]",
)
@click.option("--width", default=384, show_default=True, help="Of the videos, in pixels.")
@click.option("--online", is_flag=True, help="Write a page that runs the study in a browser.")
@click.option(
    "--jspsych",
    type=FOLDER,
    help="With --online: copy jsPsych from this folder, so that the page loads no other site.",
)
@parallel_options
def command(
    study: Path, output: Path | None, width: int, online: bool, jspsych: Path | None
) -> None:
    """Copy the stimuli as MP4 for other programs, or write the study for a browser."""
    from eigenlips.study import export_online, export_study

    if online:
        click.echo(export_online(study, output, width=width, jspsych=jspsych, report=click.echo))
    elif jspsych:
        raise click.UsageError("--jspsych is for the browser's page. Add --online.")
    else:
        click.echo(export_study(study, output, width=width, report=click.echo))
