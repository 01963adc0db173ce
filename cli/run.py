"""``eigenlips run``."""

from pathlib import Path

import click

from eigenlips.cli.options import study_argument


@click.command()
@study_argument
@click.option("--subject", required=True, metavar="ID", help="Such as 01. Never a name.")
@click.option("--windowed", is_flag=True, help="Use a window instead of the whole screen.")
@click.option(
    "--trigger",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    help="Run this file, and call its trigger(event, trial) at each event.",
)
def command(study: Path, subject: str, windowed: bool, trigger: Path | None) -> None:
    """Run one subject's sitting, or resume it."""
    from eigenlips.experiments.triggers import load_trigger
    from eigenlips.study import Study, run_sitting

    opened = Study(study)
    hook = load_trigger(trigger) if trigger else None
    click.echo(run_sitting(opened, subject, windowed=windowed, trigger=hook))
