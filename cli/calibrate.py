"""``eigenlips calibrate``."""

from pathlib import Path

import click

from eigenlips.cli.options import study_argument

_INSTRUCTIONS = (
    "Take the headphones off, and put them on the meter. The noise is playing, for two minutes.\n"
    "Set the volume until the meter shows the level that you want: 65 dB is usual."
)


def _decibels(text: str) -> float:
    """Read a level with a decimal point or comma."""
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise click.BadParameter(f"{text!r} is no number. Give one such as 65.5.") from None


@click.command()
@study_argument
@click.option(
    "--reading", type=_decibels, metavar="DB", help="Store this reading, in dB SPL, without asking."
)
def command(study: Path, reading: float | None) -> None:
    """Play a study's noise, and store a sound level meter's reading."""
    from eigenlips.study import calibrate

    def read_meter() -> float:
        if reading is not None:
            return reading
        click.echo(_INSTRUCTIONS)
        return click.prompt("The meter's reading, in dB SPL", value_proc=_decibels)

    click.echo(calibrate(study, read_meter))
