"""``eigenlips analyze``."""

from pathlib import Path

import click

from eigenlips.cli.options import PATH

PROPORTION = click.FloatRange(0, 1, min_open=True, max_open=True)


def _mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if not all("=" in pair for pair in pairs):
        raise click.BadParameter("write OURS=YOURS, as in subject=participant.")
    return dict(pair.split("=", 1) for pair in pairs)


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    metavar="OURS=YOURS",
    callback=_mapping,
    help="A table's own name for a column, such as subject=participant. May be repeated.",
)


@click.command("analyze")
@click.argument("sources", metavar="STUDY|TRIALS...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder to write.  [default: STUDY/results, or TRIALS-results in this folder]",
)
@column_option
@click.option("--margin", type=PROPORTION, help="What counts as equivalent.  [default: 0.05]")
@click.option(
    "--contrast",
    "contrasts",
    nargs=2,
    multiple=True,
    metavar="A B",
    help="Compare these two conditions, in place of the usual pairs. May be repeated.",
)
def command(
    sources: tuple[Path, ...],
    output: Path | None,
    columns: dict[str, str],
    margin: float | None,
    contrasts: tuple[tuple[str, str], ...],
) -> None:
    """Write statistics, figures and a report.

    Give a study, or trial tables (CSV, TSV or .xlsx) with the columns subject, condition, item,
    target and response.
    """
    from eigenlips import study
    from eigenlips.analysis.settings import AnalysisSettings

    first = sources[0]
    if len(sources) == 1 and (first.is_dir() or first.name == "study.toml"):
        if columns or margin or contrasts:
            raise click.UsageError(
                "--column, --margin and --contrast are for tables. "
                "For a study, edit [analysis] in its study.toml."
            )
        opened = study.Study(first)
        if output is None:
            output, summary = opened.results, study.run_step(opened, "analyze", report=click.echo)
        else:
            summary = study.analyze_study(opened, output=output)
    else:
        output = output or Path(f"{first.stem}-results")
        settings = AnalysisSettings(contrasts=contrasts, margin=margin or AnalysisSettings().margin)
        summary = study.analyze_tables(sources, output, columns=columns, settings=settings)
    click.echo(f"{summary}\nReport: {output / 'report.html'}")
