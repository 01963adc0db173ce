"""Groups and talkers that change along with the conditions, which no test can tell apart."""

import numpy as np

from eigenlips.analysis.results import Results

_MOST_UNMATCHED = 0.25  # of a condition's trials


def caution(results: Results) -> str:
    """Return a sentence for claims about conditions, if those have different groups or talkers."""
    parts = [part for part in ("group", "talker") if _follows_conditions(results, part)]
    if not parts:
        return ""
    theirs = " and ".join(f"{part}s" for part in parts)
    return f" The conditions did not all have the same {theirs}, so a difference may be theirs."


def _follows_conditions(results: Results, part: str) -> bool:
    """Whether much of some condition is of groups, or of talkers, that another condition lacks."""
    scores = results.scores.fixed
    if scores is None or part in results.design.factors:
        return False
    of_lead = (scores.trials["observer"] == results.lead).to_numpy()
    conditions, levels = scores.column("condition")[of_lead], scores.column(part)[of_lead]
    counts = np.zeros((len(conditions.texts), len(levels.texts)))
    np.add.at(counts, (conditions.codes, levels.codes), 1)
    counts = counts[:, [level != "" for level in levels.texts]]  # a sound may have no talker
    counts = counts[counts.any(axis=1)]
    shares = counts / counts.sum(axis=1, keepdims=True)
    return bool((shares @ (counts == 0).T > _MOST_UNMATCHED).any())
