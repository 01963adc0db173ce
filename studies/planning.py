"""A study, or trial tables, as the pilot of a larger study."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from eigenlips.analysis import Components, pilot_components, read_trials
from eigenlips.errors import InputError
from eigenlips.stimuli import read_manifest
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study, names_a_study
from eigenlips.study.steps.trials import study_trials


def study_components(
    study: Study | StrPath, contrast: tuple[str, str] | None = None
) -> dict[str, Components]:
    """Estimate how subjects and items vary in a study, from the trials that its report has.

    Parameters
    ----------
    study : Study or path
        The study, or its folder.
    contrast : (str, str), optional
        As for `eigenlips.analysis.pilot_components`.

    Returns
    -------
    dict of str to Components
        Each estimate, under a description of it. In a rotated design it has all the study's lists,
        even if a small pilot has not run them all.

    Examples
    --------
    >>> list(study_components("demo"))
    ['Conditions with different items (simulated observers, with a synthetic talker)']
    """
    study = as_study(study)
    trials, _ = study_trials(study)
    cases = pilot_components(trials, contrast, study.settings.vocabulary, study.settings.analysis)
    lists = len(set(read_manifest(study.manifest)["list"]) - {""})
    return {title: replace(own, lists=lists or own.lists) for title, own in cases.items()}


def components_at(
    pilot: Sequence[Path], contrast: tuple[str, str] | None, **reading: Any
) -> dict[str, Components]:
    """Do as `study_components` does, for one study or for tables with their `reading` options."""
    if len(pilot) == 1 and names_a_study(pilot[0]):
        if reading:
            raise InputError("The options for tables do not apply to a study. Leave them out.")
        return study_components(pilot[0], contrast)
    vocabulary = reading.pop("vocabulary", None)
    return pilot_components(read_trials(*pilot, **reading), contrast, vocabulary)
