"""The ``[analysis]`` table of ``study.toml``."""

from eigenlips.settings import Section


class AnalysisSettings(Section):
    """The statistics and the report."""
