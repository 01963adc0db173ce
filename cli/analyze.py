"""``eigenlips analyze``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.options import PATH
from eigenlips.cli.table_options import table_options

PROPORTION = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("analyze")
@click.argument("sources", metavar="STUDY|TRIALS...", nargs=-1, required=True, type=PATH)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, file_okay=False),
    help="The folder to write.  [default: STUDY/results, or TRIALS-results in this folder]",
)
@click.option("--margin", type=PROPORTION, help="What counts as equivalent.  [default: 0.05]")
@click.option(
    "--contrast",
    "contrasts",
    nargs=2,
    multiple=True,
    metavar="A B",
    help="Compare these two conditions, in place of the usual pairs. May be repeated.",
)
@table_options
def command(
    sources: tuple[Path, ...],
    output: Path | None,
    margin: float | None,
    contrasts: tuple[tuple[str, str], ...],
    reading: dict[str, Any],
) -> None:
    """Write statistics, figures and a report.

    Give a study, or trial tables (CSV, TSV or .xlsx) with the columns subject, condition, item,
    and either target and response, or correct. An ordinary table needs no option. One that can be
    read in two ways stops the command, which then names the options that settle it.
    """
    from eigenlips import study
    from eigenlips.analysis.settings import AnalysisSettings

    first = sources[0]
    if len(sources) == 1 and (first.is_dir() or first.name == "study.toml"):
        if reading or margin or contrasts:
            raise click.UsageError(
                "A study takes no option but -o. Edit [analysis] in its study.toml, or analyse "
                "its results/trials.csv as a table."
            )
        opened = study.Study(first)
        if output is None:
            output, summary = opened.results, study.run_step(opened, "analyze", report=click.echo)
        else:
            summary = study.analyze_study(opened, output=output)
    else:
        output = output or Path(f"{first.stem}-results")
        settings = AnalysisSettings(contrasts=contrasts, margin=margin or AnalysisSettings().margin)
        summary = study.analyze_tables(sources, output, settings=settings, **reading)
    click.echo(f"{summary}\nReport: {output / 'report.html'}")
