"""``eigenlips analyze``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.options import PATH, parallel_options
from eigenlips.cli.table_options import table_options

PROPORTION = click.FloatRange(0, 1, min_open=True, max_open=True)


@click.command("analyze")
@click.argument("sources", metavar="[STUDY] [TRIALS]...", nargs=-1, required=True, type=PATH)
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
@click.option(
    "--features",
    type=PATH,
    help="A table with the column word, and a column for each feature, such as place.",
)
@click.option(
    "--threshold-target",
    type=PROPORTION,
    help="The score at which thresholds are read.  [default: 0.5]",
)
@click.option(
    "--threshold-score",
    type=click.Choice(["words", "answer"]),
    help="Whether that is of words or of whole answers.  [default: words]",
)
@click.option("--sound-alone", metavar="LEVEL", help="The level with no picture, if it is not A.")
@click.option("--picture-alone", metavar="LEVEL", help="The level with no sound, if it is not V.")
@table_options
@parallel_options
def command(
    sources: tuple[Path, ...],
    output: Path | None,
    features: Path | None,
    reading: dict[str, Any],
    **options: Any,
) -> None:
    """Write statistics, figures and a report.

    Give a study, or trial tables (CSV, TSV or .xlsx) with the columns subject, condition, item,
    and either target and response, or correct. An ordinary table needs no option. One that can be
    read in two ways stops the command, which then names the options that settle it.

    After a study, tables add trials of its stimuli. They need subject, stim_file and response.
    A folder that `share` wrote is analysed as its study was.
    """
    from eigenlips import study
    from eigenlips.analysis.settings import AnalysisSettings
    from eigenlips.study.folder import names_a_study
    from eigenlips.study.sharing.layout import SETTINGS, is_shared

    given = {name: value for name, value in options.items() if value}
    first = sources[0]
    if is_shared(first):
        if given or features or reading or sources[1:]:
            raise click.UsageError(f"A shared study takes no option but -o. Edit its {SETTINGS}.")
        output = output or first / "results"
        summary = study.analyze_shared(first, output)
    elif names_a_study(first):
        tables = sources[1:]
        if given or features or "vocabulary" in reading or (reading and not tables):
            raise click.UsageError(
                "A study takes no option but -o, and those that say how further tables are read. "
                "Edit [analysis] in its study.toml, or analyse its results/trials.csv as a table."
            )
        opened = study.Study(first)
        if output is None and not tables:
            summary = study.run_step(opened, "analyze", report=click.echo)
        else:
            summary = study.analyze_study(opened, *tables, output=output, **reading)
        output = output or opened.results
    else:
        from eigenlips.study.standalone.trial_tables import read_features

        output = output or Path(f"{first.stem}-results")
        settings = AnalysisSettings(**given)
        if features:
            settings = settings.model_copy(update={"features": read_features(features)})
        summary = study.analyze_tables(sources, output, settings=settings, **reading)
    click.echo(f"{summary}\nReport: {output / 'report.html'}")
