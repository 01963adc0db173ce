"""``eigenlips train``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.options import PATH, parallel_options


@click.command("train")
@click.argument("recordings", type=PATH)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="MODEL",
    help="The model's file.",
)
@click.option(
    "--preset",
    type=click.Choice(["best", "lucey"]),
    default="best",
    show_default=True,
    help="The more accurate recogniser, or Lucey et al.'s.",
)
@click.option(
    "--words",
    metavar="digits|all|WORD,WORD,...",
    help="The words to learn.  [default: a study's vocabulary, or digits]",
)
@click.option(
    "--mouth-only",
    is_flag=True,
    help="Do not learn the chin and throat too, as `best` does where they are in view.",
)
@parallel_options
def command(recordings: Path, output: Path, **options: Any) -> None:
    """Train a recogniser, outside any study.

    RECORDINGS is a labelled video, a folder of them, or a study.
    """
    from eigenlips.storage.outputs import check_replaceable
    from eigenlips.study import train
    from eigenlips.study.destinations import check_destination, check_not_labels
    from eigenlips.study.folder import study_at

    check_destination(output, study_at(recordings))
    check_not_labels(output)
    check_replaceable(output, "eigenlips-model", "a model")
    model = train(recordings, **options)
    model.save(output)
    click.echo(f"{model}\nSaved as {output}")
