"""Whether direct estimation helps: the comparisons that the paper makes, and their answer."""

import pandas as pd

from eigenlips.numerics.statistics import holm
from eigenlips.recognition.lucey import paper

RIVALS = {
    paper.TRACKED.name: "eigenlips with the tracked contour",
    paper.AREA.name: "eigenlips alone",
}
"""The rows that direct estimation is set against, with the paper's own comparison first."""

_LEVEL = 0.05


def planned_comparisons(mcnemar: pd.DataFrame) -> pd.DataFrame:
    """Set direct estimation with two mixtures against each of `RIVALS`, under every protocol.

    Parameters
    ----------
    mcnemar : DataFrame
        The tests of every two feature sets, with a ``protocol`` column.

    Returns
    -------
    DataFrame
        ``against, protocol, only_estimated, only_other, difference, ci_low, ci_high, p,
        p_holm, paper_difference``. A positive difference favours direct estimation. Holm's
        correction is over the protocols, since the rows were chosen beforehand.
    """
    tables = []
    for rival in (paper.TRACKED, paper.AREA):
        tests = mcnemar[(mcnemar["a"] == rival.name) & (mcnemar["b"] == paper.ESTIMATED.name)]
        columns = {
            "against": rival.name,
            "protocol": tests["protocol"],
            "only_estimated": tests["only_b"],
            "only_other": tests["only_a"],
            "difference": 0 - tests["difference"],
            "ci_low": 0 - tests["ci_high"],
            "ci_high": 0 - tests["ci_low"],
            "p": tests["p"],
            "p_holm": holm(tests["p"]),
            "paper_difference": round(paper.ESTIMATED.accuracy - rival.accuracy, 4),
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables, ignore_index=True)


def verdict(planned: pd.DataFrame, rival: str) -> str:
    """Say in a sentence how direct estimation compares with the row named `rival`."""
    tests = planned[planned["against"] == rival]
    differing = tests[tests["p_holm"] < _LEVEL]
    if differing.empty:
        return f"Direct estimation was not measurably better or worse than {RIVALS[rival]}."
    outcomes = []
    for is_gain, rows in differing.groupby(differing["difference"] > 0):
        where = "every protocol" if len(rows) == len(tests) else " and ".join(rows["protocol"])
        outcomes.append(f"{'better' if is_gain else 'worse'} than {RIVALS[rival]} under {where}")
    others = ", with no measurable difference otherwise" if len(differing) < len(tests) else ""
    return f"Direct estimation was {', and '.join(outcomes)}{others}."


def short_answer(planned: pd.DataFrame) -> str:
    """Answer "Does direct estimation help?" by the paper's own comparison, in a word or two."""
    tests = planned[planned["against"] == paper.TRACKED.name]
    gains = tests.loc[tests["p_holm"] < _LEVEL, "difference"]
    if gains.empty:
        return "No gain was found."
    if (gains < 0).all():
        return "No."
    return "Yes." if (gains > 0).sum() == len(tests) else "In part."


def points(difference: float) -> str:
    """Write a difference of two proportions in percentage points, with its sign."""
    size = f"{100 * abs(difference):.1f}"
    if size == "0.0":
        return size
    return f"+{size}" if difference > 0 else f"−{size}"
