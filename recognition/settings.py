"""The ``[machine]`` table of ``study.toml``."""

from eigenlips.settings import Section


class MachineSettings(Section):
    """The recognisers that answer the stimuli."""
