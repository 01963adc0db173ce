"""The report's account of how a study was made."""

import pandas as pd

from eigenlips.study.folder import Study


def describe_methods(study: Study, manifest: pd.DataFrame, trials: pd.DataFrame) -> tuple[str, ...]:
    """Return paragraphs on the stimuli and on each kind of observer that has trials."""
    return ()
