"""Every subject's confusions, in the form from which the page's script draws any matrix."""

from typing import Any

import numpy as np

from eigenlips.analysis.report.names import Names
from eigenlips.analysis.report.wording import label
from eigenlips.analysis.results import Results


def matrix_counts(results: Results, names: Names) -> dict[str, Any] | None:
    """Return the counts of each subject's answers to each word, in each condition.

    Parameters
    ----------
    results : Results
    names : Names

    Returns
    -------
    dict or None
        ``targets``, ``responses``, ``conditions`` and ``observers``. An observer has a ``name`` and
        ``subjects``. A subject has a ``name``, and the ``counts`` that are not zero, with their
        ``places`` in a flattened array of shape (n_conditions, n_targets, n_responses).
    """
    confusions, fixed = results.confusions, results.scores.fixed
    if confusions is None or fixed is None:
        return None
    conditions = fixed.trials["condition"].cat.categories
    shape = len(conditions), len(confusions.targets), len(confusions.responses)
    subject_names = fixed.trials.groupby("subject_code")["subject"].first().to_dict()
    observers = []
    for observer in fixed.observers:
        words = confusions.words[observer, confusions.overall(observer)]
        cells = np.ravel_multi_index((words.condition, words.row, words.column), shape)
        order = np.argsort(words.subject, kind="stable")
        codes, starts = np.unique(words.subject[order], return_index=True)
        subjects = []
        for code, own in zip(codes, np.split(cells[order], starts[1:]), strict=True):
            places, counts = (part.tolist() for part in np.unique(own, return_counts=True))
            subjects.append({"name": subject_names[code], "places": places, "counts": counts})
        observers.append({"name": label(observer), "subjects": subjects})
    return {
        "targets": confusions.targets,
        "responses": confusions.responses,
        "conditions": list(map(names, conditions)),
        "observers": observers,
    }
