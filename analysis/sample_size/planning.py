"""The sizes of study that would do, from a pilot or from assumptions."""

import pandas as pd

from eigenlips.analysis.inference.contrasts import samples
from eigenlips.analysis.inference.planned import condition_pairs
from eigenlips.analysis.report.wording import who
from eigenlips.analysis.sample_size.power import Components, Goal, by_design, power, smallest_study
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.preparation import score_trials
from eigenlips.analysis.trials.scored import Scores, present
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary

_ITEMS = (10, 25, 50, 100, 200, 400)


def pilot_components(
    trials: pd.DataFrame,
    contrast: tuple[str, str] | None = None,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> dict[str, Components]:
    """Estimate how subjects and items vary in a pilot, under a description of each estimate.

    `contrast` names two conditions, observers or groups. Without it, the planned pairs of
    conditions are averaged: those that share their items apart from those that do not.
    """
    table = score_trials(trials, vocabulary, settings)
    scores = Scores.of(table)
    if not scores.panels:
        raise InputError(
            "The pilot has no people or simulated observers. Run some, or plan from assumptions."
        )
    panel = scores.panels[0]
    source = who(panel) + ", with a synthetic talker" * bool(says(table, "synthetic", True).any())
    if contrast:
        if not set(contrast) & set(present(scores.trials["condition"])):
            source += "; items are counted over all conditions together"
        return {
            "{} against {} ({})".format(*contrast, source): Components.of(
                [samples(scores.trials, *contrast)]
            )
        }
    own = scores.trials[scores.trials["observer"] == panel]
    pairs = [
        samples(own, a, b, "condition") for a, b, _ in condition_pairs(present(own["condition"]))
    ]
    if not (designs := by_design(pairs)):
        raise InputError(
            "The pilot has no two conditions with two subjects and two items each. Run more of it, "
            "name two observers or groups as the contrast, or plan from assumptions."
        )
    return {
        f"Conditions with {design} items ({source})": Components.of([pairs[k] for k in members])
        for design, members in designs.items()
    }


def plan_study(
    components: Components, goal: Goal, *, subjects: int | None = None, items: int | None = None
) -> pd.DataFrame:
    """Return studies that meet the `goal`: ``items`` a condition, ``subjects``, and ``power``.

    Give `subjects` or `items` to find the other, or both for that study's power. A count is
    missing where no number would do.
    """
    rows = []
    for fixed in [items] if subjects or items else _ITEMS:
        size = (
            (subjects, fixed)
            if subjects and fixed
            else smallest_study(components, goal, subjects=subjects, items=fixed)
        )
        rows.append((*size, power(components, goal, *size)) if size else (subjects, fixed, None))
    table = pd.DataFrame(rows, columns=["subjects", "items", "power"])
    return table.astype({"subjects": "Int64", "items": "Int64", "power": float})
