"""``eigenlips power``."""

from pathlib import Path
from typing import Any

import click

from eigenlips.cli.analyze import PROPORTION
from eigenlips.cli.options import PATH
from eigenlips.cli.table_options import table_options

_DESIGNS = {
    "different": "Two conditions with different items",
    "same": "Two conditions with the same items",
    "rotated": "Two conditions with rotated items",
    "machine": "People against a machine",
    "groups": "Two groups of subjects (subjects are counted for each group)",
}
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
    type=click.Choice(list(_DESIGNS)),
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
def command(pilot: tuple[Path, ...], reading: dict[str, Any], **given: Any) -> None:
    """Say how many subjects and items a study needs.

    The variation among them comes from a pilot (a study, or trial tables), or else is assumed.
    """
    from eigenlips import analysis, study

    stated = {name: given[name] for name in ("accuracy", "words") if given[name]} | dict(
        given["sd"]
    )
    if pilot and (stated or given["design"]):
        raise click.UsageError("--design, --accuracy, --words and --sd replace a pilot. Give one.")
    if not pilot and (given["contrast"] or reading):
        raise click.UsageError("--contrast and the tables' options describe a pilot. Name it too.")
    margin = given["margin"] or (None if given["difference"] else 0.05)
    goal = analysis.Goal(given["difference"] or 0.0, margin, given["power"], given["tests"])
    if not pilot:
        design: Any = given["design"] or "different"
        assumptions = analysis.Assumptions(**stated)
        cases = {
            f"{_DESIGNS[design]}, assuming {assumptions}": analysis.Components.assume(
                design, assumptions
            )
        }
    elif len(pilot) == 1 and pilot[0].is_dir():
        if reading:
            raise click.UsageError("The options for tables do not apply to a study.")
        opened = study.Study(pilot[0])
        cases = analysis.pilot_components(
            study.study_trials(opened)[0],
            given["contrast"],
            opened.settings.vocabulary,
            opened.settings.analysis,
        )
    else:
        vocabulary = reading.pop("vocabulary", None)
        cases = analysis.pilot_components(
            analysis.read_trials(*pilot, **reading), given["contrast"], vocabulary
        )
    click.echo(goal)
    for title, components in cases.items():
        table = analysis.plan_study(
            components, goal, subjects=given["subjects"], items=given["items"]
        )
        click.echo(f"\n{title}:\n{'items a condition':>19}{'subjects':>17}{'power':>8}")
        for subjects, items, power in table.astype(object).fillna("none will do").to_numpy():
            click.echo(
                f"{items:>19}{subjects:>17}" + (f"{power:8.0%}" if isinstance(power, float) else "")
            )
