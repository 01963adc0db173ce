"""``eigenlips review``."""

from pathlib import Path

import click

from eigenlips.cli.options import study_argument


@click.command()
@study_argument
@click.option("--no-browser", is_flag=True, help="Print the page's address, and do not open it.")
@click.option(
    "--accept",
    "names",
    metavar="NAME",
    multiple=True,
    help='Accept the doubts of this recording, or of a pattern such as "anna/*", with no page.',
)
def command(study: Path, no_browser: bool, names: tuple[str, ...]) -> None:
    """Check the recordings in a browser: play, mark, accept or drop them."""
    from eigenlips.study import accept_recordings, review

    if names:
        click.echo(accept_recordings(study, names))
    else:
        click.echo(review(study, browser=not no_browser, report=click.echo))
