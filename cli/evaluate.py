"""``eigenlips evaluate``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.options import FOLDER, PATH, parallel_options


@click.command("evaluate")
@click.argument("recordings", type=PATH)
@click.option("-o", "--output", type=FOLDER, required=True, help="The folder for the results.")
@click.option(
    "--words",
    metavar="digits|all|WORD,WORD,...",
    help="The words to tell apart.  [default: a study's vocabulary, or digits]",
)
@click.option(
    "--folds",
    "n_folds",
    type=click.IntRange(2, 1000),
    default=5,
    show_default=True,
    help="For the cross-validation on all the tokens.",
)
@click.option(
    "--tracker",
    type=click.Choice(["best", "lucey"]),
    default="best",
    show_default=True,
    help="What finds the lips' contours: the most accurate tracker, or the paper's.",
)
@click.option("--seed", default=1, show_default=True, help="Draws the tokens and the folds.")
@parallel_options
def command(recordings: Path, output: Path, **options: Any) -> None:
    """Test direct estimation: Lucey's Table 1 and Figures 2 and 3.

    RECORDINGS is a labelled video, a folder of them (with a subfolder for each talker, if there
    are several), or a study.
    """
    from eigenlips.study import evaluate

    click.echo(evaluate(recordings, output, **options))
    click.echo(f"Tables and figures: {output / 'evaluation.html'}")
