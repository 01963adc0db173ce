"""Each panel's mixed model, and its tables."""

import numpy as np
import pandas as pd

from eigenlips import parallel
from eigenlips.analysis.inference.design import Design
from eigenlips.analysis.inference.mixed.model import MixedModel, fit_or_simplify
from eigenlips.analysis.inference.mixed.specification import MAX_CONDITIONS, Specification, specify
from eigenlips.analysis.report.wording import listed, who
from eigenlips.analysis.settings import AnalysisSettings
from eigenlips.analysis.trials.cells import present
from eigenlips.analysis.trials.scored import Scores
from eigenlips.errors import InputError
from eigenlips.numerics.seeds import stream


def specifications(
    scores: Scores, design: Design, settings: AnalysisSettings, seed: int, notes: list[str]
) -> dict[str, Specification]:
    """Return the model of each panel that can have one.

    Parameters
    ----------
    scores : Scores
    design : Design
    settings : AnalysisSettings
    seed : int
        For the sample of a very large panel.
    notes : list of str
        Gains a sentence on whatever is left out.

    Returns
    -------
    dict of str to Specification
    """
    most, models = settings.mixed_model_subjects, {}
    for panel in scores.panels if most else ():
        trials = scores.trials[scores.trials["observer"] == panel]
        about = f"The mixed model for {who(panel)}"
        if settings.contrasts and trials["condition"].nunique() > MAX_CONDITIONS:
            trials = trials[trials["condition"].isin(np.ravel(settings.contrasts))]
            notes.append(f"{about} has only the conditions that the contrasts name.")
        subjects = stream(seed, "mixed model").permutation(np.unique(trials["subject_code"]))
        sampled = trials[trials["subject_code"].isin(subjects[:most])]
        try:
            models[panel] = specify(sampled, design, settings.mixed_model_slopes)
        except InputError as error:
            notes.append(f"The mixed model cannot be computed for {who(panel)}: {error}.")
            continue
        if len(subjects) > most:
            notes.append(
                f"{about} is fitted to a random {most} of the {len(subjects):,} subjects. "
                "All other results use them all."
            )
        kept = models[panel].conditions
        if left_out := [name for name in present(sampled["condition"]) if name not in kept]:
            notes.append(
                f"{about} leaves out {listed(left_out)}, where the answers were all right or all "
                "wrong."
            )
    return models


def fitted(models: dict[str, Specification], notes: list[str]) -> dict[str, MixedModel]:
    """Fit each panel's model, or a simpler one. The `notes` say which, or why there is none."""
    fits = {}
    outcomes = parallel.each(_fit_or_reason, models.values(), threads=True)
    for panel, outcome in zip(models, outcomes, strict=True):
        if isinstance(outcome, MixedModel):
            fits[panel] = outcome
            if outcome.specification.random != models[panel].random:
                notes.append(
                    f"The mixed model for {who(panel)} has no random slopes, since their fit "
                    "failed or gave one a standard deviation of 3 logits or more. That is common "
                    "if a condition, or some subjects in it, are near the floor or the ceiling."
                )
        else:
            notes.append(
                f"The mixed model cannot be computed for {who(panel)}: {outcome}. Run "
                "mixed_model.R to fit it in R."
            )
    return fits


def _fit_or_reason(specification: Specification) -> MixedModel | str:
    try:
        return fit_or_simplify(specification)
    except InputError as error:
        return str(error)


def model_tables(models: dict[str, MixedModel], contrasts: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the tables ``mixed_model`` and ``mixed_contrasts``, if there are any models."""
    if not models:
        return {}
    pairs = contrasts.loc[contrasts["family"] == "conditions", ["observer", "a", "b"]]
    terms = {panel: model.terms() for panel, model in models.items()}
    return {
        "mixed_model": pd.concat(terms, names=["observer"]).reset_index("observer"),
        "mixed_contrasts": pd.concat(
            model.contrasts(pairs[pairs["observer"] == panel]) for panel, model in models.items()
        ),
    }
