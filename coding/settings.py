"""The ``[coder]`` table of ``study.toml``."""

from eigenlips.settings import Section


class CoderSettings(Section):
    """How images are reduced and the coders are fitted."""
