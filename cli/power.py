"""``eigenlips power``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.analyze import PROPORTION
from eigenlips.cli.options import PATH, parallel_options
from eigenlips.cli.table_options import table_options

_COMPARISONS = ("different", "same", "rotated", "machine", "groups")
_SOURCES = ("subject", "subject_by_condition", "item", "word", "item_by_condition", "trial")
_COUNT = click.IntRange(2, 5000)


@click.command("power")
@click.argument("pilot", metavar="[STUDY|TRIALS...]", nargs=-1, type=PATH)
@click.option("--difference", type=PROPORTION, help="The true difference to detect, such as 0.09.")
@click.option(
    "--margin",
    type=PROPORTION,
    help="Show equivalence within this.  [default: 0.05, without --difference]",
)
@click.option("--subjects", type=_COUNT, help="Hold the number of subjects fixed.")
@click.option("--items", type=_COUNT, help="Hold the items in a condition fixed.")
@click.option(
    "--lists",
    type=click.IntRange(1, 5000),
    help="Round the subjects up to a multiple of this.  [default: the rotation's lists]",
)
@click.option("--power", type=PROPORTION, default=0.8, show_default=True, help="The power wanted.")
@click.option(
    "--tests",
    type=click.IntRange(1),
    default=1,
    show_default=True,
    help="How many tests share alpha = 0.05.",
)
@click.option(
    "--contrast", nargs=2, metavar="A B", help="Pilot: two conditions, observers or groups."
)
@table_options
@click.option(
    "--design",
    type=click.Choice(_COMPARISONS),
    help="No pilot: what is compared.  [default: different]",
)
@click.option("--accuracy", type=PROPORTION, help="No pilot: the mean accuracy.  [default: 0.68]")
@click.option("--words", type=click.IntRange(1, 50), help="No pilot: words an item.  [default: 3]")
@click.option(
    "--sd",
    type=(click.Choice(_SOURCES), click.FloatRange(0, 5)),
    multiple=True,
    metavar="SOURCE SD",
    help=f"No pilot: a standard deviation in logits. SOURCE is one of {', '.join(_SOURCES)}.",
)
@parallel_options
def command(
    pilot: tuple[Path, ...],
    difference: float | None,
    margin: float | None,
    subjects: int | None,
    items: int | None,
    lists: int | None,
    power: float,
    tests: int,
    contrast: tuple[str, str] | None,
    reading: dict[str, Any],
    design: Any,
    accuracy: float | None,
    words: int | None,
    sd: tuple[tuple[str, float], ...],
) -> None:
    """Say how many subjects and items a study needs.

    The variation among them comes from a pilot (a study, or trial tables), or else is assumed.
    """
    from eigenlips import analysis
    from eigenlips.analysis.sample_size.plans import assumed_components, describe_plans

    given: dict[str, Any] = {"accuracy": accuracy, "words": words, **dict(sd)}
    assumed = {name: value for name, value in given.items() if value is not None}
    if pilot and (assumed or design):
        raise click.UsageError("--design, --accuracy, --words and --sd replace a pilot. Give one.")
    if not pilot and (contrast or reading):
        raise click.UsageError("--contrast and the tables' options describe a pilot. Name it too.")
    if not difference and not margin:
        margin = analysis.AnalysisSettings().margin
    goal = analysis.Goal(difference or 0.0, margin, power, tests)

    if pilot:
        from eigenlips.study.planning import components_at

        cases = components_at(pilot, contrast, **reading)
    else:
        cases = assumed_components(design or "different", analysis.Assumptions(**assumed))
    click.echo(describe_plans(cases, goal, subjects=subjects, items=items, lists=lists))
