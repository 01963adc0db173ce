"""``eigenlips check-display``."""

from pathlib import Path

import click

from eigenlips.cli.options import PATH


@click.command()
@click.argument("study", type=PATH, required=False)
@click.option(
    "--fps", type=click.FloatRange(1, 240), help="Frames a second.  [default: the study's, or 25]"
)
@click.option("--windowed", is_flag=True, help="Use a window instead of the whole screen.")
def command(study: Path | None, fps: float | None, windowed: bool) -> None:
    """Try the booth's screen, and its sound if the study has any."""
    from eigenlips.study import check_display

    click.echo(check_display(study, fps=fps, windowed=windowed))
