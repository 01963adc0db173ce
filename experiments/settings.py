"""The ``[sitting]`` table of ``study.toml``."""

from eigenlips.settings import Section


class SittingSettings(Section):
    """What a subject sees and does."""
