"""The ``[mouth]`` table of ``study.toml``."""

from eigenlips.settings import Section


class MouthSettings(Section):
    """How the mouth is found and cropped."""
