"""``eigenlips run``."""

from pathlib import Path

import click

from eigenlips.cli.options import study_argument


@click.command()
@study_argument
@click.option("--subject", metavar="ID", help="Such as 01. Never a name.")
@click.option("--session", default=1, metavar="N", help="2 for the same person's second visit.")
@click.option("--pilot", is_flag=True, help="Try a sitting that stores and freezes nothing.")
@click.option("--windowed", is_flag=True, help="Use a window instead of the whole screen.")
@click.option(
    "--trigger",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="FILE.py",
    help="Run this file, and call its trigger(event, trial) at each event.",
)
def command(
    study: Path,
    subject: str | None,
    session: int,
    pilot: bool,
    windowed: bool,
    trigger: Path | None,
) -> None:
    """Run one subject's sitting, or resume it."""
    if subject is None and not pilot:
        raise click.UsageError("Give --subject ID, or try the study with --pilot.")
    from eigenlips.experiments.triggers import load_trigger
    from eigenlips.study import Study, run_pilot, run_sitting

    opened = Study(study)
    hook = load_trigger(trigger) if trigger else None
    run = run_pilot if pilot else run_sitting
    who = "pilot" if subject is None else subject
    click.echo(run(opened, who, session=session, windowed=windowed, trigger=hook))
