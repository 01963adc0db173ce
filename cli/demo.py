"""``eigenlips demo``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, parallel_options


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=FOLDER, default="eigenlips-demo")
@parallel_options
def command(folder: Path) -> None:
    """Run a whole study on a synthetic talker, with simulated observers."""
    from eigenlips.study import demo

    click.echo(f"The report is {demo(folder, report=click.echo).report}")
