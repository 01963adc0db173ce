"""``eigenlips share``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, study_argument


@click.command("share")
@study_argument
@click.option("-o", "--output", type=FOLDER, required=True, help="A new or empty folder.")
@click.option("--stimuli", is_flag=True, help="Add the clips: the talker's picture and voice.")
@click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="NAME",
    help="Add this column of participants.tsv. May be repeated.",
)
@click.option("--codes", is_flag=True, help="Give items, talkers and subjects codes for names.")
def command(
    study: Path, output: Path, stimuli: bool, columns: tuple[str, ...], codes: bool
) -> None:
    """Write what a reader needs to repeat the analysis, and nothing private."""
    from eigenlips.study import share_study

    click.echo(share_study(study, output, stimuli=stimuli, columns=columns, codes=codes))
