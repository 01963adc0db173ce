"""``eigenlips merge``."""

from pathlib import Path

import click

from eigenlips.cli.options import PATH, study_argument


@click.command()
@study_argument
@click.argument("booth", type=PATH)
@click.option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    help="Give one of BOOTH's subjects a new id, if two people were given the same one.",
)
def command(study: Path, booth: Path, rename: tuple[str, ...]) -> None:
    """Add the subjects run on BOOTH, a copy of STUDY."""
    from eigenlips.study import Study, merge_studies

    if not all("=" in pair for pair in rename):
        raise click.BadParameter("write it as OLD=NEW, such as 01=21.", param_hint="--rename")
    new_ids = dict(pair.split("=", 1) for pair in rename)
    click.echo(merge_studies(Study(study), Study(booth), rename=new_ids))
