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
@click.option(
    "--marks",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the marks that were downloaded from contact-sheet.html, with no page.",
)
def command(study: Path, no_browser: bool, names: tuple[str, ...], marks: Path | None) -> None:
    """Check the recordings in a browser: play, mark, accept or drop them."""
    from eigenlips.study import accept_recordings, add_marks, review

    if marks:
        click.echo(add_marks(study, marks))
    if names:
        click.echo(accept_recordings(study, names))
    if not (marks or names):
        click.echo(review(study, browser=not no_browser, report=click.echo))
