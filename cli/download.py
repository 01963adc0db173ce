"""``eigenlips download``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, PATH


@click.command("download")
@click.argument("corpus", type=click.Choice(["grid"], case_sensitive=False))
@click.option(
    "--talker",
    "talkers",
    type=int,
    multiple=True,
    default=[1],
    show_default=True,
    help="1 to 34, but not 21; about 400 MB each. Repeat it for several.",
)
@click.option(
    "-o",
    "--output",
    type=FOLDER,
    default="grid",
    show_default=True,
    help="It gets a folder for each talker.",
)
@click.option(
    "--cache",
    type=PATH,
    envvar="EIGENLIPS_CACHE",
    show_envvar=True,
    help="Where the archives are kept.  [default: the system's cache folder]",
)
@click.option(
    "--record",
    metavar="URL",
    envvar="EIGENLIPS_GRID_RECORD",
    show_envvar=True,
    help="A mirror of the Zenodo record's API address.",
)
def command(
    corpus: str, talkers: tuple[int, ...], output: Path, cache: Path | None, record: str | None
) -> None:
    """Fetch a talker of a public corpus, with word times."""
    from eigenlips.corpus.grid import CREDIT, RECORD, download_grid

    click.echo(CREDIT + "\n")
    for talker in talkers:
        folder = download_grid(talker, output, cache=cache, record=record or RECORD)
        click.echo(f"Talker {talker} is in {folder}.")
    recordings = output if len(talkers) > 1 else folder
    click.echo(f'Next: eigenlips init study --recordings "{recordings}"')
