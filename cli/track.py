"""``eigenlips track``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.options import FOLDER, PATH, parallel_options


@click.command("track")
@click.argument("recordings", type=PATH)
@click.option("-o", "--output", type=FOLDER, required=True, help="The folder for the tables.")
@click.option(
    "--preset",
    type=click.Choice(["best", "lucey"]),
    default="best",
    show_default=True,
    help="lucey is the paper's chromatic threshold and gradient vector flow.",
)
@click.option(
    "--landmarks",
    type=PATH,
    metavar="TABLE",
    help="Outer lips of your own (x0,y0,x1,y1,...) towards whose shape the contours are drawn.",
)
@click.option(
    "--face",
    type=click.IntRange(min=1),
    metavar="N",
    help="Which face is the talker's, counting from 1 on the left, where several talk.",
)
@parallel_options
def command(recordings: Path, output: Path, **options: Any) -> None:
    """Find the outer and inner lip in every frame, and write NAME.csv for each video or still.

    RECORDINGS is a video, a still, a folder of them, or a study.
    """
    from eigenlips.study import track

    click.echo(track(recordings, output, **options))
