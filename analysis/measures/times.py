"""Response times, analysed in logarithms with subjects and items as samples."""

import re
from functools import partial

import numpy as np
import pandas as pd

from eigenlips.analysis.inference.design import Design, Pair
from eigenlips.analysis.inference.effects import effect_tests
from eigenlips.analysis.inference.estimates import corrected
from eigenlips.analysis.inference.quasi_f import Means
from eigenlips.analysis.measures.accuracy import samples_by
from eigenlips.analysis.trials.cells import categorize
from eigenlips.analysis.trials.scored import PANELS, Scores
from eigenlips.storage.tables import parse_number

COLUMNS = ("response_time", "rt", "reaction_time")
"""The names that response times go by. The first that holds any is used."""

_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[,\s'][0-9]{3}([.,][0-9]+)?")
_HUNDREDS = re.compile(r"[1-9][0-9]{2}([.,][0-9]{1,2})?")

_means = partial(Means, are_proportions=False)


def time_tables(
    scores: Scores, design: Design, pairs: list[Pair], notes: list[str]
) -> dict[str, pd.DataFrame]:
    """Describe and compare the panels' response times, in the table's own unit.

    Every answered trial with a time above zero counts, right or wrong. The effects and the
    contrasts are corrected together, as one family.

    Parameters
    ----------
    scores : Scores
    design : Design
    pairs : list of Pair
        The conditions to compare.
    notes : list of str
        Gains a sentence on the trials that have no time.

    Returns
    -------
    dict of str to DataFrame
        ``response_times``, ``response_time_effects`` and ``response_time_contrasts``; or nothing.
    """
    trials = _timed_trials(scores, notes)
    if trials.empty:
        return {}
    logs = trials.assign(right=np.log(trials["time"]), words=1)
    cells = dict(samples_by(logs, ["observer", "condition"]))

    groups = trials.groupby(["observer", "condition"])
    times = groups["time"].agg(median="median", trials="size")
    is_right = trials["right"] == trials["words"]
    times["median_if_right"] = trials[is_right].groupby(["observer", "condition"])["time"].median()
    means = np.exp([_means(sample).estimate([1]).interval() for sample in cells.values()])
    times = pd.DataFrame(means, times.index, ["geometric_mean", "ci_low", "ci_high"]).join(times)

    rows = []
    for panel in scores.panels:
        for a, b, question in pairs:
            if (panel, a) in cells and (panel, b) in cells:
                estimate = _means(cells[panel, a], cells[panel, b]).estimate([1, -1])
                rows.append((panel, a, b, question, *np.exp(estimate.interval()), estimate.p))
    columns = ["observer", "a", "b", "question", "ratio", "ci_low", "ci_high", "p"]
    contrasts = pd.DataFrame(rows, columns=columns)
    effects = effect_tests(logs, design, _means).drop(columns=["p_proportions", "p_logits"])

    tests = pd.concat([effects[["observer", "p"]], contrasts[["observer", "p"]]])
    p_holm = corrected(tests["p"], tests["observer"], scores.observers[0])
    return {
        "response_times": times.reset_index().astype({"observer": str, "condition": str}),
        "response_time_effects": effects.assign(p_holm=p_holm[: len(effects)]),
        "response_time_contrasts": contrasts.assign(p_holm=p_holm[len(effects) :]),
    }


def _timed_trials(scores: Scores, notes: list[str]) -> pd.DataFrame:
    """Return the panels' trials that have an answer and its ``time``."""
    trials = scores.trials
    is_answered = (trials["response"] != "") | (scores.scoring == "correct")
    for column in (name for name in COLUMNS if name in scores.table):
        cells = categorize(scores.table[column])
        grouped = list(filter(_THOUSANDS.fullmatch, cells.categories))
        if grouped and any(map(_HUNDREDS.fullmatch, cells.categories)):
            notes.append(
                f"The response times under {column} are not analysed: {grouped[0]} may be one or a "
                "thousand. Save the table with no separator between thousands."
            )
            continue
        times = np.array([parse_number(text) for text in cells.categories])[cells.codes]
        is_timed = trials["observer"].isin(PANELS) & is_answered & (times > 0) & (times < np.inf)
        if is_timed.any():
            could_be = trials["observer"].isin(trials.loc[is_timed, "observer"].unique())
            if untimed := int(could_be.sum() - is_timed.sum()):
                notes.append(
                    f"The response times leave out {untimed:,} of {could_be.sum():,} trials, which "
                    f"have no answer, or no number above zero under {column}."
                )
            return trials.assign(time=times)[is_timed]
    return trials.iloc[:0]
