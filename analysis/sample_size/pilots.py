"""How subjects and items vary in a pilot."""

import pandas as pd

from eigenlips.analysis.inference.contrasts import sides
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.report.wording import who
from eigenlips.analysis.sample_size.power import Components, by_assignment, infer_lists
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.flags import says
from eigenlips.analysis.trials.preparation import score_trials
from eigenlips.analysis.trials.scored import Scores
from eigenlips.errors import InputError
from eigenlips.vocabulary import Vocabulary


def pilot_components(
    trials: pd.DataFrame,
    contrast: tuple[str, str] | None = None,
    vocabulary: Vocabulary | None = None,
    settings: AnalysisSettings | None = None,
) -> dict[str, Components]:
    """Estimate how subjects and items vary in a pilot.

    Parameters
    ----------
    trials : DataFrame
        A trial table with people or simulated observers.
    contrast : (str, str), optional
        Two conditions, observers or groups. Without it, the planned pairs of conditions are
        averaged: those that share their items apart from those that do not.
    vocabulary : Vocabulary, optional
        The words and their other spellings.
    settings : AnalysisSettings, optional
        The same trials are left out as by `analyze` with these.

    Returns
    -------
    dict of str to Components
        Each estimate, under a description of it. `plan_study` takes one.

    Examples
    --------
    >>> trials = eigenlips.analysis.read_trials("demo/results/trials.csv")
    >>> list(pilot_components(trials))
    ['Conditions with different items (simulated observers, with a synthetic talker)']
    """
    table = score_trials(trials, vocabulary, settings)
    scores = Scores.of(table)
    if not scores.panels:
        raise InputError(
            "The pilot has no people or simulated observers. Run some, or plan from assumptions."
        )
    own = scores.trials[scores.trials["observer"] == scores.panels[0]]
    own = own[~own["on_track"]]
    if own.empty:
        raise InputError(
            "The pilot's trials are all on adaptive tracks, and the plan is for differences in "
            "accuracy at fixed levels. Pilot fixed levels, or plan from assumptions."
        )
    source = who(scores.panels[0])
    if says(table, "synthetic", True).any():
        source += ", with a synthetic talker"

    if contrast:
        a, b = contrast
        if not {a, b} & set(present(scores.trials["condition"])):
            source += "; items are counted over all conditions together"
        cases = {f"{a} against {b} ({source})": [sides(scores.trials, a, b)]}
    else:
        planned = Design.of(scores).among(present(own["condition"])).pairs()
        pairs = [sides(own, pair.a, pair.b, "condition") for pair in planned]
        cases = {
            f"Conditions with {assignment} items ({source})": [pairs[place] for place in places]
            for assignment, places in by_assignment(pairs).items()
        }
    if not cases:
        raise InputError(
            "The pilot has no two conditions with two subjects and two items each. Run more of it, "
            "name two observers or groups as the contrast, or plan from assumptions."
        )

    estimates = {}
    for title, contrasts in cases.items():
        if (components := Components.estimate(contrasts, infer_lists(own))) is None:
            raise InputError(
                "The pilot cannot show how subjects and items vary: that takes two of each, and "
                "some errors. Run more of it, or plan from assumptions."
            )
        estimates[title] = components
    return estimates
