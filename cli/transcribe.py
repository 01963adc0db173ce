"""``eigenlips transcribe``."""

from pathlib import Path

import click

from eigenlips.cli.options import PATH, parallel_options


@click.command("transcribe")
@click.argument("model", type=PATH)
@click.argument("recordings", type=PATH)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    metavar="OUT.csv",
    help="The table of file, start, end and word.",
)
@click.option(
    "--grammar",
    metavar="grid|FILE",
    help="What sentences may be said: GRID's, or a file with each place's words on a line.",
)
@parallel_options
def command(model: Path, recordings: Path, output: Path, grammar: str | None) -> None:
    """Read lips with a model from `eigenlips train`.

    RECORDINGS is a video, a folder of them, or a study. Where a video has a label file, the word
    in each span is named, whatever the label says. Otherwise the words are found.
    """
    from eigenlips.analysis.report.wording import counted
    from eigenlips.storage.outputs import check_replaceable
    from eigenlips.storage.tables import write_table
    from eigenlips.study.destinations import check_destination, check_not_labels
    from eigenlips.study.folder import study_at
    from eigenlips.study.standalone.transcripts import COLUMNS, transcribe

    check_destination(output, study_at(recordings))
    check_not_labels(output)
    check_replaceable(output, ",".join(COLUMNS), "a transcript")
    table = transcribe(model, recordings, grammar=grammar)
    write_table(output, table)
    words, files = counted(len(table), "word"), counted(table["file"].nunique(), "recording")
    click.echo(f"Wrote {words} of {files} to {output}")
