"""What each subject did, as a table and in sentences."""

import numpy as np
import pandas as pd

from eigenlips.analysis.report.wording import counted, listed, who
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import Mask
from eigenlips.analysis.trials.flags import excluded, says
from eigenlips.analysis.trials.rows import Rows

_NEARLY_ALL = 0.9  # of the usual number of trials: tables often lack a few of a whole sitting


def count_subjects(trials: Rows, analysed: Mask, unanswered: Mask) -> pd.DataFrame:
    """Return ``subjects.csv``: a row for each person and simulated observer.

    Parameters
    ----------
    trials : Rows
        Every trial, whether or not it is analysed.
    analysed, unanswered : ndarray of bool, shape (n_trials,)
        Which are analysed, and which of those have no response.
    """
    faults = says(trials, "timing_fault", True)
    rows = pd.DataFrame(
        {
            "observer": trials["observer"].each(str),
            "subject": trials["subject"].each(str),
            "trials": 1,
            "analysed": analysed,
            "unanswered": unanswered,
            "timing_faults": faults,
            "repeated": says(trials, "repeated", True),
            "edited": says(trials, "edited", True),
            "excluded": excluded(trials),
            "timed": faults | says(trials, "timing_fault", False),
            "finished": says(trials, "finished", True),
            "unfinished": says(trials, "finished", False),
        }
    )
    people = rows[rows["observer"] != "machine"]
    subjects = people.groupby(["observer", "subject"], as_index=False).sum()
    usual = subjects.groupby("observer")["trials"].transform(_usual_count)
    finished = (subjects["finished"] > 0) | (subjects["trials"] >= _NEARLY_ALL * usual)
    return subjects.assign(
        timing_faults=subjects["timing_faults"].astype("Int64").where(subjects["timed"] > 0),
        excluded=subjects["excluded"] == subjects["trials"],
        finished=finished & (subjects["unfinished"] == 0),
    ).drop(columns=["timed", "unfinished"])


def describe_subjects(subjects: pd.DataFrame, settings: AnalysisSettings) -> list[str]:
    """Say who is excluded or unfinished, and which of the others' trials are unusual."""
    notes = []
    if len(left_out := subjects[subjects["excluded"]]):
        notes.append(f"Excluded from every result: {listed('subject ' + left_out['subject'])}.")
    included = subjects[~subjects["excluded"]]
    if len(short := included[~included["finished"]]):
        names = [f"subject {row.subject} ({row.trials} trials)" for row in short.itertuples()]
        notes.append(f"Unfinished, and included with the trials that they did: {listed(names)}.")
    fate = "left out" if settings.drop_timing_faults else "included"
    sentences = {
        "timing_faults": f"had a timing fault, and {{are}} {fate}",
        "repeated": "{were} shown again after an interruption, and {are} included",
        "edited": "{were} edited after the sitting, and {are} taken as edited",
        "unanswered": "{have} an empty response, which is scored as wrong",
    }
    for observer, own in included.groupby("observer"):
        for column, sentence in sentences.items():
            if count := own[column].sum():
                total = counted(own["trials"].sum(), "trial")
                verbs = {"are": "is", "were": "was", "have": "has"}
                words = sentence.format(**{v: one if count == 1 else v for v, one in verbs.items()})
                notes.append(f"Of {total} by {who(observer)}, {count:,} {words}.")
    return notes


def _usual_count(counts: pd.Series) -> int:
    """Return the number of trials that half the subjects or more did, or 0 if there is none."""
    values, subjects = np.unique(counts, return_counts=True)
    return int(values[2 * subjects >= len(counts)].max(initial=0))
