"""``eigenlips simulate``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("simulate")
@study_argument
@click.option(
    "--subjects",
    type=click.IntRange(1, 10_000),
    default=10,
    show_default=True,
    help="How many observers. They replace any earlier ones.",
)
@parallel_options
def command(study: Path, subjects: int) -> None:
    """Have simulated observers watch the stimuli, for piloting."""
    from eigenlips.study import run_step

    click.echo(run_step(study, "simulate", report=click.echo, subjects=subjects))
