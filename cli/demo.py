"""``eigenlips demo``."""

from pathlib import Path

import click

from eigenlips.cli.options import FOLDER, parallel_options


@click.command("demo")
@click.argument("folder", metavar="[DIR]", type=FOLDER, default="eigenlips-demo")
@click.option("--noise", is_flag=True, help="Measure what the mouth adds to a voice in noise.")
@parallel_options
def command(folder: Path, noise: bool) -> None:
    """Run a whole study on a synthetic talker, with simulated observers."""
    from eigenlips.study import demo

    click.echo(f"The report is {demo(folder, noise=noise, report=click.echo).report}")
