"""``eigenlips recognize``."""

from pathlib import Path

import click

from eigenlips.cli.options import parallel_options, study_argument


@click.command("recognize")
@study_argument
@click.option(
    "--with",
    "models",
    metavar="FILE.py",
    type=click.Path(path_type=Path),
    multiple=True,
    help="Add a machine of your own, named for the file, which defines respond(stimulus, choices) "
    "and may define fit(examples). Can be repeated.",
)
@click.option(
    "--matched",
    is_flag=True,
    help="Have it also answer, as NAME-matched, after training on pictures like the stimulus.",
)
@parallel_options
def command(study: Path, models: tuple[Path, ...], matched: bool) -> None:
    """Have the machines answer the stimuli."""
    import eigenlips.study

    if matched and not models:
        raise click.UsageError("--matched goes with --with. For ours, set [machine] matched.")
    if len({model.stem for model in models}) < len(models):
        raise click.UsageError("Two of the files have one name, so one would replace the other.")
    for model in models:
        click.echo(eigenlips.study.add_machine(study, model, matched=matched, report=click.echo))
    if not models:
        click.echo(eigenlips.study.run_step(study, "recognize", report=click.echo))
