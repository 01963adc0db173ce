"""``eigenlips merge``."""

from pathlib import Path

import click

from eigenlips.cli.options import PATH, study_argument


@click.command()
@study_argument
@click.argument("sources", metavar="SOURCE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--rename",
    multiple=True,
    metavar="OLD=NEW",
    help="Give one of SOURCE's subjects a new id, as when two people were given the same one.",
)
def command(study: Path, sources: tuple[Path, ...], rename: tuple[str, ...]) -> None:
    """Add the subjects of SOURCE: a booth's copy of STUDY, or results from the browser."""
    from eigenlips.study import merge_online, merge_studies
    from eigenlips.study.folder import study_at

    if not all("=" in pair for pair in rename):
        raise click.BadParameter("write it as OLD=NEW, such as 01=21.", param_hint="--rename")
    new_ids = dict(pair.split("=", 1) for pair in rename)
    if not any(map(study_at, sources)):
        click.echo(merge_online(study, *sources, rename=new_ids))
    elif len(sources) == 1:
        click.echo(merge_studies(study, sources[0], rename=new_ids))
    else:
        raise click.UsageError("Merge each booth's copy by itself, with a command of its own.")
