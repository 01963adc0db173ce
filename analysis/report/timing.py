"""What a report may say of timing faults."""

from eigenlips.analysis.results import Results
from eigenlips.analysis.trials.flags import says


def timing_sentence(results: Results) -> str:
    """Say how many of people's trials have a record of their timing, and whether those kept time.

    Parameters
    ----------
    results : Results

    Returns
    -------
    str
        Empty without people, or if the notes count their faults and there is no more to say.
    """
    trials = results.tables["trials"]
    people = trials[trials["observer"] == "human"]
    if people.empty:
        return ""
    timed = says(people, "timing_fault", True) | says(people, "timing_fault", False)
    had_faults = results.rows("subjects", observer="human", excluded=False)["timing_faults"].any()
    if not timed.any() and not had_faults:
        return "The table does not record timing faults."
    if timed.all():
        return "" if had_faults else "No trial had a timing fault."
    sentence = f"Timing is recorded for only {timed.sum():,} of people’s {len(timed):,} trials"
    return f"{sentence}." if had_faults else f"{sentence}. Those played on time."
