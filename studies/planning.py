"""A study as the pilot of a larger one."""

from dataclasses import replace

from eigenlips.analysis import Components, pilot_components
from eigenlips.stimuli import read_manifest
from eigenlips.storage.files import StrPath
from eigenlips.study.folder import Study, as_study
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
