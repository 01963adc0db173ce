"""Change between visits, in the subjects who came to both."""

from collections.abc import Iterator

import pandas as pd

from eigenlips.analysis.inference.estimates import corrected
from eigenlips.analysis.inference.quasi_f import Means, Sample
from eigenlips.analysis.inference.threshold import Difference
from eigenlips.analysis.measures.thresholds import Sweep
from eigenlips.analysis.trials.cells import in_natural_order
from eigenlips.analysis.trials.scored import ALL, PANELS, Scores


def visit_tables(scores: Scores, sweeps: list[Sweep]) -> dict[str, pd.DataFrame]:
    """Compare each later visit with the first, in accuracy and in every threshold.

    Parameters
    ----------
    scores : Scores
    sweeps : list of Sweep

    Returns
    -------
    dict of str to DataFrame
        ``visits``, or nothing. Its tests are corrected together.
    """
    if scores.trials["session"].nunique() < 2:
        return {}
    rows = []
    fixed = scores.trials[~scores.trials["on_track"] & scores.trials["observer"].isin(PANELS)]
    for panel, trials in fixed.groupby("observer"):
        scopes = list(trials.groupby("condition"))
        for name, scope in [(ALL, trials), *scopes] if len(scopes) > 1 else scopes:
            for names, *visits in _repeated(scope, ["subject_code", "condition"]):
                means = Means(*map(Sample.of, visits))
                key = {"observer": panel, "measure": "accuracy", "of": name, "factor": ""}
                both = dict(zip(("before", "after"), means.values, strict=True))
                rows.append(key | names | both | Difference.of(means.estimate([-1, 1]))._asdict())
    for sweep in (sweep for sweep in sweeps if sweep.observer in PANELS):
        trials = sweep.trials
        if sweep.method == "tracks":  # one that was broken off is no visit
            trials = trials.dropna(subset="threshold")
        for names, *visits in _repeated(trials, ["subject_code"]):
            before, after = sweep.thresholds(visits)
            key = {"observer": sweep.observer, "measure": "threshold", "of": sweep.series.name}
            key["factor"] = sweep.series.factor
            both = {"before": before.interval.value, "after": after.interval.value}
            rows.append(key | names | both | after.less(before)._asdict())
    if not rows:
        return {}
    table = pd.DataFrame(rows)
    p_holm = corrected(table["p"], table["observer"], scores.observers[0])
    return {"visits": table.assign(p_holm=p_holm)}


def _repeated(
    trials: pd.DataFrame, matched: list[str]
) -> Iterator[tuple[dict[str, object], pd.DataFrame, pd.DataFrame]]:
    """Yield the first visit's trials and each later one's, where both have the `matched` values."""
    session, cell = trials["session"], trials.groupby(matched).ngroup()
    visits = sorted(session.unique(), key=in_natural_order)
    for later in visits[1:]:
        is_first, is_later = session == visits[0], session == later
        in_both = cell.isin(cell[is_first]) & cell.isin(cell[is_later])
        if in_both.any():
            subjects = trials.loc[in_both, "subject_code"].nunique()
            names = {"first": visits[0], "session": later, "subjects": subjects}
            yield names, trials[in_both & is_first], trials[in_both & is_later]
