"""``eigenlips init``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, PATH
from eigenlips.study.designs import DESIGNS


@click.command("init")
@click.argument("study", type=FOLDER)
@click.option("--recordings", type=PATH, required=True, help="The folder of videos and labels.")
@click.option(
    "--design",
    type=click.Choice(list(DESIGNS)),
    default="brooke-2",
    show_default=True,
    help="One of Brooke & Scott's experiments; keywords in GRID sentences, silent or in noise; or "
    "digit triples on adaptive tracks in noise.",
)
def command(study: Path, recordings: Path, design: str) -> None:
    """Start a study, with a commented study.toml."""
    from eigenlips.study import init

    click.echo(f"Wrote {init(study, recordings, design=design).file}")
    click.echo("Edit it if you wish, then run `eigenlips build` on its folder.")
